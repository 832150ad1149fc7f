"""Digital silence is like nothing that a model has learned from, so it must not reach the decoder."""

import math

import numpy as np

from sedlab.streams import Stage

MEMORY = 2.0  # seconds; a shorter silence may lie inside an event, as between synthetic footsteps


class Audible:
    """A stage from samples to frame scores, with its first `columns` zeroed where all has been silent."""

    def __init__(self, stage: Stage, *, rate: int, hop: float, columns: int) -> None:
        self.stage, self.stride, self.columns = stage, rate * hop, columns
        self.memory = math.ceil(MEMORY / hop)
        self.samples = self.frames = 0
        self.heard = np.array([-self.memory - 1])  # the frames with a sample other than zero, ascending

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray | None:
        if len(chunk):
            self._listen(chunk)
        if (scores := self.stage.push(chunk, last=last)) is None or not len(scores):
            return scores
        frames = self.frames + np.arange(len(scores))
        latest = np.searchsorted(self.heard, frames, "right") - 1
        scores[frames - self.heard[latest] > self.memory, : self.columns] = 0
        self.heard, self.frames = self.heard[latest[-1] :], self.frames + len(scores)
        return scores

    def _listen(self, chunk: np.ndarray) -> None:
        frames = np.arange(
            int(self.samples / self.stride), int((self.samples + len(chunk) - 1) / self.stride) + 1
        )
        starts = (np.ceil(frames * self.stride).astype(int) - self.samples).clip(0, len(chunk) - 1)
        sounding = np.logical_or.reduceat(chunk.ravel() != 0, starts * chunk.shape[1])
        self.heard, self.samples = np.concatenate([self.heard, frames[sounding]]), self.samples + len(chunk)
