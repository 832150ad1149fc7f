"""The paper's learning baseline: one sigmoid node on all the inputs, with no hidden node."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from scipy.special import expit

from sedlab.jneat.activations import Activation
from sedlab.jneat.evolution import Generation, Individuals, Outcome
from sedlab.jneat.genome import Kind, innovation
from sedlab.jneat.network import Ensemble, Network, Node, Synapse
from sedlab.jneat.population import Individual
from sedlab.jneat.samples import Frames

BATCH = 64
RIDGE = 1e-5  # keeps Newton's method finite where a class can be separated perfectly


@dataclass(frozen=True)
class Weights:
    generation: int
    weights: np.ndarray  # (features + 1,), the bias last


class SingleLayer:
    """Logistic regression that steps like an `Evolution`.

    A step is an epoch of gradient descent at `rate` or, where that is None, a step of Newton's method.
    """

    Checkpoint: ClassVar[type] = Weights

    def __init__(self, frames: Frames, targets: np.ndarray, seed: Any, *, rate: float | None) -> None:
        self.frames, self.targets, self.seed, self.rate = frames, targets.astype(np.float32), seed, rate
        self.generation, self.weights = 0, np.zeros(frames.inputs.shape[1] + 1)

    def step(self) -> Outcome:
        self.generation += 1
        inputs = np.column_stack([self.frames.inputs, np.ones(len(self.frames), np.float32)])
        self.weights = self._newton(inputs) if self.rate is None else self._descend(inputs, self.rate)
        ensemble = self.ensemble()
        program = ensemble.program(self.frames.inputs.shape[1])
        loss = self._loss(inputs, self.weights)
        metrics = {"loss": loss, "synapses": ensemble.synapses, "hidden": 0.0}
        generation = Generation(ensemble, (((1, 1),),), self.generation)
        return Outcome(generation, metrics, program, self.frames.votes(program))

    def _descend(self, inputs: np.ndarray, rate: float) -> np.ndarray:
        order = np.random.default_rng([*np.ravel(self.seed), self.generation]).permutation(len(inputs))
        weights = self.weights.copy()
        for rows in np.array_split(order, -(-len(order) // BATCH)):
            weights -= rate * (expit(inputs[rows] @ weights) - self.targets[rows]) @ inputs[rows] / len(rows)
        return weights

    def _newton(self, inputs: np.ndarray) -> np.ndarray:
        said = expit(inputs @ self.weights.astype(np.float32))
        gradient = (said - self.targets) @ inputs / len(inputs) + RIDGE * self.weights
        curvature = (inputs.T * (said * (1 - said))) @ inputs / len(inputs) + RIDGE * np.eye(len(gradient))
        direction = np.linalg.solve(curvature, gradient)
        trials = [self.weights - size * direction for size in (1, 1 / 4, 1 / 32, 0)]
        return min(trials, key=lambda weights: self._loss(inputs, weights) + RIDGE * (weights @ weights) / 2)

    def _loss(self, inputs: np.ndarray, weights: np.ndarray) -> float:
        sums = inputs @ weights.astype(np.float32)
        return float(np.mean(np.logaddexp(0, sums) - self.targets * sums, dtype=float))

    def ensemble(self) -> Ensemble:
        bias = len(self.weights)
        inputs = [Node(id, Kind.INPUT, Activation.IDENTITY, 0, id - 1) for id in range(1, bias)]
        nodes = (
            Node(0, Kind.OUTPUT, Activation.SIGMOID, 1),
            Node(bias, Kind.BIAS, Activation.IDENTITY, 0),
            *inputs,
        )
        weights = enumerate(self.weights.astype(np.float32).tolist(), start=1)
        synapses = tuple(Synapse(innovation.py_func(id, 0), id, 0, weight, False) for id, weight in weights)
        return Ensemble((Network(nodes, synapses),))

    def individuals(self) -> Individuals:
        return [[Individual(self.ensemble().members[0], 1, 0.0)]]

    def checkpoint(self) -> Weights:
        return Weights(self.generation, self.weights)

    def restore(self, checkpoint: Weights) -> None:
        self.generation, self.weights = checkpoint.generation, checkpoint.weights.reshape(self.weights.shape)
