"""The values that pass through the store."""

import enum
import zlib
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from sedlab.systems.system import Snapshot


class State(enum.StrEnum):
    PREPARING = "preparing"
    RUNNING = "running"
    PAUSED = "paused"
    STOPPED = "stopped"
    FINISHED = "finished"
    FAILED = "failed"
    INTERRUPTED = "interrupted"  # its process died

    @property
    def busy(self) -> bool:
        return self in (State.PREPARING, State.RUNNING)

    @property
    def live(self) -> bool:
        """A process holds the run."""
        return self.busy or self is State.PAUSED


@dataclass(frozen=True)
class Progress:
    title: str = "Preparing"
    done: int = 0
    total: int = 0  # 0 where it is unknown
    unit: str = ""


@dataclass(frozen=True)
class Status:
    state: State = State.PREPARING
    progress: Progress = field(default_factory=Progress)
    error: str | None = None
    notes: tuple[str, ...] = ()
    seconds: float = 0.0  # of wall time at work, over all resumptions


class Order(NamedTuple):
    """A request to whichever process holds the run."""

    verb: Literal["resume", "pause", "step", "stop"]
    steps: int = 0


@dataclass(frozen=True)
class Row(Snapshot):
    """A snapshot in the history."""

    fold: int = 0


class Packed(NamedTuple):
    """A snapshot as it is stored. Workers pack their own, so the one writer has little to do."""

    track: str
    step: int
    summary: str  # JSON
    detail: bytes  # deflated JSON


class Checkpoint(NamedTuple):
    fold: int
    track: str
    slot: int  # a later checkpoint replaces the one in its slot
    step: int
    state: bytes  # deflated


_ENCODER = msgspec.json.Encoder(enc_hook=lambda value: np.asarray(value).tolist())
_LARGEST = 2**30  # bytes, inflated


def pack(snapshot: Snapshot) -> Packed:
    summary = _ENCODER.encode({"metrics": snapshot.metrics, "errors": snapshot.errors}).decode()
    return Packed(snapshot.track, int(snapshot.step), summary, deflate(_ENCODER.encode(snapshot.detail)))


class _Summary(msgspec.Struct):
    metrics: dict[str, float | None]  # JSON has no NaN
    errors: dict[str, dict[str, dict[str, float | None]]]


def unpack(fold: int, track: str, step: int, summary: str, detail: bytes | None = None) -> Row:
    stored = msgspec.json.decode(summary, type=_Summary)
    metrics = {name: np.nan if value is None else value for name, value in stored.metrics.items()}
    parsed = detail and msgspec.json.decode(inflate(detail))
    return Row(str(track), int(step), metrics, stored.errors, parsed, int(fold))


def deflate(data: bytes) -> bytes:
    return zlib.compress(data, 1)


def inflate(data: bytes) -> bytes:
    return zlib.decompressobj().decompress(data, _LARGEST)
