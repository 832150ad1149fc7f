"""What each frame sounds like: how loud, against what background, and with what grain in time and frequency.

Like scattering's second order, the textures keep what averaging over a frame would lose. They are read off a
fine log-mel spectrogram instead, at a tenth of the cost, and do not depend on the recording's gain.
"""

import functools
from dataclasses import dataclass

import numpy as np

from sedlab.features.mel import LogMel
from sedlab.streams import Blocks, Chain, Stage

FINE, BANDS, REGIONS = 128, 32, 8  # mel bands: of the spectrogram, of the levels, and of each texture
TEXTURES = (
    "roughness of the spectrum",
    "sharp peaks",
    "broad peaks",
    "tones held briefly",
    "tones held long",
    "rising tones",
    "flicker",
    "fast flutter",
    "slow flutter",
    "slow flutter in narrow bands",
)
# A frame's columns. Levels and backgrounds are natural logs of power.
LEVEL, BACKGROUND, TEXTURE = slice(0, BANDS), slice(BANDS, 2 * BANDS), slice(2 * BANDS, None)
WIDTH = 2 * BANDS + len(TEXTURES) * REGIONS

FINE_HOP = 0.01  # seconds, at most
_REACH = 8  # fine frames that a texture looks back and ahead
# The background is a low quantile of short averages, over the frames from `BEHIND` to `AHEAD` of a stretch.
STRETCH, BEHIND, AHEAD, _AVERAGED, _QUANTILE = 64, 384, 128, 8, 0.15


@dataclass(frozen=True)
class Texture:
    mel: LogMel
    pooled: int  # fine frames in a frame

    def __post_init__(self) -> None:
        if self.mel.bands != FINE or not 1 <= self.pooled <= 1000:
            raise ValueError(f"textures need {FINE} mel bands, and 1 to 1,000 fine frames in a frame")

    @classmethod
    def design(cls, rate: int, *, hop: float, window: float) -> "Texture":
        pooled = max(round(hop / FINE_HOP), 1)
        return cls(LogMel(rate, window, hop / pooled, FINE), pooled)

    @property
    def hop(self) -> float:
        return self.mel.hop * self.pooled

    def stage(self, rate: int, channels: int) -> Stage:
        """From (samples, channels) to (frames, WIDTH)."""
        frames = max(256 // self.pooled, 1)
        return Chain(
            self.mel.stage(rate, channels),
            Blocks(self._describe, frames=frames, stride=self.pooled, before=_REACH, after=_REACH),
            Blocks(_with_background, frames=STRETCH, before=BEHIND, after=AHEAD, pad="symmetric"),
        )

    def _describe(self, fine: np.ndarray) -> np.ndarray:
        def frames(values: np.ndarray, bands: int) -> np.ndarray:
            inner = values[_REACH:-_REACH] @ _pooling(values.shape[1], bands)
            return inner.reshape(-1, self.pooled, bands).mean(axis=1)

        def agreement(products: np.ndarray) -> np.ndarray:
            mean = frames(products, REGIONS)
            return np.copysign(np.sqrt(np.abs(mean)), mean)

        def contrast(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            return frames(np.abs(one - other), REGIONS)

        power, steady = np.exp(fine), _lasting(fine, 1)
        blurred, peaks = steady @ _blur(1), steady - steady @ _blur(3)
        earlier, later = np.roll(peaks, 2, axis=0), np.roll(peaks, -2, axis=0)
        wide, narrow = (np.log(power @ _pooling(FINE, bands)) for bands in (REGIONS, BANDS))
        wide_steady, narrow_steady = _lasting(wide, 1), _lasting(narrow, 1)
        columns = [
            np.log(frames(power, BANDS)),
            contrast(fine, fine @ _blur(2)),
            contrast(steady, blurred),
            contrast(blurred, steady @ _blur(5)),
            agreement(later * earlier),
            agreement(np.roll(peaks, -7, axis=0) * np.roll(peaks, 7, axis=0)),
            agreement(later * (np.roll(earlier, 1, axis=1) - np.roll(earlier, -1, axis=1))),
            contrast(np.roll(fine, 1, axis=0), np.roll(fine, -1, axis=0)),
            contrast(wide, wide_steady),
            contrast(wide_steady, _lasting(wide_steady, 3)),
            contrast(narrow_steady, _lasting(narrow_steady, 3)),
        ]
        return np.hstack(columns)


def _with_background(rows: np.ndarray) -> np.ndarray:
    averages = rows[: len(rows) // _AVERAGED * _AVERAGED, LEVEL].reshape(-1, _AVERAGED, BANDS).mean(axis=1)
    background = np.sort(averages, axis=0)[int(_QUANTILE * len(averages))]
    frames = rows[BEHIND:-AHEAD]
    return np.hstack([frames[:, LEVEL], np.broadcast_to(background, (len(frames), BANDS)), frames[:, BANDS:]])


def _lasting(values: np.ndarray, lag: int) -> np.ndarray:
    """The mean of each fine frame and the two that are `lag` away."""
    return (np.roll(values, lag, axis=0) + values + np.roll(values, -lag, axis=0)) / 3


@functools.cache
def _pooling(columns: int, groups: int) -> np.ndarray:
    """Averages equal groups of neighbouring columns: (columns, groups)."""
    return np.repeat(np.eye(groups, dtype=np.float32), columns // groups, axis=0) * (groups / columns)


@functools.cache
def _blur(radius: int) -> np.ndarray:
    """Averages the fine bands within `radius` of each: (FINE, FINE)."""
    near = np.abs(np.subtract.outer(np.arange(FINE), np.arange(FINE))) <= radius
    return (near / near.sum(axis=0)).astype(np.float32)


CUES = BANDS + REGIONS + len(TEXTURES) * REGIONS


def cues(frames: np.ndarray) -> np.ndarray:
    """What a model sees of (frames, WIDTH): levels over the background, coarse plain levels, and textures.

    The plain levels and the textures still show a sound that lasts long enough to pass for background.
    """
    levels = frames[:, LEVEL]
    return np.hstack([levels - frames[:, BACKGROUND], levels @ _pooling(BANDS, REGIONS), frames[:, TEXTURE]])
