"""Salience as change in the features z: their derivative (equation 3) or a Kalman filter's error (7).

Both are given per feature, a mean and not a sum, so that stacks of any width share one scale.
"""

import functools

import numba
import numpy as np


class Derivative:
    """A stage from (frames, features) to the inner sum of equation 3: (frames, 1)."""

    def __init__(self) -> None:
        self.previous: np.ndarray | None = None

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray:
        frames = np.concatenate([chunk[:1] if self.previous is None else self.previous, chunk])
        self.previous = frames[-1:]
        return np.abs(np.diff(frames, axis=0)).mean(axis=1, keepdims=True)


class Kalman:
    """A stage from (frames, features) to the prediction error of equation 7: (frames, 1).

    `decay` is alpha. `noise` is the ratio of R to Q's diagonal, which is all that the gain depends on.
    """

    def __init__(self, order: int, *, decay: float, noise: float) -> None:
        self.weights = transition(order, decay)[0].astype(np.float32)
        self.gain = steady_gain(order, decay, noise).astype(np.float32)
        self.state: np.ndarray | None = None

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray:
        if self.state is None:
            self.state = np.tile(chunk[0], (len(self.gain), 1))
        return _prediction_errors(np.ascontiguousarray(chunk), self.state, self.weights, self.gain)[:, None]


def transition(order: int, decay: float) -> np.ndarray:
    """C of equation 6."""
    matrix = np.eye(order, k=-1)
    weights = np.exp(-decay * np.arange(order))
    matrix[0] = weights / weights.sum()
    return matrix


@functools.cache
def steady_gain(order: int, decay: float, noise: float) -> np.ndarray:
    """Where the Kalman gain settles, whatever the data: (order,)."""
    matrix, covariance, gain = transition(order, decay), np.eye(order), np.zeros(order)
    for _ in range(20_000):
        before, gain = gain, covariance[0] / (covariance[0, 0] + noise)
        if np.abs(gain - before).max() < 1e-10:
            break
        covariance = matrix @ (covariance - np.outer(gain, covariance[0])) @ matrix.T + np.eye(order)
    return gain


@numba.njit(cache=True, nogil=True, fastmath=True)
def _prediction_errors(
    frames: np.ndarray, state: np.ndarray, weights: np.ndarray, gain: np.ndarray
) -> np.ndarray:
    """`state` is each feature's predicted x, (order, features), and is carried forward in place."""
    order, features = state.shape
    errors = np.empty(len(frames), np.float32)
    surprise, predicted = np.empty(features, np.float32), np.empty(features, np.float32)
    for time in range(len(frames)):
        total = 0.0
        for i in range(features):
            surprise[i], predicted[i] = frames[time, i] - state[0, i], 0
            total += abs(surprise[i])
        errors[time] = total / features
        for lag in range(order - 1, -1, -1):
            for i in range(features):
                corrected = state[lag, i] + gain[lag] * surprise[i]
                predicted[i] += weights[lag] * corrected
                if lag + 1 < order:
                    state[lag + 1, i] = corrected
        for i in range(features):
            state[0, i] = predicted[i]
    return errors
