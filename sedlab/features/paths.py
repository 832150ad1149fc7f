"""What Kroos and Plumbley measure in audio: log scattering paths, and the difference between the channels."""

from dataclasses import dataclass

import numpy as np

from sedlab.features.scattering import Scattering
from sedlab.features.spectrum import hann, magnitudes, windowed
from sedlab.streams import Apply, Chain, Resample, Stack, Stage


@dataclass(frozen=True)
class Paths:
    """The paths of `scattering` and then the channel difference, which is 0 for mono: one frame a window."""

    scattering: Scattering

    def stage(self, rate: int, channels: int) -> Stage:
        """From (samples, channels) at `rate` to (frames, paths + 1). Only two channels are heard."""
        scattering, heard = self.scattering, min(channels, 2)
        return Chain(
            Apply(lambda samples: samples[:, :heard]),
            Resample(rate, scattering.rate, heard),
            Stack(scattering.stage(scattering.rate, heard), channel_difference(scattering.stride)),
        )


def channel_difference(window: int) -> Stage:
    """The mean over frequency of the left minus the right magnitude spectrum, every `window` samples."""
    taper = hann(window)

    def difference(frames: np.ndarray) -> np.ndarray:
        if frames.shape[1] == 1:
            return np.zeros((len(frames), 1), np.float32)
        left, right = (magnitudes(frames[:, side], taper).mean(axis=1, keepdims=True) for side in (0, 1))
        return left - right

    return windowed(difference, window=window, stride=window)
