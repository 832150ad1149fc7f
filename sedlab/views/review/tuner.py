"""Decoding a trial's frame scores again, one class at a time. No widget is known here."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from sedlab import events as tables
from sedlab.decoding import Decoding
from sedlab.scoring import precision_recall
from sedlab.systems.detector import Detector
from sedlab.views.review.trial import Trial


class Tuner:
    """A class's decoding in `changes` stands in for that of every fold's detector."""

    def __init__(self, trial: Trial, changes: Mapping[str, Decoding] = {}):
        self.trial = trial
        self.changes: dict[str, Decoding] = {}
        self.events = trial.events
        detectors = reversed(list(trial.detectors.values()))
        self.trained = {c: d for one in detectors for c, d in zip(one.classes, one.decodings, strict=True)}
        for label, decoding in changes.items():
            self.tune(label, decoding)

    @property
    def detector(self) -> Detector:
        """The first fold's, with the changes."""
        return self.trial.detector.tuned(self.changes)

    def decoding(self, label: str) -> Decoding:
        return self.changes.get(label, self.trained[label])

    def tune(self, label: str, decoding: Decoding) -> None:
        """Replaces `events`. A class's trained decoding takes its change back."""
        self.changes = {other: kept for other, kept in self.changes.items() if other != label}
        if decoding != self.trained.get(label, decoding):
            self.changes[label] = decoding
        found = tables.joined([self.events[self.events["event_label"] != label], self._class_events(label)])
        self.events = found.sort_values(["filename", "onset", "offset", "event_label"], ignore_index=True)

    def curve(self, label: str, decoding: Decoding) -> pd.DataFrame:
        """One class's precision and recall at each threshold."""
        trial = self.trial
        scores = {name: trial.class_scores(name, label) for name in trial.durations}
        return precision_recall(
            trial.scorer, label, scores, hop=trial.detector.hop, durations=trial.durations, decoding=decoding
        )

    def _class_events(self, label: str) -> pd.DataFrame:
        names, spans = [], [np.empty((0, 3))]
        for name, duration in self.trial.durations.items():
            detector = self.trial.detector_of(name)
            if label in detector.classes:
                column = detector.classes.index(label)
                decoding = self.changes.get(label, detector.decodings[column])
                scores = self.trial.refined(name)[:, column]
                spans.append(decoding.spans(scores, hop=detector.hop, duration=duration))
                names += [name] * len(spans[-1])
        onset, offset, confidence = np.concatenate(spans).T
        columns = (names, onset, offset, [label] * len(names), confidence)
        return pd.DataFrame(dict(zip(tables.ESTIMATE, columns, strict=True)))
