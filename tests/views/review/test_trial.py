import dataclasses
import shutil

import msgspec
import numpy as np
import pandas as pd
import pytest
from support.planted import BOLD, FORMULA, QUICK

import sedlab
from sedlab.decoding import Decoding
from sedlab.views.review.trial import STALE, Trial, try_run
from sedlab.views.review.tuner import Tuner


@pytest.mark.parametrize("name", ["long", "folds"])
def test_a_trial_has_the_runs_own_scores(workspace, name):
    run = workspace.run(name)
    trial = try_run(run)
    assert trial.scores.to_dict() == run.scores.to_dict()
    assert not trial.caveat
    assert try_run(run) is trial


def test_the_training_part_is_detected_afresh(run):
    trial = try_run(run, "training")
    recording = run.dataset().train.recordings[0]
    expected = run.detector.detect(recording.path).assign(filename=recording.name)
    assert len(expected)
    pd.testing.assert_frame_equal(trial.events[trial.events["filename"] == recording.name], expected)


def test_labels_that_changed_since_the_run_are_pointed_out(tmp_path, planted):
    data = shutil.copytree(planted, tmp_path / "data")
    sedlab.train(data, out=tmp_path / "run", generations=1, **QUICK)
    sedlab.write_labels(sedlab.read_labels(data / "test.tsv").iloc[1:], data / "test.tsv")
    assert try_run(sedlab.open_run(tmp_path / "run")).caveat == STALE


def test_folds_that_differ_in_hop_and_classes_are_aligned(run):
    trial = try_run(run, "training")
    first, second, *_ = trial.recordings
    front = msgspec.structs.replace(trial.detector.front, hop=0.2)
    coarse = dataclasses.replace(trial.detector, front=front, hop=0.2, classes=("0", *trial.classes[1:]))
    parts = {1: trial.part.only([first]), 2: trial.part.only([second])}
    mixed = Trial(run, "training", parts, {1: trial.detector, 2: coarse}, final=True)
    own = mixed.refined(second)
    np.testing.assert_array_equal(mixed.class_scores(second, FORMULA), own[:, 1].repeat(2))
    assert not mixed.class_scores(second, BOLD).any()


@pytest.mark.parametrize("name", ["long", "folds"])
def test_tuning_gives_the_events_of_the_tuned_detectors(workspace, name):
    run = workspace.run(name)
    trial = try_run(run)
    changes = {BOLD: Decoding(threshold=0.01, gap=0.3), FORMULA: Decoding(threshold=1)}
    tuner = Tuner(trial, changes)
    expected = pd.concat(
        run.detector_of(fold).tuned(changes).detect(recording.path).assign(filename=recording.name)
        for fold in run.spec.folds
        for recording in run.dataset(fold).test.recordings
    )
    assert sorted(tuner.events.to_numpy().tolist()) == sorted(expected.to_numpy().tolist())
    assert FORMULA not in set(tuner.events["event_label"])

    for label in changes:
        tuner.tune(label, tuner.trained[label])
    assert not tuner.changes
    assert trial.scorer.scores(tuner.events).to_dict() == trial.scores.to_dict()


@pytest.mark.parametrize(
    "options",
    [
        {"system": "mlp", "epochs": 2},
        {"system": "integrated", "epochs": 1, "batches": 2, "networks": 1, "rbm": False},
    ],
    ids=lambda options: options["system"],
)
def test_other_systems_decode_again_to_their_own_events(tmp_path, planted, options):
    run = sedlab.train(planted, out=tmp_path / "run", **options)
    trial = try_run(run)
    changes = dict.fromkeys(trial.classes, Decoding(threshold=0.05))
    paths = [recording.path for recording in trial.part.recordings]
    expected = sedlab.detect(run.detector.tuned(changes), *paths)
    assert not trial.caveat
    assert list(Tuner(trial, changes).events["onset"]) == list(expected["onset"]) != []
