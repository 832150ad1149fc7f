"""Cutting a signal up, to check that a stage does not mind how."""

import numpy as np


def ragged(signal, seed=0, *, count=12):
    """The signal in chunks of random lengths. The first and the last are empty."""
    cuts = np.sort(np.random.default_rng(seed).integers(0, len(signal) + 1, count))
    return np.split(signal, [0, *cuts, len(signal)])


def noise(samples, channels=1, *, seed=0):
    return np.random.default_rng(seed).normal(0, 0.1, (samples, channels)).astype(np.float32)
