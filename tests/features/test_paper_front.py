import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from support.chunks import noise, ragged
from support.tiny import write_tiny

from sedlab import archive
from sedlab.datasets import load_dataset
from sedlab.errors import SedlabError
from sedlab.features.paths import channel_difference
from sedlab.streams import drain
from sedlab.systems.parts.paper_front import PAPER_FEATURES, FeatureSettings, PaperFront, fit_paper_front
from sedlab.systems.system import Task

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def stereo(tmp_path_factory):
    return load_dataset(str(write_tiny(tmp_path_factory.mktemp("stereo"), channels=2)))


@pytest.fixture(scope="module")
def front(stereo):
    return fit_paper_front(Task(stereo), FeatureSettings(window=0.03, frame_rate=30))


def test_the_papers_inputs_are_17_centroids_and_the_difference_at_1_hz(stereo):
    front = fit_paper_front(Task(stereo), FeatureSettings(**PAPER_FEATURES))
    assert front.inputs(stereo.test.recordings[0].path).shape == (8, 18)
    assert np.count_nonzero(front.matrix, axis=0).tolist() == [1] * 547
    assert np.flatnonzero(front.matrix[17]).tolist() == [546]


def test_training_inputs_are_standardised(stereo, front):
    inputs = np.concatenate([front.inputs(recording.path) for recording in stereo.train.recordings])
    assert inputs.mean(axis=0) == pytest.approx(0, abs=0.05)
    assert inputs.std(axis=0) == pytest.approx(1, abs=0.1)


def test_test_audio_takes_no_part_in_the_fit(stereo, front):
    watching = fit_paper_front(Task(stereo, watched=stereo.test), FeatureSettings(window=0.03, frame_rate=30))
    assert archive.dumps(watching) == archive.dumps(front)


@pytest.mark.parametrize("channels", [1, 2])
def test_one_more_cluster_stands_in_where_the_channels_never_differ(tmp_path, channels):
    for path in write_tiny(tmp_path).rglob("*.wav"):
        samples, rate = soundfile.read(path, always_2d=True)
        soundfile.write(path, samples.repeat(channels, axis=1), rate)
    front = fit_paper_front(Task(load_dataset(str(tmp_path))), FeatureSettings())
    assert front.matrix[:, :-1].any(axis=1).tolist() == [True] * 18


@pytest.mark.parametrize(
    ("rate", "channels", "length"),
    [(16_000, 2, 160_000), (16_000, 1, 160_001), (44_100, 5, 50_000), (8000, 2, 300), (96_000, 2, 1)],
)
def test_any_audio_gives_the_same_inputs_from_its_file_and_as_a_stream(
    front, tmp_path, rate, channels, length
):
    samples, path = noise(length, channels), tmp_path / "a.wav"
    samples[: length // 2] = 0
    soundfile.write(path, samples, rate, "FLOAT")
    inputs = front.inputs(path)
    assert (inputs.shape, inputs.dtype) == ((-(-length * 30 // rate), 18), np.float32)
    assert np.isfinite(inputs).all()
    assert np.array_equal(drain(front.stage(rate, channels), ragged(samples)), inputs)
    assert front.paths(path) @ front.matrix.T + front.offset == pytest.approx(inputs, abs=1e-3)


def test_the_channel_difference_is_the_mean_of_left_minus_right_spectra():
    samples = noise(1024, 2) * np.float32([2, 1])
    spectra = np.abs(np.fft.rfft(samples.T.reshape(2, 4, 256) * np.hanning(257)[:-1]))
    expected = (spectra[0] - spectra[1]).mean(axis=1, keepdims=True)
    assert drain(channel_difference(256), [samples]) == pytest.approx(expected, rel=1e-4)


def test_time_scales_follow_the_training_events(stereo):
    def hop(length):
        events = stereo.train.events.assign(offset=stereo.train.events["onset"] + length)
        data = replace(stereo, train=replace(stereo.train, events=events))
        return fit_paper_front(Task(data), FeatureSettings()).hop

    assert (hop(0.04), hop(0.7), hop(10)) == (0.005, 0.1, 1)


def test_a_profile_shows_the_frequencies_of_its_paths(front):
    path = 12
    feature, frequency = front.matrix[:, path].argmax(), front.scattering.frequencies[path, 0]
    profile = front.profile(feature)
    assert profile.weights[profile.frequencies_hz == frequency] > 0
    assert "Level at" in profile.title
    assert front.profile(17).title == "Left minus right"


def test_more_features_than_paths_are_refused(stereo):
    with pytest.raises(SedlabError, match="features must be at most 24"):
        fit_paper_front(Task(stereo), FeatureSettings(window=0.002, features=40))


def test_a_matrix_of_the_wrong_shape_is_refused_on_loading(front):
    fields = {"type": "paper", "scattering": front.scattering, "hop": front.hop, "offset": front.offset}
    with pytest.raises(SedlabError, match="does not fit"):
        archive.loads(archive.dumps(fields | {"matrix": front.matrix[1:]}), PaperFront)


def test_a_saved_front_end_needs_no_heavy_library(front):
    script = """
import sys, numpy
from sedlab import archive, streams
from sedlab.systems.parts.paper_front import PaperFront
front = archive.loads(sys.stdin.buffer.read(), PaperFront)
print(streams.drain(front.stage(8000, 2), [numpy.zeros((8000, 2), "f4")]).shape)
print({"kymatio", "librosa", "sklearn", "scipy.signal"} & set(sys.modules))
"""
    output = subprocess.check_output([sys.executable, "-c", script], input=archive.dumps(front))
    assert output.decode().splitlines() == ["(30, 18)", "set()"]
