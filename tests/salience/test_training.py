import itertools
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from support.chunks import noise
from support.tiny import write_tiny
from support.training import completed

from sedlab import archive, events
from sedlab.datasets import Dataset, Part, Recording, load_dataset
from sedlab.errors import SedlabError
from sedlab.salience.analysis import KINDS
from sedlab.salience.stack import Filter
from sedlab.scoring import Rule, Scorer
from sedlab.systems.parts.boundaries import Boundaries
from sedlab.systems.parts.boundaries_oracle import oracle_events, oracle_labels
from sedlab.systems.parts.boundaries_settings import SalienceSettings
from sedlab.systems.parts.boundaries_training import train_boundaries
from sedlab.systems.system import Task

SMALL = SalienceSettings(rbm_units=16, crbm_units=8, rbm_epochs=4)
PLAIN = SalienceSettings(rbm=False)


def train(data, settings, rule=None, draft=None):
    """The boundaries, the phases, and each track's metrics."""
    training = train_boundaries(Task(data.for_learning(), rule or Rule()), settings, draft=draft)
    boundaries, phases, snapshots = completed(training)
    tracks = itertools.groupby(snapshots, lambda snapshot: snapshot.track)
    return boundaries, phases, {track: [one.metrics for one in own] for track, own in tracks}


def pulses(folder, clips):
    """A training part of 6 s clips, each given as its class, its bursts of noise, and its events."""
    recordings, rows = [], []
    for number, (label, bursts, spans) in enumerate(clips):
        samples = 0.03 * noise(96_000, seed=number)
        for onset, offset in bursts:
            samples[round(16_000 * onset) : round(16_000 * offset)] *= 30
        soundfile.write(folder / f"{number}.wav", samples, 16_000)
        recordings.append(Recording(str(number), folder / f"{number}.wav", 6, 16_000, 1))
        rows += [(str(number), *span, label) for span in spans]
    return Dataset("", "", Part(tuple(recordings), events.table(rows)))


def f1(boundaries, part, kind="derivative", rule=None):
    return Scorer.of(part, rule or Rule()).scores(oracle_events(boundaries, part, kind=kind)).event.macro_f1


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return load_dataset(write_tiny(tmp_path_factory.mktemp("tiny")))


@pytest.fixture(scope="module")
def trained(data):
    return train(data, SMALL, draft=lambda boundaries: boundaries)


def test_reconstruction_errors_fall_on_held_out_audio(trained):
    metrics = trained[2]
    assert list(metrics) == ["RBM", *(f"CRBM {context} ms" for context in range(30, 301, 30))]
    for epochs in metrics.values():
        assert epochs[-1]["held_out_reconstruction"] < 0.9 * epochs[0]["held_out_reconstruction"]


@pytest.mark.parametrize("kind", KINDS)
def test_the_trained_stack_finds_unseen_events(data, trained, kind):
    assert trained[0].analysis.stack is not None
    assert f1(trained[0], data.test, kind) == 1


def test_saved_boundaries_give_the_same_curves(data, trained):
    loaded, path = archive.loads(archive.dumps(trained[0]), Boundaries), data.test.recordings[0].path
    samples = soundfile.read(path, dtype="float32", always_2d=True)[0]
    np.testing.assert_array_equal(loaded.stage(16_000, 1).push(samples, last=True), trained[0].curves(path))
    assert (loaded.derivative, loaded.kalman) == (trained[0].derivative, trained[0].kalman)


def test_a_damaged_filter_is_refused(trained):
    analysis = replace(trained[0].analysis)
    object.__setattr__(analysis, "stack", Filter(analysis.stack.taps[:, :5], analysis.stack.bias))
    with pytest.raises(SedlabError, match="wrong shape"):
        archive.loads(archive.dumps(Boundaries(analysis=analysis)), Boundaries)


def test_an_engine_goes_on_exactly_from_its_checkpoint(data):
    first, second = (next(train_boundaries(Task(data), SMALL)).engines[0] for _ in range(2))
    first.step()
    second.load(first.save())
    assert second.step() == first.step()
    assert second.save() == first.save()


def test_a_draft_shows_the_rbm_as_it_learns(data):
    phase = next(train_boundaries(Task(data), SMALL, draft=lambda boundaries: boundaries))
    before = phase.draft()
    phase.engines[0].step()
    path = data.test.recordings[0].path
    assert before.filters.shape == (16, 3, 128)
    assert not np.allclose(phase.draft().curves(path), before.curves(path))


@pytest.mark.parametrize("units", [(1, 1), (512, 8), (8, 512)])
def test_training_is_stable_at_the_extreme_sizes(data, units):
    settings = SalienceSettings(rbm_units=units[0], crbm_units=units[1], rbm_epochs=2, rbm_frames=500)
    boundaries, _, metrics = train(replace(data, train=Part()), settings)
    assert all(epochs[-1]["reconstruction"] < 1.5 for epochs in metrics.values())
    assert np.isfinite(boundaries.analysis.stack.taps).all()


@pytest.mark.filterwarnings("error")
def test_training_on_silence_finds_nothing(tmp_path):
    data = pulses(tmp_path, [("a", [], [(1, 2)])])
    soundfile.write(tmp_path / "0.wav", np.zeros(96_000), 16_000)
    assert oracle_events(train(data, SMALL)[0], data.train).empty


def test_each_class_gets_its_own_constants(tmp_path):
    bursts = [(1, 1.5), (2, 2.5), (3, 3.5)]
    data = pulses(tmp_path, [("barks", bursts, bursts), ("ticking", bursts, [(1, 3.5)])] * 3)
    boundaries, phases, _ = train(data, PLAIN)
    assert not phases
    assert boundaries.constants(label="barks").hold < 0.5 < boundaries.constants(label="ticking").hold
    assert f1(boundaries, data.train) == 1
    for per_class in ("paper", "none"):
        assert f1(train(data, replace(PLAIN, per_class=per_class))[0], data.train) < 0.8


def test_time_constants_follow_short_events_unless_they_are_set(tmp_path):
    syllables = [(1 + 0.12 * k, 1.07 + 0.12 * k) for k in range(20)]
    data, rule = pulses(tmp_path, [("song", syllables, syllables)] * 2), Rule(collar=0.03)
    assert f1(train(data, PLAIN, rule)[0], data.train, rule=rule) == 1
    fixed = train(data, replace(PLAIN, onset_gap=0.2, offset_hold=0.3, salience_frame=0.01), rule)[0]
    assert (fixed.hop, fixed.constants(label="song").gap, fixed.constants(label="song").hold) == (
        0.01,
        0.2,
        0.3,
    )


def test_oracle_labels_come_from_the_nearest_onset():
    reference = events.table([("a", 5, 6, "cat"), ("a", 1, 9, "dog")])
    found = [("a", 0, 1), ("a", 2.9, 6), ("a", 3.1, 9), ("a", 8, 9), ("no events", 1, 2)]
    estimate = events.table([(*event, "event", 1) for event in found], columns=events.ESTIMATE)
    assert oracle_labels(reference, estimate)["event_label"].tolist() == ["dog", "dog", "cat", "cat"]
