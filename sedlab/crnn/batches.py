"""Random batches of excerpts from strongly labelled, weakly labelled and unlabelled recordings.

Features are natural logarithms of mel power. A batch lists its strong excerpts first, then the weak ones.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

STRETCH = 0.25  # of the tempo, either way
SHIFT = 6  # mel bands, either way
COLOURING = 0.7  # standard deviation of a random smooth filter, in nats
MIXED = 0.4  # the share of excerpts that another is added to
BALANCE = 1.0  # how far the backgrounds of two mixed excerpts may differ, in nats
NOISE = 0.5  # standard deviation of the teacher's noise where nothing is augmented, in nats


@dataclass(frozen=True, eq=False)
class Clip:
    features: np.ndarray  # (frames, bands)
    active: np.ndarray  # bool: (frames, classes) with strong labels, (1, classes) otherwise


@dataclass(frozen=True, eq=False)
class Batch:
    student: np.ndarray  # (excerpts, frames, bands)
    teacher: np.ndarray  # the same excerpts, before any mixing
    partners: np.ndarray  # the excerpt that the student hears with each one; itself where there is none
    active: np.ndarray  # float32, (strong excerpts, frames, classes)
    tags: np.ndarray  # float32, (weak excerpts, classes)


@dataclass(frozen=True, eq=False)
class Pool:
    """The clips with one kind of label, and how many excerpts they give to each batch."""

    clips: Sequence[Clip]
    count: int

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.array([len(clip.features) for clip in self.clips])

    @cached_property
    def places(self) -> list[np.ndarray]:
        """For each class that occurs, the clip and frame of each of its onsets: (onsets, 2)."""
        rows = np.array(
            [
                (label, index, frame)
                for index, clip in enumerate(self.clips)
                for frame, label in np.argwhere(np.diff(clip.active.astype(np.int8), axis=0, prepend=0) > 0)
            ]
        ).reshape(-1, 3)
        return [rows[rows[:, 0] == label, 1:] for label in np.unique(rows[:, 0])]

    def pick(self, rng: np.random.Generator, frames: int) -> tuple[Clip, int]:
        """A clip and a first frame: anywhere or, half the time, near an onset of a random class."""
        if self.places and rng.random() < 0.5:
            index, onset = rng.choice(self.places[rng.integers(len(self.places))])
            return self.clips[index], onset - int(rng.integers(frames))
        index = rng.choice(len(self.clips), p=self.lengths / self.lengths.sum())
        return self.clips[index], int(rng.integers(self.lengths[index]))


@dataclass(frozen=True, eq=False)
class Batches:
    strong: Pool
    weak: Pool
    unlabelled: Pool
    classes: int
    frames: int  # of an excerpt; a shorter clip is repeated
    augment: bool

    @property
    def pools(self) -> list[Pool]:
        return [pool for pool in (self.strong, self.weak, self.unlabelled) if pool.clips and pool.count]

    @property
    def size(self) -> int:
        return sum(pool.count for pool in self.pools)

    def draw(self, rng: np.random.Generator) -> Batch:
        drawn = [(pool, *self._excerpt(pool, rng)) for pool in self.pools for _ in range(pool.count)]
        clean = np.stack([features for _, features, _ in drawn])
        active = np.array([labels for pool, _, labels in drawn if pool is self.strong], np.float32)
        tags = np.array([labels[0] for pool, _, labels in drawn if pool is self.weak], np.float32)
        active, tags = active.reshape(-1, self.frames, self.classes), tags.reshape(-1, self.classes)
        if not self.augment:
            noisy = clean + NOISE * rng.standard_normal(clean.shape, np.float32)
            return Batch(clean, noisy, np.arange(len(clean)), active, tags)
        partners = self._partners(rng)
        active = np.maximum(active, active[partners[: len(active)]])
        tags = np.maximum(tags, tags[partners[len(active) :][: len(tags)] - len(active)])
        return Batch(mixed(coloured(clean, rng), partners, rng), clean, partners, active, tags)

    def _excerpt(self, pool: Pool, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Features and labels, frame by frame."""
        if self.augment:
            clip, first = pool.pick(rng, self.frames)
            tempo, shift = 1 + rng.triangular(-STRETCH, 0, STRETCH), round(rng.triangular(-SHIFT, 0, SHIFT))
        else:
            clip = pool.clips[rng.choice(len(pool.clips), p=pool.lengths / pool.lengths.sum())]
            first, tempo, shift = int(rng.integers(max(len(clip.features) - self.frames, 0) + 1)), 1, 0
        rows = first + (np.arange(self.frames) * tempo).astype(int)
        features = clip.features[rows % len(clip.features)]
        bands = np.arange(features.shape[1]) + shift
        return features.take(bands, axis=1, mode="clip"), clip.active[rows % len(clip.active)]

    def _partners(self, rng: np.random.Generator) -> np.ndarray:
        """Partners come from the same pool, so that a mixture's labels are of one kind."""
        own = np.arange(self.size)
        groups = np.split(own, np.cumsum([pool.count for pool in self.pools])[:-1])
        return np.where(rng.random(self.size) < MIXED, np.concatenate([np.roll(g, 1) for g in groups]), own)


def coloured(features: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each of (excerpts, frames, bands) through a random smooth filter of its own."""
    ripples = np.cos(np.outer(np.arange(1, 5), np.linspace(0, np.pi, features.shape[2]))) / np.sqrt(2)
    curves = COLOURING * rng.standard_normal((len(features), 1, len(ripples))) @ ripples
    return features + curves.astype(np.float32)


def mixed(features: np.ndarray, partners: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each excerpt plus its partner, in power, at a gain that leaves their backgrounds about equally loud."""
    backgrounds = np.quantile(features.mean(axis=2), 0.1, axis=1)
    gains = backgrounds - backgrounds[partners] + rng.uniform(-BALANCE, BALANCE, len(features))
    return np.log(np.exp(features) + np.exp(features[partners] + gains[:, None, None].astype(np.float32)))
