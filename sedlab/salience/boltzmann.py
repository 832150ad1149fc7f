"""Restricted Boltzmann machines with Gaussian visible and binary hidden units, trained by CD-k.

A conditional machine (CRBM) also sees the visible vectors of some past frames, which shift both of its
biases. A plain RBM is one with no past. Visible vectors should have about unit variance.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Machine:
    weights: np.ndarray  # W of equations 1 and 2: (visible, hidden)
    hidden_bias: np.ndarray  # b: (hidden,)
    visible_bias: np.ndarray  # (visible,)
    past_hidden: np.ndarray  # A, oldest frame first: (context * visible, hidden)
    past_visible: np.ndarray  # (context * visible, visible)

    @classmethod
    def new(cls, visible: int, hidden: int, *, context: int = 0, rng: np.random.Generator) -> Self:
        shapes = (hidden,), (visible,), (context * visible, hidden), (context * visible, visible)
        weights = 0.01 * rng.standard_normal((visible, hidden), np.float32)
        return cls(weights, *(np.zeros(shape, np.float32) for shape in shapes))

    @property
    def context(self) -> int:
        """How many past frames it sees."""
        return len(self.past_hidden) // len(self.weights)

    def transform(self, windows: np.ndarray) -> np.ndarray:
        """Equations 1 and 2: (windows, hidden). A row of `windows` is the past, then the visible vector."""
        return windows @ np.vstack([self.past_hidden, self.weights]) + self.hidden_bias

    def error(self, windows: np.ndarray) -> float:
        """The mean squared error of reconstructing the visible vectors."""
        past, visible = np.hsplit(windows, [len(self.past_hidden)])
        hidden = _sigmoid(self.transform(windows))
        rebuilt = hidden @ self.weights.T + past @ self.past_visible + self.visible_bias
        return float(np.mean((visible - rebuilt) ** 2))

    def learn(self, windows: np.ndarray, *, gibbs: int, rate: float, rng: np.random.Generator) -> None:
        """One step of contrastive divergence on a batch, in place.

        The chain samples the hidden units and takes the visible ones at their means.
        """
        past, visible = np.hsplit(windows, [len(self.past_hidden)])
        hidden_bias = past @ self.past_hidden + self.hidden_bias
        visible_bias = past @ self.past_visible + self.visible_bias
        dream, hidden = visible, _sigmoid(visible @ self.weights + hidden_bias)
        dreamt = hidden
        for chance in rng.random((gibbs, *hidden.shape), np.float32):
            dream = (chance < dreamt).astype(np.float32) @ self.weights.T + visible_bias
            dreamt = _sigmoid(dream @ self.weights + hidden_bias)
        step = np.float32(rate / len(windows))
        hidden_gap, visible_gap = step * (hidden - dreamt), step * (visible - dream)
        self.weights[:] += step * (visible.T @ hidden - dream.T @ dreamt)
        self.hidden_bias[:] += hidden_gap.sum(axis=0)
        self.visible_bias[:] += visible_gap.sum(axis=0)
        # Neighbouring frames are much alike, so a longer past needs a smaller step to stay stable.
        self.past_hidden[:] += past.T @ (hidden_gap / max(self.context, 1))
        self.past_visible[:] += past.T @ (visible_gap / max(self.context, 1))


def _sigmoid(x: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * x)
