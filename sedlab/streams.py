"""Signal processing in stages that take their input in chunks of any size.

Time runs along the first axis. Frame `i` of a signal with `hop` seconds between frames covers
`i * hop` to `(i + 1) * hop`, and the last frame may be partial. A stage's output does not depend on how
its input was cut up, so files, streams and training features share one code path, in flat memory.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, Protocol

import numpy as np
import soxr


class Stage(Protocol):
    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray | None:
        """The output that `chunk` completes, if any. With `last`, all the rest; `chunk` may then be empty."""


def pieces(stage: Stage, chunks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Push a whole signal through `stage`, and yield the output as it comes."""
    chunks = iter(chunks)
    chunk = next(chunks, None)
    while chunk is not None:
        following = next(chunks, None)
        if (output := stage.push(chunk, last=following is None)) is not None:
            yield output
        chunk = following


def drain(stage: Stage, chunks: Iterable[np.ndarray]) -> np.ndarray:
    """Push a whole signal through `stage`, and return all its output."""
    return np.concatenate(list(pieces(stage, chunks)))


class Chain:
    """Stages one after another."""

    def __init__(self, *stages: Stage) -> None:
        self.stages = stages

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray | None:
        for stage in self.stages:
            if (output := stage.push(chunk, last=last)) is None:
                return None
            chunk = output
        return chunk


class Stack:
    """Stages on the same input and with the same frames, their (frames, columns) outputs side by side."""

    def __init__(self, *stages: Stage) -> None:
        self.stages = stages
        self.waiting: list[list[np.ndarray]] = [[] for _ in stages]

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray | None:
        for stage, waiting in zip(self.stages, self.waiting, strict=True):
            if (output := stage.push(chunk, last=last)) is not None:
                waiting.append(output)
        if not all(self.waiting):
            return None
        outputs = [np.concatenate(waiting) for waiting in self.waiting]
        ready = min(map(len, outputs))
        self.waiting = [[output[ready:]] for output in outputs]
        return np.hstack([output[:ready] for output in outputs])


class Apply:
    """A function of each row alone."""

    def __init__(self, function: Callable[[np.ndarray], np.ndarray]) -> None:
        self.function = function

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray:
        return self.function(chunk)


class Resample:
    """Float32 audio of shape (samples, channels) at another rate."""

    def __init__(self, source: int, target: int, channels: int) -> None:
        self.resampler = None if source == target else soxr.ResampleStream(source, target, channels)
        self.given = 0

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray:
        if self.resampler is None:
            return chunk
        output = self.resampler.resample_chunk(np.ascontiguousarray(chunk), last=last)
        self.given += len(output)
        # Audio shorter than one sample at the new rate still has a first frame.
        return np.zeros((1, *chunk.shape[1:]), np.float32) if last and not self.given else output


class Blocks:
    """A function with bounded context, applied to fixed overlapping blocks.

    For `n` frames of output, `function` gets `before + n * stride + after` rows. `n` is `frames`, or
    fewer in the last block. Rows beyond the signal's ends are filled as `numpy.pad` does with `pad`.
    """

    def __init__(
        self,
        function: Callable[[np.ndarray], np.ndarray],
        *,
        frames: int,
        stride: int = 1,
        before: int = 0,
        after: int = 0,
        pad: Literal["constant", "edge", "reflect", "symmetric"] = "reflect",
    ) -> None:
        self.function, self.stride, self.before, self.after, self.pad = function, stride, before, after, pad
        self.advance = frames * stride
        self.waiting: list[np.ndarray] = []
        self.rows = 0
        self.missing = before  # rows of padding that the signal's start still lacks

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray | None:
        self.waiting.append(chunk)
        self.rows += len(chunk)
        span = self.before + self.advance + self.after
        if not self.rows or (self.rows <= span and not last):
            return None
        rows = self._padded(np.concatenate(self.waiting), self.missing, 0)
        # A block waits for one row beyond its span, so that the last push always has a frame to give.
        starts = range(0, len(rows) - span, self.advance)
        blocks = [rows[start : start + span] for start in starts]
        rest = rows[len(starts) * self.advance :].copy()
        self.waiting, self.rows, self.missing = [rest], len(rest), 0
        if last:
            body = len(rest) - self.before
            rest = self._padded(rest, 0, -body % self.stride + self.after)
            blocks += [rest[start : start + span] for start in range(0, body, self.advance)]
        return np.concatenate([self.function(block) for block in blocks])

    def _padded(self, rows: np.ndarray, head: int, tail: int) -> np.ndarray:
        return np.pad(rows, [(head, tail)] + [(0, 0)] * (rows.ndim - 1), self.pad) if head or tail else rows
