"""The fast scorer, for live views and tuning. It counts exactly as sed_eval does, and says what matched."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sedlab.datasets.dataset import Part
from sedlab.scoring import kernels, matching
from sedlab.scoring.rule import Rule
from sedlab.scoring.scores import Counts, Scores, Tally, class_figures

OUTCOMES = ("hit", "miss", "false alarm", "substitution")
_NO_EVENTS = np.empty((3, 0))
_NO_EDGES = np.empty(0, np.int64)


@dataclass(frozen=True)
class Breakdown:
    """Every count, by recording. The first axis is the measure: segments, then events."""

    classes: list[str]
    counts: np.ndarray  # (2, classes, 3, recordings): hits, reference, estimate
    substitutions: np.ndarray  # (2, recordings)

    def tallies(self, weights: np.ndarray) -> tuple[Tally, Tally]:
        """The segment and event tallies, with each recording counted `weights` times."""
        segment, event = (
            Tally(dict(zip(self.classes, map(Counts._make, counts), strict=True)), substitutions)
            for counts, substitutions in zip(
                (self.counts @ weights).tolist(), (self.substitutions @ weights).tolist(), strict=True
            )
        )
        return segment, event


class _Events:
    """The events of a table that lie in the scored recordings, as the kernels take them."""

    def __init__(self, table: pd.DataFrame, recordings: pd.Index) -> None:
        recording = recordings.get_indexer(table["filename"])
        kept = (recording >= 0) & table["onset"].notna().to_numpy()
        self.table, self.recording = table[kept], recording[kept]
        times = np.array([self.recording, self.table["onset"], self.table["offset"]], float)
        self.rows = np.lexsort((times[1], times[0]))
        self.times = np.ascontiguousarray(times[:, self.rows])
        self.codes, labels = pd.factorize(self.table["event_label"])
        self.labels: list[str] = list(labels)

    def by_class(self) -> dict[str, np.ndarray]:
        codes = self.codes[self.rows]
        return {label: self.times.compress(codes == code, axis=1) for code, label in enumerate(self.labels)}

    def columns(self, classes: list[str]) -> np.ndarray:
        """Each row's place in `classes`."""
        return pd.Index(classes).get_indexer(self.labels)[self.codes]


class Scorer:
    """A reference, prepared once. Events in other recordings than `recordings` are ignored."""

    def __init__(
        self, reference: pd.DataFrame, recordings: Sequence[str], rule: Rule, *, missing: int = 0
    ) -> None:
        self.recordings, self.rule, self.missing = tuple(recordings), rule, missing
        self._index = pd.Index(self.recordings)
        self._reference = _Events(reference, self._index)
        self._times = self._reference.by_class()
        self._edges = {label: self._segment_edges(times) for label, times in self._times.items()}

    @classmethod
    def of(cls, part: Part, rule: Rule) -> "Scorer":
        return cls(
            part.events, [recording.name for recording in part.recordings], rule, missing=len(part.missing)
        )

    def class_counts(
        self, label: str, recording: np.ndarray, onset: np.ndarray, offset: np.ndarray
    ) -> tuple[Counts, Counts]:
        """One class's segment and event counts.

        `recording` is each detection's place in `recordings`. They are sorted by it, and then by onset.
        """
        reference, estimate = self._times.get(label, _NO_EVENTS), np.array([recording, onset, offset], float)
        segments = self._segments(self._edges.get(label, _NO_EDGES), self._segment_edges(estimate))
        sizes = reference.shape[1], estimate.shape[1]
        mates = matching.largest_matching(*matching.candidates(reference, estimate, self.rule), *sizes[::-1])
        return Counts(*segments.sum(axis=1).tolist()), Counts(int(np.count_nonzero(mates >= 0)), *sizes)

    def class_errors(
        self, label: str, recording: np.ndarray, onset: np.ndarray, offset: np.ndarray
    ) -> dict[str, float | None]:
        """`class_counts` as error rates and F1 scores; None where the reference lacks the class."""
        return class_figures(*self.class_counts(label, recording, onset, offset))

    def close(self, label: str, recording: np.ndarray, onset: np.ndarray, offset: np.ndarray) -> np.ndarray:
        """The places of those detections, as `class_counts` takes them, that agree with a reference event."""
        estimate = np.array([recording, onset, offset], float)
        return matching.candidates(self._times.get(label, _NO_EVENTS), estimate, self.rule)[0]

    def errors(self, estimate: pd.DataFrame) -> dict[str, dict[str, float | None]]:
        """`class_errors` for every class of either table."""
        found = _Events(estimate, self._index).by_class()
        labels = sorted({*self._times, *found})
        return {label: self.class_errors(label, *found.get(label, _NO_EVENTS)) for label in labels}

    def scores(self, estimate: pd.DataFrame) -> Scores:
        breakdown = self.breakdown(estimate)
        segment, event = breakdown.tallies(np.ones(len(self.recordings), np.int64))
        silent = int(np.count_nonzero(breakdown.counts[1, :, 2].sum(axis=0) == 0))
        return Scores(segment, event, self.rule, len(self.recordings), self.missing, silent=silent)

    def breakdown(self, estimate: pd.DataFrame) -> Breakdown:
        reference, found = self._reference, _Events(estimate, self._index)
        classes = sorted({*reference.labels, *found.labels})
        counts = np.zeros((2, len(classes), 3, len(self.recordings)), np.int64)
        substitutions = np.zeros((2, len(self.recordings)), np.int64)

        edges = {label: self._segment_edges(times) for label, times in found.by_class().items()}
        for column, label in enumerate(classes):
            counts[0, column] = self._segments(self._edges.get(label, _NO_EDGES), edges.get(label, _NO_EDGES))
        mixed = (np.sort(np.concatenate([_NO_EDGES, *side.values()])) for side in (self._edges, edges))
        substitutions[0] = self._segments(*mixed)[0] - counts[0, :, 0].sum(axis=0)

        hit, substitute = self._mates(found)
        np.add.at(counts[1, :, 0], (reference.columns(classes), reference.recording), hit >= 0)
        np.add.at(counts[1, :, 1], (reference.columns(classes), reference.recording), 1)
        np.add.at(counts[1, :, 2], (found.columns(classes), found.recording), 1)
        np.add.at(substitutions[1], reference.recording, substitute >= 0)
        return Breakdown(classes, counts, substitutions)

    def match(self, estimate: pd.DataFrame) -> pd.DataFrame:
        """A row for each of `OUTCOMES`, in order of time: the very ones that the event scores count.

        `reference_*` and `estimate_*` hold each side's label, onset and offset, or NaN where it has no event.
        `onset`, `offset` and `event_label` are the reference's or, for a false alarm, the estimate's.
        """
        found = _Events(estimate, self._index)
        hit, substitute = self._mates(found)
        mate = np.maximum(hit, substitute)
        alone = np.setdiff1d(np.arange(len(found.table)), mate)
        outcome = np.select([hit >= 0, substitute >= 0], ["hit", "substitution"], "miss").tolist()
        reference = _taken(self._reference.table, np.r_[np.arange(len(mate)), np.full(len(alone), -1)])
        detected = _taken(found.table, np.r_[mate, alone])
        lead = {name: reference[name].fillna(detected[name]) for name in ("filename", *_SIDE)}
        table = pd.DataFrame(
            {"filename": lead.pop("filename"), "outcome": outcome + ["false alarm"] * len(alone), **lead}
            | {f"reference_{short}": reference[name] for name, short in _SIDE.items()}
            | {f"estimate_{short}": detected[name] for name, short in _SIDE.items()}
            | {"confidence": detected.get("confidence", np.nan)}
        )
        recording = np.r_[self._reference.recording, found.recording[alone]]
        return table.take(np.lexsort((table["onset"], recording))).reset_index(drop=True)

    def _mates(self, found: _Events) -> tuple[np.ndarray, np.ndarray]:
        reference = self._reference
        classes = sorted({*reference.labels, *found.labels})
        left, right = matching.candidates(reference.times, found.times, self.rule)
        return matching.mates(
            found.rows[left], reference.rows[right], found.columns(classes), reference.columns(classes)
        )

    def _segment_edges(self, times: np.ndarray) -> np.ndarray:
        edges = np.empty(2 * times.shape[1], np.int64)
        return edges[: kernels.segment_edges(times, self.rule.segment, edges)]

    def _segments(self, reference: np.ndarray, estimate: np.ndarray) -> np.ndarray:
        counts = np.zeros((3, len(self.recordings)), np.int64)
        kernels.count_segments(reference, estimate, counts)
        return counts


_SIDE = {"onset": "onset", "offset": "offset", "event_label": "label"}


def _taken(table: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """These rows, with NaN for row -1."""
    return table.reset_index(drop=True).reindex(rows).reset_index(drop=True)
