"""One CRNN's training, an epoch a step. This module imports PyTorch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from sedlab import archive
from sedlab.crnn import backend
from sedlab.crnn.batches import Batches
from sedlab.crnn.network import Network, PaperBody
from sedlab.crnn.teacher import Checkpoint, MeanTeacher, Schedule
from sedlab.systems.parts.crnn_data import Marked
from sedlab.systems.parts.crnn_detector import CrnnDetector
from sedlab.systems.parts.crnn_settings import CrnnSettings
from sedlab.systems.system import Snapshot

MARKINGS = 8  # epochs whose snapshots have errors, besides the first: marking costs as much as an epoch


@dataclass(eq=False)
class CrnnEngine:
    track: str
    blank: CrnnDetector  # all that the detector needs but its weights
    learner: MeanTeacher
    batches: Batches
    total: int
    marked: Mapping[str, Marked]  # by the name of the part in a snapshot

    @property
    def per_epoch(self) -> int:
        return self.learner.schedule.steps // self.total

    @property
    def taken(self) -> int:
        return self.learner.step // self.per_epoch

    def detector(self) -> CrnnDetector:
        return replace(self.blank, weights=(self.learner.student.weights(),))

    def step(self) -> Snapshot:
        with backend.one_thread():
            losses = [self.learner.learn(self.batches.draw(self.learner.rng)) for _ in range(self.per_epoch)]
            due = self.taken == 1 or self.taken * MARKINGS % self.total < MARKINGS
            errors = {name: part.errors(self.detector()) for name, part in self.marked.items() if due}
        means = {name: float(np.mean([batch[name] for batch in losses])) for name in losses[0]}
        return Snapshot(self.track, self.taken, {"loss": sum(means.values()), **means}, errors)

    def save(self) -> bytes:
        return archive.dumps(self.learner.checkpoint())

    def load(self, state: bytes) -> None:
        self.learner.restore(archive.loads(state, Checkpoint))


def new_learner(
    settings: CrnnSettings, batches: Batches, *, steps: int, seed: Sequence[int], edges: bool = False
) -> MeanTeacher:
    rng = np.random.default_rng(seed)
    network = Network(settings.network, batches.classes, settings.pooling, edges=edges)
    network.initialise(rng)
    if isinstance(network.body, PaperBody):
        network.body.standardise(np.concatenate([batches.draw(rng).student for _ in range(20)]))
    schedule = Schedule(
        steps=steps,
        rate=settings.learning_rate,
        anneal=settings.anneal,
        muon=settings.optimiser == "muon",
        consistency=settings.consistency,
        memory=settings.teacher_memory,
    )
    return MeanTeacher(network, schedule, rng)
