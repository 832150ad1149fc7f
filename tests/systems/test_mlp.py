import pickle
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from support.chunks import noise, ragged
from support.tiny import CLASSES, write_tiny

from sedlab import archive, events
from sedlab.datasets import load_dataset
from sedlab.scoring import Rule, Scorer
from sedlab.streams import drain
from sedlab.systems.mlp import SYSTEM, Epochs, MlpDetector
from sedlab.systems.parts import shards
from sedlab.systems.parts.perceptron import Perceptron
from sedlab.systems.system import Task


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    data = load_dataset(str(write_tiny(tmp_path_factory.mktemp("tiny"))))
    return Task(data, watched=data.test)


def engine_of(task, preset=None, **changes):
    return Epochs(task, SYSTEM.settings(preset, changes))


def finished(engine):
    return [engine.step() for _ in range(engine.taken, engine.total)]


@pytest.fixture(scope="module")
def trained(task):
    engine = engine_of(task)
    return finished(engine)[-1], engine.detector()


def test_the_gradient_is_the_slope_of_the_loss():
    random = np.random.default_rng(0)
    network, inputs = Perceptron.untrained([3, 5, 4, 2], random), random.normal(size=(30, 3))
    network.parameters[:] = random.normal(size=len(network.parameters))

    def at(parameters):
        moved = replace(network, parameters=parameters)
        return moved.gradient(inputs, inputs[:, :2] > 0, dropout=0.25, random=np.random.default_rng(1))

    steps = 2**-12 * np.eye(len(network.parameters), dtype=np.float32)
    slopes = [(at(network.parameters + step)[0] - at(network.parameters - step)[0]) * 2**11 for step in steps]
    assert at(network.parameters)[1] == pytest.approx(slopes, abs=1e-3)


def test_it_learns_and_its_snapshots_hold_the_errors_of_detect(task, trained):
    snapshot, detector = trained
    found = events.joined(detector.detect(r.path).assign(filename=r.name) for r in task.watched.recordings)
    assert snapshot.errors["test"] == Scorer.of(task.watched, Rule()).errors(found)
    assert [snapshot.errors["test"][label]["event_f1"] for label in CLASSES] == [1, 1, 1]


def test_the_paper_preset_is_the_dcase_2017_baseline(task):
    detector = engine_of(task, "paper").detector()
    assert (detector.mel.rate, detector.mel.window, detector.hop) == (44_100, 0.04, 0.02)
    assert (detector.network.sizes, detector.decodings[0].median) == ((200, 50, 50, 3), 0.54)


def test_short_events_get_short_frames(task):
    train = task.data.train
    short = replace(train, events=train.events.assign(offset=train.events["onset"] + 0.06))
    detector = engine_of(Task(replace(task.data, train=short))).detector()
    assert (detector.hop, detector.decodings[0].median) == pytest.approx((0.005, 0.03))


@pytest.mark.parametrize("shard_frames", [2**20, 600])
def test_it_resumes_exactly_on_another_machine(task, monkeypatch, shard_frames):
    monkeypatch.setattr(shards, "SHARD_FRAMES", shard_frames)
    unbroken, broken = engine_of(task, epochs=4), engine_of(task, epochs=4)
    resumed = pickle.loads(pickle.dumps(broken))
    first = [broken.step(), broken.step()]
    resumed.load(broken.save())
    assert first + finished(resumed) == finished(unbroken)
    assert archive.dumps(resumed.detector()) == archive.dumps(unbroken.detector())


def test_test_audio_takes_no_part_in_training(task, trained):
    blind = engine_of(Task(task.data))
    finished(blind)
    assert archive.dumps(blind.detector()) == archive.dumps(trained[1])


def test_shards_are_bounded_and_hold_every_recording_once(task, trained, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_FRAMES", 900)
    dealt = list(shards.Shards(task.data.train, trained[1].mel, CLASSES, Rule(), seed=0))
    assert [len(shard.frames) for shard in dealt] == [800, 800]
    assert {r for shard in dealt for r in shard.marker.part.recordings} == set(task.data.train.recordings)
    assert np.array_equal(
        dealt[0].around(np.array([399, 400]), 1), dealt[0].frames[[[398, 399, 399], [400, 400, 401]]]
    )


def test_a_loaded_detector_scores_any_stream_as_the_original_does_the_whole(trained):
    detector, samples = trained[1], noise(300_000, 2)
    loaded = archive.loads(archive.dumps(detector), MlpDetector)
    assert np.array_equal(
        drain(loaded.stage(44_100, 2), ragged(samples)), drain(detector.stage(44_100, 2), [samples])
    )


def test_silence_gives_no_events_whatever_the_network_says(trained, tmp_path):
    network = trained[1].network
    eager = replace(trained[1], network=replace(network, parameters=np.zeros_like(network.parameters) + 1e-3))
    soundfile.write(tmp_path / "silence.wav", np.zeros(32_000), 16_000)
    soundfile.write(tmp_path / "noise.wav", noise(32_000), 16_000)
    assert (len(eager.detect(tmp_path / "silence.wav")), len(eager.detect(tmp_path / "noise.wav"))) == (0, 3)
