import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from support.chunks import noise, ragged

from sedlab.streams import Apply, Blocks, Chain, Resample, Stack, drain

small, context, seeds = st.integers(1, 6), st.integers(0, 9), st.integers(0, 999)


def windows(frames, stride, before, after, pad):
    """A stage whose frames are all the rows that each frame may see."""

    def seen(rows):
        return sliding_window_view(rows[:, 0], before + stride + after)[::stride]

    return Blocks(seen, frames=frames, stride=stride, before=before, after=after, pad=pad)


@settings(max_examples=300)
@given(st.integers(1, 80), small, small, context, context, st.sampled_from(["reflect", "symmetric"]), seeds)
def test_blocks_do_not_depend_on_chunking(length, frames, stride, before, after, pad, seed):
    signal, shape = noise(length), (frames, stride, before, after, pad)
    whole = drain(windows(*shape), [signal])
    assert len(whole) == -(-length // stride)
    assert np.array_equal(drain(windows(*shape), ragged(signal, seed)), whole)


@given(st.integers(1, 80), small, small, context, context, st.sampled_from(["constant", "edge"]), seeds)
def test_blocks_see_the_padded_signal(length, frames, stride, before, after, pad, seed):
    signal = noise(length)
    padded = np.pad(signal[:, 0], (before, -length % stride + after), pad)
    expected = sliding_window_view(padded, before + stride + after)[::stride]
    assert np.array_equal(drain(windows(frames, stride, before, after, pad), ragged(signal, seed)), expected)


@given(st.integers(1, 80), small, context, seeds)
def test_a_stack_aligns_stages_that_lag_differently(length, frames, after, seed):
    signal = noise(length)
    slow = Chain(windows(frames, 1, 0, after, "edge"), Apply(lambda seen: seen[:, :1]))
    stacked = drain(Stack(Apply(np.negative), slow), ragged(signal, seed))
    assert np.array_equal(stacked, np.hstack([-signal, signal]))


@given(
    st.sampled_from([8000, 16_000, 44_100]), st.sampled_from([16_000, 22_050]), st.integers(3, 20_000), seeds
)
def test_resampling_does_not_depend_on_chunking(source, target, length, seed):
    signal = noise(length, 2)
    whole = drain(Resample(source, target, 2), [signal])
    assert np.array_equal(drain(Resample(source, target, 2), ragged(signal, seed)), whole)
    assert whole == pytest.approx(soxr.resample(signal, source, target), abs=1e-6)


def test_one_sample_survives_resampling():
    assert drain(Resample(96_000, 8000, 2), [noise(1, 2)]).shape == (1, 2)
