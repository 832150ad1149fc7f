"""The acoustic analysis of section 2.1.1: an RBM, ten CRBMs on its outputs, and PCA whitening of each.

Every layer is affine, so a trained stack folds into one filter over the spectrogram.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedlab import streams
from sedlab.salience.boltzmann import Machine

STACKED = 3  # frames that the RBM sees
CONTEXTS = tuple(range(3, 31, 3))  # past frames that each CRBM sees
SPAN = STACKED + max(CONTEXTS)  # frames that the whole stack sees
VARIANCE = 0.95  # the share that PCA keeps


def windows(frames: np.ndarray, length: int) -> np.ndarray:
    """A view of each `length` consecutive frames as one row, oldest first."""
    width = frames.shape[1]
    return sliding_window_view(frames.reshape(-1), length * width)[::width]


@dataclass(frozen=True, eq=False)
class Filter:
    """An affine function of some consecutive frames."""

    taps: np.ndarray  # oldest frame first: (frames, inputs, outputs)
    bias: np.ndarray  # (outputs,)

    @classmethod
    def of(cls, machine: Machine, inputs: int) -> Self:
        """`machine.transform` on frames of that many inputs."""
        weights = np.vstack([machine.past_hidden, machine.weights])
        return cls(weights.reshape(-1, inputs, weights.shape[1]), machine.hidden_bias.copy())

    @classmethod
    def standardising(cls, frames: np.ndarray) -> Self:
        """What gives each column of `frames` zero mean and unit variance."""
        scale = 1 / np.maximum(frames.std(axis=0), 1e-3)
        return cls(np.diag(scale)[None], -frames.mean(axis=0) * scale)

    @classmethod
    def whitening(cls, frames: np.ndarray) -> Self:
        """The fewest principal components that hold `VARIANCE` of `frames`, each with unit variance."""
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(frames, rowvar=False, bias=True)))
        variances, axes = np.maximum(variances[::-1], 1e-12), axes[:, ::-1]
        kept = np.searchsorted(variances.cumsum(), VARIANCE * variances.sum()) + 1
        weights = (axes[:, :kept] / np.sqrt(variances[:kept])).astype(np.float32)
        return cls(weights[None], -frames.mean(axis=0) @ weights)

    def __call__(self, frames: np.ndarray) -> np.ndarray:
        """The output for each full window: (frames - taps + 1, outputs)."""
        count = len(frames) - len(self.taps) + 1
        outputs = np.tile(self.bias, (count, 1))
        for lag, tap in enumerate(self.taps):
            outputs += frames[lag : lag + count] @ tap
        return outputs

    def then(self, other: "Filter") -> "Filter":
        """The one filter that does what this and then `other` do."""
        length = len(self.taps)
        taps = np.zeros((length + len(other.taps) - 1, self.taps.shape[1], len(other.bias)), np.float32)
        for lag, tap in enumerate(other.taps):
            taps[lag : lag + length] += self.taps @ tap
        return Filter(taps, self.bias @ other.taps.sum(axis=0) + other.bias)

    def stage(self) -> streams.Stage:
        """A frame out for each frame in, with the RBM's frames centred on it."""
        after = STACKED // 2
        return streams.Blocks(self, frames=1000, before=len(self.taps) - 1 - after, after=after, pad="edge")


def fold(first: Filter, crbms: Sequence[Machine], sample: np.ndarray) -> Filter:
    """The whole stack as one filter, with the whitened outputs of the CRBMs side by side.

    `first` gives the CRBMs their visible vectors. The whitening is fitted on `sample`, which holds
    `windows` of those vectors that are long enough for every CRBM.
    """
    visible = len(first.bias)
    folded = []
    for crbm in crbms:
        whitening = Filter.whitening(crbm.transform(sample[:, -(crbm.context + 1) * visible :]))
        folded.append(first.then(Filter.of(crbm, visible).then(whitening)))
    length = max(len(part.taps) for part in folded)
    taps = [np.pad(part.taps, [(length - len(part.taps), 0), (0, 0), (0, 0)]) for part in folded]
    return Filter(np.concatenate(taps, axis=2), np.concatenate([part.bias for part in folded]))
