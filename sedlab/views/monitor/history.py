"""A run's history as plot data. All pages share it, and its size is bounded however long the run is."""

import functools
import math
import threading
import weakref
from array import array
from bisect import bisect_right
from collections import defaultdict

import numpy as np

from sedlab.errors import SedlabError
from sedlab.jneat.evolution import Generation
from sedlab.runs import Row, Run

MOST_POINTS = 1024  # of a curve: beyond that, every other one is dropped
MOST_SAMPLES = 128  # generations whose networks and species are read for a plot
_BATCH = 2000  # rows read at a time

Key = str | tuple[str, str, str]  # a metric's name, or an error's part, class and measure


class Track:
    """The curves of one engine."""

    def __init__(self) -> None:
        self.steps: list[int] = []
        self.columns: dict[Key, array] = {}
        self.best: dict[int, tuple[float, int]] = {}  # synapses -> the highest fitness at that size, its step
        self._stride = 1

    @property
    def last(self) -> int:
        return self.steps[-1]

    @property
    def has_networks(self) -> bool:
        return "synapses" in self.columns

    def add(self, row: Row) -> None:
        if self.steps and (self.last - 1) % self._stride:  # it was kept only for being the latest
            self._keep(slice(-1))
        elif len(self.steps) > MOST_POINTS:
            self._keep(slice(None, None, 2))
            self._stride *= 2
        values: dict[Key, float | None] = {**row.metrics}  # type: ignore[dict-item]
        for part, classes in row.errors.items():
            for label, measures in classes.items():
                values |= {(part, label, name): value for name, value in measures.items()}
        for key in values:
            if key not in self.columns:
                self.columns[key] = array("f", [math.nan] * len(self.steps))
        for key, column in self.columns.items():
            column.append(math.nan if (value := values.get(key)) is None else value)
        self.steps.append(row.step)
        size, fitness = (row.metrics.get(name, math.nan) for name in ("synapses", "fitness"))
        if math.isfinite(size + fitness) and fitness > self.best.get(int(size), (-math.inf,))[0]:
            self.best[int(size)] = fitness, row.step

    def curve(self, key: Key) -> tuple[np.ndarray, np.ndarray]:
        """The steps at which `key` has a value, and those values."""
        values = np.array(self.columns.get(key, ()), np.float32)
        known = np.flatnonzero(np.isfinite(values))
        return np.array(self.steps, np.float32)[known], values[known]

    def at(self, key: Key, step: int) -> float:
        """The last value that is known at `step`, or NaN."""
        column = self.columns.get(key, array("f"))
        earlier = reversed(column[: bisect_right(self.steps, step)])
        return next((value for value in earlier if not math.isnan(value)), math.nan)

    def front(self) -> list[tuple[int, float, int]]:
        """Size, fitness and step of each ensemble that is fitter than all smaller ones."""
        front: list[tuple[int, float, int]] = []
        for size, (fitness, step) in sorted(self.best.items()):
            if not front or fitness > front[-1][1]:
                front.append((size, fitness, step))
        return front

    def samples(self) -> range:
        """Evenly spaced steps. As the track grows, most of them stay, so what was read is not read again."""
        return range(1, self.last + 1, 1 << ((self.last - 1) // MOST_SAMPLES).bit_length())

    def _keep(self, kept: slice) -> None:
        self.steps = self.steps[kept]
        self.columns = {key: column[kept] for key, column in self.columns.items()}


class History:
    """Hold `lock` while reading `tracks`: another page may be updating them."""

    def __init__(self, run: Run) -> None:
        self.tracks: dict[int, dict[str, Track]] = defaultdict(lambda: defaultdict(Track))
        self.lock = threading.RLock()
        self.cursor = 0
        self._run = weakref.proxy(run)
        self.generation = functools.lru_cache(4 * MOST_SAMPLES)(self._generation)

    @classmethod
    def of(cls, run: Run) -> "History":
        return _shared.setdefault(run, cls(run)).update()

    def update(self) -> "History":
        with self.lock:
            count = _BATCH
            while count == _BATCH:
                rows, self.cursor = self._run.history(self.cursor, limit=_BATCH)
                count = len(rows)
                for row in rows:
                    self.tracks[row.fold][row.track].add(row)
        return self

    def _generation(self, fold: int, track: str, step: int) -> Generation:
        return read_generation(self._run, fold, track, step)


_shared: weakref.WeakKeyDictionary[Run, History] = weakref.WeakKeyDictionary()


def read_generation(run: Run, fold: int, track: str, step: int | None) -> Generation:
    """A stored generation, checked, since the run may be a stranger's."""
    row = run.snapshot(track, step, fold)
    try:
        generation = Generation.of(row)
        for member in generation.ensemble.members:
            member.check()
    except ValueError as error:
        raise SedlabError(f"{run.path}: step {row.step} of {track!r} is damaged ({error})") from error
    return generation
