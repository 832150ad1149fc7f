"""A run's detector, tried on its test part or its training part. No widget is known here."""

import functools
import itertools
from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
import pandas as pd

from sedlab import events as tables
from sedlab.datasets import Dataset, Part
from sedlab.errors import SedlabError
from sedlab.runs import Run, State
from sedlab.runs.workers import hire
from sedlab.scoring import PSDS1, PSDS2, Scorer, Scores, psds
from sedlab.systems.detector import Detector

Side = Literal["test", "training"]
Loader = Callable[[Run, int], Dataset]  # of a fold's data

KEPT = 4  # trials, which all pages share
STALE = "The data has changed since this run. These scores are against today's labels and split."
DRAFT = "The run has not finished. These are the results of its best detector so far."


class Trial:
    """Each recording belongs to one fold, whose detector decodes it. Making one can take long."""

    def __init__(
        self,
        run: Run,
        side: Side,
        parts: Mapping[int, Part],
        detectors: Mapping[int, Detector],
        *,
        final: bool,
    ):
        self.run, self.side, self.detectors = run, side, detectors
        self.detector = next(iter(detectors.values()))
        self.part = _pooled(list(parts.values()))
        self.recordings = {recording.name: recording for recording in self.part.recordings}
        self.durations = {name: recording.duration for name, recording in self.recordings.items()}
        self.folds = {recording.name: fold for fold, part in parts.items() for recording in part.recordings}
        self.classes = sorted({label for detector in detectors.values() for label in detector.classes})
        self.scorer = Scorer.of(self.part, run.spec.rule)
        self.final = final
        self.caveat = "" if self.final else DRAFT
        self._refined: dict[str, np.ndarray] = {}
        self.events = self._stored_events() if final and side == "test" else self._detected_events()
        self.scores = self.scorer.scores(self.events)

    @functools.cached_property
    def matches(self) -> pd.DataFrame:
        return self.scorer.match(self.events)

    @functools.cached_property
    def polyphonic(self) -> dict[str, float]:
        """PSDS1 and PSDS2. They are of the frame scores at all thresholds, so no decoding changes them."""
        scores = {name: self.all_scores(name) for name in self.recordings}
        options: dict = {"classes": self.classes, "hop": self.detector.hop, "durations": self.durations}
        scenarios = {"PSDS1": PSDS1, "PSDS2": PSDS2}
        return {
            name: psds(self.part.events, scores, scenario=one, **options) for name, one in scenarios.items()
        }

    def detector_of(self, name: str) -> Detector:
        return self.detectors[self.folds[name]]

    def refined(self, name: str) -> np.ndarray:
        """The scores that one recording's decodings read: (frames, its detector's classes)."""
        if name not in self._refined:
            self._keep(name, self.run.frame_scores(name, self.folds[name]))
        return self._refined[name]

    def all_scores(self, name: str) -> np.ndarray:
        """`refined` at `detector.hop` and for `classes`, in both of which folds may differ."""
        detector, scores = self.detector_of(name), self.refined(name)
        if (ratio := self.detector.hop / detector.hop) != 1:
            scores = scores[np.arange(min(ratio, 1) / 2, len(scores), ratio).astype(int)]
        if list(detector.classes) == self.classes:
            return scores
        columns = pd.Index(detector.classes).get_indexer(self.classes)
        return np.where(columns >= 0, scores[:, columns], 0)

    def class_scores(self, name: str, label: str) -> np.ndarray:
        """One column of `all_scores`; zeros for a class that was never learned."""
        scores = self.all_scores(name)
        return scores[:, self.classes.index(label)] if label in self.classes else np.zeros(len(scores), "f")

    def _stored_events(self) -> pd.DataFrame:
        events, stored = self.run.events, self.run.scores
        if events is not None and stored and _totals(stored) == _totals(self.scorer.scores(events)):
            return events
        self.caveat = STALE
        return self._detected_events()

    def _detected_events(self) -> pd.DataFrame:
        with hire() as workers:
            return tables.joined(found.result() for found in workers.map(self._detect, self.recordings))

    def _detect(self, name: str) -> pd.DataFrame:
        detector = self.detector_of(name)
        self._keep(name, scores := detector.frame_scores(self.recordings[name].path))
        return detector.decode(scores, name=name, duration=self.durations[name])

    def _keep(self, name: str, frame_scores: np.ndarray) -> None:
        self._refined[name] = self.detector_of(name).refined(frame_scores, self.durations[name])


def try_run(run: Run, side: Side = "test", *, dataset_of: Loader = Run.dataset) -> Trial | None:
    """None while the run has no detector. It is the same object until there is a newer detector.

    The test parts of all folds are pooled. The training part is the first fold's.
    """
    final = run.state is State.FINISHED
    folds = run.spec.folds if side == "test" else run.spec.folds[:1]
    detectors = tuple((fold, detector) for fold in folds if (detector := run.detector_of(fold)))
    return _trial(run, side, detectors, final, dataset_of) if detectors else None


@functools.lru_cache(KEPT)
def _trial(
    run: Run, side: Side, detectors: tuple[tuple[int, Detector], ...], final: bool, dataset_of: Loader
) -> Trial:
    datasets = {fold: dataset_of(run, fold) for fold, _ in detectors}
    parts = {fold: dataset.test if side == "test" else dataset.train for fold, dataset in datasets.items()}
    if not any(parts.values()):
        raise SedlabError(f"{run.spec.title} has no {side} part with labelled events")
    return Trial(run, side, parts, dict(detectors), final=final)


def _pooled(parts: list[Part]) -> Part:
    return Part(
        tuple(itertools.chain.from_iterable(part.recordings for part in parts)),
        tables.joined((part.events for part in parts), columns=tables.REFERENCE),
        tuple(itertools.chain.from_iterable(part.missing for part in parts)),
    )


def _totals(scores: Scores) -> tuple:
    return scores.recordings, scores.segment.total, scores.event.total
