"""A supervised projection: from a frame's cues and its neighbours' to a few numbers for each class.

It is a small residual network. One layer mixes the cues into `units` channels; each further layer looks at
the frames a dilation before and after, channel by channel, and mixes the channels again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numba
import numpy as np
from scipy.special import expit


@dataclass(frozen=True, eq=False)
class Projection:
    inputs: int
    units: int
    layers: int  # their dilations are 1, 2, 4, ...
    outputs: int
    parameters: np.ndarray  # float32, flat

    def __post_init__(self) -> None:
        if not (min(self.inputs, self.units, self.outputs) > 0 and 0 <= self.layers <= 10):
            raise ValueError("the projection has impossible sizes")
        count = sum(
            rows * columns for rows, columns in _shapes(self.inputs, self.units, self.layers, self.outputs)
        )
        if (
            self.parameters.shape != (count,)
            or self.parameters.dtype != np.float32
            or not np.isfinite(self.parameters).all()
        ):
            raise ValueError("the projection's parameters do not fit its sizes")

    @classmethod
    def untrained(
        cls, inputs: int, units: int, layers: int, priors: np.ndarray, rng: np.random.Generator
    ) -> "Projection":
        """Random, but for outputs that start at the log odds of their `priors`."""
        shapes = _shapes(inputs, units, layers, len(priors))
        pieces = [rng.uniform(-1, 1, shape) / np.sqrt(shape[0]) * (shape[0] > 1) for shape in shapes]
        pieces[-1] += np.log(priors / (1 - priors))
        return cls(inputs, units, layers, len(priors), np.concatenate(pieces, axis=None, dtype=np.float32))

    @property
    def reach(self) -> int:
        """How many frames to each side an output depends on."""
        return 2**self.layers - 1

    def pieces(self, flat: np.ndarray | None = None) -> list[np.ndarray]:
        """Views of the first weights and bias, each layer's taps, weights and bias, and the last two."""
        shapes = _shapes(self.inputs, self.units, self.layers, self.outputs)
        edges = pairwise(np.cumsum([0, *(rows * columns for rows, columns in shapes)]).tolist())
        flat = self.parameters if flat is None else flat
        return [flat[first:end].reshape(shape) for (first, end), shape in zip(edges, shapes, strict=True)]

    def logits(self, cues: np.ndarray) -> np.ndarray:
        """From (frames, inputs) to (frames, outputs). Beyond the ends, every layer sees zeros."""
        *_, (state, _, _) = self._states(cues)
        *_, weights, bias = self.pieces()
        return state @ weights + bias

    def gradient(
        self, cues: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The mean squared error, and the gradient of the weighted cross-entropy by `parameters`."""
        states, pieces = list(self._states(cues)), self.pieces()
        gradient = np.empty_like(self.parameters)
        slopes = self.pieces(gradient)
        error = expit(states[-1][0] @ pieces[-2] + pieces[-1]) - targets
        blame = error * weights / np.float32(len(cues))
        slopes[-2][:], slopes[-1][:] = states[-1][0].T @ blame, _column_sums(blame)
        blame = blame @ pieces[-2].T
        for layer in reversed(range(self.layers)):
            at, (_, looked, added) = 2 + 3 * layer, states[layer + 1]
            inner = blame * (added > 0)
            slopes[at + 1][:], slopes[at + 2][:] = looked.T @ inner, _column_sums(inner)
            _look_back(states[layer][0], pieces[at], 2**layer, inner @ pieces[at + 1].T, blame, slopes[at])
        blame *= states[0][0] > 0
        slopes[0][:], slopes[1][:] = cues.T @ blame, _column_sums(blame)
        return float(np.vdot(error, error) / error.size), gradient

    def _states(self, cues: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """After each layer: the channels, what the layer saw of the neighbours, and what it added."""
        pieces = self.pieces()
        state = _rectified(cues @ pieces[0], pieces[1])
        yield state, cues, state
        for layer in range(self.layers):
            taps, weights, bias = pieces[2 + 3 * layer : 5 + 3 * layer]
            looked = _look(state, taps, 2**layer)
            added = _rectified(looked @ weights, bias)
            state = state + added
            yield state, looked, added


def _shapes(inputs: int, units: int, layers: int, outputs: int) -> list[tuple[int, int]]:
    layer = [(3, units), (units, units), (1, units)]
    return [(inputs, units), (1, units), *layer * layers, (units, outputs), (1, outputs)]


def _column_sums(values: np.ndarray) -> np.ndarray:
    return np.ones(len(values), np.float32) @ values


@numba.njit(cache=True, nogil=True)
def _rectified(sums: np.ndarray, bias: np.ndarray) -> np.ndarray:
    for frame in range(len(sums)):
        for unit in range(sums.shape[1]):
            sums[frame, unit] = max(sums[frame, unit] + bias[0, unit], np.float32(0))
    return sums


@numba.njit(cache=True, nogil=True, fastmath=True)
def _look(state: np.ndarray, taps: np.ndarray, dilation: int) -> np.ndarray:
    looked = np.zeros(state.shape, np.float32)
    for frame in range(len(state)):
        for tap in range(3):
            source = frame + (tap - 1) * dilation
            if 0 <= source < len(state):
                for unit in range(state.shape[1]):
                    looked[frame, unit] += taps[tap, unit] * state[source, unit]
    return looked


@numba.njit(cache=True, nogil=True, fastmath=True)
def _look_back(
    state: np.ndarray,
    taps: np.ndarray,
    dilation: int,
    blame: np.ndarray,
    onward: np.ndarray,
    slopes: np.ndarray,
) -> None:
    """The reverse of `_look`: add the state's blame to `onward`, and write the slopes of the taps."""
    slopes.fill(0)
    for frame in range(len(state)):
        for tap in range(3):
            source = frame + (tap - 1) * dilation
            if 0 <= source < len(state):
                for unit in range(state.shape[1]):
                    slopes[tap, unit] += blame[frame, unit] * state[source, unit]
                    onward[source, unit] += blame[frame, unit] * taps[tap, unit]
