"""A multilayer perceptron in NumPy: rectified hidden layers, sigmoid outputs and cross-entropy."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np


@dataclass(frozen=True, eq=False)
class Perceptron:
    sizes: tuple[int, ...]  # units in each layer, from the inputs to the outputs
    parameters: np.ndarray  # float32: each layer's weights, then its biases

    def __post_init__(self) -> None:
        count = sum((inputs + 1) * units for inputs, units in pairwise(self.sizes))
        if len(self.sizes) < 2 or min(self.sizes) < 1 or self.parameters.shape != (count,):
            raise ValueError("the perceptron's parameters do not fit its layers")
        if self.parameters.dtype != np.float32:
            raise ValueError("the perceptron's parameters are not float32")

    @classmethod
    def untrained(cls, sizes: Sequence[int], random: np.random.Generator) -> "Perceptron":
        """Glorot's uniform weights, and outputs that start low, since most classes are mostly absent."""
        parts = []
        for inputs, units in pairwise(sizes):
            parts += [random.uniform(-1, 1, inputs * units) * np.sqrt(6 / (inputs + units)), np.zeros(units)]
        parts[-1] -= 3
        return cls(tuple(sizes), np.concatenate(parts, dtype=np.float32))

    @cached_property
    def _ends(self) -> list[int]:
        return np.cumsum([0, *((inputs + 1) * units for inputs, units in pairwise(self.sizes))]).tolist()

    def _layers(self, flat: np.ndarray) -> list[np.ndarray]:
        """Views of shape (inputs + 1, units), whose last row is the biases."""
        spans = zip(pairwise(self._ends), self.sizes[1:], strict=True)
        return [flat[start:end].reshape(-1, units) for (start, end), units in spans]

    def outputs(self, inputs: np.ndarray) -> np.ndarray:
        """From (rows, inputs) to probabilities: (rows, outputs)."""
        return _sigmoid(self._forward(inputs, [1.0] * (len(self.sizes) - 2))[-1])

    def _forward(self, inputs: np.ndarray, masks: Sequence[np.ndarray | float]) -> list[np.ndarray]:
        *hidden, last = self._layers(self.parameters)
        values = [inputs]
        for layer, mask in zip(hidden, masks, strict=True):
            values.append(np.maximum(values[-1] @ layer[:-1] + layer[-1], 0) * mask)
        return [*values, values[-1] @ last[:-1] + last[-1]]

    def gradient(
        self, inputs: np.ndarray, targets: np.ndarray, *, dropout: float, random: np.random.Generator
    ) -> tuple[float, np.ndarray]:
        """The mean cross-entropy of a batch, and its gradient in the shape of `parameters`."""
        gain = np.float32(1 / (1 - dropout))
        draws = (random.random((len(inputs), units), np.float32) for units in self.sizes[1:-1])
        *values, logits = self._forward(inputs, [(draw >= dropout) * gain for draw in draws])
        loss = np.mean(np.log1p(np.exp(-np.abs(logits))) + np.maximum(logits, 0) - logits * targets)
        error = (_sigmoid(logits) - targets) / logits.size
        gradient = np.empty_like(self.parameters)
        layers, slopes = self._layers(self.parameters), self._layers(gradient)
        for depth in reversed(range(len(layers))):
            slopes[depth][:-1], slopes[depth][-1] = values[depth].T @ error, error.sum(axis=0)
            if depth:
                error = error @ layers[depth][:-1].T * (values[depth] > 0) * gain
        return float(loss), gradient


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * logits)
