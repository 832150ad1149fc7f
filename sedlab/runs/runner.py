"""The one writer of a run: a thread that keeps the workers busy and stores what they report.

Each fold is a `Lane`. The systems' own code between phases runs on one planner thread, a fold at a time,
while the engines of the other folds go on. Earlier folds come first, and later ones fill the gaps.
"""

import atexit
import contextlib
import math
import threading
import time
import weakref
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, Future, ThreadPoolExecutor, wait

from sedlab.datasets import Dataset
from sedlab.errors import SedlabError
from sedlab.runs import layout, results
from sedlab.runs.lane import Lane
from sedlab.runs.records import Order, State
from sedlab.runs.reporter import Reporter
from sedlab.runs.spec import Spec
from sedlab.runs.store import Store
from sedlab.runs.training import Training
from sedlab.runs.workers import Workers

TICK = 0.05  # seconds between looks at the orders


class Runner(threading.Thread):
    def __init__(self, store: Store, spec: Spec, dataset: Dataset, workers: Workers) -> None:
        super().__init__(name=f"sedlab-run-{store.folder.name}", daemon=True)
        self.store, self.spec, self.dataset, self.workers = store, spec, dataset, workers
        self.reporter = Reporter(store, spec, dataset)
        self.lanes: list[Lane] = []
        self.paused = self.stopping = False
        self.looked = time.monotonic()

    def begin(self, order: Order, resources: contextlib.ExitStack) -> None:
        """Start, and take over `resources`: the run's lock and workers. Every reader now sees a live run."""
        layout.tidy(self.store.folder)
        self.reporter.commit(State.PREPARING, self.lanes)
        self.first_order, self.resources = order, resources.pop_all()
        _RUNNERS.add(self)
        self.start()

    def run(self) -> None:
        with self.resources:
            with ThreadPoolExecutor(1, "sedlab-planner") as planner:
                try:
                    self._open_lanes(planner)
                    self._follow(self.first_order)
                    self.reporter.commit(self._work(), self.lanes)
                except BaseException as error:
                    self._fail(error)
            while self.lanes:
                self.lanes.pop().training.phases.close()  # frees the fold's frames now

    def _open_lanes(self, planner: Executor) -> None:
        for fold in self.spec.folds:
            if not layout.detector_file(self.store.folder, fold).exists():
                training = Training(self.spec, self.dataset, fold, self.store, self.workers)
                self.lanes.append(Lane(training, planner))

    def _work(self) -> State:
        while self.lanes:
            self._take_orders()
            self._collect()
            if not self.stopping:
                self._dispatch()
            elif not self._futures:
                return State.STOPPED
            self.reporter.update(self._state, self.lanes)
            if self._futures:
                wait(self._futures, TICK, FIRST_COMPLETED)
            elif self.lanes:
                time.sleep(TICK)
        results.write(self.store.folder, self.spec, self.dataset)
        return State.FINISHED

    def _take_orders(self) -> None:
        if time.monotonic() - self.looked >= TICK:
            self.looked = time.monotonic()
            for number, order in self.store.orders().items():
                self.reporter.obeyed.append(number)
                self._follow(order)

    def _follow(self, order: Order) -> None:
        self.stopping |= order.verb == "stop"
        self.paused = self.stopping or order.verb != "resume"
        for lane in self.lanes:
            if self.stopping:
                lane.cancel()
            elif order.verb == "step":
                lane.owed += order.steps
            else:
                lane.revoke()

    def _collect(self) -> None:
        """Take in what has come back."""
        for lane in list(self.lanes):
            lane.receive_plan()
            for track in lane.tracks:
                for packed in track.receive():
                    self.reporter.snapshots.append((lane.fold, packed))
                self.reporter.checkpoints += track.checkpoint(now=self.paused)
            lane.draft(now=self.paused and not (lane.futures or lane.ready(paused=True)))
            if lane.detector:
                self.reporter.commit(State.RUNNING, self.lanes)
                lane.publish()
                self.lanes.remove(lane)

    def _dispatch(self) -> None:
        for lane in self.lanes:
            lane.plan()
        free = self.workers.capacity - sum(bool(track.out) for lane in self.lanes for track in lane.tracks)
        ready = [track for lane in self.lanes for track in lane.ready(paused=self.paused)]
        for track in ready[: max(free, 0)]:
            track.send(track.granted if self.paused else math.inf)

    @property
    def _futures(self) -> list[Future]:
        return [future for lane in self.lanes for future in lane.futures]

    @property
    def _state(self) -> State:
        if self.paused and self.lanes and not self._futures:
            return State.PAUSED
        begun = self.reporter.stored.state is not State.PREPARING or any(lane.phase for lane in self.lanes)
        return State.RUNNING if begun else State.PREPARING

    def _fail(self, error: BaseException) -> None:
        self._follow(Order("stop"))
        if isinstance(error, RuntimeError) and "cannot schedule new futures" in str(error):
            return  # executors close before `_stop_all` is called, so a busy run is left interrupted
        if self.workers.lost or isinstance(error, CancelledError):
            error = SedlabError("the cluster dropped the run's work: resume it")
        self.reporter.fail(error, self.lanes)


_RUNNERS: weakref.WeakSet[Runner] = weakref.WeakSet()


@atexit.register
def _stop_all() -> None:
    """A script that ends leaves its runs stopped or interrupted, and ready to resume."""
    for runner in filter(Runner.is_alive, list(_RUNNERS)):
        with contextlib.suppress(SedlabError):  # its folder may be gone
            runner.store.send(Order("stop"))
            runner.join()
