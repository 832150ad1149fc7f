"""Events in many files, on many workers."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from sedlab import audio, events
from sedlab.errors import SedlabError, one_line
from sedlab.runs.detectors import load_detector
from sedlab.runs.workers import Workers, hire
from sedlab.systems.detector import Detector

Finder = Callable[[Path], pd.DataFrame]


@dataclass(frozen=True)
class Found:
    """One file's events, or why it has none."""

    name: str
    events: pd.DataFrame
    failure: str | None = None


def detect(
    detector: Detector | str | Path,
    *paths: str | Path,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
) -> pd.DataFrame:
    """The events in audio files and in folders of them. `detector` may be a run's folder or a saved one."""
    detector = detector if isinstance(detector, Detector) else load_detector(detector)
    tables = []
    for found in search(detector.detect, names(paths), workers=workers, scheduler=scheduler):
        if found.failure:
            raise SedlabError(found.failure)
        tables.append(found.events)
    return events.joined(tables)


def names(paths: Iterable[str | Path]) -> list[str]:
    """Each file as it was given, and each audio file in a folder after the folder as it was given."""
    found: list[str] = []
    for given in map(str, paths):
        if Path(given).is_dir():
            prefix = given if given.endswith((os.sep, "/")) else given + os.sep
            found += (prefix + str(path.relative_to(given)) for path in audio.find([Path(given)]))
        else:
            found.append(given)
    return list(dict.fromkeys(found))


def search(
    find: Finder, files: list[str], *, workers: int | Workers | None = None, scheduler: str | None = None
) -> Iterator[Found]:
    """What `find` gives for each file, in order. A file that cannot be read costs the others nothing."""
    with hire(workers, scheduler) as hired:
        # A cluster's workers have another working folder.
        paths = [Path(name).absolute() if hired.remote else Path(name) for name in files]
        with contextlib.closing(hired.map(find, paths)) as futures:
            for name, future in zip(files, futures, strict=True):
                yield _found(name, future)


def _found(name: str, future: Future[pd.DataFrame]) -> Found:
    try:
        name.encode()
        return Found(name, future.result().assign(filename=name))
    except UnicodeEncodeError:
        failure = f"{name}: the name is not valid UTF-8: rename the file"
    except (SedlabError, OSError) as error:
        failure = one_line(error)
    return Found(name, events.table(columns=events.ESTIMATE), failure)
