"""The one writer of a run: a thread that keeps the workers busy and stores what they report.

Each fold is a `Lane`. The systems' own code between phases runs on one planner thread, a fold at a time,
while the engines of the other folds go on. Earlier folds come first, and later ones fill the gaps.
"""

import atexit
import contextlib
import math
import threading
import time
import traceback
import weakref
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, ThreadPoolExecutor, wait
from dataclasses import replace
from pathlib import Path

from sedlab import archive
from sedlab.datasets import Dataset
from sedlab.errors import SedlabError, one_line
from sedlab.runs import layout, results
from sedlab.runs.lane import Lane
from sedlab.runs.layout import WHOLE
from sedlab.runs.records import Checkpoint, Order, Packed, Progress, State, Status
from sedlab.runs.spec import Spec
from sedlab.runs.store import Store
from sedlab.runs.training import Training
from sedlab.runs.workers import Workers

TICK = 0.03  # seconds between looks at the orders
COMMIT_EVERY = 0.2
PROBLEMS = 5  # of the data's, in the notes


class Runner(threading.Thread):
    def __init__(self, folder: Path, spec: Spec, dataset: Dataset, workers: Workers) -> None:
        super().__init__(name=f"sedlab-run-{folder.name}", daemon=True)
        self.folder, self.spec, self.dataset, self.workers = folder, spec, dataset, workers
        self.store = Store(folder)
        self.lanes: list[Lane] = []
        self.paused = self.stopping = False
        self.owed = 0
        self.caveats = _caveats(spec, dataset)
        self.failure: str | None = None
        self.stored = self.store.status()
        self.snapshots: list[tuple[int, Packed]] = []
        self.checkpoints: list[Checkpoint] = []
        self.obeyed: list[int] = []
        self.looked = self.committed = time.monotonic()

    def begin(self, order: Order, resources: contextlib.ExitStack) -> None:
        """Start, and take over `resources`: the run's lock and workers. Every reader now sees a live run."""
        self.obeyed = list(self.store.orders())  # left to a writer that is gone
        self._follow(order)
        self.owed = order.steps
        self._commit(State.PREPARING)
        self.resources = resources.pop_all()
        _RUNNERS.add(self)
        self.start()

    def run(self) -> None:
        with self.resources:
            with ThreadPoolExecutor(1, "sedlab-planner") as planner:
                try:
                    self._commit(self._work(planner))
                except BaseException as error:
                    self._fail(error)
            while self.lanes:
                self.lanes.pop().training.phases.close()  # frees the fold's frames now

    def _work(self, planner: Executor) -> State:
        for fold in self.spec.folds:
            if not layout.detector_file(self.folder, fold).exists():
                training = Training(self.spec, self.dataset, fold, self.store, self.workers)
                self.lanes.append(Lane(training, self.folder, planner))
                self.lanes[-1].owed = self.owed
        while self.lanes:
            self._take_orders()
            if self.stopping:
                self._cancel()
            self._collect()
            if not self.stopping:
                self._dispatch()
            elif not any(lane.futures for lane in self.lanes):
                return State.STOPPED
            self._report()
            self._idle()
        results.write(self.folder, self.spec, self.dataset)
        return State.FINISHED

    def _take_orders(self) -> None:
        if time.monotonic() - self.looked < TICK:
            return
        self.looked = time.monotonic()
        for number, order in self.store.orders().items():
            if number not in self.obeyed:
                self.obeyed.append(number)
                self._follow(order)

    def _follow(self, order: Order) -> None:
        self.stopping |= order.verb == "stop"
        self.paused = self.stopping or order.verb != "resume"
        for lane in self.lanes:
            if order.verb == "step":
                lane.owed += order.steps
            else:
                lane.revoke()

    def _collect(self) -> None:
        """Take in what has come back."""
        for lane in list(self.lanes):
            lane.receive_plan()
            for track in lane.tracks:
                for packed in track.receive():
                    self.snapshots.append((lane.fold, packed))
                self.checkpoints += track.checkpoint(now=self.paused)
            lane.draft(now=self.paused and not (lane.futures or lane.ready(paused=True)))
            if lane.detector:
                self._commit(self.stored.state if self.stored.state.busy else State.RUNNING)
                lane.publish()
                self.lanes.remove(lane)

    def _dispatch(self) -> None:
        for lane in self.lanes:
            lane.plan()
        free = self.workers.capacity - sum(bool(track.out) for lane in self.lanes for track in lane.tracks)
        ready = [track for lane in self.lanes for track in lane.ready(paused=self.paused)]
        for track in ready[: max(free, 0)]:
            track.send(track.granted if self.paused else math.inf)

    def _cancel(self) -> None:
        for lane in self.lanes:
            lane.cancel()

    def _report(self) -> None:
        if self.paused and self.lanes and not any(lane.futures for lane in self.lanes):
            state = State.PAUSED
        elif self.lanes and not any(lane.phase for lane in self.lanes) and self.stored.state != State.RUNNING:
            state = State.PREPARING
        else:
            state = State.RUNNING
        due = state.busy and time.monotonic() - self.committed >= COMMIT_EVERY
        if due or self.obeyed or state != self.stored.state:
            self._commit(state)

    def _idle(self) -> None:
        if futures := [future for lane in self.lanes for future in lane.futures]:
            wait(futures, TICK, FIRST_COMPLETED)
        elif self.lanes:
            time.sleep(TICK)

    def _commit(self, state: State) -> None:
        now = time.monotonic()
        seconds = self.stored.seconds + (now - self.committed if self.stored.state.busy else 0)
        notes = (self._named(lane, note) for lane in self.lanes for note in list(lane.training.notes))
        notes_once = tuple(dict.fromkeys([*self.stored.notes, *self.caveats, *notes]))
        status = Status(state, self._progress(state), self.failure, notes_once, seconds)
        self.store.commit(status, snapshots=self.snapshots, checkpoints=self.checkpoints, obeyed=self.obeyed)
        self.stored, self.committed = status, now
        self.snapshots, self.checkpoints, self.obeyed = [], [], []

    def _progress(self, state: State) -> Progress:
        if not self.lanes:
            return Progress("Finished", 1, 1) if state is State.FINISHED else self.stored.progress
        lane = self.lanes[0]
        return replace(lane.progress, title=self._named(lane, lane.progress.title))

    def _named(self, lane: Lane, text: str) -> str:
        return text if lane.fold == WHOLE else f"Fold {lane.fold}: {text}"

    def _fail(self, error: BaseException) -> None:
        """Keep what can be kept. On a full disk that is nothing new, and the run shows as interrupted."""
        self._cancel()
        with contextlib.suppress(SedlabError, OSError):
            if isinstance(error, RuntimeError) and "interpreter shutdown" in str(error):
                self._commit(State.INTERRUPTED)  # executors close before `_stop_all` is called
                return
            if self.workers.lost or isinstance(error, CancelledError):
                error = SedlabError("the cluster dropped the run's work: resume it")
            self.failure = one_line(error)
            if not isinstance(error, SedlabError | OSError):
                trace = self.folder / layout.TRACEBACK
                self.failure += f" (the traceback is in {trace})"
                archive.write_atomically(trace, "".join(traceback.format_exception(error)).encode())
            self._commit(State.FAILED)


def _caveats(spec: Spec, dataset: Dataset) -> list[str]:
    """What a reader of the scores should know about the data."""
    caveats = list(dataset.problems[:PROBLEMS])
    if more := len(dataset.problems[PROBLEMS:]):
        caveats.append(f"The data has {more:,} more problems: `sedlab inspect` lists them.")
    if WHOLE not in spec.folds and not dataset.folds:
        caveats.append(f"The data has no folds, so its training part was split into {len(spec.folds)}.")
    return caveats


_RUNNERS: weakref.WeakSet[Runner] = weakref.WeakSet()


@atexit.register
def _stop_all() -> None:
    """A script that ends leaves its runs stopped or interrupted, and ready to resume."""
    for runner in list(_RUNNERS):
        runner.paused = runner.stopping = True
        runner.join()
