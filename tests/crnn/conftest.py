import numpy as np
import pytest

from sedlab.crnn import BANDS
from sedlab.crnn.batches import Clip


@pytest.fixture
def bursts():
    """Makes clips of noise in which each of two classes may sound once, in bands of its own."""

    def make(count, *, frames=64, seed=0):
        rng, clips = np.random.default_rng(seed), []
        for _ in range(count):
            features = 0.5 * rng.standard_normal((frames, BANDS), np.float32)
            active = np.zeros((frames, 2), bool)
            for label in np.flatnonzero(rng.random(2) < 0.5):
                first = rng.integers(frames - 20)
                active[first : first + 20, label] = True
                features[first : first + 20, 10 + 30 * label : 24 + 20 * label] += 5
            clips.append(Clip(features, active))
        return clips

    return make
