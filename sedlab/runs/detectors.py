"""Detectors as files: an `archive` with a format number."""

from pathlib import Path
from typing import Generic, TypeVar

import msgspec
import numpy as np

from sedlab import archive, streams, systems
from sedlab.errors import SedlabError, one_line
from sedlab.runs import layout
from sedlab.runs.spec import Spec
from sedlab.systems.detector import Detector

D = TypeVar("D")


class _Saved(msgspec.Struct, Generic[D]):
    format: int
    detector: D


class _Named(msgspec.Struct):
    system: str


def save_detector(detector: Detector, path: str | Path) -> None:
    """Write one file that holds all that `detect` needs."""
    archive.write_atomically(Path(path), archive.dumps(_Saved(layout.FORMAT, detector)))


def load_detector(path: str | Path) -> Detector:
    """The detector in a file or in a run's folder. Loading executes none of its content."""
    file = locate(Path(path))
    detector = read_detector(file)
    try:
        _try_out(detector)
    except SedlabError as error:
        raise SedlabError(f"{file}: {error}") from error
    except Exception as error:
        raise SedlabError(f"{file}: damaged: its parts do not fit together ({one_line(error)})") from error
    return detector


def _try_out(detector: Detector) -> None:
    """Types do not say whether shapes agree; a moment of silence does."""
    scores = streams.drain(detector.listening(16_000, 1), [np.zeros((1600, 1), np.float32)])
    detector.decode(scores, name="", duration=0.1)
    str(detector.size)


def read_detector(file: Path) -> Detector:
    """The detector in a file, with only its types checked."""
    data = file.read_bytes()
    layout.check_format(archive.loads(data, layout.Versioned, source=file), file)
    name = archive.loads(data, _Saved[_Named], source=file).detector.system
    if name not in systems.names():
        raise SedlabError(f"{file}: made by the system {name!r}, which this sedlab does not have")
    kind = systems.get(name).detector
    return archive.loads(data, _Saved[kind], source=file).detector  # type: ignore[valid-type]


def locate(path: Path) -> Path:
    """The file itself or, for a run, its first fold's detector: a draft until the fold has finished."""
    if path.is_file():
        return path
    layout.check_folder(path)
    if not (file := layout.best_detector_file(path, Spec.read(path).folds[0])):
        raise SedlabError(f"{path}: the run has no detector yet: resume it")
    return file
