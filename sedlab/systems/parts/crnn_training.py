"""Training CRNNs side by side, and fitting their decoding on recordings that each has not heard."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from sedlab.crnn import STRIDES, Pooling
from sedlab.datasets import Part, Recording, inner_folds
from sedlab.decoding import Decoding
from sedlab.systems.detector import Detector
from sedlab.systems.parts.boundaries import Boundaries
from sedlab.systems.parts.crnn_data import Material, pseudo_labelled
from sedlab.systems.parts.crnn_detector import CrnnDetector
from sedlab.systems.parts.crnn_settings import CrnnSettings, excerpt_frames, log_mel, training_length
from sedlab.systems.parts.tuning import tune_decodings
from sedlab.systems.system import Phase, Task

if TYPE_CHECKING:
    from sedlab.systems.parts.crnn_engine import CrnnEngine

FOLDS = 5  # a network holds out one of this many parts of the strongly labelled recordings


@dataclass(frozen=True)
class Recipe:
    """A row of the paper's Table 1."""

    pooling: Pooling
    pseudo_labels: bool
    edges: bool = False  # ours, not the paper's

    @property
    def name(self) -> str:
        return "+".join(["PL"] * self.pseudo_labels + ["LS"] * (self.pooling != "attention")) or "baseline"


@dataclass(frozen=True, eq=False)
class Trained:
    detectors: tuple[CrnnDetector, ...]  # one for each recipe
    held_out: Part  # empty where no decoding was fitted
    # For each detector and held-out recording, from a network that never heard it.
    posteriors: list[list[np.ndarray]]


def train_crnns(
    task: Task,
    settings: CrnnSettings,
    recipes: Sequence[Recipe],
    boundaries: Boundaries | None,
    *,
    draft: Callable[[tuple[CrnnDetector, ...]], Detector],
) -> Generator[Phase, None, Trained]:
    """For a system to `yield from`. `boundaries` give the pseudo-labels, if any are wanted."""
    material = Material(task, settings, log_mel(task.data, settings))
    wanted = any(recipe.pseudo_labels for recipe in recipes)
    pseudo = pseudo_labelled(task, boundaries) if boundaries and wanted else Part()
    splits = _splits(task, settings)
    teams = [
        [_engine(material, recipe, number, split, pseudo) for number, split in enumerate(splits)]
        for recipe in recipes
    ]
    _describe(task, teams[0][0])
    engines = [engine for team in teams for engine in team]
    yield Phase("CRNN", engines, draft=lambda: draft(tuple(map(_averaged, teams))))

    held_out = task.data.train.only(recording.name for _, held in splits for recording in held.recordings)
    detectors = tuple(map(_averaged, teams))
    if not len(held_out):
        return Trained(detectors, held_out, [])
    posteriors = [_unheard(material, team, [held for _, held in splits], held_out) for team in teams]
    marker = material.marked(held_out).marker
    tuned = tuple(
        replace(detector, decodings=tune_decodings(marker, np.concatenate(scores), detector.classes))
        for detector, scores in zip(detectors, posteriors, strict=True)
    )
    task.note(f"Decoding was fitted on {len(held_out):,} held-out training recordings.")
    return Trained(tuned, held_out, posteriors)


def _splits(task: Task, settings: CrnnSettings) -> list[tuple[Part, Part]]:
    """What each network fits on and holds out. They take turns, so that together they hear everything."""
    folds = inner_folds(task.data.train, FOLDS, seed=task.seed) if settings.fit_decoding else []
    folds = folds or [(task.data.train, Part())]
    return [folds[number % len(folds)] for number in range(settings.networks)]


def _engine(
    material: Material, recipe: Recipe, number: int, split: tuple[Part, Part], pseudo: Part
) -> "CrnnEngine":
    from sedlab.systems.parts.crnn_engine import CrnnEngine, new_learner

    task, mel, (fit, held) = material.task, material.mel, split
    settings = replace(material.settings, pooling=recipe.pooling)
    frames, hop = excerpt_frames(task.data, settings, mel.hop), mel.hop * STRIDES[settings.network]
    batches = material.batches([fit, pseudo] if recipe.pseudo_labels else [fit], frames=frames)
    epochs, per_epoch = training_length(task.data, settings, seconds=frames * mel.hop, batch=batches.size)
    steps, seed = epochs * per_epoch, [task.seed, number]
    learner = new_learner(settings, batches, steps=steps, seed=seed, edges=recipe.edges)
    blank = CrnnDetector(
        system="crnn",
        classes=task.data.classes,
        hop=hop,
        decodings=(Decoding(median=5 * hop),) * len(task.data.classes),
        mel=mel,
        excerpt=frames,
        network=settings.network,
        pooling=recipe.pooling,
        weights=(learner.student.weights(),),
    )
    marked = {
        name: material.marked(part) for name, part in [("validation", held), ("test", task.watched)] if part
    }
    track = f"CRNN {recipe.name}" + f" {number + 1}" * (settings.networks > 1)
    return CrnnEngine(track, blank, learner, batches, epochs, marked)


def _describe(task: Task, engine: "CrnnEngine") -> None:
    mel = engine.blank.mel
    task.note(
        f"CRNN: log-mel frames at {mel.rate:,} Hz, with a window of {mel.window * 1000:.3g} ms every "
        f"{mel.hop * 1000:.3g} ms; {engine.total} epochs of {engine.per_epoch} batches, "
        f"each of {engine.batches.size} excerpts of {engine.batches.frames * mel.hop:.3g} s."
    )


def _averaged(team: Sequence["CrnnEngine"]) -> CrnnDetector:
    return replace(team[0].blank, weights=tuple(engine.learner.student.weights() for engine in team))


def _unheard(
    material: Material, team: Sequence["CrnnEngine"], helds: Sequence[Part], held_out: Part
) -> list[np.ndarray]:
    """Each held-out recording's opinions, from a network that held it out."""
    judges: dict[Recording, CrnnDetector] = {}
    for engine, held in zip(team, helds, strict=True):
        judges |= dict.fromkeys(held.recordings, engine.detector())
    return [judges[one].opinions_of(material.frames[one.path]) for one in held_out.recordings]
