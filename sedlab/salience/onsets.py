"""Section 2.1.4: onsets are peaks of salience, and offsets are where the energy falls below a threshold."""

import math
from dataclasses import dataclass

import numba
import numpy as np

from sedlab.decoding import find_spans, in_seconds, moving_average
from sedlab.settings import Settings, setting

SLACK = 3  # frames by which a peak may lead the energy, besides what smoothing adds
FAINTEST = 0.3  # the least share of the threshold and the excess that is asked of a faint recording


@dataclass(frozen=True, kw_only=True)
class Constants(Settings):
    """What may differ from class to class. Energies are in dB above the background."""

    smoothing: float = setting(0.05, "Seconds over which the salience is averaged (tau).", low=0, high=10)
    order: int = setting(10, "Frames from which the Kalman filter predicts (p).", low=1, high=100)
    height: float = setting(1.1, "A peak must reach this multiple of the usual salience.", low=0, high=100)
    gap: float = setting(0.2, "Onsets are at least this many seconds apart.", low=0, high=60)
    window: float = setting(0.05, "Seconds over which the energy is averaged.", low=0, high=10)
    threshold: float = setting(8.0, "An event ends when the energy falls below this.", low=-20, high=100)
    excess: float = setting(5.0, "An event must pass the threshold by this many dB.", low=0, high=100)
    faint: float = setting(24.0, "A recording that peaks below this gets lower thresholds.", low=1, high=100)
    depth: float = setting(25.0, "An event also ends this many dB below its loudest.", low=1, high=200)
    hold: float = setting(0.25, "A dip shorter than this many seconds ends no event.", low=0, high=60)
    shortest: float = setting(0.1, "Events shorter than this many seconds are dropped.", low=0, high=60)
    rise: float = setting(8.0, "A rise of this many dB starts an event within another.", low=0, high=200)


@dataclass(frozen=True, eq=False)
class Picking:
    """One recording's events, and the curves that they were read from. Each curve is (frames,)."""

    constants: Constants
    salience: np.ndarray  # in multiples of its usual value
    energy: np.ndarray
    threshold: np.ndarray
    spans: np.ndarray  # onset, offset and confidence: (events, 3)


def pick(
    change: np.ndarray, energy: np.ndarray, constants: Constants, *, hop: float, duration: float
) -> Picking:
    """The events in one recording's unsmoothed salience and energy.

    An event's confidence is the share of its highest amplitude that is not background.
    """
    radius, energy_radius = (
        int(length / hop / 2 + 1e-6) for length in (constants.smoothing, constants.window)
    )
    gap, hold, shortest = (
        max(math.ceil(length / hop - 1e-6), 1)
        for length in (constants.gap, constants.hold, constants.shortest)
    )
    salience = moving_average(np.ascontiguousarray(change, np.float32), radius)
    salience /= max(np.partition(salience, len(salience) // 4)[len(salience) // 4], 1e-3)
    energy = moving_average(np.ascontiguousarray(energy, np.float32), energy_radius)
    share = min(max(float(energy.max()) / constants.faint, FAINTEST), 1.0)
    threshold = _threshold(energy, share * constants.threshold, constants.depth, hold)
    loud = find_spans(energy - threshold, 0.0, 0.0, 0, 0, hold, shortest)
    least = share * (constants.threshold + constants.excess)
    spans = _pair(
        salience, energy, loud, least, constants.height, constants.rise, radius + SLACK, gap, hold, shortest
    )
    return Picking(constants, salience, energy, threshold, in_seconds(spans, hop, duration))


@numba.njit(cache=True, nogil=True)
def _threshold(energy: np.ndarray, lowest: float, depth: float, hold: int) -> np.ndarray:
    """`lowest`, raised under each loud stretch to `depth` below its highest energy."""
    threshold = np.full(len(energy), lowest, np.float32)
    for first, end, highest in find_spans(energy - np.float32(lowest), 0.0, 0.0, 0, 0, hold, 1):
        threshold[int(first) : int(end)] += max(highest - depth, 0)
    return threshold


@numba.njit(cache=True, nogil=True)
def _pair(
    salience: np.ndarray,
    energy: np.ndarray,
    loud: np.ndarray,
    least: float,
    height: float,
    rise: float,
    slack: int,
    gap: int,
    hold: int,
    shortest: int,
) -> np.ndarray:
    """First frame, end frame and confidence of the events in each `loud` stretch: (events, 3).

    The first peak at a stretch's start opens an event that lasts to the stretch's end. A later peak needs
    a `rise` in energy, and its event lasts until half of that is lost again. So an event's end, which is
    a peak too, opens none.
    """
    spans = np.empty((len(salience) // gap + 1, 3))
    count, previous = 0, -gap
    for stretch in loud:
        first, end = int(stretch[0]), int(stretch[1])
        if energy[first:end].max() < least:
            continue
        opened = False
        for frame in range(max(first - slack, 0), end - shortest + 1):
            with_clip = frame == 0 and first <= SLACK  # the clip's start shows no change
            if frame - previous < gap or not (with_clip or _is_peak(salience, frame, height)):
                continue
            offset = end
            if opened or frame > first + gap + slack:
                before = energy[max(frame - max(gap, hold) - slack, 0) : max(frame - slack, 1)].max()
                if energy[frame : frame + gap].mean() <= before + rise:
                    continue
                offset = _fall(energy[:end], frame + shortest, before + rise / 2, hold)
            loudest = max(energy[frame:offset].max(), 0)
            spans[count] = float(frame), float(offset), 1 - 10 ** (-loudest / 20)
            count, previous, opened = count + 1, frame, True
    return spans[:count]


@numba.njit(cache=True, nogil=True)
def _is_peak(salience: np.ndarray, frame: int, height: float) -> bool:
    return salience[frame] > height and salience[frame] >= salience[max(frame - 1, 0) : frame + 2].max()


@numba.njit(cache=True, nogil=True)
def _fall(energy: np.ndarray, start: int, level: float, hold: int) -> int:
    """The first frame from `start` at which `energy` stays at or below `level` for `hold` frames."""
    end = start
    for frame in range(start, len(energy)):
        if energy[frame] > level:
            end = frame + 1
        elif frame + 1 - end >= hold:
            break
    return end
