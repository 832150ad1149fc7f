import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from kymatio import Scattering1D
from support.chunks import noise, ragged

from sedlab.errors import SedlabError
from sedlab.features.scattering import Scattering
from sedlab.streams import drain, pieces

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

RATE = 16_000


def design(stride):
    return Scattering.design(RATE, stride / RATE)


def scene(length):
    """Noise that swells, a sweep, and bursts 30 dB above the quiet parts."""
    time = np.arange(length)[:, None] / RATE
    swell, bursts = 0.2 + np.sin(3 * time) ** 2, 6 * (time % 0.37 < 0.02)
    sweep = 0.2 * np.sin(2 * np.pi * 3000 * time + 1500 * np.sin(7 * time))
    return (noise(length) * (swell + bursts) + sweep).astype(np.float32)


@pytest.mark.parametrize(("stride", "windows"), [(32, 501), (128, 1201), (1024, 41)])
def test_it_equals_kymatio_up_to_each_paths_gain(stride, windows):
    scattering, samples = design(stride), scene(stride * windows)
    octaves, firsts = stride.bit_length() - 3, 1 + len(scattering.first)
    peer = Scattering1D(J=octaves, Q=(8, 1), T=stride, shape=len(samples), frontend="numpy")
    assert peer.pad_left % stride == stride // 2, "kymatio's frames must lie where ours do"
    theirs, ours = np.abs(peer(samples[:, 0])).T, np.abs(drain(scattering.coefficients(), [samples]))
    theirs[:, firsts + np.lexsort(scattering.pairs.T[::-1])] = theirs[:, firsts:].copy()
    theirs *= 2 ** np.median(np.log2(ours / theirs), axis=0).round()
    assert np.mean(np.abs(np.log(ours / theirs)) < 0.02) > 0.99


def test_the_papers_settings_give_546_paths():
    scattering = Scattering.design(44_100, 0.372)
    assert (scattering.stride, scattering.width) == (2**14, 546)


@pytest.mark.parametrize("rate", [RATE, 44_100])
@pytest.mark.parametrize(("stride", "duration"), [(64, 1.0), (64, 9.37), (2048, 4.0), (2048, 9.37)])
def test_an_impulse_is_centred_on_its_own_time(rate, stride, duration):
    scattering, samples = design(stride), np.zeros((round(duration * rate), 1), np.float32)
    place = round(0.5 * len(samples)) + 13
    samples[place] = 1
    levels = np.exp(drain(scattering.stage(rate, 1), [samples])[:, 1 : 1 + len(scattering.first)]) ** 2
    centres = (np.arange(len(levels)) + 0.5) * scattering.hop
    assert centres @ levels / levels.sum(axis=0) == pytest.approx(place / rate, abs=scattering.hop / 20)


def test_a_modulated_tone_lights_its_own_paths_at_half_its_amplitude():
    scattering, time = design(2048), np.arange(4 * RATE)[:, None] / RATE
    acoustic, modulation = scattering.frequencies.T
    carrier = 20
    beat = np.sort(modulation[acoustic == acoustic[carrier]])[-3]
    tone = np.sin(2 * np.pi * acoustic[carrier] * time) * (1 + 0.5 * np.sin(2 * np.pi * beat * time))
    paths = np.exp(drain(scattering.stage(RATE, 1), [tone.astype(np.float32)])[15])
    children = np.flatnonzero((acoustic == acoustic[carrier]) & (modulation > 0))
    assert paths[modulation == 0].argmax() == carrier
    assert paths[carrier] == pytest.approx(0.5, rel=0.01)
    assert modulation[children[paths[children].argmax()]] == beat


def test_gain_shifts_the_first_order_and_leaves_the_second():
    scattering, samples = design(256), scene(RATE)
    loud, quiet = (drain(scattering.stage(RATE, 1), [gain * samples]) for gain in (8, 1))
    second = scattering.frequencies[:, 1] > 0
    assert (loud - quiet)[:, ~second][:, 1:] == pytest.approx(np.log(8), abs=0.01)
    assert (loud - quiet)[:, second] == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("stride", [32, 512, 8192])
@pytest.mark.parametrize("length", [1, 2, 31, 512, 513, 20_000])
@pytest.mark.parametrize("click", [0, 1e-12, 1])
def test_silence_and_clicks_of_any_length_are_finite(stride, length, click):
    scattering, samples = design(stride), np.zeros((length, 1), np.float32)
    samples[length // 2] = click
    paths = drain(scattering.stage(RATE, 1), [samples])
    assert (paths.shape, paths.dtype) == ((-(-length // stride), scattering.width), np.float32)
    assert np.isfinite(paths).all()


@pytest.mark.parametrize("stride", [64, 4096])
def test_chunks_give_exactly_the_whole(stride):
    scattering, samples = design(stride), scene(300_001)
    whole = drain(scattering.stage(RATE, 1), [samples])
    assert np.array_equal(drain(scattering.stage(RATE, 1), ragged(samples)), whole)


def test_memory_does_not_grow_with_the_audio():
    def peak(chunks):
        tracemalloc.start()
        for _ in pieces(design(256).stage(RATE, 1), (noise(2**17) for _ in range(chunks))):
            pass
        used = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return used

    short = peak(4)
    assert peak(24) < 1.2 * short


@pytest.mark.parametrize(
    "change", [{"stride": 2**40}, {"rate": 0}, {"first": ()}, {"second": ()}, {"stride": 32}]
)
def test_impossible_values_are_refused(change):
    with pytest.raises(SedlabError):
        replace(design(256), **change)
