import dataclasses

import pytest
from support.planted import BOLD, opened

import sedlab
from sedlab.views.review.tuning import Tuning

SPOILT = "no longer test scores"


@pytest.fixture
def view(workspace, run):
    view = opened(Tuning(workspace, run))
    view.choose(BOLD)
    return opened(view)


def test_the_saved_detector_gives_the_scores_on_screen(view, run, workspace):
    view.sliders["threshold"].value = 0.02
    view.sliders["gap"].value = 0.4
    assert view.scores.to_dict() != run.scores.to_dict()
    view.save()
    view.save()
    first, _ = sorted(workspace.folder.glob("detectors/*.sedlab"))
    test = run.dataset().test
    found = sedlab.detect(first, *(recording.path for recording in test.recordings))
    assert sedlab.score(test, found, **dataclasses.asdict(run.spec.rule)).to_dict() == view.scores.to_dict()
    assert sedlab.load_detector(run.path).decodings == run.detector.decodings != view.tuner.detector.decodings


def test_scores_tuned_on_the_test_part_are_not_called_test_scores(view, run):
    assert SPOILT not in view.headline.content
    view.sliders["threshold"].value = 0.9
    assert SPOILT in view.headline.content
    view.reset()
    assert SPOILT not in view.headline.content
    assert view.scores.to_dict() == run.scores.to_dict()


def test_tuning_on_the_training_part_keeps_the_test_score_honest(view):
    view.side.value = "training"
    opened(view).sliders["threshold"].value = 1
    view.side.value = "test"
    assert opened(view).scores.classes[BOLD]["estimate"] == 0
    assert SPOILT not in view.headline.content


def test_a_point_of_the_curve_is_what_its_threshold_scores(view):
    curves = view.curves.data
    view.tap(curves["segment_recall"][0], curves["segment_precision"][0])
    place = list(curves["threshold"]).index(view.sliders["threshold"].value)
    assert view.scores.classes[BOLD]["segment_f1"] == pytest.approx(curves["segment_f1"][place])


def test_psds_and_intervals_are_shown(view):
    assert 0 <= view.polyphonic["PSDS1"] <= view.polyphonic["PSDS2"] <= 1
    assert f"{view.polyphonic['PSDS2']:.3f}" in view.headline.content
    assert f"{view.intervals.loc['event_f1', 'low']:.1%} to" in view.headline.content
    assert BOLD not in view.classes.content + view.title.content
