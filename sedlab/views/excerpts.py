"""What a browser is sent of a recording: short sounds and small pictures, whatever its length."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.lib.stride_tricks import sliding_window_view

from sedlab import audio
from sedlab.features.spectrum import hann, magnitudes

LONGEST = 10.0  # seconds of sound in one excerpt
PEAK, MOST_GAIN = 0.9, 100.0  # quiet recordings are raised to the peak, by 40 dB at most
ROWS, COLUMNS = 192, 1000
_READ_WHOLE = 2**22  # samples; of a longer stretch, only a few windows for each column are read


@dataclass(frozen=True)
class Excerpt:
    flac: bytes
    start: float
    stop: float
    gain: float


@dataclass(frozen=True)
class Picture:
    levels: np.ndarray  # (rows, columns) in dB, the lowest frequency first
    frequencies: np.ndarray  # (rows,) in Hz


def excerpt(path: Path, start: float, stop: float, *, most_gain: float = MOST_GAIN) -> Excerpt:
    """At most `LONGEST` seconds from `start`, in at most two channels, at a rate that browsers play."""
    info = audio.info(path)
    start = min(max(start, 0), max(info.duration - 0.01, 0))
    stop = min(max(stop, start + 0.01), start + LONGEST, info.duration)
    samples, rate = audio.read(path, start=start, stop=stop)[:, :2], min(max(info.rate, 8000), 48_000)
    if rate != info.rate:
        samples = soxr.resample(samples, info.rate, rate)
    gain = PEAK / max(float(np.abs(samples).max(initial=0)), PEAK / most_gain)
    buffer = io.BytesIO()
    soundfile.write(buffer, samples * gain, rate, format="FLAC", subtype="PCM_16", compression_level=0)
    return Excerpt(buffer.getvalue(), start, stop, gain)


def spectrogram(
    path: Path,
    start: float,
    stop: float,
    low: float,
    high: float,
    *,
    columns: int = COLUMNS,
    rows: int = ROWS,
) -> Picture:
    """From `start` to `stop` seconds and `low` to `high` Hz, on a mel scale. A cell is its loudest part."""
    rate = audio.info(path).rate
    first, count = round(start * rate), max(round((stop - start) * rate), 1)
    wanted = np.clip(count / 100, rate / 250, rate / 25) * max(1, rate / 16 / max(high - low, 1))
    window = 2 ** int(np.clip(np.log2(wanted), 6, 13))
    looks = int(np.clip(count / columns / window, 1, 4 if count <= _READ_WHOLE else 2))
    starts = (
        first + ((np.arange(columns * looks) + 0.5) * count / (columns * looks)).astype(int) - window // 2
    )
    size = max(window, 1024)
    spectra = magnitudes(_windows(path, starts, window), hann(window), size=size)
    spectra = spectra.reshape(columns, looks, -1).max(axis=1)
    edges = 700 * np.expm1(np.linspace(np.log1p(low / 700), np.log1p(high / 700), rows + 1))
    bins = np.minimum(np.rint(edges * size / rate).astype(int), size // 2)
    cells = np.maximum.reduceat(spectra[:, : bins[-1] + 1], bins[:-1], axis=1)
    return Picture(20 * np.log10(cells.T * (4 / window) + 1e-7), (edges[1:] + edges[:-1]) / 2)


def _windows(path: Path, starts: np.ndarray, length: int) -> np.ndarray:
    """The mean of the channels from each of the ascending `starts`, with zeros beyond the ends."""
    with audio.opened(path) as file:

        def read(first: int, count: int) -> np.ndarray:
            file.seek(min(max(first, 0), file.frames))
            skipped = min(max(-first, 0), count)
            block = file.read(count - skipped, dtype="float32", always_2d=True)
            samples = np.zeros(count, np.float32)
            samples[skipped : skipped + len(block)] = block @ np.full(file.channels, 1 / file.channels, "f")
            return np.nan_to_num(samples, copy=False, posinf=0, neginf=0)

        span = int(starts[-1] - starts[0]) + length
        if span <= _READ_WHOLE:
            return sliding_window_view(read(int(starts[0]), span), length)[starts - starts[0]]
        return np.stack([read(first, length) for first in starts.tolist()])
