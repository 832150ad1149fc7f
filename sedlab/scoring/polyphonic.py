"""The polyphonic sound detection score (Bilen et al., 2020), over every threshold (Ebbers et al., 2022).

All recordings lie on one time axis, with gaps between them. Each detection that any threshold can give is
listed once, with the range of thresholds at which it exists; the curves are running sums over those ranges.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numba
import numpy as np
import pandas as pd

from sedlab.events import united

DIGITS = 6  # of a second, to which overlaps are compared
POINT = 1e-4  # the length that a zero-length event is given, in seconds


@dataclass(frozen=True, kw_only=True)
class Scenario:
    dtc: float  # the share of a detection that events of its class must cover, or it is a false positive
    gtc: float  # the share of an event that such detections must cover, for a true positive
    cttc: float = 0.3  # the share of a false positive that another class must cover, for a cross-trigger
    alpha_ct: float = 0.0  # the cost of cross-triggers
    alpha_st: float = 1.0  # the cost of differences between classes
    max_efpr: float = 100.0  # effective false positives an hour


PSDS1 = Scenario(dtc=0.7, gtc=0.7)
PSDS2 = Scenario(dtc=0.1, gtc=0.1, alpha_ct=0.5)


def psds(
    reference: pd.DataFrame,
    frame_scores: Mapping[str, np.ndarray],
    *,
    classes: Sequence[str],
    hop: float,
    durations: Mapping[str, float],
    scenario: Scenario = PSDS1,
) -> float:
    """The score of `frame_scores`, (frames, classes) for each recording, over the reference's classes.

    Overlapping events of one class are united first. NaN if the recordings have no events.
    """
    reference = reference[reference["filename"].isin(list(frame_scores))].dropna(subset="onset")
    if reference.empty:
        return math.nan
    last = reference.groupby("filename")["offset"].max().to_dict()
    lengths = [math.ceil(max(durations[name], last.get(name, 0))) + 1 for name in frame_scores]
    origins = dict(zip(frame_scores, np.cumsum([0.0, *lengths]), strict=False))
    truth = _truth(reference, origins)
    times = np.concatenate(
        [
            origins[name] + np.minimum(np.arange(len(scores) + 1) * hop, durations[name])
            for name, scores in frame_scores.items()
        ]
    )
    hours = sum(durations[name] for name in frame_scores) / 3600
    curves = []
    for label, events in truth.items():
        detections = np.empty((4, 0))
        if label in classes:
            column = list(classes).index(label)
            detections = _detections([scores[:, column] for scores in frame_scores.values()], times)
        others = [spans for other, spans in truth.items() if other != label]
        curves.append(_roc(detections, events, others, hours, scenario))
    return _area(curves, scenario)


def _truth(reference: pd.DataFrame, origins: Mapping[str, float]) -> dict[str, np.ndarray]:
    """Each class's onsets and offsets on the one axis: (2, events), in order."""
    spans = reference[["onset", "offset"]].to_numpy(float, copy=True)
    spans[:, 1] = np.maximum(spans[:, 1], spans[:, 0] + POINT)
    spans += reference["filename"].map(origins).to_numpy(float)[:, None]
    return {label: united(spans[rows]).T for label, rows in reference.groupby("event_label").indices.items()}


def _detections(curves: list[np.ndarray], times: np.ndarray) -> np.ndarray:
    """Onset, offset, and the thresholds at which it appears and is swallowed, of each: (4, detections)."""
    scores = np.concatenate([piece for curve in curves for piece in (curve, [-np.inf])], dtype=float)
    runs = np.empty((4, len(scores)))
    first, end, born, gone = runs[:, : _list_runs(scores, runs, np.empty(len(scores), np.int64))]
    detections = np.array([times[first.astype(int)], times[end.astype(int)], born, gone])
    return detections[:, detections[1] > detections[0]]


@numba.njit(cache=True, nogil=True)
def _list_runs(scores: np.ndarray, runs: np.ndarray, stack: np.ndarray) -> int:
    """Each run that scores above both its neighbours: its ends, lowest score and higher neighbour."""
    count = height = 0
    for frame in range(len(scores)):
        while height and scores[stack[height - 1]] >= scores[frame]:
            height -= 1
            if scores[stack[height]] > scores[frame]:
                before = scores[stack[height - 1]] if height else -np.inf
                runs[0, count], runs[1, count] = stack[height - 1] + 1 if height else 0, frame
                runs[2, count], runs[3, count] = scores[stack[height]], max(before, scores[frame])
                count += 1
        stack[height], height = frame, height + 1
    return count


def _roc(
    detections: np.ndarray, events: np.ndarray, others: list[np.ndarray], hours: float, scenario: Scenario
) -> tuple[np.ndarray, np.ndarray]:
    """One class's effective false positive rate and true positive ratio, at the thresholds that can count."""
    thresholds = np.unique(detections[2])
    relevant = _covered(detections, events, scenario.dtc)
    false = detections[:, ~relevant]
    rates = _present(false, thresholds) / hours
    thresholds, rates = thresholds[rates <= scenario.max_efpr], rates[rates <= scenario.max_efpr]
    if scenario.alpha_ct:
        false = _among(false, thresholds)
        for other in others:
            crossed = _present(false[:, _covered(false, other, scenario.cttc)], thresholds)
            rates += scenario.alpha_ct * crossed / (np.sum(other[1] - other[0]) / 3600) / len(others)
    found = _true_positives(_among(detections[:, relevant], thresholds), events, thresholds, scenario.gtc)
    return rates, found / events.shape[1]


def _covered(detections: np.ndarray, events: np.ndarray, share: float) -> np.ndarray:
    """Whether the events cover this share of each detection."""
    so_far = np.r_[0, np.repeat(np.cumsum(events[1] - events[0]), 2)[:-1]]
    before, after = np.interp(detections[:2], events.T.ravel(), so_far)
    return _reaches(after - before, share * (detections[1] - detections[0]))


def _reaches(overlap: np.ndarray, needed: np.ndarray) -> np.ndarray:
    return overlap.round(DIGITS) >= needed.round(DIGITS)


def _present(detections: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """How many of the detections exist at each threshold."""
    born, gone = np.sort(detections[2:])
    return np.searchsorted(gone, thresholds) - np.searchsorted(born, thresholds)


def _among(detections: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """The detections that exist at any of the thresholds."""
    born, gone = np.searchsorted(thresholds, detections[2:], side="right")
    return detections[:, born > gone]


def _true_positives(
    detections: np.ndarray, events: np.ndarray, thresholds: np.ndarray, share: float
) -> np.ndarray:
    """How many events the detections cover by `share`, at each threshold."""
    first = np.searchsorted(events[1], detections[0], side="right")
    sizes = np.searchsorted(events[0], detections[1]) - first
    event = np.arange(sizes.sum()) + np.repeat(first - (np.cumsum(sizes) - sizes), sizes)
    onset, offset, born, gone = np.repeat(detections, sizes, axis=1)
    overlap = np.minimum(offset, events[1, event]) - np.maximum(onset, events[0, event])
    gain = np.rint(overlap * 1e9).astype(np.int64)  # whole nanoseconds, so that each event's sum returns to 0
    event, level, gain = np.tile(event, 2), np.r_[born, gone], np.r_[gain, -gain]
    order = np.lexsort((-level, event))
    found = _reaches(np.cumsum(gain[order]) / 1e9, share * (events[1] - events[0])[event[order]])
    changes = np.diff(found.astype(int), prepend=0)
    reached = np.searchsorted(thresholds, level[order], side="right")
    return np.cumsum(np.bincount(reached, changes, len(thresholds) + 1)[::-1])[::-1][1:]


def _area(curves: list[tuple[np.ndarray, np.ndarray]], scenario: Scenario) -> float:
    """The area under the classes' mean best ratio, less their spread, up to `max_efpr`."""
    steps = np.unique(np.concatenate([[0], *(rates[rates <= scenario.max_efpr] for rates, _ in curves)]))
    best = np.zeros((len(curves), len(steps) + 1))
    for row, (rates, ratios) in zip(best, curves, strict=True):
        np.maximum.at(row, np.searchsorted(steps, rates), ratios)
    best = np.maximum.accumulate(best[:, :-1], axis=1)
    effective = np.maximum(best.mean(axis=0) - scenario.alpha_st * best.std(axis=0), 0)
    return float(effective @ np.diff(steps, append=scenario.max_efpr) / scenario.max_efpr)
