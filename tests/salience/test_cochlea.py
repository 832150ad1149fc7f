import numpy as np
import pytest
from scipy.signal import lfilter, sosfilt, sosfreqz
from support.chunks import noise, ragged

from sedlab import streams
from sedlab.salience import cochlea


def spectrogram(samples, rate=cochlea.RATE, **options):
    return streams.drain(cochlea.stage(rate, samples.shape[1], **options), [samples])


def biquads(index):
    b1, b2, a1, a2 = cochlea.sections()[:, :, index].T
    return np.column_stack([np.ones(3), b1, b2, np.ones(3), a1, a2])


@pytest.mark.parametrize("rate", [16_000, 44_100])
@pytest.mark.parametrize("channel", [2, 30, 54, 78, 102, 120])
def test_a_tone_peaks_in_its_channel(channel, rate):
    tone = 0.1 * np.sin(2 * np.pi * 440 * 2 ** ((channel - 30) / 24) * np.arange(rate // 2) / rate)
    frames = spectrogram(tone.astype(np.float32)[:, None], rate)
    assert frames.shape == (50, 128)
    assert frames[20:].mean(axis=0).argmax() == channel
    assert cochlea.FREQUENCIES[channel] == pytest.approx(440 * 2 ** ((channel - 30) / 24))


@pytest.mark.parametrize("index", [0, 50, 100])
def test_the_upper_skirt_is_the_steep_one(index):
    frequencies = cochlea.CENTRES[index] * 2.0 ** np.array([-0.25, 0, 0.25])
    below, centre, above = np.abs(sosfreqz(biquads(index), frequencies, fs=cochlea.RATE)[1])
    assert above * 3 < below < centre


def test_the_kernel_equals_the_plain_model():
    samples = 5 * noise(3200)
    waves = np.array([gain * sosfilt(biquads(k), samples[:, 0]) for k, gain in enumerate(cochlea.gains())])

    def leaky(signal, samples):
        kept = np.exp(-1 / samples)
        return lfilter([1 - kept], [1, -kept], signal)

    cells = leaky(waves / (1 + np.abs(waves)), 8)
    expected = leaky(np.maximum(cells[:-1] - cells[1:], 0), 128)[:, 159::160].T
    np.testing.assert_allclose(spectrogram(samples), expected, atol=2e-3 * expected.max())


@pytest.mark.parametrize("count", [1, 159, 160, 161, 5000])
def test_chunks_do_not_matter_and_a_partial_frame_counts(count):
    samples = noise(count, 2)
    frames = streams.drain(cochlea.stage(16_000, 2), ragged(samples))
    assert len(frames) == -(-count // 160)
    np.testing.assert_allclose(frames, spectrogram(samples), rtol=1e-4, atol=1e-9)
