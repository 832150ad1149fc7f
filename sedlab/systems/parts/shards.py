"""The labelled frames of many recordings, read from the cache a shard at a time so that memory is bounded."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from sedlab.datasets.dataset import Part
from sedlab.features.mel import LogMel
from sedlab.scoring import Rule
from sedlab.systems.parts.front import transformed
from sedlab.systems.parts.tuning import Marker

SHARD_FRAMES = 2**20


class Shard:
    """The frames of some recordings end to end, and their labels."""

    def __init__(self, part: Part, mel: LogMel, classes: tuple[str, ...], rule: Rule) -> None:
        frames = [transformed(mel, recording.path) for recording in part.recordings]
        self.frames = np.concatenate(frames)
        self.marker = Marker(part, list(map(len, frames)), hop=mel.hop, rule=rule)
        self.targets = self.marker.targets(classes)

    def recordings(self) -> list[np.ndarray]:
        return np.split(self.frames, self.marker.edges[1:-1])

    def around(self, rows: np.ndarray, context: int) -> np.ndarray:
        """Frames with their neighbours, within their own recordings: (rows, 2 * context + 1, bands)."""
        edges = self.marker.edges
        following = edges.searchsorted(rows, "right")[:, None]
        neighbours = rows[:, None] + np.arange(-context, context + 1)
        return self.frames.take(neighbours.clip(edges[following - 1], edges[following] - 1), axis=0)


class Shards:
    """A part, dealt at random into shards. The first stays in memory; the others are read when needed."""

    def __init__(self, part: Part, mel: LogMel, classes: tuple[str, ...], rule: Rule, *, seed: int) -> None:
        count = min(int(part.duration / mel.hop) // SHARD_FRAMES + 1, len(part))
        order = np.random.default_rng(seed).permutation(len(part))
        self.parts = [part.only(part.recordings[i].name for i in order[hand::count]) for hand in range(count)]
        self.recipe = mel, classes, rule

    @cached_property
    def first(self) -> Shard:
        return Shard(self.parts[0], *self.recipe)

    def __iter__(self) -> Iterator[Shard]:
        yield self.first
        yield from (Shard(part, *self.recipe) for part in self.parts[1:])

    def __getstate__(self) -> dict[str, object]:
        return {"parts": self.parts, "recipe": self.recipe}
