"""Fitting the default front end, and honest inputs for whatever learns on top of it.

A projection is surer of its own training audio than it will be of new audio. So beside the one that is kept,
one more is fitted without each inner fold, and the networks and decoders learn from those held-out outputs.
"""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from sedlab.datasets import inner_folds
from sedlab.datasets.dataset import Part
from sedlab.features import texture
from sedlab.features.projection import Projection
from sedlab.features.texture import Texture
from sedlab.settings import setting
from sedlab.systems.parts.front import prepare, round_hop, transformed, usual_rate
from sedlab.systems.parts.learned_fitting import Fitting, Lessons, head_targets
from sedlab.systems.parts.learned_front import HEADS, LearnedFront
from sedlab.systems.parts.paper_front import FeatureSettings
from sedlab.systems.parts.tuning import Marker
from sedlab.systems.system import Phase, Task

FOLDS = 3
WIDTHS = {8: 32, 17: 28}  # the most classes for which so many units keep a detector below 13,000 parameters
NARROWEST = 24
PIECE, MOST_PIECES = 1024, 1000  # frames of long data that are held in memory


@dataclass(frozen=True, kw_only=True)
class LearnedSettings(FeatureSettings):
    units: int | None = setting(None, "Channels of the learned front end.", low=1, high=512)
    filters: int = setting(8, "Its filters on patches of the spectrogram.", low=0, high=64)
    context: int = setting(5, "Its layers; each doubles how far it looks.", low=0, high=8)
    updates: int | None = setting(None, "Gradient steps that fit it.", low=1, high=10_000_000)
    augment: bool = setting(True, "Fit it on stretched, shifted, filtered and mixed excerpts.")


def fit_learned_front(
    task: Task, settings: LearnedSettings
) -> Generator[Phase, None, tuple[LearnedFront, list[np.ndarray]]]:
    """The front end, and each training recording's inputs from a projection that has not heard it."""
    train, classes = task.data.train, task.data.classes
    transform = _time_scales(task, settings)
    prepare(task, transform, (*train.recordings, *task.watched.recordings))
    lengths = [len(transformed(transform, recording.path)) for recording in train.recordings]
    targets = Marker(train, lengths, hop=transform.hop, rule=task.rule).targets(classes)
    folds = _frame_folds(train, lengths, task.seed)
    updates = settings.updates or int(np.clip(len(folds) / 16, 300, 4000))
    lessons = Lessons(
        *_in_memory(task, transform, lengths, targets, folds), updates, settings.augment, task.seed
    )

    untrained = _untrained(transform, lessons, settings, task)
    tracks = {f"front end without fold {fold + 1}": fold for fold in range(folds.max() + 1)}
    tracks["front end"] = -1
    engines = [Fitting(_unused(track, classes), untrained, lessons, fold) for track, fold in tracks.items()]
    yield Phase("Fitting the front end", engines)

    *others, front = (engine.front() for engine in engines)
    # A class that lies in one fold alone cannot be learned without it.
    alone = np.tile(
        np.sum([targets[folds == fold].any(axis=0) for fold in range(len(others))], axis=0) < 2, len(HEADS)
    )
    held_out = []
    for recording, own in zip(train.recordings, np.split(folds, np.cumsum(lengths)[:-1]), strict=True):
        frames = transformed(transform, recording.path)
        inputs = front.inputs_of(frames) if alone.any() else np.empty((len(frames), front.width), np.float32)
        for fold in np.unique(own):
            np.copyto(inputs, others[fold].inputs_of(frames), where=(own == fold)[:, None] & ~alone)
        held_out.append(inputs)
    return front, held_out


def _time_scales(task: Task, settings: LearnedSettings) -> Texture:
    """Frames short enough for six in a typical event, and a window as long as sounds are steady."""
    events = task.data.train.events
    typical = float((events["offset"] - events["onset"]).median())
    hop = 1 / settings.frame_rate if settings.frame_rate else min(round_hop(typical / 6), 0.1)
    window = settings.window or min(3.2 * hop, 0.032)
    transform = Texture.design(settings.sample_rate or usual_rate(task.data.train), hop=hop, window=window)
    task.note(
        f"Time scales: a typical event lasts {typical:.3g} s; {1 / transform.hop:.3g} frames a second, "
        f"from {transform.mel.window * 1000:.3g} ms windows at {transform.mel.rate:,} Hz."
    )
    return transform


def _frame_folds(train: Part, lengths: list[int], seed: int) -> np.ndarray:
    """Each frame's inner fold: by group or recording or, where there is only one, by time."""
    splits = inner_folds(train, FOLDS, seed=seed)
    if not splits:
        return np.arange(sum(lengths)) * FOLDS // sum(lengths)
    fold_of = {recording.name: fold for fold, (_, held) in enumerate(splits) for recording in held.recordings}
    return np.repeat([fold_of[recording.name] for recording in train.recordings], lengths)


def _in_memory(
    task: Task, transform: Texture, lengths: list[int], targets: np.ndarray, folds: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Frames, targets and folds: all or, of very long data, pieces drawn so that rare classes are kept."""
    starts = np.arange(0, len(targets), PIECE)
    kept = np.ones(len(starts), bool)
    if len(starts) > MOST_PIECES:
        amounts = np.add.reduceat(targets, starts, dtype=np.int32)
        worth = 1 / len(starts) + (amounts / amounts.sum(axis=0).clip(1)).mean(axis=1)
        rng = np.random.default_rng(task.seed)
        kept[:] = np.isin(
            np.arange(len(starts)), rng.choice(len(starts), MOST_PIECES, replace=False, p=worth / worth.sum())
        )
        task.note(f"The audio is long, so the front end learns from {kept.mean():.0%} of it, events first.")
    chosen = kept.repeat(PIECE)[: len(targets)]
    recordings = zip(task.data.train.recordings, np.split(chosen, np.cumsum(lengths)[:-1]), strict=True)
    frames = np.concatenate([transformed(transform, recording.path)[own] for recording, own in recordings])
    return frames, targets[chosen], folds[chosen]


def _untrained(transform: Texture, lessons: Lessons, settings: LearnedSettings, task: Task) -> LearnedFront:
    cues = texture.cues(lessons.frames[:: len(lessons.frames) // 50_000 + 1])
    priors = head_targets(lessons.targets).mean(axis=0).clip(1e-4, 0.5)
    rng, classes = np.random.default_rng(task.seed), task.data.classes
    units = settings.units or next((WIDTHS[most] for most in WIDTHS if len(classes) <= most), NARROWEST)
    projection = Projection.untrained(texture.CUES, units, settings.context, priors, rng, settings.filters)
    mean, scale = cues.mean(axis=0), 1 / cues.std(axis=0).clip(0.02)
    if settings.filters:  # a patch must look the same at every pitch
        for values in (mean, scale):
            values[texture.LEVEL] = values[texture.LEVEL].mean()
    return LearnedFront(transform, classes, mean, scale, projection)


def _unused(track: str, classes: tuple[str, ...]) -> str:
    """Tracks share their names with the classes."""
    return _unused(f"({track})", classes) if track in classes else track
