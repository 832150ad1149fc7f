"""What the explorer knows of one clip, apart from how it is drawn."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from sedlab import audio, events, streams
from sedlab.errors import SedlabError
from sedlab.salience import cochlea
from sedlab.salience.analysis import Kind
from sedlab.salience.onsets import Constants, Picking
from sedlab.systems.integrated import IntegratedDetector
from sedlab.systems.parts.boundaries import Boundaries, Fitted
from sedlab.views.excerpts import COLUMNS, Picture

LONGEST = 2 * 3600  # seconds
MOST_FRAMES = 60_000  # of a spectrogram: past ten minutes, its frames grow


@dataclass(frozen=True, eq=False)
class Clip:
    path: Path
    duration: float
    hop: float
    spectrogram: np.ndarray
    reference: pd.DataFrame

    @classmethod
    def read(cls, path: Path, reference: pd.DataFrame) -> "Clip":
        info = audio.info(path)
        if info.duration > LONGEST:
            raise SedlabError(
                f"{path}: the explorer takes {LONGEST // 3600} hours at most; use sedlab salience"
            )
        hop = cochlea.frame_samples(max(0.01, info.duration / MOST_FRAMES)) / cochlea.RATE
        spectrogram = streams.drain(cochlea.stage(info.rate, info.channels, frame=hop), audio.blocks(path))
        return cls(path, info.duration, hop, spectrogram, reference)

    def picture(self, start: float, stop: float, low: float, high: float) -> Picture:
        """From `start` to `stop` seconds, in the channels from `low` to `high` Hz, or else the nearest."""
        first, end = np.searchsorted(cochlea.FREQUENCIES, [low, high])
        channels = slice(min(first, len(cochlea.FREQUENCIES) - 1), max(end, first + 1))
        amplitudes = in_sight(self.spectrogram[:, channels], self.hop, (start, stop))[1]
        return Picture(20 * np.log10(10 * amplitudes.T + 1e-7), cochlea.FREQUENCIES[channels])


@dataclass(frozen=True, eq=False)
class Heard:
    """A clip's frame scores by an `integrated` detector or, without one, its untrained curves."""

    clip: Clip
    detector: IntegratedDetector | None
    scores: np.ndarray

    @classmethod
    def of(cls, clip: Clip, detector: IntegratedDetector | None) -> "Heard":
        return cls(
            clip, detector, detector.frame_scores(clip.path) if detector else Boundaries().curves(clip.path)
        )

    @property
    def boundaries(self) -> Boundaries:
        return self.detector.boundaries if self.detector else Boundaries()

    @property
    def classes(self) -> tuple[str, ...]:
        """Those that have posteriors: none before there is a CRNN."""
        return self.detector.classes if self.detector and self.detector.members else ()

    @property
    def posteriors(self) -> np.ndarray:
        return self.scores[:, : len(self.classes)]

    @property
    def label(self) -> str | None:
        """The class whose constants apply."""
        return self.detector.strongest_class(self.scores) if self.detector else None

    def constants(self, kind: Kind) -> Constants:
        return self.boundaries.constants(kind, self.label)

    def pick(self, kind: Kind, changes: Mapping[str, float]) -> Picking:
        curves = self.detector.curves(self.scores) if self.detector else self.scores
        constants = self.constants(kind).updated(changes)
        return self.boundaries.analysis.pick(curves, self.clip.duration, constants, kind)

    def detect(self, kind: Kind, constants: Constants) -> pd.DataFrame:
        """The labelled events, as the detector would find them with these constants."""
        if not (self.detector and self.classes):
            return events.table()
        boundaries = replace(self.boundaries, derivative=Fitted(constants), kalman=Fitted(constants))
        detector = replace(self.detector, boundaries=boundaries, salience=kind)
        return detector.decode(self.scores, name="", duration=self.clip.duration)


def in_sight(frames: np.ndarray, hop: float, window: tuple[float, float]) -> tuple[np.ndarray, np.ndarray]:
    """The times and values of the frames in `window`. Of many, each value is the highest of several."""
    first = min(round(window[0] / hop), len(frames) - 1)
    frames = frames[first : max(round(window[1] / hop), first + 1)]
    starts = np.linspace(0, len(frames), min(len(frames), COLUMNS), endpoint=False).astype(int)
    return ((first + starts) * hop).astype(np.float32), np.maximum.reduceat(frames, starts).astype(np.float32)
