"""A supervised projection: from a frame's cues and its neighbours' to a few numbers for each class.

It is a small residual network. One layer mixes the cues, and what some `patches` find in the first of them,
into `units` channels. Each further layer looks at the frames a dilation before and after, channel by channel,
and mixes the channels again.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise

import numba
import numpy as np
from scipy.special import expit

from sedlab.features.patches import BANDS, KERNEL, PAST, RANGES, Patches


@dataclass(frozen=True, eq=False)
class Projection:
    inputs: int
    units: int
    layers: int  # their dilations are 1, 2, 4, ...
    outputs: int
    parameters: np.ndarray  # float32, flat
    filters: int = 0  # on patches of the first `BANDS` inputs

    def __post_init__(self) -> None:
        if min(
            self.inputs - BANDS, self.units - 1, self.outputs - 1, self.filters
        ) < 0 or self.layers not in range(11):
            raise ValueError("the projection has impossible sizes")
        if (
            self.parameters.shape != (self._edges[-1],)
            or self.parameters.dtype != np.float32
            or not np.isfinite(self.parameters).all()
        ):
            raise ValueError("the projection's parameters do not fit its sizes")

    @classmethod
    def untrained(
        cls,
        inputs: int,
        units: int,
        layers: int,
        priors: np.ndarray,
        rng: np.random.Generator,
        filters: int = 0,
    ) -> "Projection":
        """Random, but for outputs that start at the log odds of their `priors`."""
        sizes = shapes(inputs, units, layers, len(priors), filters)
        pieces = [rng.uniform(-1, 1, shape) / np.sqrt(shape[0]) * (shape[0] > 1) for shape in sizes]
        pieces[-1] += np.log(priors / (1 - priors))
        return cls(
            inputs, units, layers, len(priors), np.concatenate(pieces, None, dtype=np.float32), filters
        )

    @property
    def reach(self) -> int:
        """How many later frames an output depends on."""
        return 2**self.layers - 1

    @property
    def memory(self) -> int:
        """How many earlier ones."""
        return self.reach + PAST * bool(self.filters)

    def pieces(self, flat: np.ndarray | None = None) -> list[np.ndarray]:
        """Views of the kernels, the first weights and bias, each layer's three pieces, and the last two."""
        flat = self.parameters if flat is None else flat
        spans = zip(pairwise(self._edges), self._shapes, strict=True)
        return [flat[first:end].reshape(shape) for (first, end), shape in spans]

    def matrices(self, flat: np.ndarray) -> list[np.ndarray]:
        """Those `pieces` that mix into the channels."""
        pieces = self.pieces(flat)
        return [pieces[1], *pieces[4:-2:3]]

    def logits(self, cues: np.ndarray) -> np.ndarray:
        """From (frames, inputs) to (frames, outputs). Beyond the ends, every layer sees zeros."""
        *_, (state, _, _) = self._states(cues, self._patches(cues))
        *_, weights, bias = self.pieces()
        return state @ weights + bias

    def gradient(
        self, cues: np.ndarray, targets: np.ndarray, weights: np.ndarray
    ) -> tuple[float, np.ndarray]:
        """The mean squared error, and the gradient of the weighted cross-entropy by `parameters`."""
        patches, pieces = self._patches(cues), self.pieces()
        states, gradient = list(self._states(cues, patches)), np.empty_like(self.parameters)
        slopes = self.pieces(gradient)
        error = expit(states[-1][0] @ pieces[-2] + pieces[-1]) - targets
        blame = error * weights / np.float32(len(cues))
        slopes[-2][:], slopes[-1][:] = states[-1][0].T @ blame, _column_sums(blame)
        blame = blame @ pieces[-2].T
        for layer in reversed(range(self.layers)):
            at, (_, looked, added) = 3 + 3 * layer, states[layer + 1]
            inner = _passed(blame, added)
            slopes[at + 1][:], slopes[at + 2][:] = looked.T @ inner, _column_sums(inner)
            _look_back(states[layer][0], pieces[at], 2**layer, inner @ pieces[at + 1].T, blame, slopes[at])
        blame = _passed(blame, states[0][0])
        slopes[1][:], slopes[2][:] = np.vstack([cues.T @ blame, states[0][1].T @ blame]), _column_sums(blame)
        slopes[0][:] = patches.slopes(blame @ pieces[1][self.inputs :].T)
        return float(np.vdot(error, error) / error.size), gradient

    def _patches(self, cues: np.ndarray) -> Patches:
        return Patches(cues[:, :BANDS], self.pieces()[0])

    def _states(self, cues: np.ndarray, patches: Patches) -> Iterator[tuple[np.ndarray, ...]]:
        """After each layer: the channels, what the layer saw of the neighbours, and what it added."""
        pieces, found = self.pieces(), patches.pooled()
        sums = cues @ pieces[1][: self.inputs]
        sums += found @ pieces[1][self.inputs :]
        state = _rectified(sums, pieces[2])
        yield state, found, state
        for layer in range(self.layers):
            taps, weights, bias = pieces[3 + 3 * layer : 6 + 3 * layer]
            looked = _look(state, taps, 2**layer)
            added = _rectified(looked @ weights, bias)
            state = state + added
            yield state, looked, added

    @cached_property
    def _shapes(self) -> list[tuple[int, int]]:
        return shapes(self.inputs, self.units, self.layers, self.outputs, self.filters)

    @cached_property
    def _edges(self) -> list[int]:
        return [0, *accumulate(rows * columns for rows, columns in self._shapes)]


def shapes(inputs: int, units: int, layers: int, outputs: int, filters: int) -> list[tuple[int, int]]:
    """Those of a projection's `pieces`."""
    first = [(KERNEL, filters), (inputs + filters * RANGES, units), (1, units)]
    return [*first, *[(3, units), (units, units), (1, units)] * layers, (units, outputs), (1, outputs)]


def _column_sums(values: np.ndarray) -> np.ndarray:
    return np.ones(len(values), np.float32) @ values


@numba.njit(cache=True, nogil=True)
def _rectified(sums: np.ndarray, bias: np.ndarray) -> np.ndarray:
    for frame in range(len(sums)):
        for unit in range(sums.shape[1]):
            sums[frame, unit] = max(sums[frame, unit] + bias[0, unit], np.float32(0))
    return sums


@numba.njit(cache=True, nogil=True)
def _passed(blame: np.ndarray, rectified: np.ndarray) -> np.ndarray:
    """The reverse of `_rectified`."""
    passed = np.empty(blame.shape, np.float32)
    for frame in range(len(blame)):
        for unit in range(blame.shape[1]):
            passed[frame, unit] = blame[frame, unit] * np.float32(rectified[frame, unit] > 0)
    return passed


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
