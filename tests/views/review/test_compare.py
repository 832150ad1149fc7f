import numpy as np
import pytest
from support.planted import BOLD, NAMES, QUICK, opened

import sedlab
from sedlab.datasets import Corrections, Event
from sedlab.views.compare.charts import learning_curves
from sedlab.views.compare.entries import Entry, differing, unlike
from sedlab.views.compare.page import Compare
from sedlab.views.workspace import Workspace


@pytest.fixture
def view(workspace):
    view = opened(Compare(workspace, [workspace.run("short"), workspace.run("long")]))
    opened(view.pair)
    return view


def test_only_settings_that_differ_are_listed(view):
    assert differing([view.entries["short"], view.entries["long"]]) == {"seed", "generations"}
    assert "generations=6" in view.runs.content
    assert "frame_rate" not in view.runs.content


def test_a_learning_curve_ends_at_the_runs_score(run):
    (test,) = (curve for curve in learning_curves(run, "segment_f1") if curve.part == "test")
    last = [run.snapshot(label).errors["test"][label]["segment_f1"] for label in NAMES]
    assert list(test.steps) == [1, 2, 3, 4, 5, 6]
    assert test.values[-1] == pytest.approx(np.mean(last))


def test_two_runs_are_overlaid_and_heard_on_one_recording(view, workspace):
    assert set(view.learning.source.data["colour"]) == set(view.chosen.values())
    assert view.sizes.source.data["score"][-1] in [entry.scores.segment.f1 for entry in view.entries.values()]
    assert BOLD not in view.differences.content
    assert view.differences.content.count("<tr>") == 1 + len(NAMES)
    marks = view.pair.timeline.marks
    for name, colour in view.chosen.items():
        found = workspace.run(name).events.query("filename == @view.pair.recording.value")
        assert list(marks["onset"][marks["colour"] == colour]) == list(found["onset"])


def test_runs_that_were_tested_differently_are_not_passed_off_as_alike(view):
    assert "not like for like" not in view.doubt.content
    assert "folds" not in view.sizes.source.data["name"]
    view.toggle("folds")
    assert "tested on different recordings" in view.doubt.content
    assert "share no test recording" in opened(view.pair).state.content


def test_runs_that_differ_only_in_their_training_labels_are_alike(view, workspace, run):
    corrections = Corrections(run.dataset())
    corrections.reject(Event(*run.dataset().train.events.iloc[0]))
    source = corrections.save(workspace.folder / "corrected")
    again = sedlab.train(source, out=workspace.folder / "again", generations=1, **QUICK)
    assert not unlike(view.entries["long"], Entry.of("again", again))


def test_one_run_none_and_a_damaged_one(view, workspace, tmp_path):
    view.toggle("short")
    assert "Choose two" in view.differences.content
    assert "no run yet" in opened(Compare(Workspace(tmp_path / "none"))).state.content
    (workspace.folder / "short/run.json").write_text("{")
    assert set(opened(Compare(workspace)).entries) == {"long", "folds"}
