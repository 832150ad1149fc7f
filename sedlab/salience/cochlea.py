"""The auditory spectrogram of Chi, Ru and Shamma (2005), with filters of our own design."""

import functools

import numba
import numpy as np

from sedlab import streams

RATE = 16_000
CENTRES = 440 * 2 ** (np.arange(-31, 98) / 24)  # Hz, of the 129 filters
FREQUENCIES = CENTRES[1:]  # Hz, of the 128 channels: each is the difference of two adjacent filters
MEMBRANE = 0.0005  # seconds: the hair cell's low-pass
LEAK = 0.8  # frames: the time constant of the integration

# A filter is three resonances, broader towards the low side. Two notches just above them make
# the upper skirt steep. Frequencies are multiples of the centre; the last section's zeros are at 0 Hz.
_POLES = np.array([1.04, 0.99, 0.8])
_QUALITIES = np.array([20.0, 8.0, 1.5])
_NOTCHES = np.array([1.12, 1.3, 0.0])


@functools.cache
def sections() -> np.ndarray:
    """b1, b2, a1 and a2 of each filter's monic biquads, by the matched z-transform: (3, 4, 129)."""
    centres = 2 * np.pi * CENTRES / RATE
    angles = np.outer(_POLES, centres)
    radii = np.exp(-angles / (2 * _QUALITIES[:, None]))
    notches = np.minimum(np.outer(_NOTCHES, centres), np.pi)
    return np.stack(
        [-2 * np.cos(notches), np.ones_like(radii), -2 * radii * np.cos(angles), radii**2], axis=1
    )


@functools.cache
def gains() -> np.ndarray:
    """What gives each filter a gain of one at its centre: (129,)."""
    delay = np.exp(-2j * np.pi * CENTRES / RATE)
    b1, b2, a1, a2 = sections().transpose(1, 0, 2)
    return np.abs((1 + a1 * delay + a2 * delay**2) / (1 + b1 * delay + b2 * delay**2)).prod(axis=0)


def frame_samples(frame: float) -> int:
    """A frame's length in whole samples."""
    return max(round(frame * RATE), 1)


def stage(rate: int, channels: int, *, frame: float = 0.01) -> streams.Stage:
    """From samples to amplitudes: (frames, 128). Channels are averaged."""
    mono = streams.Apply(lambda samples: samples @ np.full((channels, 1), 1 / channels, np.float32))
    return streams.Chain(mono, streams.Resample(rate, RATE, 1), _Cochlea(frame_samples(frame)))


class _Cochlea:
    def __init__(self, hop: int) -> None:
        self.hop = hop
        self.waiting = np.empty(0, np.float32)
        self.state = np.zeros((8, len(CENTRES)), np.float32)
        self.filters = np.vstack([*sections(), gains()]).astype(np.float32)

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray | None:
        samples = np.concatenate([self.waiting, chunk[:, 0]])
        whole = len(samples) if last else len(samples) // self.hop * self.hop
        self.waiting = samples[whole:]
        return _listen(samples[:whole], self.filters, self.state, self.hop) if whole or last else None


@numba.njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _listen(samples: np.ndarray, filters: np.ndarray, state: np.ndarray, hop: int) -> np.ndarray:
    """The integrators at the end of each frame. Filters are the innermost loop, so they run as SIMD."""
    one, zero, count = np.float32(1), np.float32(0), len(CENTRES)
    membrane = np.float32(1 - np.exp(-1 / (MEMBRANE * RATE)))
    leak = np.float32(1 - np.exp(-1 / (LEAK * hop)))
    frames = np.empty((-(-len(samples) // hop), count - 1), np.float32)
    wave, cells, levels = np.empty(count, np.float32), state[6], state[7]
    for time, sample in enumerate(samples):
        # The faint tone keeps the filters out of denormal numbers, which are slow, in digital silence.
        sample += np.float32(1e-18 if time % 3 else -2e-18)
        for k in range(count):
            wave[k] = filters[12, k] * sample
        for section in range(3):
            row, slot = 4 * section, 2 * section
            for k in range(count):
                x = wave[k]
                wave[k] = y = x + state[slot, k]
                state[slot, k] = filters[row, k] * x - filters[row + 2, k] * y + state[slot + 1, k]
                state[slot + 1, k] = filters[row + 1, k] * x - filters[row + 3, k] * y
        for k in range(count):
            cells[k] += membrane * (wave[k] / (one + abs(wave[k])) - cells[k])
        for k in range(count - 1):
            levels[k] += leak * (max(cells[k] - cells[k + 1], zero) - levels[k])
        if (time + 1) % hop == 0 or time + 1 == len(samples):
            frames[time // hop] = levels[:-1]
    return frames
