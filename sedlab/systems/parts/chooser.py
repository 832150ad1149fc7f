"""The part of a detector that chooses events whole, from any system's scores and from salience."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sedlab import streams
from sedlab.features import texture
from sedlab.features.frame_rate import Covering, Reframe
from sedlab.features.texture import Texture
from sedlab.salience import spans
from sedlab.systems.parts.front import transformed


@dataclass(frozen=True, eq=False)
class Chooser:
    """Every class is refined by itself, so events that overlap are all kept."""

    texture: Texture  # that the salience is measured on
    weights: np.ndarray  # of a span's traits, and then the bias
    height: float  # that a peak of salience must pass to be a boundary
    lengths: tuple[float, ...]  # of each class's mean event, in frames; 0 leaves its scores as they are

    def __post_init__(self) -> None:
        if self.weights.shape != (spans.TRAITS + 1,) or self.weights.dtype != np.float32:
            raise ValueError("the chooser's weights do not fit its traits")
        numbers = np.array([*self.weights, self.height, *self.lengths])
        if not (np.abs(numbers) < 1e12).all() or any(length < 1 for length in self.lengths if length):
            raise ValueError("the chooser's numbers are out of range")

    def refined(self, evidence: np.ndarray, label: int) -> np.ndarray:
        """One class's (frames,) scores, from its `class_evidence` in whole stretches."""
        if not self.lengths[label]:
            return evidence[:, spans.SCORE]
        return spans.refined(evidence, self.weights, self.height, self.lengths[label])

    def stage(self) -> streams.Stage:
        """From `Detector.evidence` to the (frames, classes) scores."""
        return streams.Stack(*(_Choosing(self, label) for label in range(len(self.lengths))))


def class_evidence(evidence: np.ndarray, label: int, classes: int) -> np.ndarray:
    """One class's (frames, 4) share of `Detector.evidence`."""
    own, heads = np.zeros((len(evidence), 4), np.float32), evidence[:, label:-1:classes]
    own[:, : heads.shape[1]], own[:, spans.LOUDNESS] = heads, evidence[:, -1]
    return own


def loudness(frames: np.ndarray) -> np.ndarray:
    """Of texture frames: (frames, 1)."""
    return spans.loudness(frames[:, texture.LEVEL] - frames[:, texture.BACKGROUND])


def loudness_stage(source: Texture, rate: int, channels: int, hop: float) -> streams.Stage:
    """From samples to `loudness` at any hop."""
    stage = streams.Chain(source.stage(rate, channels), streams.Apply(loudness), Reframe(source.hop, hop))
    return Covering(stage, rate=rate, hop=hop)


def loudness_of(source: Texture, hop: float, path: Path) -> np.ndarray:
    """What `loudness_stage` gives for an audio file, by way of the cache, give or take the last frame."""
    return streams.drain(Reframe(source.hop, hop), [loudness(transformed(source, path))])


class _Choosing:
    """One class's stage. It holds frames back until their stretch has ended."""

    def __init__(self, chooser: Chooser, label: int) -> None:
        self.chooser, self.label = chooser, label
        self.waiting = np.empty((0, 4), np.float32)

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray:
        lengths = self.chooser.lengths
        rows = np.concatenate([self.waiting, class_evidence(chunk, self.label, len(lengths))])
        _, settled = spans.stretches(rows[:, spans.SCORE], last or not lengths[self.label])
        self.waiting = rows[settled:]
        return self.chooser.refined(rows[:settled], self.label)[:, None]
