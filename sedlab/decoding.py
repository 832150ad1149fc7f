"""From one class's frame scores to its events."""

from dataclasses import dataclass

import numba
import numpy as np

from sedlab.settings import Settings, setting

DIGITS = 5  # of a second: event times survive a trip through a text file


@dataclass(frozen=True, kw_only=True)
class Decoding(Settings):
    """Smooth, threshold, close the gaps, then drop what is too short or never strong enough."""

    threshold: float = setting(0.5, "Frames that score above this are active.", low=0, high=1)
    peak: float = setting(0.0, "An event must score above this somewhere.", low=0, high=1)
    smoothing: float = setting(0.0, "Length of the moving average, in seconds.", low=0, high=60)
    median: float = setting(0.0, "Length of the median filter, in seconds.", low=0, high=60)
    gap: float = setting(0.0, "Events closer than this many seconds are joined.", low=0, high=60)
    min_length: float = setting(0.0, "Events shorter than this many seconds are dropped.", low=0, high=60)

    def in_frames(self, hop: float) -> tuple[float, float, int, int, int, int]:
        """The arguments of `find_spans`."""
        radii = (int(length / hop / 2 + 1e-6) for length in (self.smoothing, self.median))
        gap, shortest = (int(np.ceil(length / hop - 1e-6)) for length in (self.gap, self.min_length))
        return self.threshold, self.peak, next(radii), next(radii), gap, shortest

    def spans(self, scores: np.ndarray, *, hop: float, duration: float) -> np.ndarray:
        """Onset, offset and confidence of each event: (events, 3)."""
        spans = find_spans(np.ascontiguousarray(scores, np.float32), *self.in_frames(hop))
        return in_seconds(spans, hop, duration)


class Follower:
    """Decodes one class's scores as they come, a stretch at a time.

    It cuts in the middle of lulls so long that neither smoothing nor a closed gap can reach across.
    """

    def __init__(self, decoding: Decoding, hop: float) -> None:
        self.options = decoding.in_frames(hop)
        self.threshold, _, smoothing, median, gap, _ = self.options
        self.margin = 2 * (smoothing + median) + gap + 1
        self.waiting, self.start = np.empty(0, np.float32), 0

    def push(self, scores: np.ndarray, *, last: bool = False) -> np.ndarray:
        """The spans of frames that are now complete: (events, 3)."""
        waiting = np.concatenate([self.waiting, scores], dtype=np.float32)
        loud = np.concatenate([[-1], np.flatnonzero(waiting > np.float64(self.threshold)), [len(waiting)]])
        cuts = loud[1:][np.diff(loud) > 2 * self.margin] - self.margin
        cut = len(waiting) if last else cuts.max(initial=0)
        spans = find_spans(waiting[:cut], *self.options) + np.array([self.start, self.start, 0])
        self.waiting, self.start = waiting[cut:], self.start + cut
        return spans


def in_seconds(spans: np.ndarray, hop: float, duration: float | np.ndarray) -> np.ndarray:
    """Spans of frames as spans of time, none of which outlasts its recording."""
    times = np.minimum(spans[:, :2].T * hop, duration).T
    return np.column_stack([times, spans[:, 2]]).round(DIGITS)


@numba.njit(cache=True, nogil=True)
def moving_average(values: np.ndarray, radius: int) -> np.ndarray:
    """The mean within `radius` frames of each frame, over the frames that exist."""
    means = np.empty(len(values), np.float32)
    total, first, end = 0.0, 0, 0
    for frame in range(len(values)):
        while end < min(frame + radius + 1, len(values)):
            total += values[end]
            end += 1
        if first < frame - radius:
            total -= values[first]
            first += 1
        means[frame] = total / (end - first)
    return means


@numba.njit(cache=True, nogil=True)
def find_spans(
    scores: np.ndarray, threshold: float, peak: float, smoothing: int, median: int, gap: int, shortest: int
) -> np.ndarray:
    """First frame, end frame and highest smoothed score of each event: (events, 3)."""
    if smoothing:
        scores = moving_average(scores, smoothing)
    active = np.empty(len(scores), np.float32)
    for frame in range(len(scores)):
        active[frame] = scores[frame] > threshold
    if median:
        active = moving_average(active, median)
    spans = np.empty((len(scores) // 2 + 1, 3))
    count, first, end, highest = 0, -1, -1, 0.0
    for frame in range(len(scores) + 1):
        if frame < len(scores) and active[frame] <= 0.5:
            continue
        if first >= 0 and (frame == len(scores) or frame - end >= max(gap, 1)):
            if end - first >= shortest and highest > peak:
                spans[count, 0], spans[count, 1], spans[count, 2] = first, end, highest
                count += 1
            first = -1
        if frame < len(scores):
            if first < 0:
                first, highest = frame, 0.0
            end, highest = frame + 1, max(highest, scores[frame])
    return spans[:count]


@numba.njit(cache=True, nogil=True)
def find_all_spans(
    scores: np.ndarray, edges: np.ndarray, options: tuple[float, float, int, int, int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """The recording and span of each event, in recordings that lie end to end between `edges`."""
    recordings, spans = np.empty(len(scores), np.int64), np.empty((len(scores), 3))
    count = 0
    for recording in range(len(edges) - 1):
        found = find_spans(scores[edges[recording] : edges[recording + 1]], *options)
        for event in range(len(found)):
            recordings[count] = recording
            for column in range(3):
                spans[count, column] = found[event, column]
            count += 1
    return recordings[:count], spans[:count]
