"""Learned filters on small patches of the level spectrogram, the same at every pitch.

A filter sees three neighbouring bands in a frame and the two before it. Its rectified answers are summed
over each of a few ranges of bands. `kernels` has a column for each filter: nine weights, then the bias.
"""

import numba
import numpy as np

from sedlab.features.texture import BANDS

SIDE, RANGES = 3, 4
KERNEL, PAST = SIDE * SIDE + 1, SIDE - 1
GAIN = np.float32(2 * RANGES / BANDS)  # makes the pooled answers about as large as the other cues

# Frames lie end to end with a band of zeros on each side, so that a patch is nine fixed offsets.
_ROW = BANDS + 2
_POOLING = np.pad(np.repeat(np.eye(RANGES, dtype=np.float32), BANDS // RANGES, axis=0), [(0, 2), (0, 0)])


class Patches:
    """The filters' answers to (frames, BANDS) levels, which are zero beyond their edges."""

    def __init__(self, levels: np.ndarray, kernels: np.ndarray) -> None:
        self.frames, self.filters = len(levels), kernels.shape[1]
        padded = np.zeros((self.frames + SIDE, _ROW), np.float32)
        padded[PAST:-1, 1:-1] = levels
        self.levels = padded.ravel()
        self.answers = _answers(self.levels, kernels, self.frames * _ROW)

    def pooled(self) -> np.ndarray:
        """(frames, filters * RANGES)."""
        sums = self.answers.reshape(self.filters, self.frames, _ROW) @ (GAIN * _POOLING)
        return sums.transpose(1, 0, 2).reshape(self.frames, -1)

    def slopes(self, blame: np.ndarray) -> np.ndarray:
        """The slopes of the kernels, given those of `pooled`."""
        own = np.ascontiguousarray(blame.reshape(self.frames, self.filters, RANGES).transpose(1, 0, 2))
        spread = own.reshape(-1, RANGES) @ (GAIN * _POOLING.T)
        return _slopes(self.levels, self.answers, spread.reshape(self.answers.shape))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _answers(levels: np.ndarray, kernels: np.ndarray, places: int) -> np.ndarray:
    answers = np.empty((kernels.shape[1], places), np.float32)
    for which in range(len(answers)):
        own = answers[which]
        own.fill(kernels[KERNEL - 1, which])
        for frame in range(SIDE):
            seen, (below, level, above) = levels[frame * _ROW :], kernels[SIDE * frame :][:SIDE, which]
            for place in range(len(own)):
                own[place] += below * seen[place] + level * seen[place + 1] + above * seen[place + 2]
        for place in range(len(own)):
            own[place] = max(own[place], np.float32(0))
    return answers


@numba.njit(cache=True, nogil=True, fastmath=True)
def _slopes(levels: np.ndarray, answers: np.ndarray, blame: np.ndarray) -> np.ndarray:
    slopes = np.empty((KERNEL, len(answers)), np.float32)
    for which in range(len(answers)):
        own, total = blame[which], np.float32(0)
        for place in range(len(own)):
            own[place] *= np.float32(answers[which, place] > 0)
            total += own[place]
        slopes[KERNEL - 1, which] = total
        for tap in range(KERNEL - 1):
            slopes[tap, which] = own @ levels[tap // SIDE * _ROW + tap % SIDE :][: len(own)]
    return slopes
