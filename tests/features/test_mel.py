import librosa.filters
import numpy as np
import pytest
from support.chunks import noise, ragged

from sedlab.features.mel import LogMel
from sedlab.streams import drain

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("options", [{}, {"bands": 64, "low": 50, "high": 7000, "power": 1}])
def test_it_has_librosas_filters(options):
    mel, samples = LogMel(16_000, 0.064, 0.016, **options), noise(16_000, 2)
    bank = {"n_mels": mel.bands, "fmin": mel.low, "fmax": mel.high or 8000}
    padded = np.pad(samples.mean(axis=1), (384, 512), "reflect")
    frames = [padded[start : start + 1024] * np.hanning(1025)[:-1] for start in range(0, 16_000, 256)]
    spectra = np.abs(np.fft.rfft(frames)).T ** mel.power
    expected = np.log(librosa.filters.mel(sr=16_000, n_fft=1024, **bank) @ spectra).T
    assert drain(mel.stage(16_000, 2), [samples]) == pytest.approx(expected, abs=1e-3)


def test_a_tone_peaks_in_the_band_of_its_frequency():
    mel = LogMel(16_000, 0.04, 0.02)
    tone = np.sin(2 * np.pi * mel.frequencies[25] * np.arange(8000, dtype=np.float32) / 22_050)[:, None]
    assert drain(mel.stage(22_050, 1), [tone.astype(np.float32)]).mean(axis=0).argmax() == 25


@pytest.mark.parametrize("rate", [16_000, 44_100])
def test_an_impulse_is_centred_on_its_own_time(rate):
    mel, samples = LogMel(44_100, 0.02, 0.005), np.zeros((3 * rate, 1), np.float32)
    samples[round(2.5 * rate)] = 1
    energy = np.exp(drain(mel.stage(rate, 1), [samples])[:, 10])
    assert np.average((np.arange(len(energy)) + 0.5) * mel.hop, weights=energy) == pytest.approx(
        2.5, abs=1e-4
    )


def test_no_band_is_empty_with_a_short_window():
    mel = LogMel(32_000, 0.002, 0.002, bands=64)
    assert drain(mel.stage(32_000, 1), [noise(3200)]).min() > np.log(mel.floor) + 1


@pytest.mark.parametrize("length", [1, 100, 70_001])
def test_chunks_give_exactly_the_whole(length):
    mel, samples = LogMel(16_000, 0.04, 0.01), noise(length, 3)
    samples[: length // 2] = 0
    whole = drain(mel.stage(22_050, 3), [samples])
    assert np.isfinite(whole).all()
    assert np.array_equal(drain(mel.stage(22_050, 3), ragged(samples)), whole)
