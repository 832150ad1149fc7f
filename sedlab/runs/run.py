"""A run as its users see it. A live one, a finished one and one in another process look the same."""

import contextlib
import copy
import time
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from sedlab.datasets import Dataset, load_dataset
from sedlab.errors import SedlabError
from sedlab.runs import layout, lock, results
from sedlab.runs.detectors import read_detector
from sedlab.runs.records import Order, Progress, Row, State, Status
from sedlab.runs.runner import Runner
from sedlab.runs.spec import Spec, fingerprint, fold_of
from sedlab.runs.store import Store
from sedlab.runs.training import Training
from sedlab.runs.workers import Workers, hire, one_blas_thread
from sedlab.scoring import Scores
from sedlab.systems.detector import Detector
from sedlab.systems.system import Engine

POLL = 0.05  # seconds


class Run:
    """A run's folder. Wherever a `fold` may be left out, it is the run's first or only one."""

    def __init__(self, path: str | Path, *, data: Dataset | None = None) -> None:
        self.path = Path(path).absolute()
        layout.check_folder(Path(path))
        self.spec = Spec.read(Path(path))
        self._store = Store(self.path)
        self._store.verify()
        self._data = data
        self._runner: Runner | None = None
        self._detectors: dict[int, tuple[object, Detector]] = {}
        self._fresh: dict[tuple[int, str], Engine] = {}

    # What it is doing

    @property
    def status(self) -> Status:
        """State, progress, error, notes and seconds at work, all of one moment."""
        status = self._store.status()
        if status.state is State.INTERRUPTED and self._runner and (failure := self._runner.reporter.failure):
            return replace(status, state=State.FAILED, error=failure)  # it could not be stored
        return status

    @property
    def state(self) -> State:
        return self.status.state

    @property
    def progress(self) -> Progress:
        return self.status.progress

    @property
    def error(self) -> str | None:
        return self.status.error

    @property
    def notes(self) -> tuple[str, ...]:
        return self.status.notes

    # Control. These reach the run in whichever process holds it.

    def resume(
        self, *, wait: bool = False, workers: int | Workers | None = None, scheduler: str | None = None
    ) -> Self:
        """Go on to the end: in the process that holds the run or, if none does, in this one."""
        return self._order(Order("resume"), wait, workers, scheduler)

    def step(self, steps: int = 1, *, wait: bool = True) -> Self:
        """Let every engine take this many steps (generations, epochs), then pause."""
        if steps < 1:
            raise SedlabError(f"steps must be at least 1, not {steps}")
        return self._order(Order("step", steps), wait)

    def pause(self, *, wait: bool = True) -> Self:
        """Hold the engines after their current step."""
        return self._order(Order("pause"), wait)

    def stop(self, *, wait: bool = True) -> Self:
        """Save everything, and let go of the run. It can be resumed."""
        return self._order(Order("stop"), wait)

    def wait(self, timeout: float | None = None) -> Self:
        """Block until the run rests, or `timeout` seconds pass. A failure is raised. Ctrl-C stops the run."""
        try:
            self._rest(timeout)
        except KeyboardInterrupt:
            self.stop(wait=False)._rest(None)
            raise
        if not (status := self.status).state.live and self._runner:
            self._runner.join()
        if status.state is State.FAILED:
            raise SedlabError(status.error)
        return self

    def _rest(self, timeout: float | None) -> None:
        """Sleep while the run is busy, or has an order still to carry out."""
        deadline = time.monotonic() + (np.inf if timeout is None else timeout)
        while time.monotonic() < deadline:
            pending = self._store.orders()  # first: an order leaves in the transaction that shows its effect
            if not ((state := self.state).busy or (state.live and pending)):
                return
            time.sleep(POLL)

    def _order(
        self, order: Order, wait: bool, workers: int | Workers | None = None, scheduler: str | None = None
    ) -> Self:
        if (state := self.state).live:
            self._store.send(order)
        elif state is State.FINISHED or order.verb in ("pause", "stop"):
            return self
        else:
            self.take(order, workers=workers, scheduler=scheduler)
        return self.wait() if wait else self

    def take(
        self, order: Order, *, workers: int | Workers | None = None, scheduler: str | None = None
    ) -> None:
        """Become the run's one writer, and start with `order`."""
        with contextlib.ExitStack() as resources:
            resources.callback(lock.claim(self.path).close)
            dataset = self.checked_data()
            if dataset.source != self.spec.data:
                self.spec = replace(self.spec, data=dataset.source)
                self.spec.write(self.path)
            hired = resources.enter_context(hire(workers, scheduler))
            self._runner = Runner(self._store, self.spec, dataset, hired)
            self._runner.begin(order, resources)

    # What it has stored

    def history(
        self, after: int = 0, *, fold: int | None = None, track: str | None = None, limit: int | None = None
    ) -> tuple[list[Row], int]:
        """The snapshots (of all folds, without detail) since the cursor `after`, and the next cursor."""
        return self._store.history(after, fold, track, limit)

    def snapshot(self, track: str, step: int | None = None, fold: int | None = None) -> Row:
        """One snapshot with its detail: by default, the track's latest."""
        if not (row := self._store.snapshot(self._fold(fold), track, step)):
            raise SedlabError(
                f"{self.path}: {track!r} has {'no steps' if step is None else f'no step {step}'}"
            )
        return row

    def replay(self, track: str, step: int, fold: int | None = None) -> Engine:
        """The track's engine just after `step`, stepped there from the checkpoint before it."""
        fold = self.snapshot(track, step, fold).fold
        if (fold, track) not in self._fresh:
            with hire() as workers:
                phase = Training(self.spec, self.checked_data(), fold, self._store, workers).phase_of(track)
            self._fresh = {(fold, engine.track): engine for engine in phase.engines}
        engine = copy.deepcopy(self._fresh[fold, track])
        if (state := self._store.checkpoint(fold, track, until=step)) is not None:
            engine.load(state)
        with one_blas_thread:
            while engine.taken < step:
                engine.step()
        return engine

    def dataset(self, fold: int | None = None) -> Dataset:
        """The data, split as the fold saw it."""
        return fold_of(self._dataset(), self._fold(fold))

    def checked_data(self) -> Dataset:
        """The whole data set, if it is still what the run started with. All its audio is hashed."""
        if fingerprint(dataset := self._dataset()) != self.spec.fingerprint:
            raise SedlabError(
                f"{dataset.source}: the audio or labels have changed since the run started: "
                "restore them, or start a new run"
            )
        return dataset

    @property
    def detector(self) -> Detector | None:
        return self.detector_of(None)

    def detector_of(self, fold: int | None = None) -> Detector | None:
        """The fold's final detector, or its best so far. It is the same object until there is a newer one."""
        fold = self._fold(fold)
        while file := layout.best_detector_file(self.path, fold):
            try:
                version = (file, (status := file.stat()).st_ino, status.st_mtime_ns)
                if self._detectors.get(fold, [None])[0] != version:
                    self._detectors[fold] = version, read_detector(file)
                return self._detectors[fold][1]
            except (FileNotFoundError, SedlabError):
                if file.exists():  # or else a draft has just given way to the final one
                    raise
        return None

    @property
    def scores(self) -> Scores | None:
        """Of the test part, with all folds pooled. None before the end, and where there is no test part."""
        return results.read_scores(self.path)

    @property
    def events(self) -> pd.DataFrame | None:
        """The events behind `scores`."""
        return results.read_events(self.path)

    def frame_scores(self, name: str, fold: int | None = None) -> np.ndarray:
        """A test recording's frame scores, from whichever finished fold held it out: (frames, columns)."""
        return self._store.frame_scores(name, fold)

    def _fold(self, fold: int | None) -> int:
        if fold is not None and fold not in self.spec.folds:
            raise SedlabError(f"{self.path}: the run has no fold {fold}")
        return self.spec.folds[0] if fold is None else fold

    def _dataset(self) -> Dataset:
        if self._data is None:
            self._data = load_dataset(self.spec.data, group=self.spec.group)
        return self._data

    def __repr__(self) -> str:
        return f"<Run {self.path.name}: {self.spec.system} on {self.spec.title}, {self.state}>"

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        from sedlab.views.display import run_bundle

        return run_bundle(self, include, exclude)


def open_run(path: str | Path) -> Run:
    """Look at a run, live or not. Opening executes none of its content, and reads nothing outside it."""
    return Run(path)


def list_runs(folder: str | Path) -> list[Path]:
    """The runs in a folder and in its subfolders (a sweep's, say), newest first."""
    specs = (path for depth in (1, 2, 3) for path in Path(folder).glob("[!.]*/" * depth + layout.SPEC))
    return [spec.parent for spec in sorted(specs, key=lambda spec: spec.lstat().st_mtime_ns, reverse=True)]
