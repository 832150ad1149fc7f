"""Short pieces of recordings, so that training takes bounded time and memory on any amount of audio."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sedlab import audio, streams
from sedlab.datasets.dataset import Part, Recording
from sedlab.salience.analysis import Analysis


@dataclass(frozen=True)
class Piece:
    recording: Recording
    start: float
    stop: float

    @property
    def duration(self) -> float:
        return self.stop - self.start

    def ratios(self, analysis: Analysis) -> np.ndarray:
        """Its spectrogram over its background: (frames, 128)."""
        stage = analysis.ratios(self.recording.rate, self.recording.channels)
        return streams.drain(stage, audio.blocks(self.recording.path, start=self.start, stop=self.stop))

    def events(self, part: Part) -> pd.DataFrame:
        """The reference events in it, cut to it, timed from its start, and in order."""
        events = part.events_of(self.recording)
        events = events[(events["onset"] < self.stop) & (events["offset"] >= self.start)]
        times = (events[["onset", "offset"]] - self.start).clip(0, self.duration)
        return events.assign(onset=times["onset"], offset=times["offset"]).sort_values("onset")


def shuffled_pieces(recordings: Iterable[Recording], longest: float, rng: np.random.Generator) -> list[Piece]:
    """Every recording in equal pieces of about `longest` seconds at most."""
    pieces = []
    for recording in recordings:
        count = math.ceil(recording.duration / longest / 1.1)
        edges = np.linspace(0, recording.duration, count + 1).tolist()
        pieces += [Piece(recording, edges[i], edges[i + 1]) for i in range(count)]
    return [pieces[i] for i in rng.permutation(len(pieces))]


def leading(pieces: Sequence[Piece], seconds: float) -> Sequence[Piece]:
    """The fewest first pieces that last for `seconds`, or all."""
    return pieces[: int(np.searchsorted(np.cumsum([piece.duration for piece in pieces]), seconds)) + 1]
