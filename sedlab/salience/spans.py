"""Choosing one class's events whole, from every span between a likely onset and a likely offset.

A threshold asks whether each frame is inside an event. Here each span is asked whether it is one: whether
both its ends are crisp, and nothing begins or ends within it. Boundary `t` lies just before frame `t`.

The work is done a stretch at a time, and nothing passes between stretches, so streams and C can do the same.
"""

from typing import Any

import numba
import numpy as np

# The columns of a class's evidence. `BEGINS` and `ENDS` fire on the two frames after a boundary, or are zero.
SCORE, BEGINS, ENDS, LOUDNESS = range(4)
QUIET, LULL, LONGEST = 0.15, 6, 512  # a stretch ends after `LULL` frames that score `QUIET` at most
SLOPE = 0.25  # what a step in the score counts as a sign of a boundary
FAINT = 0.02  # a weaker sign is none
RECENT = 16  # onsets that an offset is paired with
TRAITS = 11
# An event raises an F1 of about 2 * COST if its chance of a hit is above COST; likewise a frame, and LEVEL.
COST, LEVEL = 0.3, 0.3

kernel = numba.njit(cache=True, nogil=True)


def loudness(levels: np.ndarray) -> np.ndarray:
    """From (frames, bands) log levels over the background to (frames, 1). Its derivative is the salience."""
    return levels.clip(min=0).mean(axis=1, keepdims=True)


@kernel
def stretches(scores: np.ndarray, last: bool) -> tuple[list[tuple[int, int]], int]:
    """The first and end frame of each stretch, and the frame before which later scores change nothing."""
    found, start, loud = [], 0, 0
    for end in range(1, len(scores) + 1):
        if scores[end - 1] > np.float32(QUIET):
            loud = end
        if loud <= start:
            start = max(start, end - LULL)
        elif end - loud == LULL or end - start == LONGEST or (last and end == len(scores)):
            found.append((start, end))
            start = end
    return found, len(scores) if last else start


@kernel
def proposals(evidence: np.ndarray, height: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A stretch's spans in the order of their ends, (spans, 2), with their mean scores and their traits.

    A peak of salience is a boundary if it is above `height`.
    """
    begins, ends, salience = _signs(evidence)
    scores, begun, ended = _totals(evidence[:, SCORE]), _totals(begins), _totals(ends)
    onsets = np.flatnonzero(_peaks(begins, FAINT) | _peaks(salience, height))
    offsets = np.flatnonzero(_peaks(ends, FAINT) | _peaks(-salience, height))
    room, count = RECENT * len(offsets), 0
    spans, means, traits = np.empty((room, 2), np.int64), np.empty(room), np.empty((room, TRAITS))
    for end in offsets:
        for first in onsets[: np.searchsorted(onsets, end - 1)][-RECENT:]:
            mean = _sum(scores, first, end) / (end - first)
            spans[count], means[count] = (first, end), mean
            traits[count] = (
                np.log1p(end - first),
                np.log1p(mean / FAINT),
                np.log1p((end - first) * (1 - mean)),
                np.log1p(_sum(begun, first - 2, first + 3) / 5 / FAINT),
                np.log1p(_sum(ended, end - 2, end + 3) / 5 / FAINT),
                np.log1p(_sum(begun, first + 3, end - 3)),
                np.log1p(_sum(ended, first + 3, end - 3)),
                _sum(scores, first - 3, first) / 3,
                _sum(scores, end, end + 3) / 3,
                np.tanh(salience[first]),
                np.tanh(salience[end]),
            )
            count += 1
    return spans[:count], means[:count], traits[:count]


@kernel
def refined(evidence: np.ndarray, weights: np.ndarray, height: float, usual: float) -> np.ndarray:
    """The scores halved or, in a chosen span, one plus their mean halved: so only those are above one half.

    `weights` and their bias give the log odds that a span is a hit. An event lasts `usual` frames on average.
    """
    scores = evidence[:, SCORE] / np.float32(2)
    for start, stop in stretches(evidence[:, SCORE], True)[0]:
        spans, means, traits = proposals(evidence[start:stop], height)
        chances = 1 / (1 + np.exp(-(traits * weights[:-1]).sum(axis=1) - weights[-1]))
        worths = chances - COST + (means - LEVEL) * (spans[:, 1] - spans[:, 0]) / usual
        following = -1
        for chosen in best_set(spans, worths):
            first, end = spans[chosen]
            scores[start + first : start + end - (end == following)] = (1 + means[chosen]) / 2
            following = first
    return scores


@kernel
def best_set(spans: np.ndarray, worths: np.ndarray) -> list[int]:
    """Of spans in the order of their ends, those that do not overlap and are worth most, the last first."""
    earlier = np.searchsorted(spans[:, 1], spans[:, 0], side="right")
    best = np.zeros(len(spans) + 1)  # among the first so many spans
    for span in range(len(spans)):
        best[span + 1] = max(best[span], best[earlier[span]] + worths[span])
    chosen, span = [], len(spans) - 1
    while span >= 0:
        if best[span + 1] > best[span]:
            chosen.append(span)
            span = earlier[span]
        span -= 1
    return chosen


@kernel
def _signs(evidence: np.ndarray) -> np.ndarray:
    """At each boundary, the signs of an onset and of an offset, and the salience: (3, frames + 1)."""
    rows = np.zeros((len(evidence) + 4, 4))  # boundary `t` lies between the rows `t + 1` and `t + 2`
    rows[2:-2] = evidence
    rows[:2, LOUDNESS], rows[-2:, LOUDNESS] = evidence[0, LOUDNESS], evidence[-1, LOUDNESS]
    signs = np.empty((3, len(evidence) + 1))
    for at in range(len(evidence) + 1):
        step = SLOPE * (_pair(rows, at + 2, SCORE) - _pair(rows, at, SCORE))
        signs[0, at] = _pair(rows, at + 2, BEGINS) + max(step, 0)
        signs[1, at] = _pair(rows, at + 2, ENDS) + max(-step, 0)
        signs[2, at] = _pair(rows, at + 2, LOUDNESS) - _pair(rows, at, LOUDNESS)
    return signs


@kernel
def _pair(rows: np.ndarray, row: int, column: int) -> float:
    return (rows[row, column] + rows[row + 1, column]) / 2


@kernel
def _peaks(curve: np.ndarray, height: float) -> np.ndarray:
    peaks = curve > height
    peaks[1:] &= curve[1:] >= curve[:-1]
    peaks[:-1] &= curve[:-1] > curve[1:]
    return peaks


@kernel
def _totals(values: np.ndarray) -> np.ndarray:
    return np.concatenate((np.zeros(1), values.astype(np.float64).cumsum()))


@kernel
def _sum(totals: np.ndarray, first: Any, end: Any) -> float:
    """Of the values from `first` to `end` that exist."""
    first, end = max(first, 0), min(end, len(totals) - 1)
    return totals[end] - totals[first] if first < end else 0.0
