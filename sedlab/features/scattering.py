"""The second-order scattering transform (Andén and Mallat, 2014), with kymatio's filters.

    S0 = x * phi        S1 = |x * psi1| * phi        S2 = ||x * psi1| * psi2| * phi

Time is cut into cells of one window each, and frame `i` is centred on the middle of cell `i`. The Gaussian
`phi` spans 17 cells but is almost a cubic within each. So each modulus is first reduced to four numbers a
cell, and averaged in a second stage: the costly blocks then overlap only by the reach of the wavelets.
"""

import functools
import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from sedlab.errors import SedlabError
from sedlab.features.cascade import NODES, Cascade, round_size
from sedlab.features.channels import first
from sedlab.features.wavelets import Morlet, filter_bank, gaussian
from sedlab.streams import Apply, Blocks, Chain, Resample, Stage

FLOOR = np.float32(2**-20)

_PHI_SIGMA = 1 / (2 * np.pi * 0.1)  # in cells: kymatio's 0.1 / T in frequency
_PHI_REACH = 8  # cells on each side
_WAVELET_REACH = 2  # cells on each side, for both orders together
_BLOCK = 3 * 2**16  # samples, unless that is under 32 cells


@dataclass(frozen=True)
class Scattering:
    """The log scattering paths of the first channel, resampled to `rate`. Make one with `design`.

    The paths are order 0, then order 1 from high to low, then order 2 by modulation and then by parent.
    """

    rate: int
    stride: int  # samples in a window: kymatio's T
    first: tuple[Morlet, ...]
    second: tuple[Morlet, ...]

    def __post_init__(self) -> None:
        if not (1000 <= self.rate <= 10**6 and 32 <= self.stride <= 2**18):
            raise SedlabError(f"scattering cannot take windows of {self.stride} samples at {self.rate} Hz")
        for bank in self.first, self.second:
            octaves = [wavelet.octave for wavelet in bank]
            if not 0 < len(bank) <= 200 or octaves != sorted(octaves):
                raise SedlabError("a filter bank must hold 1 to 200 wavelets, from high to low")
            if sum(w.xi for w in bank) > 8 or min(w.sigma for w in bank) * self.stride < 0.3:
                raise SedlabError("a filter bank is too dense, or its wavelets outlast the window")
        if not self.first[0].feeds(self.second[0]):
            raise SedlabError("every second-order wavelet needs a parent")

    @classmethod
    def design(cls, rate: int, window: float) -> "Scattering":
        """Q = (8, 1) and J = log2(T) - 2, where T is the power of two nearest to `window` seconds."""
        octaves = max(round(math.log2(window * rate)), 5)
        return cls(rate, 2**octaves, filter_bank(octaves - 2, 8), filter_bank(octaves - 2, 1, top=1))

    @property
    def hop(self) -> float:
        """Seconds between frames: one window."""
        return self.stride / self.rate

    @property
    def width(self) -> int:
        return 1 + len(self.first) + len(self.pairs)

    @cached_property
    def pairs(self) -> np.ndarray:
        """Each second-order path's places in `first` and in `second`: (paths, 2)."""
        slower = [[parent.feeds(child) for parent in self.first] for child in self.second]
        return np.argwhere(np.reshape(slower, (-1, len(self.first))))[:, ::-1]

    @property
    def frequencies(self) -> np.ndarray:
        """Each path's acoustic and modulation frequency in Hz, or 0 where it has none: (width, 2)."""
        firsts = [(parent.xi, 0.0) for parent in self.first]
        seconds = [(self.first[parent].xi, self.second[child].xi) for parent, child in self.pairs]
        return self.rate * np.array([(0.0, 0.0), *firsts, *seconds])

    def stage(self, rate: int, channels: int) -> Stage:
        """From (samples, channels) at `rate` to (frames, width)."""
        return Chain(Apply(first), Resample(rate, self.rate, 1), self.coefficients(), Apply(self.logs))

    def coefficients(self) -> Stage:
        """From (samples, 1) at `self.rate` to S0, S1 and S2 as they are: (frames, width)."""
        cells = max(_BLOCK // self.stride, 32) - 2 * _WAVELET_REACH
        margin, reach = _WAVELET_REACH * self.stride, _PHI_REACH * len(NODES)
        return Chain(
            Blocks(self._cells, frames=cells, stride=self.stride, before=margin, after=margin),
            Blocks(
                _averaged, frames=cells // 2, stride=len(NODES), before=reach, after=reach, pad="symmetric"
            ),
        )

    def logs(self, coefficients: np.ndarray) -> np.ndarray:
        """Divide each second-order path by its parent, and take the logarithm of all."""
        paths = np.abs(coefficients)
        paths[:, 1 + len(self.first) :] /= paths[:, 1 + self.pairs[:, 0]] + FLOOR
        return np.log(paths + FLOOR)

    def _cells(self, block: np.ndarray) -> np.ndarray:
        """Every path before averaging, for a block with its margins: (cells * nodes, width)."""
        cells = len(block) // self.stride
        paths = _cascade(self.first, self.second, self.stride, round_size(cells))(block[:, 0])
        return paths[:, :, _WAVELET_REACH : cells - _WAVELET_REACH].transpose(2, 0, 1).reshape(-1, self.width)


_cascade = functools.lru_cache(maxsize=32)(Cascade)


def _averaged(nodes: np.ndarray) -> np.ndarray:
    """Convolve with phi, and keep the middle of each cell."""
    offsets = (np.arange(-_PHI_REACH, _PHI_REACH + 1)[:, None] + NODES - 0.5).ravel()
    phi = gaussian(offsets / _PHI_SIGMA) / (_PHI_SIGMA * np.sqrt(2 * np.pi))
    windows = sliding_window_view(nodes, len(phi), axis=0)[:: len(NODES)]
    return windows @ phi.astype(np.float32)
