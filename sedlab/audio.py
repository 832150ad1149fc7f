"""Reading audio. Samples are float32 arrays of shape (samples, channels); times are in seconds."""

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


@dataclass(frozen=True)
class AudioInfo:
    rate: int
    channels: int
    samples: int

    @property
    def duration(self) -> float:
        return self.samples / self.rate


@contextmanager
def opened(path: Path) -> Iterator[soundfile.SoundFile]:
    if not path.is_file():
        raise SedlabError(f"{path}: no such file")
    try:
        with soundfile.SoundFile(path) as file:
            if file.frames == 0:
                raise SedlabError(f"{path}: the audio has no samples")
            yield file
    except soundfile.LibsndfileError as error:
        raise SedlabError(f"{path}: cannot be read as audio ({error.error_string})") from error


def info(path: Path) -> AudioInfo:
    with opened(path) as file:
        return AudioInfo(file.samplerate, file.channels, file.frames)


def blocks(path: Path, *, start: float = 0.0, stop: float | None = None) -> Iterator[np.ndarray]:
    """The samples from `start` to `stop`, a few seconds at a time."""
    with opened(path) as file:
        position = file.seek(min(max(round(start * file.samplerate), 0), file.frames)) if start else 0
        end = file.frames if stop is None else min(round(stop * file.samplerate), file.frames)
        while len(block := file.read(min(BLOCK, max(end - position, 0)), dtype="float32", always_2d=True)):
            if not np.isfinite(block).all():
                time = (position + np.argmin(np.isfinite(block).all(axis=1))) / file.samplerate
                raise SedlabError(f"{path}: the sample at {time:.3f} s is not a finite number")
            position += len(block)
            yield block


def read(path: Path, *, start: float = 0.0, stop: float | None = None) -> np.ndarray:
    """The samples from `start` to `stop`, all at once: for clips and excerpts."""
    nothing = np.empty((0, info(path).channels), np.float32)
    return np.concatenate([nothing, *blocks(path, start=start, stop=stop)])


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
