"""Fitting the default front end, and honest inputs for whatever learns on top of it.

A projection is surer of its own training audio than it will be of new audio. So beside the one that is kept,
one more is fitted without each inner fold, and the networks and decoders learn from those held-out outputs.
"""

from collections.abc import Generator
from dataclasses import dataclass, replace

import msgspec
import numpy as np

from sedlab import archive
from sedlab.datasets import inner_folds
from sedlab.datasets.dataset import Part
from sedlab.features import augmentation, texture
from sedlab.features.projection import Projection
from sedlab.features.texture import Texture
from sedlab.settings import setting
from sedlab.systems.parts.front import prepare, round_hop, transformed, usual_rate
from sedlab.systems.parts.learned_front import HEADS, LearnedFront
from sedlab.systems.parts.paper_front import FeatureSettings
from sedlab.systems.parts.perceptron import Adam
from sedlab.systems.parts.tuning import Marker
from sedlab.systems.system import Phase, Snapshot, Task

FOLDS = 3
EPOCHS = 20  # the updates are shown in this many steps
BATCH = (24, 96)  # excerpts, and frames in each
RATE, DECAY, NOISE, MASKED = 0.01, 0.05, 0.1, 0.05
EDGE_WEIGHT, EDGE_REACH = 2, 3  # frames this near an onset or offset count so much more
PIECE, MOST_PIECES = 1024, 1000  # frames of long data that are held in memory


@dataclass(frozen=True, kw_only=True)
class LearnedSettings(FeatureSettings):
    units: int = setting(32, "Channels of the learned front end.", low=1, high=512)
    context: int = setting(4, "Its layers; each doubles how far it looks.", low=0, high=8)
    updates: int | None = setting(None, "Gradient steps that fit it.", low=1, high=10_000_000)
    augment: bool = setting(True, "Fit it on stretched, shifted, filtered and mixed excerpts.")


@dataclass(frozen=True)
class Lessons:
    """Texture frames to learn from, end to end."""

    frames: np.ndarray
    targets: np.ndarray  # bool, (frames, classes)
    folds: np.ndarray  # each frame's inner fold


@dataclass(frozen=True)
class _State:
    epochs: int
    parameters: np.ndarray
    adam: Adam


class Fitting:
    """The engine that fits one projection. Each epoch's random numbers follow from the seed alone."""

    def __init__(
        self,
        track: str,
        untrained: LearnedFront,
        lessons: Lessons,
        rows: np.ndarray,
        settings: LearnedSettings,
        seed: tuple[int, int],
    ) -> None:
        self.track, self.untrained, self.lessons, self.rows, self.seed = track, untrained, lessons, rows, seed
        self.updates, self.augment = settings.updates or 1, settings.augment
        self.total = min(EPOCHS, self.updates)
        parameters = untrained.projection.parameters
        self.state = _State(0, parameters, Adam(np.zeros_like(parameters), np.zeros_like(parameters)))

    @property
    def taken(self) -> int:
        return self.state.epochs

    def front(self) -> LearnedFront:
        projection = replace(self.untrained.projection, parameters=self.state.parameters.copy())
        return msgspec.structs.replace(self.untrained, projection=projection)

    def step(self) -> Snapshot:
        rng, projection = np.random.default_rng([*self.seed, self.taken]), self.front().projection
        parameters, losses = projection.parameters, []
        for update in range(*(self.updates * (self.taken + np.arange(2)) // self.total)):
            progress = (update + 0.5) / self.updates
            rate = RATE * min(10 * progress, 1) * (1 + np.cos(np.pi * progress).item()) / 2
            loss, gradient = projection.gradient(*self._batch(rng))
            parameters += self.state.adam.change(gradient, rate) - rate * DECAY * parameters
            losses.append(loss)
        self.state = _State(self.taken + 1, parameters, self.state.adam)
        return Snapshot(self.track, self.taken, {"loss": float(np.mean(losses))})

    def _batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Cues, targets and weights of some excerpts, spliced into one recording."""
        lessons = self.lessons
        if self.augment:
            frames, active = augmentation.batch(lessons.frames, lessons.targets, self.rows, BATCH, rng)
        else:
            chosen = self.rows.take(
                rng.integers(len(self.rows), size=(BATCH[0], 1)) + np.arange(BATCH[1]), mode="wrap"
            )
            frames, active = lessons.frames[chosen], lessons.targets[chosen]
        cues = self.untrained.cues(frames.reshape(-1, texture.WIDTH)).reshape(*BATCH, -1)
        if self.augment:
            each = (BATCH[0], 1, texture.CUES)
            cues += NOISE * rng.standard_normal(each, np.float32)
            cues *= (rng.random(each) > MASKED) / np.float32(1 - MASKED)
        active = active.reshape(-1, active.shape[-1])
        targets = head_targets(active)
        weights = np.ones(targets.shape, np.float32)
        weights[:, : active.shape[1]] = frame_weights(active)
        return cues.reshape(-1, texture.CUES), targets, weights

    def save(self) -> bytes:
        return archive.dumps(self.state)

    def load(self, state: bytes) -> None:
        self.state = archive.loads(state, _State)


def head_targets(active: np.ndarray) -> np.ndarray:
    """What each of the `HEADS` should say about bool (frames, classes)."""
    change = active ^ np.roll(active, 1, axis=0)
    return np.hstack([active, _near(change & active, range(2)), _near(change & ~active, range(2))])


def frame_weights(active: np.ndarray) -> np.ndarray:
    """How much each frame's activity matters. Scores count events and segments, so edges matter most."""
    change = active ^ np.roll(active, 1, axis=0)
    return 1 + _near(change, range(-EDGE_REACH, EDGE_REACH)) * np.float32(EDGE_WEIGHT)


def _near(marks: np.ndarray, lags: range) -> np.ndarray:
    return np.logical_or.reduce([np.roll(marks, lag, axis=0) for lag in lags])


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
    lessons = _lessons(task, transform, lengths, targets, folds)
    if settings.updates is None:
        settings = replace(settings, updates=int(np.clip(len(folds) / 16, 300, 4000)))

    untrained = _untrained(transform, lessons, settings, task)
    tracks = {f"front end without fold {fold + 1}": fold for fold in range(folds.max() + 1)} | {
        "front end": -1
    }
    engines = [
        Fitting(
            _unused(track, classes),
            untrained,
            lessons,
            _rows_without(lessons, fold),
            settings,
            (task.seed, fold + 1),
        )
        for track, fold in tracks.items()
    ]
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
    """Frames short enough for eight in a typical event, and a window as long as sounds are steady."""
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


def _lessons(
    task: Task, transform: Texture, lengths: list[int], targets: np.ndarray, folds: np.ndarray
) -> Lessons:
    """All the frames or, of very long data, pieces drawn so that rare classes are kept."""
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
    return Lessons(frames, targets[chosen], folds[chosen])


def _rows_without(lessons: Lessons, fold: int) -> np.ndarray:
    rows = np.flatnonzero(lessons.folds != fold)
    return rows if len(rows) else np.arange(len(lessons.folds))


def _untrained(transform: Texture, lessons: Lessons, settings: LearnedSettings, task: Task) -> LearnedFront:
    cues = texture.cues(lessons.frames[:: len(lessons.frames) // 50_000 + 1])
    priors = head_targets(lessons.targets).mean(axis=0).clip(1e-4, 0.5)
    rng = np.random.default_rng(task.seed)
    projection = Projection.untrained(texture.CUES, settings.units, settings.context, priors, rng)
    return LearnedFront(
        transform, task.data.classes, cues.mean(axis=0), 1 / cues.std(axis=0).clip(0.02), projection
    )


def _unused(track: str, classes: tuple[str, ...]) -> str:
    """Tracks share their names with the classes."""
    return _unused(f"({track})", classes) if track in classes else track
