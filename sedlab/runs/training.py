"""One fold's way from data to detector: the system's own code between its phases, then the test part."""

import contextlib
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, wait
from typing import Any

from sedlab import systems
from sedlab.datasets import Dataset
from sedlab.errors import SedlabError
from sedlab.runs.layout import WHOLE
from sedlab.runs.records import Progress
from sedlab.runs.spec import Spec, fold_of
from sedlab.runs.store import Store
from sedlab.runs.workers import Workers
from sedlab.systems.detector import Detector
from sedlab.systems.system import Phase, Task

BATCH = 2**24  # bytes of frame scores in a transaction


class Training:
    """A system's `train`, advanced from phase to phase, with each engine restored from the store."""

    def __init__(self, spec: Spec, dataset: Dataset, fold: int, store: Store, workers: Workers) -> None:
        self.spec, self.fold, self.store, self.workers = spec, fold, store, workers
        self.data = fold_of(dataset, fold)
        self.progress = Progress()
        self.notes: list[str] = []
        self.abandoned = threading.Event()
        hidden = self.data.for_learning()
        task = Task(hidden, spec.rule, spec.seed, self.data.test, self.map, self.notes.append)
        self.phases = systems.get(spec.system).train(task, spec.typed_settings())
        unseen = sorted(set(self.data.test.events["event_label"]) - set(self.data.classes))
        if unseen and fold != WHOLE:  # of its own test part, the data's problems say so
            self.notes.append(f"Seen only in the test part, so never detected: {', '.join(unseen)}.")

    def next_phase(self) -> Phase | Detector:
        """The next phase that has work left or, after the last, the detector, with its test scores stored."""
        while True:
            self.progress = Progress()
            try:
                phase = next(self.phases)
            except StopIteration as end:
                self._test(end.value)
                return end.value
            self.restore(phase)
            if any(engine.taken < engine.total for engine in phase.engines):
                return phase

    def restore(self, phase: Phase) -> None:
        for engine in phase.engines:
            if (state := self.store.checkpoint(self.fold, engine.track)) is not None:
                engine.load(state)

    def phase_of(self, track: str) -> Phase:
        """The phase that has this track, before its first step."""
        with contextlib.closing(self.phases):
            for phase in self.phases:
                if any(engine.track == track for engine in phase.engines):
                    return phase
                self.restore(phase)
        raise SedlabError(f"{self.store.folder}: this version of {self.spec.system} has no track {track!r}")

    def map(self, function: Callable[[Any], Any], items: Iterable[Any], title: str) -> list[Any]:
        return list(self._results(function, list(items), title))

    def _results(self, function: Callable[[Any], Any], items: list[Any], title: str) -> Iterator[Any]:
        with contextlib.closing(self.workers.map(function, items)) as futures:
            for done, future in enumerate(futures):
                self.progress = Progress(title, done, len(items))
                while not self.abandoned.is_set() and not wait([future], timeout=0.1).done:
                    pass
                if self.abandoned.is_set():
                    future.cancel()
                    raise CancelledError
                yield future.result()
        self.progress = Progress()

    def _test(self, detector: Detector) -> None:
        recordings = self.data.test.recordings
        results = self._results(detector.frame_scores, [one.path for one in recordings], "Testing")
        batch, size = [], 0
        for recording, scores in zip(recordings, results, strict=True):
            batch.append((recording.name, scores))
            if (size := size + scores.nbytes) > BATCH or recording is recordings[-1]:
                self.store.put_frame_scores(self.fold, batch)
                batch, size = [], 0
