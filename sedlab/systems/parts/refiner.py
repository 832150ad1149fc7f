"""Blending scores with salient spans: the refiner that a detector saved in format 1 may hold."""

import math
from dataclasses import dataclass

import numpy as np

from sedlab.salience.analysis import Analysis
from sedlab.salience.onsets import Constants


@dataclass(frozen=True, eq=False)
class Refiner:
    """Pulls each class's scores towards their mean along a salient span, and towards 0 outside any.

    Every class is refined by itself, so events that overlap are all kept.
    """

    analysis: Analysis
    constants: Constants
    shares: tuple[float, ...]  # how far each class is pulled: 0 leaves it as it is

    def numbered(self, curves: np.ndarray, *, duration: float, hop: float) -> np.ndarray:
        """The number of the span that each frame lies in, or 0: (frames + 1, 1)."""
        numbers = np.zeros((math.ceil(duration / hop) + 1, 1), np.float32)
        spans = self.analysis.pick(curves, duration, self.constants, "derivative").spans
        for number, (first, end) in enumerate(np.rint(spans[:, :2] / hop).astype(int), start=1):
            numbers[first:end] = number
        return numbers

    def refined(self, scores: np.ndarray) -> np.ndarray:
        """From the class scores, with `numbered` as the last column, to (frames, classes)."""
        numbers, own = scores[:, -1].astype(int), scores[:, : len(self.shares)]
        sums = np.zeros((numbers.max() + 1, own.shape[1]))
        np.add.at(sums, numbers, own)
        sums[0] = 0
        means = sums[numbers] / np.bincount(numbers)[numbers, None]
        return blend(own, means, np.array(self.shares)).astype(np.float32)


def blend(scores: np.ndarray, spans: np.ndarray, share: float | np.ndarray) -> np.ndarray:
    """Frame scores, pulled by a `share` towards those that salient spans give."""
    return (1 - share) * scores + share * spans


class Numbering:
    """The stage from samples to `Refiner.numbered`. It gives all its output at the end."""

    def __init__(self, refiner: Refiner, *, rate: int, channels: int, hop: float) -> None:
        self.refiner, self.rate, self.hop = refiner, rate, hop
        self.stage, self.samples = refiner.analysis.stage(rate, channels), 0
        self.curves: list[np.ndarray] = []

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray | None:
        self.samples += len(chunk)
        if (curves := self.stage.push(chunk, last=last)) is not None:
            self.curves.append(curves)
        if not last:
            return None
        return self.refiner.numbered(
            np.concatenate(self.curves), duration=self.samples / self.rate, hop=self.hop
        )
