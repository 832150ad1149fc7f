"""Detection in audio that arrives in chunks."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from sedlab.decoding import Follower, in_seconds
from sedlab.errors import SedlabError
from sedlab.streams import Stage

if TYPE_CHECKING:
    from sedlab.systems.detector import Detector


class Stream:
    """Push chunks of any size, then close. Together, the tables are what `detect` gives for the whole.

    An event is returned once, when no later audio can change it. A detector that decodes a recording as a
    whole, as `integrated` does, returns all its events on `close`.
    """

    def __init__(self, detector: "Detector", rate: int, name: str) -> None:
        if not 1 <= rate <= 10**6:
            raise SedlabError(f"{name}: the sample rate must be from 1 to 1,000,000 Hz, not {rate}")
        self.detector, self.rate, self.name = detector, rate, name
        self.followers = [Follower(decoding, detector.hop) for decoding in detector.decodings]
        self.scores: list[np.ndarray] = []  # kept only where the recording is decoded as a whole
        self.stage: Stage | None = None
        self.samples, self.channels, self.closed = 0, 1, False

    def push(self, samples: np.ndarray) -> pd.DataFrame:
        """The events that are complete after these floats: (samples,) or (samples, channels)."""
        chunk = self._checked(np.asarray(samples))
        if self.stage is None:
            self.channels = chunk.shape[1]
            self.stage = self.detector.listening(self.rate, self.channels)
        self.samples += len(chunk)
        return self._events(self.stage.push(chunk), last=False)

    def close(self) -> pd.DataFrame:
        """The remaining events."""
        nothing = self._checked(np.empty((0, self.channels)))
        self.closed = True
        return self._events(
            self.stage.push(nothing, last=True) if self.stage and self.samples else None, last=True
        )

    def _events(self, scores: np.ndarray | None, *, last: bool) -> pd.DataFrame:
        detector, duration = self.detector, self.samples / self.rate
        spans = [np.empty((0, 3))] * len(self.followers)
        if scores is not None and detector.decodes_whole:
            self.scores.append(scores)
            spans = detector.spans(np.concatenate(self.scores), duration) if last else spans
        elif scores is not None:
            found = (follower.push(scores[:, k], last=last) for k, follower in enumerate(self.followers))
            spans = [in_seconds(frames, detector.hop, duration) for frames in found]
        return detector.table(spans, self.name)

    def _checked(self, samples: np.ndarray) -> np.ndarray:
        if self.closed:
            raise SedlabError(f"{self.name}: the stream is closed")
        if samples.dtype.kind != "f" or samples.ndim not in (1, 2):
            raise SedlabError(f"{self.name}: a chunk must be floats, (samples,) or (samples, channels)")
        chunk = np.array(samples[:, None] if samples.ndim == 1 else samples, np.float32, order="C")
        if not 0 < chunk.shape[1] <= 64 or (self.stage and chunk.shape[1] != self.channels):
            raise SedlabError(
                f"{self.name}: a chunk of shape {samples.shape} has the wrong number of channels"
            )
        if not np.isfinite(chunk).all():
            raise SedlabError(
                f"{self.name}: a sample after {self.samples / self.rate:.3f} s is not a finite number"
            )
        return chunk
