"""The engine that fits one projection by gradient descent."""

from dataclasses import dataclass, replace
from functools import cached_property

import msgspec
import numpy as np

from sedlab import archive, cache
from sedlab.features import augmentation, texture
from sedlab.systems.parts.learned_front import LearnedFront
from sedlab.systems.parts.optimisers import Adam, orthogonalised
from sedlab.systems.system import Snapshot

EPOCHS = 10  # the updates are shown, and saved, in this many steps
BATCH, SHORTEST = 2304, 96  # frames: in an update, and in one of its excerpts
RATE, DECAY, NOISE, MASKED = 0.01, 0.1, 0.1, 0.1
MUON_GAIN = 2  # the rate of the matrices, over that of the other parameters
EDGE_WEIGHT, EDGE_REACH = 3, 3  # frames this near an onset or offset count so many times


@dataclass(frozen=True)
class Lessons:
    """Texture frames to learn from, end to end, and how."""

    frames: np.ndarray
    targets: np.ndarray  # bool, (frames, classes)
    folds: np.ndarray  # each frame's inner fold
    updates: int
    augment: bool
    seed: int

    @cached_property
    def key(self) -> str:
        data = cache.content(self.frames, self.targets, self.folds)
        return f"{data} {self.updates} {self.augment} {self.seed}"


@dataclass(frozen=True)
class _State:
    epochs: int
    parameters: np.ndarray
    adam: Adam
    loss: float = 0.0


class Fitting:
    """It learns from every inner fold but `without`.

    An epoch follows from the lessons and the state alone, so it is cached: runs that differ only in what
    comes after the front end share it.
    """

    def __init__(self, track: str, untrained: LearnedFront, lessons: Lessons, without: int) -> None:
        self.track, self.untrained, self.lessons, self.without = track, untrained, lessons, without
        self.total = min(EPOCHS, lessons.updates)
        rows = np.flatnonzero(lessons.folds != without)
        self.rows = rows if len(rows) else np.arange(len(lessons.folds))
        parameters = untrained.projection.parameters
        self.state = _State(0, parameters, Adam(np.zeros_like(parameters), np.zeros_like(parameters)))

    @property
    def taken(self) -> int:
        return self.state.epochs

    def front(self) -> LearnedFront:
        projection = replace(self.untrained.projection, parameters=self.state.parameters.copy())
        return msgspec.structs.replace(self.untrained, projection=projection)

    def step(self) -> Snapshot:
        key = f"epoch {self.taken} {self.without} {self.lessons.key} {cache.content(self.state.parameters)}"
        self.load(
            cache.remembered(key, lambda: np.frombuffer(archive.dumps(self._epoch()), np.uint8)).tobytes()
        )
        return Snapshot(self.track, self.taken, {"loss": self.state.loss})

    def _epoch(self) -> _State:
        rng = np.random.default_rng([self.lessons.seed, self.without + 1, self.taken])
        updates = self.lessons.updates
        projection, adam, losses = self.front().projection, self.state.adam, []
        for update in range(updates * self.taken // self.total, updates * (self.taken + 1) // self.total):
            progress = (update + 0.5) / updates
            rate = RATE * min(10 * progress, 1) * (1 + np.cos(np.pi * progress).item()) / 2
            loss, gradient = projection.gradient(*self._batch(rng))
            change = adam.change(gradient, rate)
            ahead = projection.matrices(0.1 * gradient + 0.9 * adam.mean)  # Nesterov's momentum
            for own, direction in zip(projection.matrices(change), ahead, strict=True):
                own[:] = -rate * MUON_GAIN * orthogonalised(direction)
            projection.parameters[:] += change - rate * DECAY * projection.parameters
            losses.append(loss)
        return _State(self.taken + 1, projection.parameters, adam, float(np.mean(losses)))

    def _batch(self, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Cues, targets and weights of some excerpts, spliced into one recording."""
        lessons, length = self.lessons, max(6 * (self.untrained.projection.reach + 1), SHORTEST)
        shape = BATCH // length, length
        excerpts = augmentation.batch if lessons.augment else augmentation.plain_batch
        frames, active = excerpts(lessons.frames, lessons.targets, self.rows, shape, rng)
        cues = self.untrained.cues(frames.reshape(-1, texture.WIDTH)).reshape(*shape, -1)
        if lessons.augment:
            each = (shape[0], 1, texture.CUES)
            cues += NOISE * rng.standard_normal(each, np.float32)
            cues *= (rng.random(each) > MASKED) / np.float32(1 - MASKED)
        active = active.reshape(-1, active.shape[-1])
        targets = head_targets(active)
        weights = np.ones(targets.shape, np.float32)
        weights[:, : active.shape[1]] = frame_weights(active, EDGE_WEIGHT)
        return cues.reshape(-1, texture.CUES), targets, weights

    def save(self) -> bytes:
        return archive.dumps(self.state)

    def load(self, state: bytes) -> None:
        self.state = archive.loads(state, _State)


def head_targets(active: np.ndarray) -> np.ndarray:
    """What each of the `HEADS` should say about bool (frames, classes)."""
    change = active ^ np.roll(active, 1, axis=0)
    return np.hstack([active, _near(change & active, range(2)), _near(change & ~active, range(2))])


def frame_weights(active: np.ndarray, edge: float) -> np.ndarray:
    """How much each frame's activity matters. Scores count events and segments, so edges matter most."""
    change = active ^ np.roll(active, 1, axis=0)
    return 1 + _near(change, range(-EDGE_REACH, EDGE_REACH)) * np.float32(edge - 1)


def _near(marks: np.ndarray, lags: range) -> np.ndarray:
    return np.logical_or.reduce([np.roll(marks, lag, axis=0) for lag in lags])
