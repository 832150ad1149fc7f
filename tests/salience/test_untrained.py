import subprocess
import sys
import warnings

import numpy as np
import pytest
import soundfile
from support.chunks import noise, ragged

from sedlab import streams
from sedlab.salience.analysis import KINDS, Analysis
from sedlab.salience.onsets import Constants
from sedlab.salience.stack import SPAN, Filter
from sedlab.systems.parts.boundaries import find_events

RATE = 16_000


def bursts(seconds, *spans, sound="noise", background=0.0):
    samples = background * noise(seconds * RATE, seed=1)[:, 0]
    for onset, offset in spans:
        time = np.arange(round((offset - onset) * RATE)) / RATE
        burst = noise(len(time))[:, 0] if sound == "noise" else 0.2 * np.sin(2 * np.pi * 1000 * time)
        samples[round(onset * RATE) :][: len(time)] += burst
    return samples


@pytest.fixture
def found(tmp_path):
    def found(samples, rate=RATE, **options):
        soundfile.write(tmp_path / "a.wav", samples, rate, subtype="FLOAT")
        with warnings.catch_warnings(action="error"):
            return find_events(tmp_path / "a.wav", **options)[["onset", "offset"]].to_numpy()

    return found


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("smoothing", [0, 0.05, 0.1, 0.2, 0.3])
@pytest.mark.parametrize("background", [0, 0.03])
@pytest.mark.parametrize("sound", ["noise", "tone"])
def test_bursts_start_events_and_their_ends_do_not(found, sound, background, smoothing, kind):
    samples = bursts(4, (0, 1), (2, 3), sound=sound, background=background)
    events = found(samples, kind=kind, constants=Constants(smoothing=smoothing))
    np.testing.assert_allclose(events, [[0, 1], [2, 3]], atol=0.2)


@pytest.mark.parametrize("samples", [1, 100, 3 * RATE])
@pytest.mark.parametrize("rate", [8000, 44_100])
def test_silence_gives_no_events(found, samples, rate):
    assert not len(found(np.zeros(samples), rate))


def test_steady_noise_gives_no_events(found):
    assert not len(found(noise(25 * RATE)))


@pytest.mark.parametrize("click", [0, 1, 1e30])
def test_silence_and_a_click_give_finite_curves(click):
    samples = np.zeros((25 * RATE, 1), np.float32)
    samples[RATE] = click
    with warnings.catch_warnings(action="error"):
        assert np.isfinite(streams.drain(Analysis().stage(RATE, 1), [samples])).all()


def test_gain_does_not_matter(found):
    samples = bursts(5, (1, 2), (3, 3.5), background=0.05)
    assert len(found(samples)) == 2
    np.testing.assert_allclose(found(samples / 1000), found(samples), atol=0.011)


def test_a_drifting_background_is_followed(found):
    samples = bursts(60, (49.5, 50.5), background=0.03) * np.logspace(-0.5, 0, 60 * RATE)
    np.testing.assert_allclose(found(samples), [[49.5, 50.5]], atol=0.1)


def test_chunks_do_not_matter():
    taps = np.random.default_rng(0).standard_normal((SPAN, 128, 3), np.float32)
    analysis, samples = Analysis(reach=1, stack=Filter(taps, np.zeros(3, "f"))), noise(12 * 22_050, 2)
    whole, cut = (streams.drain(analysis.stage(22_050, 2), chunks) for chunks in ([samples], ragged(samples)))
    assert len(whole) == 1200
    np.testing.assert_allclose(cut, whole, rtol=1e-3, atol=1e-3)


def test_neither_training_nor_finding_imports_pytorch():
    code = "import sys, sedlab.systems.parts.boundaries_training; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
