import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sedlab import streams
from sedlab.salience import change


def textbook_errors(series, order, decay, noise, *, settling):
    """Equations 4 to 7 for one feature, with the covariance updated at every step."""
    weights = np.exp(-decay * np.arange(1, order + 1))
    c = np.vstack([weights / weights.sum(), np.eye(order)[:-1]])
    h, q = np.eye(order)[:1], np.eye(order)
    x, p, errors = np.full((order, 1), series[0]), np.eye(order), []
    for z in [series[0]] * settling + list(series):
        errors.append(abs(z - (h @ x).item()))
        k = p @ h.T @ np.linalg.inv(h @ p @ h.T + noise)
        x, p = x + k @ (z - h @ x), (np.eye(order) - k @ h) @ p
        x, p = c @ x, c @ p @ c.T + q
    return errors[settling:]


@given(st.integers(1, 20), st.floats(0, 2), st.floats(0.01, 100))
def test_the_fast_kalman_filter_equals_a_textbook_one(order, decay, noise):
    frames = np.random.default_rng(0).normal(size=(60, 2)).cumsum(axis=0).astype(np.float32)
    fast = streams.drain(change.Kalman(order, decay=decay, noise=noise), np.split(frames, [1, 25]))
    expected = [textbook_errors(series, order, decay, noise, settling=300) for series in frames.T]
    np.testing.assert_allclose(fast[:, 0], np.mean(expected, axis=0), atol=1e-3)


def test_the_derivative_spans_chunks():
    frames = np.float32([[1, 1], [1, 1], [3, -3], [3, -3], [2, -3]])
    assert streams.drain(change.Derivative(), np.split(frames, [2, 3]))[:, 0].tolist() == [0, 0, 3, 0, 0.5]
