"""What the runner has to tell, gathered between commits."""

import contextlib
import time
import traceback
from collections.abc import Sequence
from dataclasses import replace

from sedlab import archive
from sedlab.datasets import Dataset
from sedlab.errors import SedlabError, one_line
from sedlab.runs import layout
from sedlab.runs.lane import Lane
from sedlab.runs.records import Checkpoint, Packed, Progress, State, Status
from sedlab.runs.spec import Spec, fold_number
from sedlab.runs.store import Store

COMMIT_EVERY = 0.2  # seconds
PROBLEMS = 5  # of the data's, in the notes


class Reporter:
    def __init__(self, store: Store, spec: Spec, dataset: Dataset) -> None:
        self.store, self.caveats = store, _caveats(spec, dataset)
        self.stored, self.committed = store.status(), time.monotonic()
        self.snapshots: list[tuple[int, Packed]] = []
        self.checkpoints: list[Checkpoint] = []
        self.obeyed = list(store.orders())  # at first, those that were left to a writer that is gone
        self.failure: str | None = None

    def update(self, state: State, lanes: Sequence[Lane]) -> None:
        """Commit if someone may be waiting for it, or if it is time."""
        due = state.busy and time.monotonic() - self.committed >= COMMIT_EVERY
        if due or self.obeyed or state != self.stored.state:
            self.commit(state, lanes)

    def commit(self, state: State, lanes: Sequence[Lane]) -> None:
        now = time.monotonic()
        seconds = self.stored.seconds + (now - self.committed if self.stored.state.busy else 0)
        noted = (_of(lane, note) for lane in lanes for note in list(lane.training.notes))
        notes = tuple(dict.fromkeys([*self.stored.notes, *self.caveats, *noted]))
        status = Status(state, self._progress(state, lanes), self.failure, notes, seconds)
        self.store.commit(status, snapshots=self.snapshots, checkpoints=self.checkpoints, obeyed=self.obeyed)
        self.stored, self.committed = status, now
        self.snapshots, self.checkpoints, self.obeyed = [], [], []

    def fail(self, error: BaseException, lanes: Sequence[Lane]) -> None:
        """Keep what can be kept. On a full disk that is nothing new, and the run shows as interrupted."""
        self.failure = one_line(error)
        with contextlib.suppress(SedlabError):
            if not isinstance(error, SedlabError | OSError):
                trace = self.store.folder / layout.TRACEBACK
                archive.write_atomically(trace, "".join(traceback.format_exception(error)).encode())
                self.failure += f" (the traceback is in {trace})"
            self.commit(State.FAILED, lanes)

    def _progress(self, state: State, lanes: Sequence[Lane]) -> Progress:
        """That of the first fold that has not finished."""
        if not lanes:
            return Progress("Finished", 1, 1) if state is State.FINISHED else self.stored.progress
        progress = lanes[0].progress
        return replace(progress, title=_of(lanes[0], progress.title))


def _of(lane: Lane, text: str) -> str:
    return text if lane.fold == layout.WHOLE else f"Fold {lane.fold}: {text}"


def _caveats(spec: Spec, dataset: Dataset) -> list[str]:
    """What a reader of the scores should know about the data."""
    caveats = list(dataset.problems[:PROBLEMS])
    if more := len(dataset.problems[PROBLEMS:]):
        caveats.append(f"The data has {more:,} more problems: `sedlab inspect` lists them.")
    if layout.WHOLE not in spec.folds and not dataset.folds:
        caveats.append(f"The data has no folds, so its training part was split into {len(spec.folds)}.")
    if 0 in dataset.folds and (renamed := fold_number(dataset, 0)) in spec.folds:
        caveats.append(f"A run counts folds from 1, so the data's fold 0 is its fold {renamed}.")
    return caveats
