"""Decoding a trial's frame scores again, one class at a time. No widget is known here."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sedlab import events as tables
from sedlab.decoding import Decoding
from sedlab.scoring import PSDS1, PSDS2, precision_recall, psds
from sedlab.systems.detector import Detector
from sedlab.views.review.trial import Trial


class Tuner:
    """A class's decoding in `changes` stands in for that of every fold's detector."""

    def __init__(self, trial: Trial, changes: Mapping[str, Decoding] = {}):
        self.trial = trial
        self.changes: dict[str, Decoding] = {}
        self.events = trial.events
        self.durations = {name: recording.duration for name, recording in trial.recordings.items()}
        detectors = reversed(list(trial.detectors.values()))
        self.trained = {c: d for one in detectors for c, d in zip(one.classes, one.decodings, strict=True)}
        for label, decoding in changes.items():
            self.tune(label, decoding)

    @property
    def detector(self) -> Detector:
        """The first fold's, with the changes."""
        return self.trial.detector.tuned(self.changes)

    @property
    def plain(self) -> bool:
        """Whether a class's events follow from its own frame scores alone."""
        return type(self.trial.detector).spans is Detector.spans

    def decoding(self, label: str) -> Decoding:
        return self.changes.get(label, self.trained[label])

    def tune(self, label: str, decoding: Decoding) -> None:
        """Replaces `events`. A class's trained decoding takes its change back."""
        self.changes = {other: kept for other, kept in self.changes.items() if other != label}
        if decoding != self.trained.get(label, decoding):
            self.changes[label] = decoding
        affected = [label] if self.plain else self.trial.classes
        kept = self.events[~self.events["event_label"].isin(affected)]
        found = tables.joined([kept, self._class_events(label) if self.plain else self._all_events()])
        self.events = found.sort_values(["filename", "onset", "offset", "event_label"], ignore_index=True)

    def curve(self, label: str, decoding: Decoding) -> pd.DataFrame:
        """One class's precision and recall at each threshold."""
        trial = self.trial
        scores = {name: trial.class_scores(name, label) for name in self.durations}
        return precision_recall(
            trial.scorer, label, scores, hop=trial.detector.hop, durations=self.durations, decoding=decoding
        )

    def polyphonic_scores(self) -> dict[str, float]:
        """They are of the frame scores at all thresholds, so no tuning changes them."""
        trial = self.trial
        scores = {name: trial.all_scores(name) for name in self.durations}
        frames = {"classes": trial.classes, "hop": trial.detector.hop, "durations": self.durations}
        scenarios = {"PSDS1": PSDS1, "PSDS2": PSDS2}
        return {
            name: psds(trial.part.events, scores, scenario=one, **frames) for name, one in scenarios.items()
        }  # type: ignore[arg-type]

    def _class_events(self, label: str) -> pd.DataFrame:
        names, spans = [], [np.empty((0, 3))]
        for name, duration in self.durations.items():
            detector = self.trial.detector_of(name)
            if label in detector.classes:
                column = detector.classes.index(label)
                decoding = self.changes.get(label, detector.decodings[column])
                scores = self.trial.frame_scores(name)[:, column]
                spans.append(decoding.spans(scores, hop=detector.hop, duration=duration))
                names += [name] * len(spans[-1])
        onset, offset, confidence = np.concatenate(spans).T
        columns = (names, onset, offset, [label] * len(names), confidence)
        return pd.DataFrame(dict(zip(tables.ESTIMATE, columns, strict=True)))

    def _all_events(self) -> pd.DataFrame:
        return self.trial.decode(
            {fold: one.tuned(self.changes) for fold, one in self.trial.detectors.items()}
        )
