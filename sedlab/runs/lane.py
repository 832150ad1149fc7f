"""One fold as the runner sees it: a phase being planned, or the tracks of a phase."""

import time
from concurrent.futures import Executor, Future

from sedlab.runs import layout
from sedlab.runs.detectors import save_detector
from sedlab.runs.records import Progress
from sedlab.runs.track import Track
from sedlab.runs.training import Training
from sedlab.systems.detector import Detector
from sedlab.systems.system import Phase

DRAFT_EVERY = 2.0  # seconds, at least
DRAFT_OVERHEAD = 0.04  # the share of a lane's time that gathering for drafts may take


class Lane:
    def __init__(self, training: Training, planner: Executor) -> None:
        self.training, self.planner = training, planner
        self.fold, self.folder = training.fold, training.store.folder
        self.planning: Future[Phase | Detector] | None = None
        self.phase: Phase | None = None
        self.tracks: list[Track] = []
        self.detector: Detector | None = None
        self.owed = 0  # steps that were asked for, and are not yet granted to tracks
        self.drafted: list[int] = []  # each track's step at the last draft
        self.next_draft = 0.0
        self.gathering_since: float | None = None

    @property
    def futures(self) -> list[Future]:
        return [future for future in (self.planning, *(track.out for track in self.tracks)) if future]

    def plan(self) -> None:
        """Let the system go on to its next phase, if this one is over."""
        if not (self.planning or self.detector) and all(track.done for track in self.tracks):
            self.phase, self.tracks = None, []
            self.planning = self.planner.submit(self.training.next_phase)

    def receive_plan(self) -> None:
        if not (self.planning and self.planning.done()):
            return
        planned, self.planning = self.planning, None
        if planned.cancelled() or (self.training.abandoned.is_set() and planned.exception()):
            return
        if isinstance(outcome := planned.result(), Phase):
            self.phase, self.drafted, self.next_draft = outcome, [], 0.0
            self.tracks = [Track(engine, self.fold, self.training.workers) for engine in outcome.engines]
        else:
            self.detector = outcome

    def ready(self, *, paused: bool) -> list[Track]:
        """The tracks that may take a slice now, the one that is furthest behind first."""
        waiting = [track for track in self.tracks if not track.done]
        if self.owed and waiting:
            for track in waiting:
                track.granted = max(track.granted, track.taken) + self.owed
            self.owed = 0
        free = (track for track in waiting if not track.out and (not paused or track.taken < track.granted))
        return [] if self.gathering_since else sorted(free, key=lambda track: track.taken / track.total)

    def revoke(self) -> None:
        """Forget the steps that were asked for."""
        self.owed = 0
        for track in self.tracks:
            track.granted = 0

    def cancel(self) -> None:
        """Call off all the work that can be."""
        self.training.abandoned.set()
        self.revoke()
        if self.planning:
            self.planning.cancel()
        for track in self.tracks:
            track.cancel()

    def draft(self, *, now: bool) -> None:
        """Save the best detector so far, `now` or when due. Its engines must first gather, all at rest."""
        steps = [track.taken for track in self.tracks]
        make = self.phase.draft if self.phase else None
        due = now or time.monotonic() >= self.next_draft or all(track.done for track in self.tracks)
        if not (make and due and all(steps) and steps != self.drafted):
            return
        self.gathering_since = self.gathering_since or time.monotonic()
        if not self.futures:
            save_detector(make(), layout.detector_file(self.folder, self.fold, draft=True))
            cost = time.monotonic() - self.gathering_since
            self.next_draft = time.monotonic() + max(DRAFT_EVERY, cost / DRAFT_OVERHEAD)
            self.drafted, self.gathering_since = steps, None

    def publish(self) -> None:
        """Write the final detector's file, which marks the fold as finished."""
        assert self.detector
        save_detector(self.detector, layout.detector_file(self.folder, self.fold))
        layout.detector_file(self.folder, self.fold, draft=True).unlink(missing_ok=True)

    @property
    def progress(self) -> Progress:
        if not self.phase:
            return self.training.progress
        done, total = sum(track.taken for track in self.tracks), sum(track.total for track in self.tracks)
        return Progress(self.phase.title, done, total, self.phase.unit)
