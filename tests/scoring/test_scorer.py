import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sedlab import events
from sedlab.errors import SedlabError
from sedlab.scoring import Rule, Scorer, matching, official, score

RECORDINGS = ["a.wav", "b.wav"]
rules = st.builds(
    Rule,
    segment=st.sampled_from([1.0, 0.1, 0.3]),
    collar=st.sampled_from([0.1, 0.2, 0.5]),
    offset_share=st.sampled_from([0.2, 0.5]),
    onset_only=st.booleans(),
)


def crowded(rng, count, seconds):
    """Unsorted events on a 0.1 s grid, so that many lie exactly a collar apart, and some have no length."""
    onsets, lengths = rng.integers(10 * seconds, size=count), rng.integers(12, size=count)
    names, labels = rng.choice(RECORDINGS, count), rng.choice(list("xyz"), count, p=[0.6, 0.3, 0.1])
    return events.table(zip(names, onsets / 10, (onsets + lengths) / 10, labels, strict=True))


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    seconds = draw(st.sampled_from([2, 8]))
    return crowded(rng, rng.integers(1, 45), seconds), crowded(rng, rng.integers(45), seconds)


def assert_same_counts(scores, by_segment, by_event):
    for tally, metrics, substitutions in (scores.segment, by_segment, "S"), (scores.event, by_event, "Nsubs"):
        counts = {label: (row["Ntp"], row["Nref"], row["Nsys"]) for label, row in metrics.class_wise.items()}
        assert tally.classes == counts
        assert tally.substitutions == metrics.overall[substitutions]
        if tally.total.reference and tally.total.estimate:
            assert tally.er == pytest.approx(metrics.overall_error_rate()["error_rate"])
            assert tally.f1 == pytest.approx(metrics.overall_f_measure()["f_measure"])


@settings(max_examples=120)
@given(tables(), rules)
def test_both_scorers_count_as_sed_eval_does(plain_sed_eval, pair, rule):
    reference, estimate = pair
    recordings = list(reference["filename"].unique())
    estimate = estimate[estimate["filename"].isin(recordings)]
    expected = plain_sed_eval(reference, estimate, recordings, rule)
    assert_same_counts(Scorer(reference, recordings, rule).scores(estimate), *expected)
    assert_same_counts(score(reference, estimate, **vars(rule)), *expected)


def test_ties_between_largest_matchings_fall_as_in_sed_eval():
    with warnings.catch_warnings(action="ignore"):
        from sed_eval.util import bipartite_match

    rng = np.random.default_rng(0)
    for _ in range(500):
        lefts, rights = rng.integers(1, 25, 2)
        links = rng.random((lefts, rights)) < rng.uniform(0.05, 0.3)
        expected = bipartite_match({left: np.flatnonzero(row).tolist() for left, row in enumerate(links)})
        mates = matching.largest_matching(*np.ascontiguousarray(np.nonzero(links)), lefts, rights)
        assert {right: left for right, left in enumerate(mates.tolist()) if left >= 0} == expected


@given(tables(), rules)
def test_class_errors_and_matches_agree_with_the_scores(pair, rule):
    reference, estimate = pair
    scorer = Scorer(reference, RECORDINGS, rule)
    scores, matches = scorer.scores(estimate), scorer.match(estimate)
    assert list(scorer.errors(estimate)) == list(scores.classes)
    for label, figures in scorer.errors(estimate).items():
        assert figures.items() <= scores.classes[label].items()
    event = scores.event
    outcomes = {"hit": event.total.hits, "miss": event.misses, "false alarm": event.false_alarms}
    for outcome, count in (outcomes | {"substitution": event.substitutions}).items():
        assert (matches["outcome"] == outcome).sum() == count


def test_matches_show_both_sides_in_order_of_time():
    reference = events.table([("a", 5, 6, "dog"), ("a", 1, 2, "dog"), ("a", 3, 4, "cat")])
    rows = [
        ("a", 1.1, 2, "dog", 0.9),
        ("a", 3, 4.1, "dog", 0.8),
        ("a", 0, 0.5, "cat", 0.7),
        ("z", 1, 2, "cat", 1),
    ]
    matches = Scorer(reference, ["a"], Rule()).match(events.table(rows, columns=events.ESTIMATE))
    shown = [
        "outcome",
        "onset",
        "event_label",
        "reference_label",
        "estimate_label",
        "estimate_onset",
        "confidence",
    ]
    assert matches[shown].to_numpy(object, na_value="-").tolist() == [
        ["false alarm", 0, "cat", "-", "cat", 0, 0.7],
        ["hit", 1, "dog", "dog", "dog", 1.1, 0.9],
        ["substitution", 3, "cat", "cat", "dog", 3, 0.8],
        ["miss", 5, "dog", "dog", "-", "-", "-"],
    ]


def test_a_scorer_of_nothing_gives_empty_results():
    scorer = Scorer(events.table(), [], Rule())
    assert scorer.match(events.table()).empty
    assert scorer.scores(events.table()).to_dict()["event"]["f1"] is None


def test_a_pickled_scorer_scores_one_class_from_arrays():
    scorer = pickle.loads(pickle.dumps(Scorer(events.table([("b", 1, 3, "x")]), ["a", "b"], Rule())))
    found = np.array([0, 1]), np.array([0.0, 1.1]), np.array([1.0, 3.0])
    assert scorer.class_errors("x", *found) == pytest.approx(
        {"segment_er": 0.5, "segment_f1": 0.8, "event_er": 1, "event_f1": 2 / 3}
    )
    assert set(scorer.class_errors("y", *found).values()) == {None}


def test_sed_eval_gets_small_pieces_of_a_long_recording(monkeypatch):
    rng, sizes, count = np.random.default_rng(0), [], official._count

    def counted(piece, measure, *arguments, **options):
        sizes.append((measure.__name__, len(piece)))
        return count(piece, measure, *arguments, **options)

    monkeypatch.setattr(official, "_count", counted)
    train = events.table(("a.wav", step / 10, step / 10 + 0.05, "x") for step in range(400))  # has no gap
    reference, estimate = (events.joined([crowded(rng, 1500, 3600), train]) for _ in range(2))
    assert score(reference, estimate) == Scorer(reference, RECORDINGS, Rule()).scores(estimate)
    assert max(size for measure, size in sizes if measure == "EventBasedMetrics") < 30


def test_a_heap_of_events_at_one_time_is_refused(monkeypatch):
    monkeypatch.setattr(matching, "MAX_PAIRS", 1000)
    heap = events.table([("a", 1, 2, "x")] * 40)
    with pytest.raises(SedlabError, match="over 1,000 pairs"):
        Scorer(heap, ["a"], Rule()).scores(heap)
