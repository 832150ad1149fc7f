"""Choosing among the channels of (samples, channels) audio. Each function keeps the channel axis."""

import numpy as np


def mixed(samples: np.ndarray) -> np.ndarray:
    """The mean of the channels."""
    return sum(samples.T[1:], samples.T[0])[:, None] / np.float32(samples.shape[1])


def first(samples: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(samples[:, :1])
