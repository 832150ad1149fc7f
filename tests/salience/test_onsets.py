import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sedlab.salience.onsets import Constants, pick


def spans(*stretches, peaks, **constants):
    """Events in 10 s that have these (onset, offset, dB) stretches, and salience peaks at these times."""
    energy, salience = np.zeros(1000), np.ones(1000)
    for onset, offset, level in stretches:
        energy[round(100 * onset) : round(100 * offset)] = level
    salience[np.rint(100 * np.array(peaks)).astype(int)] = 5
    sharp = Constants(smoothing=0, window=0).updated(constants)
    return pick(salience, energy, sharp, hop=0.01, duration=10).spans[:, :2].tolist()


def test_an_onset_is_a_peak_and_its_offset_the_next_fall_in_energy():
    assert spans((1, 3, 30), (5, 6, 30), peaks=[1.05, 3, 4, 6]) == [[1.05, 3]]


def test_a_peak_must_be_high_enough():
    assert spans((1, 3, 30), peaks=[1], height=6) == []


def test_an_event_that_starts_with_the_clip_needs_no_peak():
    assert spans((0, 3, 30), peaks=[3]) == [[0, 3]]


@pytest.mark.parametrize(("gap", "onsets"), [(0.2, [1]), (0.05, [1, 1.15])])
def test_onsets_keep_their_gap(gap, onsets):
    found = spans((1, 1.1, 30), (1.15, 1.25, 30), peaks=[1, 1.15], gap=gap, hold=0.02)
    assert [onset for onset, _ in found] == onsets


def test_a_short_dip_ends_no_event():
    assert spans((1, 2, 30), (2.1, 3, 30), peaks=[1, 2, 2.1]) == [[1, 3]]


def test_a_louder_sound_within_an_event_is_a_second_event():
    assert spans((1, 6, 20), (3, 4, 32), peaks=[1, 2, 3, 4, 6]) == [[1, 6], [3, 4]]


def test_the_tail_of_a_loud_event_is_cut():
    assert spans((1, 2, 50), (2, 4, 15), peaks=[1, 2]) == [[1, 2]]


def test_a_faint_sound_counts_only_in_a_faint_recording():
    assert spans((1, 2, 7), peaks=[1]) == [[1, 2]]
    assert spans((1, 2, 7), (5, 6, 30), peaks=[1, 5]) == [[5, 6]]


@given(st.integers(1, 400), st.integers(0, 99), st.lists(st.floats(0, 0.5), min_size=5, max_size=5))
def test_events_are_ordered_apart_and_within_the_recording(frames, seed, times):
    rng, duration = np.random.default_rng(seed), frames / 100 - 0.004
    constants = Constants(**dict(zip(("smoothing", "gap", "window", "hold", "shortest"), times, strict=True)))
    energy = np.repeat(rng.uniform(-5, 40, frames), 15)[:frames]
    onsets, offsets, confidences = pick(
        rng.random(frames), energy, constants, hop=0.01, duration=duration
    ).spans.T
    assert (np.diff(onsets) >= constants.gap - 1e-5).all()
    assert ((onsets >= 0) & (onsets < offsets) & (offsets <= duration + 1e-5)).all()
    assert ((confidences >= 0) & (confidences <= 1)).all()
