"""The one interface of every trained system: audio to frame scores to events."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from sedlab import audio, events, streams
from sedlab.decoding import Decoding
from sedlab.features.texture import Texture
from sedlab.systems.parts.audible import Audible
from sedlab.systems.parts.chooser import Chooser, loudness_stage
from sedlab.systems.parts.refiner import Numbering, Refiner
from sedlab.systems.parts.stream import Stream


@dataclass(frozen=True)
class Size:
    parameters: int  # every learned number, the front end's included
    synapses: int | None = None  # of the largest class's networks, where each class has its own

    def __str__(self) -> str:
        per_class = "" if self.synapses is None else f"at most {self.synapses} synapses per class, "
        return f"{per_class}{self.parameters:,} parameters in all"


@dataclass(frozen=True, kw_only=True, eq=False)
class Detector(ABC):
    """A front end, a model and a decoder. Its fields are all that is saved, as an `archive`."""

    system: str
    classes: tuple[str, ...]
    hop: float  # seconds between frame scores
    decodings: tuple[Decoding, ...]  # one for each class
    chooser: Chooser | None = None
    refiner: Refiner | None = None

    def __post_init__(self) -> None:
        if (
            not 0 < len(set(self.classes)) == len(self.classes) == len(self.decodings)
            or not 1e-4 <= self.hop <= 3600
        ):
            raise ValueError("a detector needs distinct classes, a decoding for each, and a sound hop")
        if self.refiner and len(self.refiner.shares) != len(self.classes):
            raise ValueError("a detector's refiner needs a share for each class")
        if self.chooser and (self.decodes_whole or len(self.chooser.lengths) != len(self.classes)):
            raise ValueError("the chooser does not fit its detector")

    @abstractmethod
    def stage(self, rate: int, channels: int) -> streams.Stage:
        """From samples to frame scores: a column in [0, 1] for each class, then any that `refined` needs."""

    @property
    @abstractmethod
    def size(self) -> Size: ...

    @property
    def chooser_parameters(self) -> int:
        return len(self.chooser.weights) if self.chooser else 0

    @property
    def decodes_whole(self) -> bool:
        """Whether `refined` weighs up the whole recording."""
        return self.refiner is not None

    def salience_source(self, rate: int) -> Texture:
        """What a chooser should measure salience on, for audio that is mostly at `rate` Hz."""
        return Texture.design(rate, hop=min(self.hop, 1), window=min(3.2 * self.hop, 0.032))

    def opinions(self, rate: int, channels: int) -> streams.Stage:
        """`stage` and, if the model has them, its probabilities that each class begins and that each ends."""
        return self.stage(rate, channels)

    def evidence(self, rate: int, channels: int, source: Texture) -> streams.Stage:
        """What a chooser reads: the `opinions`, and then the loudness."""
        return streams.Stack(self.opinions(rate, channels), loudness_stage(source, rate, channels, self.hop))

    def listening(self, rate: int, channels: int) -> streams.Stage:
        """`stage`, deaf to digital silence, and through the chooser or with the refiner's column."""
        heard = (
            self.evidence(rate, channels, self.chooser.texture)
            if self.chooser
            else self.stage(rate, channels)
        )
        stage = Audible(heard, rate=rate, hop=self.hop, columns=len(self.classes))
        if self.chooser:
            return streams.Chain(stage, self.chooser.stage())
        if self.refiner is None:
            return stage
        return streams.Stack(stage, Numbering(self.refiner, rate=rate, channels=channels, hop=self.hop))

    def frame_scores(self, path: str | Path) -> np.ndarray:
        """The frame scores of an audio file: (frames, columns)."""
        info = audio.info(Path(path))
        return streams.drain(self.listening(info.rate, info.channels), audio.blocks(Path(path)))

    def refined(self, scores: np.ndarray, duration: float) -> np.ndarray:
        """The (frames, classes) scores that the decodings read. Bare class scores stay as they are."""
        if self.refiner and scores.shape[1] > len(self.classes):
            return self.refiner.refined(scores)
        return scores[:, : len(self.classes)]

    def spans(self, scores: np.ndarray, duration: float) -> list[np.ndarray]:
        """For each class, the onset, offset and confidence of its events: (events, 3)."""
        columns = zip(self.decodings, self.refined(scores, duration).T, strict=True)
        return [decoding.spans(column, hop=self.hop, duration=duration) for decoding, column in columns]

    def decode(self, scores: np.ndarray, *, name: str, duration: float) -> pd.DataFrame:
        """The events in one recording's frame scores, in order of time."""
        return self.table(self.spans(scores, duration), name)

    def table(self, spans: Sequence[np.ndarray], name: str) -> pd.DataFrame:
        """Each class's spans as an event table."""
        found = zip(self.classes, spans, strict=True)
        rows = [(name, on, off, label, level) for label, own in found for on, off, level in own.tolist()]
        return events.table(sorted(rows), columns=events.ESTIMATE)

    def detect(self, path: str | Path) -> pd.DataFrame:
        """The events in an audio file, which is named as it was given."""
        return self.decode(self.frame_scores(path), name=str(path), duration=audio.info(Path(path)).duration)

    def stream(self, rate: int, *, name: str = "stream") -> Stream:
        """Detect in audio at `rate` Hz that arrives in chunks."""
        return Stream(self, rate, name)

    def tuned(self, decodings: Mapping[str, Decoding]) -> Self:
        """A copy that decodes some classes differently."""
        current = zip(self.classes, self.decodings, strict=True)
        return replace(self, decodings=tuple(decodings.get(label, decoding) for label, decoding in current))
