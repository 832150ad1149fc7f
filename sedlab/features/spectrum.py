"""Short-time spectra. Frame `i` is centred on sample `(i + 1/2) * stride`."""

from collections.abc import Callable

import numpy as np
import scipy.fft
from numpy.lib.stride_tricks import sliding_window_view

from sedlab.streams import Blocks, Stage

_BLOCK = 2**17  # samples in all the windows of a block: few enough to stay in the processor's cache


def hann(length: int) -> np.ndarray:
    return np.hanning(length + 1)[:-1].astype(np.float32)


def magnitudes(frames: np.ndarray, taper: np.ndarray, *, size: int | None = None) -> np.ndarray:
    """The magnitude spectra along the last axis, padded with zeros to `size` samples."""
    return np.abs(scipy.fft.rfft(frames * taper, size))


def windowed(function: Callable[[np.ndarray], np.ndarray], *, window: int, stride: int) -> Stage:
    """Applies `function` to (frames, channels, window) views of the audio, which is mirrored at its ends."""

    def block(samples: np.ndarray) -> np.ndarray:
        return function(sliding_window_view(samples, window, axis=0)[::stride])

    before = (window - stride) // 2
    frames = max(_BLOCK // window, 8)
    return Blocks(block, frames=frames, stride=stride, before=before, after=window - stride - before)
