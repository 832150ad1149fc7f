"""A spectrogram against its own background, so that neither gain nor steady noise matters."""

import numpy as np

from sedlab import streams

QUANTILE = 0.15  # of a channel's short averages: its background
AVERAGED = 10  # frames in each of those averages
RANGE = 1e-3  # amplitudes further below the loudest average than this count as silence
SILENCE = 1e-10


def stage(reach: int) -> streams.Stage:
    """From amplitudes to their ratios to the background within `reach` frames: (frames, channels)."""

    def ratios(rows: np.ndarray) -> np.ndarray:
        # The background is measured around both ends of the block, and moves evenly between them.
        count = len(rows) - 2 * reach
        first, last = _measured(rows[: 2 * reach]), _measured(rows[count:])
        share = (np.arange(count, dtype=np.float32) / count)[:, None]
        background, floor = (a + share * (b - a) for a, b in zip(first, last, strict=True))
        return (rows[reach:-reach] + floor) / (background + floor)

    return streams.Blocks(ratios, frames=reach, before=reach, after=reach)


def _measured(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each channel's background, and the floor that all share."""
    size = min(AVERAGED, len(rows))
    averages = rows[: len(rows) // size * size].reshape(-1, size, rows.shape[1]).mean(axis=1)
    rank = int(QUANTILE * len(averages))
    return np.partition(averages, rank, axis=0)[rank], np.maximum(RANGE * averages.max(), SILENCE)


def levels(ratios: np.ndarray) -> np.ndarray:
    """What salience is measured on: logarithmic above the background, and flat below it."""
    return np.log1p(ratios)


def energy(ratios: np.ndarray) -> np.ndarray:
    """The energy of each frame, in dB above the background: (frames, 1)."""
    return 20 * np.log10(ratios.mean(axis=1, keepdims=True))
