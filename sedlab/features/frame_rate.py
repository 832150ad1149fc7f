"""Frames at another rate. As everywhere, frame `i` is centred on `(i + 1/2) * hop` seconds."""

import functools
import math

import numpy as np

from sedlab.streams import Stage

_CROSSINGS, _KAISER_BETA = 10, 5.0  # the anti-aliasing filter of SciPy's `resample_poly`
_STEPS = 4096  # table entries from one zero crossing to the next


def frames_in(duration: float, hop: float) -> int:
    """How many frames cover `duration` seconds. The last may be partial."""
    return max(math.ceil(duration / hop - 1e-9), 1)


class Reframe:
    """From frames `source` seconds apart to frames `hop` seconds apart, through a windowed sinc.

    The signal keeps its first and last values beyond its ends.
    """

    def __init__(self, source: float, hop: float) -> None:
        self.step = hop / source  # all lengths are in source frames
        self.lobe = max(self.step, 1.0)
        self.reach = math.ceil(_CROSSINGS * self.lobe)
        self.waiting: list[np.ndarray] = []
        self.dropped = self.received = self.given = 0

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray | None:
        self.waiting.append(chunk)
        self.received += len(chunk)
        end = (
            frames_in(self.received, self.step) if last else int((self.received - self.reach - 1) / self.step)
        )
        if end <= self.given or not self.received:
            return None
        rows = np.concatenate(self.waiting)
        centres = (np.arange(self.given, end) + 0.5) * self.step - 0.5
        batches = np.array_split(centres, math.ceil(len(centres) * self.reach / 2**15))
        output = np.concatenate([self._at(batch, rows) for batch in batches])
        spent = max(int(centres[-1]) - self.reach - self.dropped, 0)
        self.waiting, self.dropped, self.given = [rows[spent:]], self.dropped + spent, end
        return output

    def _at(self, centres: np.ndarray, rows: np.ndarray) -> np.ndarray:
        taps = np.floor(centres).astype(int)[:, None] + np.arange(1 - self.reach, self.reach + 1)
        places = np.rint(np.abs(taps - centres[:, None]) * (_STEPS / self.lobe))
        weights = _kernel().take(places.astype(int), mode="clip")
        weights /= weights.sum(axis=1, keepdims=True)
        # Unlike BLAS, einsum rounds a frame the same way however many frames come with it.
        return np.einsum("ft,ftc->fc", weights, rows.take(taps - self.dropped, axis=0, mode="clip"))


@functools.cache
def _kernel() -> np.ndarray:
    """The filter from its centre to its last zero."""
    points = _CROSSINGS * _STEPS
    taper = np.kaiser(2 * points + 1, _KAISER_BETA)[points:]
    return (np.sinc(np.arange(points + 1) / _STEPS) * taper).astype(np.float32)


def with_length(frames: np.ndarray, count: int) -> np.ndarray:
    """The first `count` frames, with the last repeated if there are fewer."""
    return frames.take(np.arange(count), axis=0, mode="clip")


class Covering:
    """A stage from audio to frames, made to give just the frames that cover the audio.

    A partial last frame on one grid can reach into a further frame on the next.
    """

    def __init__(self, stage: Stage, *, rate: int, hop: float) -> None:
        self.stage, self.rate, self.hop = stage, rate, hop
        self.samples = self.given = 0

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray | None:
        self.samples += len(chunk)
        if (frames := self.stage.push(chunk, last=last)) is None:
            return None
        if last:
            return with_length(frames, frames_in(self.samples / self.rate, self.hop) - self.given)
        self.given += len(frames)
        return frames
