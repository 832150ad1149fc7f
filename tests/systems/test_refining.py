import numpy as np
import pandas as pd
import pytest
from support.chunks import ragged
from support.tiny import RATE, write_tiny
from support.tiny_detectors import fit

import sedlab
from sedlab import archive, audio, events, streams
from sedlab.export.c import obstacle
from sedlab.scoring import Rule
from sedlab.systems.parts import refining
from sedlab.systems.parts.tuning import Marker
from sedlab.views.inside.ablation import Judge


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return sedlab.load_dataset(write_tiny(tmp_path_factory.mktemp("tiny")))


@pytest.fixture
def eager(monkeypatch):
    """The tiny data has too few events for any gain to be clear."""
    monkeypatch.setattr(refining._Trial, "plain_worth", lambda trial: -100)


def test_boundaries_sharpen_a_blurred_detector_in_files_and_streams(data, eager):
    blurred, _ = fit(data, "mlp", window=1.5, hop=0.02, context=0, epochs=15, units=8)
    rule, recording = Rule(collar=0.05, offset_share=0), data.test.recordings[0]
    refined = sedlab.refine(blurred, data.train, rule)
    refined = archive.loads(archive.dumps(refined), type(refined))
    before, after = (
        detector.detect(recording.path).assign(filename=recording.name) for detector in (blurred, refined)
    )
    f1 = [
        sedlab.score(data.test.only([recording.name]), found, collar=0.05, offset_share=0).event.f1
        for found in (before, after)
    ]
    assert f1[1] > f1[0] + 0.3
    stream = refined.stream(RATE, name=recording.name)
    pushed = [stream.push(chunk) for chunk in ragged(audio.read(recording.path))]
    pd.testing.assert_frame_equal(events.joined([*pushed, stream.close()]), after)
    assert refined.chooser.height < 1000


def test_without_a_gain_there_is_no_chooser(data):
    assert fit(data)[0].chooser is None


@pytest.mark.parametrize(
    ("changes", "refined"),
    [
        ({}, True),
        ({"refine": False}, False),
        ({"tune_decoding": False}, False),
        ({"front": "paper", "frame_rate": 4}, False),
        ({"front": "paper", "frame_rate": 4, "refine": True}, True),
    ],
)
def test_the_default_is_refined_only_where_it_can_still_be_exported(data, eager, changes, refined):
    detector, _ = fit(data, "single-layer", **changes)
    assert (detector.chooser is not None) == refined
    assert (obstacle(detector) is None) == ("refine" not in changes or not refined)
    assert detector.frame_scores(data.test.recordings[0].path).shape[1] == len(data.classes)


def test_events_that_overlap_are_all_kept(data, eager):
    detector, _ = fit(data, "single-layer")
    scores = np.zeros((60, 4), np.float32)
    scores[10:25, 0] = scores[18:33, 1] = 0.95
    found = detector.decode(streams.drain(detector.chooser.stage(), [scores]), name="", duration=6)
    assert found[["onset", "offset"]].values.tolist() == [[1, 2.5], [1.8, 3.3]]


def test_pages_that_hold_the_inputs_get_the_scores_of_detect(data, eager):
    detector, _ = fit(data, updates=40)
    path = data.test.recordings[0].path
    scores = detector.frame_scores_of(detector.front.inputs(path), path)
    np.testing.assert_allclose(scores, detector.frame_scores(path), atol=1e-5)
    found = events.joined(detector.detect(one.path).assign(filename=one.name) for one in data.test.recordings)
    judge, final = Judge(detector, data, Rule()), sedlab.score(data.test, found).classes
    for label, ensemble in zip(detector.classes, detector.ensembles, strict=True):
        errors = judge.errors(detector, label, ensemble)
        assert errors == pytest.approx({name: final[label][name] for name in errors})


def test_a_span_is_a_hit_if_the_scorer_would_count_it(data):
    marker, rng = Marker(data.train, [80] * 4, hop=0.1, rule=Rule()), np.random.default_rng(0)
    tones = data.train.events[data.train.events["event_label"] == "tone"]
    exact = np.column_stack([range(4), tones[["onset", "offset"]] * 10]).round().astype(int)
    near = rng.permutation(exact.repeat(20, axis=0) + rng.integers(-3, 4, (80, 3)) * [0, 1, 1])
    counted = [
        marker.scorer.class_counts("tone", *(one * [1, 0.1, 0.1]).round(5)[:, None])[1][0] for one in near
    ]
    assert marker.hits("tone", near).tolist() == counted
    assert 0 < sum(counted) < 80


def test_refining_needs_labels(data):
    with pytest.raises(sedlab.SedlabError, match="labelled events"):
        sedlab.refine(fit(data, "single-layer", updates=2)[0], data.unlabelled)
