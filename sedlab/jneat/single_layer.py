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
from sedlab.jneat.samples import Problem

BATCH = 64
MOST_ROWS = 50_000  # that the curvature is estimated from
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

    def __init__(self, problem: Problem, seed: Any, *, rate: float | None) -> None:
        self.problem, self.seed, self.rate = problem, seed, rate
        self.generation, self.weights = 0, np.zeros(problem.features + 1)
        self.counts = problem.weights / problem.weights.mean()

    def step(self) -> Outcome:
        self.generation += 1
        self.weights = self._newton() if self.rate is None else self._descend(self.rate)
        ensemble = self.ensemble()
        program = ensemble.program(self.problem.features)
        metrics = {"loss": self._loss(self.weights), "synapses": ensemble.synapses, "hidden": 0.0}
        generation = Generation(ensemble, (((1, 1),),), self.generation)
        return Outcome(generation, metrics, program, self.problem.frames.votes(program))

    def _descend(self, rate: float) -> np.ndarray:
        order = np.random.default_rng([*np.ravel(self.seed), self.generation]).permutation(len(self.counts))
        weights = self.weights.copy()
        for rows in np.array_split(order, -(-len(order) // BATCH)):
            weights -= rate * self._gradient(weights, rows)
        return weights

    def _newton(self) -> np.ndarray:
        said = expit(self._sums(self.weights))
        bend = self.counts * said * (1 - said) / len(said)
        # Rows that are all but certain add nothing to the curvature, and most rows are.
        rows = np.flatnonzero(bend >= bend.mean() / 100)
        rows, bend = rows[:: (stride := len(rows) // MOST_ROWS + 1)], bend * stride
        inputs = np.column_stack([self.problem.frames.inputs[rows], np.ones(len(rows))])
        curvature = (inputs.T * bend[rows]) @ inputs + RIDGE * np.eye(len(self.weights))
        direction = np.linalg.solve(curvature, self._gradient(self.weights) + RIDGE * self.weights)
        trials = [self.weights - size * direction for size in (1, 1 / 4, 1 / 32, 0)]
        return min(trials, key=lambda weights: self._loss(weights) + RIDGE * (weights @ weights) / 2)

    def _sums(self, weights: np.ndarray, rows: Any = ...) -> np.ndarray:
        return self.problem.frames.inputs[rows] @ weights[:-1].astype(np.float32) + np.float32(weights[-1])

    def _gradient(self, weights: np.ndarray, rows: Any = ...) -> np.ndarray:
        errors = (expit(self._sums(weights, rows)) - self.problem.targets[rows]) * self.counts[rows]
        return np.append(errors @ self.problem.frames.inputs[rows], errors.sum()) / len(errors)

    def _loss(self, weights: np.ndarray) -> float:
        sums = self._sums(weights)
        return float(
            np.mean(self.counts * (np.logaddexp(0, sums) - self.problem.targets * sums), dtype=float)
        )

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
