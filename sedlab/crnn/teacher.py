"""Mean-teacher training: a student learns from the labels, and from an average of its own past."""

import copy
import json
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sedlab.crnn import backend
from sedlab.crnn.batches import Batch
from sedlab.crnn.network import Network
from sedlab.crnn.optimiser import Optimiser

EDGE_WEIGHT = 4.0


@dataclass(frozen=True, kw_only=True)
class Schedule:
    steps: int
    rate: float
    anneal: bool
    muon: bool  # for the hidden layers' weights; Adam takes the rest
    consistency: float  # the weight of that loss, once it has risen
    memory: float  # the share of the teacher that a step keeps

    def rate_at(self, step: int) -> float:
        """Constant or, with `anneal`, a short rise and a cosine fall to zero."""
        done = (step + 1) / (self.steps + 1)
        return self.rate * (min(20 * done, 1) * (1 + math.cos(math.pi * done)) / 2 if self.anneal else 1)

    def consistency_at(self, step: int) -> float:
        return self.consistency * math.exp(-5 * (1 - min(2 * step / self.steps, 1)) ** 2)

    def memory_at(self, step: int) -> float:
        return min(1 - 1 / (step + 1), self.memory)


@dataclass(frozen=True)
class Checkpoint:
    step: int
    random: str  # the generator's state, as JSON
    student: dict[str, np.ndarray]
    teacher: dict[str, np.ndarray]
    moments: list[np.ndarray]


def near_edges(shares: Tensor) -> Tensor:
    """Of (excerpts, steps, classes) activity: 1 from a step before an onset to three after; then offsets."""
    active = (shares >= 0.5).float()
    change = active.diff(dim=1, prepend=active[:, :1])
    marks = torch.cat([change, -change], dim=2).clamp(min=0)
    return functional.max_pool1d(marks.mT, 4, stride=1, padding=2)[..., :-1].mT


class MeanTeacher:
    def __init__(self, student: Network, schedule: Schedule, rng: np.random.Generator) -> None:
        self.student, self.schedule, self.rng = student, schedule, rng
        self.teacher = copy.deepcopy(student).requires_grad_(False)
        hidden = student.hidden_weights() if schedule.muon else []
        self.optimiser = Optimiser(list(student.parameters()), orthogonal=hidden)
        self.step = 0

    def learn(self, batch: Batch) -> dict[str, float]:
        """Take one step, and return its losses, unweighted."""
        losses = self.losses(batch)
        weights = {"consistency": self.schedule.consistency_at(self.step), "edges": EDGE_WEIGHT}
        self.student.zero_grad()
        torch.stack([weights.get(name, 1) * loss for name, loss in losses.items()]).sum().backward()
        self.optimiser.update(self.schedule.rate_at(self.step), self.step + 1)
        self.step += 1
        for average, latest in zip(self.teacher.parameters(), self.student.parameters(), strict=True):
            average.lerp_(latest.detach(), 1 - self.schedule.memory_at(self.step))
        return {name: loss.item() for name, loss in losses.items()}

    def losses(self, batch: Batch) -> dict[str, Tensor]:
        """Those of the strong, edge, weak and consistency losses that the batch has excerpts for."""
        columns, pooled = self.student.train()(backend.tensor(batch.student), self.rng)
        logits, edges = columns.tensor_split([pooled.shape[1]], dim=2)
        strong, weak = len(batch.active), len(batch.tags)
        losses = {}
        if strong:
            shares = backend.tensor(batch.active).unflatten(1, (logits.shape[1], -1)).mean(dim=2)
            losses["strong"] = functional.binary_cross_entropy_with_logits(logits[:strong], shares)
            if edges.numel():
                losses["edges"] = functional.binary_cross_entropy_with_logits(
                    edges[:strong], near_edges(shares)
                )
        if weak:
            tagged = pooled[strong : strong + weak].clamp(0, 1)
            losses["weak"] = functional.binary_cross_entropy(tagged, backend.tensor(batch.tags))
        if strong < len(logits):
            steps, whole = self._targets(batch)
            by_step, by_excerpt = (logits.sigmoid() - steps).square(), (pooled - whole).square()
            losses["consistency"] = by_step.mean() + by_excerpt.mean()
        return losses

    def _targets(self, batch: Batch) -> list[Tensor]:
        """The teacher's posteriors for steps and excerpts. A mixture holds what either of its parts holds."""
        logits, pooled = self.teacher(backend.tensor(batch.teacher), self.rng)
        partners = backend.tensor(batch.partners)
        steps = logits[..., : pooled.shape[1]].sigmoid()
        return [torch.maximum(heard, heard[partners]) for heard in (steps, pooled)]

    def checkpoint(self) -> Checkpoint:
        moments = [values.numpy(force=True).copy() for values in self.optimiser.moments]
        random = json.dumps(self.rng.bit_generator.state)
        return Checkpoint(self.step, random, self.student.weights(), self.teacher.weights(), moments)

    def restore(self, checkpoint: Checkpoint) -> None:
        self.step, self.rng.bit_generator.state = checkpoint.step, json.loads(checkpoint.random)
        self.student.set_weights(checkpoint.student)
        self.teacher.set_weights(checkpoint.teacher)
        for moments, saved in zip(self.optimiser.moments, checkpoint.moments, strict=True):
            moments.copy_(torch.tensor(saved))
