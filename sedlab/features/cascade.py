"""Wavelet, modulus, wavelet, modulus: the costly part of scattering, on one block of samples.

Each modulus is computed at a low rate of its own, and leaves as four numbers for each cell of `stride`
samples. From those, its integral against any function that is a cubic within the cell follows exactly.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np
import scipy.fft

from sedlab.features.wavelets import Bands, Morlet

NODES = (1 + np.polynomial.chebyshev.chebpts1(4)) / 2  # where in a cell that function is to be taken

_LANES = 4  # rows that SciPy's FFT takes at once


def round_size(size: int) -> int:
    """Round up to 2^k or 3 * 2^k. These are fast, and few enough for SciPy to keep all their plans."""
    step = 2 ** (size.bit_length() - 2)
    return -(-size // step) * step


class Cascade:
    """The filters for blocks of up to `cells` cells. Convolution is circular, so blocks need margins."""

    def __init__(self, first: Sequence[Morlet], second: Sequence[Morlet], stride: int, cells: int) -> None:
        # Once glibc has seen a large block freed, it keeps freed memory instead of returning it to the
        # system after each FFT. That saves the quarter of the time that would go to page faults.
        np.empty(31 * 2**20, np.uint8)
        self.stride, self.cells = stride, cells
        self.first = [self._first(first[row : row + _LANES], second) for row in range(0, len(first), _LANES)]
        self.second = [self._second(child) for child in second]
        self.parents = [sum(parent.feeds(child) for parent in first) for child in second]
        edges = np.cumsum([0, *(bands.size // 2 + 1 for bands in self.first for _ in bands.starts)])
        self.spans = np.column_stack([edges[:-1], edges[1:]])  # of the first moduli's spectra, end to end

    # A modulus has no band limit. These rates are about the lowest that keep a path within 2% of kymatio's.

    def _first(self, parents: Sequence[Morlet], second: Sequence[Morlet]) -> Bands:
        fastest = max((child.xi for child in second if parents[0].feeds(child)), default=0)
        return self._bands(parents, max(11 * parents[0].sigma, 4 * fastest))

    def _second(self, child: Morlet) -> Bands:
        aliases_average_out = child.sigma * self.stride > 64
        return self._bands([child], (3.5 if aliases_average_out else 5) * child.sigma)

    def _bands(self, wavelets: Sequence[Morlet], rate: float) -> Bands:
        per_cell = round_size(max(math.ceil(rate * self.stride), self.stride // 512, 6))
        return Bands(wavelets, length=self.cells * self.stride, size=self.cells * per_cell)

    def __call__(self, samples: np.ndarray) -> np.ndarray:
        """The samples themselves, then both orders of moduli: (nodes, paths, cells)."""
        samples = np.pad(samples, (0, self.cells * self.stride - len(samples)))
        half = scipy.fft.rfft(samples, norm="forward")
        spectrum = np.concatenate([half, half[-2 : len(half) // 2 - 2 : -1].conj()])  # past Nyquist
        paths, envelopes = [self._at_nodes(samples[None])], []
        for bands in self.first:
            paths.append(self._at_nodes(moduli := bands.moduli(spectrum, np.array([[0, len(spectrum)]]))))
            envelopes.append(scipy.fft.rfft(moduli, norm="forward"))
        spectra = np.concatenate(envelopes, axis=None)
        for bands, parents in zip(self.second, self.parents, strict=True):
            paths.append(self._at_nodes(bands.moduli(spectra, self.spans[:parents])))
        return np.concatenate(paths, axis=1)

    def _at_nodes(self, signals: np.ndarray) -> np.ndarray:
        cells = signals.reshape(len(signals) * self.cells, -1)
        weights = _node_weights(cells.shape[1])
        nodes = weights[:-1].T @ cells.T
        nodes[:, :-1] += weights[-1:].T * cells[1:, 0]
        return nodes.reshape(len(NODES), -1, self.cells)


@functools.cache
def _node_weights(samples: int) -> np.ndarray:
    """Each node's Lagrange polynomial across a cell, weighted by the trapezoid rule: (samples + 1, nodes)."""
    powers = np.vander(np.linspace(0, 1, samples + 1), len(NODES))
    powers[[0, -1]] /= 2
    return (powers @ np.linalg.inv(np.vander(NODES)) / samples).astype(np.float32)
