"""The log-mel spectrogram, in float32. Frame `i` is centred on `(i + 1/2) * hop` seconds."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy.fft

from sedlab.errors import SedlabError
from sedlab.features.channels import mixed
from sedlab.features.spectrum import hann, magnitudes, windowed
from sedlab.streams import Apply, Chain, Resample, Stage

# Slaney's mel scale is linear up to this frequency, and logarithmic above.
_KNEE_HZ, _KNEE_MEL, _MELS_PER_NEPER = 1000.0, 15.0, 27 / np.log(6.4)


def to_mel(hz: float) -> float:
    return _KNEE_MEL * min(hz / _KNEE_HZ, 1) + _MELS_PER_NEPER * np.log(max(hz / _KNEE_HZ, 1))


def to_hz(mels: np.ndarray) -> np.ndarray:
    above = np.maximum(mels - _KNEE_MEL, 0)
    return _KNEE_HZ * np.minimum(mels / _KNEE_MEL, 1) * np.exp(above / _MELS_PER_NEPER)


@dataclass(frozen=True)
class LogMel:
    """`log(mel filters @ |spectrum| ** power + floor)` of the mean of the channels, resampled to `rate`.

    `window` and `hop` are in seconds. `hop` is rounded to whole samples, and `window` is at least `hop`.
    """

    rate: int
    window: float
    hop: float
    bands: int = 40
    low: float = 0.0  # Hz
    high: float | None = None  # Hz; half the rate if None
    power: int = 2
    floor: float = 1e-10

    def __post_init__(self) -> None:
        top = self.high or self.rate / 2
        if not (0 < self.rate <= 10**6 and 0 < self.hop <= 10 and 0 < self.window <= 10 and self.floor > 0):
            raise SedlabError(f"{self} has an impossible rate, window, hop or floor")
        if not (0 < self.bands <= 512 and 0 <= self.low <= top - self.bands and self.power in (1, 2)):
            raise SedlabError(f"{self} has impossible bands")
        object.__setattr__(self, "hop", max(round(self.hop * self.rate), 1) / self.rate)
        object.__setattr__(self, "window", max(self.window, self.hop, 2 / self.rate))

    @property
    def frequencies(self) -> np.ndarray:
        """The centre of each band, in Hz."""
        return self._edges[1:-1]

    def stage(self, rate: int, channels: int) -> Stage:
        """From (samples, channels) at `rate` to (frames, bands)."""
        frames = windowed(self._bands, window=len(self._taper), stride=round(self.hop * self.rate))
        return Chain(Apply(mixed), Resample(rate, self.rate, 1), frames)

    def _bands(self, frames: np.ndarray) -> np.ndarray:
        spectra = magnitudes(frames[:, 0], self._taper, size=self.fft_size)
        return np.log(spectra**self.power @ self._filters + np.float32(self.floor))

    @cached_property
    def fft_size(self) -> int:
        """The window, padded with zeros to a fast size at which no band falls between two bins."""
        finest = self.rate / (self._edges[1] - self._edges[0])
        return scipy.fft.next_fast_len(max(len(self._taper), int(np.ceil(finest))), real=True)

    @cached_property
    def _taper(self) -> np.ndarray:
        return hann(round(self.window * self.rate))

    @cached_property
    def _edges(self) -> np.ndarray:
        return to_hz(np.linspace(to_mel(self.low), to_mel(self.high or self.rate / 2), self.bands + 2))

    @cached_property
    def _filters(self) -> np.ndarray:
        """Triangles of unit area: (bins, bands)."""
        bins = scipy.fft.rfftfreq(self.fft_size, 1 / self.rate)[:, None]
        low, centre, high = self._edges[:-2], self._edges[1:-1], self._edges[2:]
        triangles = np.minimum((bins - low) / (centre - low), (high - bins) / (high - centre)).clip(0)
        return (triangles * 2 / (high - low)).astype(np.float32)
