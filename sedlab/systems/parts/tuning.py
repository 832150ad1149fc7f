"""Scoring frame scores against labels, and finding the decoding that scores best."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from sedlab import events
from sedlab.datasets.dataset import Part
from sedlab.decoding import DIGITS, Decoding, find_all_spans, in_seconds
from sedlab.scoring import Rule, Scorer

LEVELS = tuple(np.arange(2, 19) / 20)
CAUTION = 3.0  # a class leaves the shared decoding only for a gain worth more than this many events
BATCH = 5000  # spans whose hits are found at once: under a wide collar, each is close to many events


class Marker:
    """Marks the frame scores of a part's recordings, which lie end to end with these `lengths` in frames."""

    def __init__(self, part: Part, lengths: Sequence[int], *, hop: float, rule: Rule) -> None:
        self.part, self.hop, self.rule = part, hop, rule
        self.edges = np.cumsum([0, *lengths])
        self.durations = np.array([recording.duration for recording in part.recordings])
        self.scorer = Scorer(part.events, [recording.name for recording in part.recordings], rule)

    def targets(self, classes: Sequence[str]) -> np.ndarray:
        """Which classes are active: (frames, classes). Segment-long frames are marked as segments are."""
        any_part = self.hop >= self.rule.segment
        rolls = [
            events.roll(
                self.part.events_of(recording), classes, frames=frames, hop=self.hop, any_part=any_part
            )
            for recording, frames in zip(self.part.recordings, np.diff(self.edges), strict=True)
        ]
        return np.concatenate(rolls)

    def errors(self, label: str, scores: np.ndarray, decoding: Decoding) -> dict[str, float | None]:
        """One class's segment and event ER and F1, from its (frames,) scores."""
        scores = np.ascontiguousarray(scores, np.float32)
        recordings, spans = find_all_spans(scores, self.edges, decoding.in_frames(self.hop))
        onsets, offsets, _ = in_seconds(spans, self.hop, self.durations[recordings]).T.copy()
        return self.scorer.class_errors(label, recordings, onsets, offsets)

    def hits(self, label: str, spans: np.ndarray) -> np.ndarray:
        """Whether each (recording, first frame, end frame) would be a hit, were it the only detection."""
        order, hits = np.lexsort((spans[:, 1], spans[:, 0])), np.zeros(len(spans), bool)
        for some in np.array_split(order, len(order) // BATCH + 1):
            recordings = spans[some, 0]
            times = np.minimum(spans[some, 1:].T * self.hop, self.durations[recordings]).round(DIGITS)
            hits[some[self.scorer.close(label, recordings, *times)]] = True
        return hits

    def merit(self, label: str, scores: np.ndarray, decoding: Decoding) -> float:
        """What tuning raises: half event F1, and a quarter each of segment F1 and one less segment ER."""
        errors = self.errors(label, scores, decoding)
        accuracy = 0 if errors["segment_er"] is None else 1 - errors["segment_er"]
        return (accuracy + (errors["segment_f1"] or 0)) / 4 + (errors["event_f1"] or 0) / 2


def tune_decodings(marker: Marker, scores: np.ndarray, classes: Sequence[str]) -> tuple[Decoding, ...]:
    """A decoding for each column of (frames, classes) scores, best made on held-out recordings.

    One decoding is fitted to all classes first, so that a rare class does not fit its own few events.
    """
    columns = dict(zip(classes, np.ascontiguousarray(scores[:, : len(classes)].T, np.float32), strict=True))
    labels = marker.part.events["event_label"]
    lengths = marker.part.events["offset"] - marker.part.events["onset"]
    counts = {label: int((labels == label).sum()) for label in classes}
    common = sorted((label for label in classes if counts[label]), key=counts.__getitem__)[-12:]
    if not common:
        return (Decoding(),) * len(classes)

    def shared_merit(decoding: Decoding) -> float:
        return sum(marker.merit(label, columns[label], decoding) for label in common) / len(common)

    shared = _climb(Decoding(), shared_merit, _choices(float(lengths.median()), marker.hop), margin=1e-4)

    def own(label: str) -> Decoding:
        choices = _choices(float(lengths[labels == label].median()), marker.hop)
        margin = CAUTION / counts[label]
        return _climb(shared, lambda decoding: marker.merit(label, columns[label], decoding), choices, margin)

    return tuple(own(label) if counts[label] else shared for label in classes)


def _choices(length: float, hop: float) -> dict[str, Sequence[float]]:
    """The values worth trying for events of about `length` seconds."""
    shares = (0, 0.03, 0.06, 0.12, 0.2, 0.3, 0.45, 0.7)
    times = sorted({round(min(round(share * length / hop) * hop, 20), 6) for share in shares})
    return {
        "smoothing": times,
        "threshold": LEVELS,
        "peak": (0, *LEVELS[6:], 0.95),
        "gap": times,
        "min_length": times,
    }


def _climb(
    decoding: Decoding,
    merit: Callable[[Decoding], float],
    choices: Mapping[str, Sequence[float]],
    margin: float,
) -> Decoding:
    """Coordinate ascent, which takes only steps that gain more than `margin`."""
    known = {decoding: merit(decoding)}
    for name in [*choices] * 3:
        trials = [replace(decoding, **{name: value}) for value in choices[name]]
        known |= {trial: merit(trial) for trial in trials if trial not in known}
        best = max(trials, key=known.__getitem__)
        if known[best] > known[decoding] + margin:
            decoding = best
    return decoding
