import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.chunks import ragged

from sedlab import streams
from sedlab.decoding import Decoding
from sedlab.salience import spans
from sedlab.systems.parts.chooser import Chooser

# Crisp ends and a high mean speak for a span; boundaries within it, and sound beside it, against.
WEIGHTS = np.array([0.3, 2, -0.3, 0.7, 0.6, -3, -3, -2, -2, 0, 0, -9], np.float32)
NO_SALIENCE = 1000.0


def evidence(frames, **columns):
    """Each column is given as (first, end, value) runs."""
    rows = np.zeros((frames, 4), np.float32)
    for name, runs in columns.items():
        for first, end, value in runs:
            rows[first:end, getattr(spans, name.upper())] = value
    return rows


def found(rows, weights=WEIGHTS, height=NO_SALIENCE):
    scores = spans.refined(rows, weights, height, 20.0)
    return Decoding().spans(scores, hop=1, duration=len(rows))[:, :2].tolist()


def wandering(seed, frames=3000):
    """Evidence of two classes, one of which sounds for longer than a stretch, and the loudness."""
    rng = np.random.default_rng(seed)
    rows = rng.random((frames // 5, 7)).repeat(5, axis=0) ** 6 * rng.uniform(0.8, 1, (frames, 7))
    rows[900:2100, 0] += 0.5
    return rows.clip(0, 1).astype(np.float32)


@given(st.lists(st.tuples(st.integers(0, 12), st.integers(1, 5), st.integers(-3, 9)), max_size=8))
def test_the_best_set_is_that_of_a_full_search(drawn):
    drawn = sorted(((first, first + length, worth) for first, length, worth in drawn), key=lambda one: one[1])
    table = np.array(drawn, np.int64).reshape(-1, 3)

    def apart(some):
        return all(one[1] <= other[0] for one, other in itertools.pairwise(some))

    subsets = (some for size in range(len(drawn) + 1) for some in itertools.combinations(drawn, size))
    chosen = [drawn[at] for at in spans.best_set(table[:, :2], table[:, 2].astype(float))[::-1]]
    assert apart(chosen)
    assert sum(one[2] for one in chosen) == max(
        sum(one[2] for one in some) for some in subsets if apart(some)
    )


def test_a_crisp_event_is_kept_and_a_flicker_is_not():
    assert found(evidence(200, score=[(20, 50, 0.9), (100, 101, 0.9), (150, 170, 0.1)])) == [[20, 50]]


def test_events_reach_the_recordings_ends():
    assert found(evidence(100, score=[(0, 30, 0.9), (70, 100, 0.9)])) == [[0, 30], [70, 100]]


def test_the_evidence_of_a_boundary_parts_events_that_touch():
    marks = {"begins": [(20, 22, 0.9), (40, 42, 0.9)], "ends": [(40, 42, 0.9), (60, 62, 0.9)]}
    assert found(evidence(100, score=[(20, 60, 0.9)])) == [[20, 60]]
    assert found(evidence(100, score=[(20, 60, 0.9)], **marks)) == [[20, 39], [40, 60]]


def test_salience_gives_the_ends_that_blurred_scores_lack():
    rows = evidence(200, loudness=[(80, 120, 3)])
    rows[:, spans.SCORE] = 0.9 * np.exp(-(((np.arange(200) - 100) / 50) ** 2))
    trusting = np.array([0] * 9 + [4, -4, -6], np.float32)
    assert found(rows, trusting, height=1.0) == [[80, 120]]
    assert found(rows, trusting) != [[80, 120]]


def test_an_event_may_outlast_many_stretches():
    assert found(evidence(3000, score=[(100, 2900, 0.9)])) == [[100, 2900]]


@pytest.mark.parametrize("seed", range(4))
def test_stretches_hold_every_loud_frame_once(seed):
    scores, held = wandering(seed)[:, 0], np.zeros(3000)
    for start, end in spans.stretches(scores, True)[0]:
        assert 0 < end - start <= spans.LONGEST
        held[start:end] += 1
    assert held.max() == held[scores > spans.QUIET].min() == 1


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("lengths", [(20.0, 5.0), (20.0, 0.0)])
def test_the_scores_do_not_depend_on_the_chunks(seed, lengths):
    chooser, rows = Chooser(None, WEIGHTS, 0.25, lengths), wandering(seed)
    whole = streams.drain(chooser.stage(), [rows])
    assert np.array_equal(streams.drain(chooser.stage(), ragged(rows, count=200)), whole)
    assert np.array_equal(whole[:, 0], spans.refined(rows[:, ::2].copy(), WEIGHTS, 0.25, 20.0))
    assert np.array_equal(whole[:, 1], rows[:, 1]) == (not lengths[1])
