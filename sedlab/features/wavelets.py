"""Morlet wavelets, applied only within their own bands. Frequencies are in cycles per sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numba
import numpy as np
import scipy.fft

REACH = 4.5  # a wavelet is cut off this many sigmas from its centre, at 4e-5 of its peak


@dataclass(frozen=True)
class Morlet:
    """A Gaussian of width `sigma` around `xi`, less one around zero that cancels its mean."""

    xi: float
    sigma: float

    def __post_init__(self) -> None:
        if not (0 < 2 * self.sigma < self.xi < 0.5 and -0.25 <= self.band[0] < self.band[1] <= 0.75):
            raise ValueError(f"no wavelet has its centre at {self.xi} and a width of {self.sigma}")

    @property
    def octave(self) -> int:
        """How often the sample rate could be halved, and leave five sigmas of its band below Nyquist."""
        return max(math.floor(-math.log2(self.xi + 5 * self.sigma)) - 1, 0)

    @property
    def _kappa(self) -> float:
        return np.exp(-0.5 * (self.xi / self.sigma) ** 2)

    @property
    def band(self) -> tuple[float, float]:
        """The lowest and the highest frequency that it passes."""
        reach = REACH * self.sigma
        low = self.xi - reach if self.xi > reach else -np.sqrt(reach**2 - self.xi**2)
        return low, self.xi + reach

    def feeds(self, child: "Morlet") -> bool:
        """Whether its modulus changes fast enough for `child` to find energy there, by kymatio's rule."""
        return child.octave > self.octave

    def response(self, frequencies: np.ndarray) -> np.ndarray:
        """Its real Fourier transform, scaled so that its modulus in time sums to one."""
        times = np.linspace(-5, 5, 501)
        carrier = np.abs(np.exp(1j * times * self.xi / self.sigma) - self._kappa)
        norm = np.average(carrier, weights=gaussian(times))
        gabor, mean = gaussian((frequencies - self.xi) / self.sigma), gaussian(frequencies / self.sigma)
        return (gabor - self._kappa * mean) / norm


def gaussian(sigmas: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * sigmas**2)


def filter_bank(octaves: int, per_octave: int, *, top: int = 0) -> tuple[Morlet, ...]:
    """kymatio's wavelets for J = `octaves` and Q = `per_octave`, from octave `top` downwards."""
    from kymatio.scattering1d.filter_bank import compute_params_filterbank

    bank = zip(*compute_params_filterbank(0.1 / 2**octaves, per_octave, alpha=5.0), strict=True)
    return tuple(Morlet(xi, sigma) for xi, sigma, octave in bank if octave >= top)


class Bands:
    """Wavelets laid on the bins of a `length`-point spectrum, with `size` points of output each."""

    def __init__(self, wavelets: Sequence[Morlet], *, length: int, size: int) -> None:
        bands = np.array([wavelet.band for wavelet in wavelets]) * length
        self.starts = np.floor(bands[:, 0]).astype(int)
        width = int(np.ceil(bands[:, 1] - self.starts).max())
        bins = self.starts[:, None] + np.arange(width)
        self.responses = np.stack(list(map(Morlet.response, wavelets, bins / length)), dtype=np.float32)
        self.size = size

    def moduli(self, spectra: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """The moduli of filtered signals: a row for each wavelet or, with one wavelet, for each signal.

        Each of `spans` is where a real signal's bins lie in `spectra`, from zero upwards. Any more are zero.

        A modulus does not depend on where its band lies, so the band is moved to zero and inverted at
        its own small size. Bins beyond `size` are folded back, which samples the signal exactly.
        """
        folded = _folded(spectra, spans, self.starts, self.responses, self.size)
        return np.abs(scipy.fft.ifft(folded, norm="forward", overwrite_x=True))


@numba.njit(cache=True, nogil=True)
def _folded(
    spectra: np.ndarray, spans: np.ndarray, starts: np.ndarray, responses: np.ndarray, size: int
) -> np.ndarray:
    folded = np.zeros((max(len(spans), len(starts)), size), np.complex64)
    for row in range(len(folded)):
        (first, end), start = spans[row % len(spans)], starts[row % len(starts)]
        bins, response, negative = spectra[first:end], responses[row % len(starts)], max(-start, 0)
        _add(folded[row], 0, np.conj(bins[negative:0:-1]), response)
        _add(folded[row], negative, bins[start + negative :], response[negative:])
    return folded


@numba.njit(cache=True, nogil=True)
def _add(total: np.ndarray, place: int, bins: np.ndarray, response: np.ndarray) -> None:
    """Add the products from `place` on, wrapping around."""
    done, count = 0, min(len(bins), len(response))
    while done < count:
        sums, some, gains = total[(place + done) % len(total) :], bins[done:count], response[done:]
        for at in range(min(len(sums), len(some))):
            sums[at] += np.complex64(complex(some[at].real * gains[at], some[at].imag * gains[at]))
        done += len(sums)
