"""Reading audio. Samples are float32 arrays of shape (samples, channels); times are in seconds."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soundfile

from sedlab.errors import SedlabError

SUFFIXES = (".wav", ".flac", ".ogg", ".mp3", ".aif", ".aiff")
BLOCK = 2**19
MAX_HOURS = 168  # of one recording
RATES = (200, 1_536_000)  # the lowest and the highest, in Hz
LOUDEST = 1e12  # a sample's size: its square must fit into float32, many times over

_FLOATING = ("FLOAT", "DOUBLE")
_MP3_LEAD = 2**15  # samples that are decoded before an excerpt, as a frame may lean on earlier ones
_UNKNOWN_SIZES = (0xFFFFFFFF, 0x80000000, 0x7FFFFFFF, 0x7FFFF000)  # what programs that write to a pipe state


@dataclass(frozen=True)
class AudioInfo:
    rate: int
    channels: int
    samples: int

    @property
    def duration(self) -> float:
        return self.samples / self.rate


class _File(soundfile.SoundFile):
    def seekable(self) -> bool:
        """Otherwise soundfile seeks after every read, and an MP3 decoder then drops some frames."""
        return False


@contextmanager
def opened(path: Path) -> Iterator[soundfile.SoundFile]:
    """The open file, if its header is sound. Whatever then fails in reading it is a `SedlabError`."""
    try:
        if not path.is_file():
            raise SedlabError(f"{path}: no such file")
        if path.suffix.lower() == ".raw":
            raise SedlabError(f"{path}: raw audio does not state its format; convert it to WAV")
        with _File(path) as file:
            if fault := _header_fault(file):
                raise SedlabError(f"{path}: {fault}")
            yield file
    except soundfile.LibsndfileError as error:
        raise SedlabError(f"{path}: cannot be read as audio ({error.error_string})") from error
    except OSError as error:
        raise SedlabError(f"{path}: {error.strerror}") from error


def _header_fault(file: soundfile.SoundFile) -> str | None:
    seconds = file.frames / file.samplerate
    if not file.frames:
        return "the audio has no samples"
    if not RATES[0] <= file.samplerate <= RATES[1]:
        return f"a sample rate must be from {RATES[0]:,} to {RATES[1]:,} Hz, not {file.samplerate:,}"
    if seconds > MAX_HOURS * 3600:
        return f"a recording must state its length, and may last {MAX_HOURS} hours at most"
    return f"the audio is cut off at {seconds:.3f} s" if _is_cut(file.extra_info) else None


def _is_cut(log: str) -> bool:
    """libsndfile reads a cut WAV, AIFF or Ogg file as a shorter one, and tells only its log."""
    if sizes := re.search(r"^ *(?:data|SSND|Riff size|riff) : (\d+) \(should be (\d+)\)", log, re.MULTILINE):
        stated, actual = map(int, sizes.groups())
        return stated > actual + 8 and stated not in _UNKNOWN_SIZES
    return "lacks an end-of-stream" in log


def info(path: Path) -> AudioInfo:
    """What the header says, after a look at whether a FLAC file is as long as that."""
    with opened(path) as file:
        if file.format == "FLAC" and not _has_sample(file, file.frames - 1):
            raise SedlabError(f"{path}: the audio is cut off before {file.frames / file.samplerate:.3f} s")
        return AudioInfo(file.samplerate, file.channels, file.frames)


def _has_sample(file: soundfile.SoundFile, position: int) -> bool:
    try:
        return file.seek(position) == position and len(file.read(1)) == 1
    except soundfile.LibsndfileError:
        return False


def _slack(file: soundfile.SoundFile) -> int:
    """Samples that may be absent at the end: the length of an MP3 file can be an estimate."""
    return file.frames // 100 + 2304 if file.format == "MP3" else 0


def blocks(path: Path, *, start: float = 0.0, stop: float | None = None) -> Iterator[np.ndarray]:
    """The samples from `start` to `stop`, a few seconds at a time."""
    with opened(path) as file:
        rate, size = file.samplerate, BLOCK // -(-file.channels // 8)
        first = min(max(round(start * rate), 0), file.frames)
        end = file.frames if stop is None else min(round(stop * rate), file.frames)
        if 0 < first < end:
            lead = min(first, _MP3_LEAD) if file.format == "MP3" else 0
            file.seek(first - lead)
            file.read(lead)
        for position in range(first, end, size):
            block = np.zeros((min(size, end - position), file.channels), np.float32)
            reached = position + _fill(block, file)
            if reached < min(position + len(block), file.frames - _slack(file)):
                raise SedlabError(f"{path}: the audio is cut off or damaged after {reached / rate:.3f} s")
            if file.subtype in _FLOATING and not np.abs(block).max() <= LOUDEST:
                at = np.argmin(np.abs(block).ravel() <= LOUDEST)
                time = (position + at // file.channels) / rate
                raise SedlabError(f"{path}: the sample at {time:.3f} s is {_described(block.flat[at])}")
            yield block


def _fill(block: np.ndarray, file: soundfile.SoundFile) -> int:
    """How many samples could be read into the block: none, if the decoder fails in it."""
    try:
        return len(file.read(out=block))
    except soundfile.LibsndfileError:
        return 0


def _described(sample: float) -> str:
    return f"too large ({sample:g})" if np.isfinite(sample) else f"not a finite number ({sample})"


def read(path: Path, *, start: float = 0.0, stop: float | None = None) -> np.ndarray:
    """The samples from `start` to `stop`, all at once: for clips and excerpts."""
    pieces = list(blocks(path, start=start, stop=stop))
    return np.concatenate(pieces) if pieces else np.empty((0, info(path).channels), np.float32)


def check_samples(path: Path) -> None:
    """Raise now what reading would, where a header cannot tell: NaN samples, or a cut MP3 file."""
    with opened(path) as file:
        doubtful = file.subtype in _FLOATING or file.format == "MP3"
    for _ in blocks(path) if doubtful else ():
        pass


def find(paths: Iterable[Path]) -> list[Path]:
    """Each path itself or, for a folder, the audio files anywhere below it."""
    found: list[Path] = []
    for path in paths:
        below = sorted(filter(_is_audio, path.rglob("*"))) if path.is_dir() else [path]
        if not below:
            raise SedlabError(f"{path}: the folder holds no audio ({', '.join(SUFFIXES)})")
        found += below
    return list(dict.fromkeys(found))


def _is_audio(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES and not path.name.startswith(".") and not path.is_dir()
