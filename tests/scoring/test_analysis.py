from dataclasses import replace

import numpy as np
import pytest

from sedlab import events
from sedlab.decoding import Decoding
from sedlab.scoring import NOTHING, Rule, Scorer, bootstrap, confusion, precision_recall


def test_the_confusion_matrix_counts_every_outcome():
    reference = events.table([("a", 1, 2, "dog"), ("a", 3, 4, "cat"), ("a", 5, 6, "dog")])
    estimate = events.table([("a", 1, 2, "dog"), ("a", 3, 4, "dog"), ("a", 8, 9, "owl")])
    matrix = confusion(Scorer(reference, ["a"], Rule()).match(estimate))
    assert list(matrix.index) == list(matrix.columns) == ["cat", "dog", "owl", NOTHING]
    assert matrix.to_numpy().tolist() == [[0, 1, 0, 0], [0, 1, 0, 1], [0, 0, 0, 0], [0, 0, 1, 0]]


def test_each_point_of_a_curve_is_what_decoding_at_its_threshold_scores():
    rng = np.random.default_rng(0)
    reference = events.table([("a", 1, 3, "x"), ("a", 6, 7, "x"), ("b", 8, 9.95, "x")])
    active = {
        name: events.roll(rows, ["x"], frames=100, hop=0.1) for name, rows in reference.groupby("filename")
    }
    scores = {name: 0.4 * roll[:, 0] + 0.6 * rng.random(100) for name, roll in active.items()}
    scorer, decoding = Scorer(reference, ["b", "a"], Rule()), Decoding(smoothing=0.3, min_length=0.2)
    curve = precision_recall(scorer, "x", scores, hop=0.1, durations={"a": 10, "b": 9.95}, decoding=decoding)
    assert curve["segment_recall"].iloc[[0, -1]].tolist() == [1, 0]
    for point in curve[::6].itertuples():
        found = events.table(
            (name, onset, offset, "x")
            for name, end in (("a", 10), ("b", 9.95))
            for onset, offset, _ in replace(decoding, threshold=point.threshold).spans(
                scores[name], hop=0.1, duration=end
            )
        )
        expected = scorer.scores(found)
        assert (point.segment_precision, point.event_recall) == (
            expected.segment.precision,
            expected.event.recall,
        )


def half_found(recordings):
    reference = events.table((str(name), 0, 1, "x") for name in range(recordings))
    return Scorer(reference, reference["filename"], Rule()), reference[::2]


def test_the_interval_of_a_miss_rate_is_the_binomial_one():
    intervals = bootstrap(*half_found(400))
    assert intervals.loc["event_er"].tolist() == pytest.approx([0.5, 0.451, 0.549], abs=0.006)
    assert intervals.equals(bootstrap(*half_found(400)))


def test_one_recording_gives_no_interval():
    intervals = bootstrap(*half_found(1))
    assert intervals.loc["segment_f1", "value"] == 1
    assert intervals[["low", "high"]].isna().all(axis=None)
