"""One engine on its way through a phase, in short slices of time."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from typing import NamedTuple

from sedlab.runs.records import Checkpoint, Packed, deflate, pack
from sedlab.runs.workers import Workers
from sedlab.systems.system import Engine

SLOTS = 4  # checkpoints kept for each engine: the last of each quarter of its steps
SAVE_EVERY = 2.0  # seconds of an engine's own work, at least
OVERHEAD = 0.01  # the share of the time that checkpoints may take


class Slice(NamedTuple):
    snapshots: list[Packed]
    seconds: float
    state: bytes | None
    failure: Exception | None = None  # of the step after the last snapshot


def advance(engine: Engine, state: bytes | None, until: float, seconds: float) -> Slice:
    """Take at least one step, and more while time is left. A copy of an engine comes with its `state`."""
    if state is not None:
        engine.load(state)
    start = time.perf_counter()
    snapshots: list[Packed] = []
    try:
        while not snapshots or (
            engine.taken < min(engine.total, until) and time.perf_counter() - start < seconds
        ):
            snapshots.append(pack(engine.step()))
    except Exception as error:
        return Slice(snapshots, 0.0, None, error)
    return Slice(snapshots, time.perf_counter() - start, None if state is None else engine.save())


class Track:
    """Only the runner's thread uses a track, and it leaves the engine alone while a slice is out."""

    def __init__(self, engine: Engine, fold: int, workers: Workers) -> None:
        self.engine, self.fold, self.workers = engine, fold, workers
        self.taken, self.total = engine.taken, engine.total
        self.granted = 0  # the step up to which it may go while the run is paused
        self.out: Future[Slice] | None = None
        self.placed = None if self.done else workers.place(engine)
        self.saved, self.unsaved_seconds, self.save_every = self.taken, 0.0, SAVE_EVERY

    @property
    def done(self) -> bool:
        return self.taken >= self.total

    def send(self, until: float) -> None:
        state = self.engine.save() if self.workers.remote else None
        self.out = self.workers.submit(advance, self.placed, state, until, self.workers.slice)

    def cancel(self) -> None:
        """Take back a slice that has not begun here. One on a cluster has only changed a copy."""
        if self.out and self.out.cancel():
            self.out = None

    def receive(self) -> Iterator[Packed]:
        """The snapshots of a slice that has come back, if one has."""
        if self.out is None or not self.out.done():
            return
        returned, self.out = self.out, None
        snapshots, seconds, state, failure = returned.result()
        yield from snapshots
        if failure:
            raise failure
        if state is not None:
            self.engine.load(state)
        self.taken, self.total = self.engine.taken, self.engine.total
        self.unsaved_seconds += seconds

    def checkpoint(self, *, now: bool) -> list[Checkpoint]:
        """The engine's state if that is new, and wanted `now` or due."""
        due = now or self.done or self.unsaved_seconds >= self.save_every
        if self.out or self.taken == self.saved or not due:
            return []
        start = time.perf_counter()
        state = deflate(self.engine.save())
        self.saved, self.unsaved_seconds = self.taken, 0.0
        self.save_every = max(SAVE_EVERY, (time.perf_counter() - start) / OVERHEAD)
        slot = (self.taken - 1) * SLOTS // max(self.total, self.taken)
        return [Checkpoint(self.fold, self.engine.track, slot, self.taken, state)]
