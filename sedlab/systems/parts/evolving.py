"""Training a detector that has tiny networks for each class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import numpy as np

from sedlab import archive
from sedlab.datasets.dataset import Part
from sedlab.decoding import Decoding
from sedlab.jneat.evolution import Evolution, Individuals, Outcome
from sedlab.jneat.network import Ensemble
from sedlab.jneat.samples import Frames
from sedlab.jneat.settings import EvolutionSettings
from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.systems.parts.paper_front import PAPER_FEATURES, FeatureSettings, fit_paper_front
from sedlab.systems.parts.tuning import Marker
from sedlab.systems.system import Phase, Snapshot, Task, Training


class Learner(Protocol):
    """An `Evolution`, or something that learns one class's ensemble in its stead."""

    generation: int
    Checkpoint: ClassVar[type]

    def step(self) -> Outcome: ...

    def ensemble(self) -> Ensemble: ...

    def individuals(self) -> Individuals: ...

    def checkpoint(self) -> Any: ...

    def restore(self, checkpoint: Any) -> None: ...


@dataclass(frozen=True)
class Material:
    """A part's inputs, and the marker of scores on them."""

    frames: Frames
    marker: Marker

    @classmethod
    def of(cls, part: Part, inputs: Sequence[np.ndarray], hop: float, task: Task) -> "Material":
        lengths = [len(frames) for frames in inputs]
        return cls(Frames(np.concatenate(inputs), lengths), Marker(part, lengths, hop=hop, rule=task.rule))


@dataclass(eq=False)
class ClassEngine:
    """One class's learner as an engine, with the errors of each generation's best ensemble."""

    track: str
    total: int
    learner: Learner
    decoding: Decoding
    train: Material
    test: Material | None

    @property
    def taken(self) -> int:
        return self.learner.generation

    def step(self) -> Snapshot:
        outcome = self.learner.step()
        errors = {"train": {self.track: self.train.marker.errors(self.track, outcome.votes, self.decoding)}}
        if self.test:
            votes = self.test.frames.votes(outcome.program)
            errors["test"] = {self.track: self.test.marker.errors(self.track, votes, self.decoding)}
        return Snapshot(self.track, self.taken, outcome.metrics, errors, outcome.generation)

    def individuals(self) -> Individuals:
        return self.learner.individuals()

    def save(self) -> bytes:
        return archive.dumps(self.learner.checkpoint())

    def load(self, state: bytes) -> None:
        self.learner.restore(archive.loads(state, self.learner.Checkpoint))


def train_ensembles(
    system: str,
    task: Task,
    settings: FeatureSettings,
    learner: Callable[[Frames, np.ndarray, Any], Learner],
    steps: int,
) -> Training:
    """Fit a front end, then take a `learner(frames, targets, seed)` for each class through `steps`."""
    classes = task.data.classes
    front = fit_paper_front(task, settings)

    def material(part: Part) -> Material:
        inputs = task.map(front.inputs, [recording.path for recording in part.recordings], "Features")
        return Material.of(part, inputs, front.hop, task)

    train, test = material(task.data.train), material(task.watched) if task.watched else None
    decodings = (Decoding(),) * len(classes)
    targets = train.marker.targets(classes)
    engines = [
        ClassEngine(
            label, steps, learner(train.frames, targets[:, k], (task.seed, k)), decodings[k], train, test
        )
        for k, label in enumerate(classes)
    ]

    def draft() -> EvolvedDetector:
        ensembles = tuple(engine.learner.ensemble() for engine in engines)
        return EvolvedDetector(
            system=system,
            classes=classes,
            hop=front.hop,
            decodings=decodings,
            front=front,
            ensembles=ensembles,
        )

    yield Phase("Evolving", engines, "generation", draft)
    return draft()


@dataclass(frozen=True, kw_only=True)
class JneatSettings(FeatureSettings, EvolutionSettings):
    pass


def evolve(system: str, task: Task, settings: JneatSettings) -> Training:
    def learner(frames: Frames, targets: np.ndarray, seed: Any) -> Evolution:
        return Evolution(frames, targets, settings, seed)

    return train_ensembles(system, task, settings, learner, settings.generations)


PAPER = PAPER_FEATURES
