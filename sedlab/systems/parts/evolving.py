"""Training a detector that has tiny networks for each class."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal, Protocol

import numpy as np
from scipy.special import expit

from sedlab import archive
from sedlab.datasets.dataset import Part
from sedlab.decoding import Decoding
from sedlab.jneat.evolution import Individuals, Outcome
from sedlab.jneat.network import Ensemble
from sedlab.jneat.samples import Frames, Kin, Problem
from sedlab.settings import setting
from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.systems.parts.front import FrontEnd
from sedlab.systems.parts.learned_fitting import frame_weights
from sedlab.systems.parts.learned_front import LearnedFront
from sedlab.systems.parts.learned_training import LearnedSettings, fit_learned_front
from sedlab.systems.parts.paper_front import PAPER_FEATURES, PaperFront, fit_paper_front
from sedlab.systems.parts.refining import with_chooser
from sedlab.systems.parts.tuning import Marker, tune_decodings
from sedlab.systems.system import Phase, Snapshot, Task, Training

EDGE_WEIGHT = 7  # of the frames beside an onset or offset, for networks on the learned front end


@dataclass(frozen=True, kw_only=True)
class TinySettings(LearnedSettings):
    front: Literal["learned", "paper"] = setting(
        "learned", "Textures and a learned projection, or the paper's."
    )
    tune_decoding: bool = setting(True, "Fit each class's threshold and smoothing.")
    refine: bool | None = setting(None, "Choose events whole, with salience, for the classes that gain.")


PAPER_TINY = PAPER_FEATURES | {"front": "paper", "tune_decoding": False, "refine": False}
PAPER_TINY |= {"units": 32, "filters": 0, "context": 4}  # unused, but stored: a preset never changes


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
    system: str, task: Task, settings: TinySettings, learner: Callable[[Problem, Any], Learner], steps: int
) -> Training:
    """Fit a front end, take each class's `learner(problem, seed)` through `steps`, and fit the decoder."""
    classes = task.data.classes
    front: LearnedFront | PaperFront
    if settings.front == "learned":
        front, inputs = yield from fit_learned_front(task, settings)
    else:
        front = fit_paper_front(task, settings)
        inputs = _inputs(task, front, task.data.train)
    train = Material.of(task.data.train, inputs, front.hop, task)
    test = (
        Material.of(task.watched, _inputs(task, front, task.watched), front.hop, task)
        if task.watched
        else None
    )
    del inputs

    # Until the networks exist, the decoder is fitted to what the front end itself makes of each class.
    decodings = (Decoding(),) * len(classes)
    if settings.tune_decoding and isinstance(front, LearnedFront):
        decodings = tune_decodings(train.marker, expit(2 * train.frames.inputs[:, : len(classes)]), classes)
    engines = [
        ClassEngine(classes[k], steps, learner(problem, (task.seed, k)), decodings[k], train, test)
        for k, problem in enumerate(_problems(front, train, classes))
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
    return _with_decoder(draft(), task, settings, train)


def _with_decoder(
    detector: EvolvedDetector, task: Task, settings: TinySettings, train: Material
) -> EvolvedDetector:
    """Unless asked, the paper's front end is not refined, since it could then not be exported."""
    front, refine = detector.front, settings.refine
    if refine is None:
        refine = settings.tune_decoding and isinstance(front, LearnedFront)
    if not (settings.tune_decoding or refine):
        return detector
    votes = np.column_stack(
        [train.frames.votes(ensemble.program(front.width)) for ensemble in detector.ensembles]
    )
    if not refine:
        return replace(detector, decodings=tune_decodings(train.marker, votes, detector.classes))
    return with_chooser(detector, task, train.marker, detector.opinions_of(train.frames.inputs, votes))


def _problems(front: FrontEnd, train: Material, classes: Sequence[str]) -> list[Problem]:
    targets = train.marker.targets(classes)
    if not isinstance(front, LearnedFront):
        return [Problem(train.frames, own) for own in targets.T]
    inputs, weights = list(map(front.own_inputs, classes)), frame_weights(targets, EDGE_WEIGHT).T
    kin = Kin(np.array(inputs), targets.T, weights)
    each = zip(kin.targets, weights, inputs, strict=True)
    return [Problem(train.frames, *own, kin if len(classes) > 1 else None) for own in each]


def _inputs(task: Task, front: FrontEnd, part: Part) -> list[np.ndarray]:
    return task.map(front.inputs, [recording.path for recording in part.recordings], "Features")
