import numpy as np
import pytest
import scipy.signal
from hypothesis import given
from hypothesis import strategies as st
from support.chunks import noise, ragged

from sedlab.features.frame_rate import Reframe, frames_in
from sedlab.streams import drain

hops = st.sampled_from([0.004, 0.005, 0.01, 1 / 3, 0.3715, 1.0])


@given(hops, hops, st.integers(1, 150), st.integers(1, 20), st.integers(0, 999))
def test_chunks_give_exactly_the_whole(source, hop, length, columns, seed):
    frames = noise(length, columns)
    whole = drain(Reframe(source, hop), [frames])
    assert whole.shape == (frames_in(length * source, hop), columns)
    assert np.array_equal(drain(Reframe(source, hop), ragged(frames, seed)), whole)


@pytest.mark.parametrize(("source", "hop"), [(0.3715, 1.0), (0.3715, 0.1), (0.5, 0.5)])
def test_slow_changes_keep_their_times(source, hop):
    def wave(step):
        return np.sin((np.arange(frames_in(100, step))[:, None] + 0.5) * step)

    inner = slice(round(12 / hop), round(88 / hop))
    assert drain(Reframe(source, hop), [wave(source)])[inner] == pytest.approx(wave(hop)[inner], abs=0.005)


def test_it_filters_as_scipy_does_before_it_drops_frames():
    frames = noise(300)
    expected = scipy.signal.resample_poly(frames[1:], 1, 3)
    assert drain(Reframe(1, 3), [frames])[10:90] == pytest.approx(expected[10:90], abs=1e-4)


def test_a_constant_stays_constant_up_to_the_ends():
    assert drain(Reframe(0.37, 1), [np.full((9, 2), -13, np.float32)]) == pytest.approx(-13)
