"""All that a page may touch: one folder of runs, and the data sets that were named at start-up.

Names, paths and runs come from a browser or from a stranger, so pages reach files through here alone.
"""

import argparse
import functools
import itertools
import math
import re
import sys
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import xxhash

from sedlab import runs
from sedlab.datasets import Corrections, Dataset, Recording, load_dataset
from sedlab.errors import SedlabError
from sedlab.runs import Run, list_runs
from sedlab.runs.spec import Spec

DEMO = "demo"
LISTING_AGE = 3.0  # seconds
OPEN_RUNS = 16
_STARTING = threading.Lock()  # two pages must not choose one name


class Workspace:
    """Shared by all pages of a process, so that each finds the same runs. The demo is always at hand."""

    def __init__(self, folder: str | Path = "runs", data: Sequence[str | Path] = ()):
        self.folder = Path(folder).resolve()
        self.sources = tuple(dict.fromkeys([*map(_source, data), DEMO]))
        for source in self.sources:
            if source != DEMO and not Path(source).exists():
                raise SedlabError(f"{source}: no such file or folder")
        self._listed: tuple[float, list[str]] = (-math.inf, [])
        self._runs: dict[str, Run] = {}
        self._datasets: dict[tuple[str, str | None], Dataset] = {}
        self._audio: dict[str, set[Path]] = {}
        self._corrections: dict[str, Corrections] = {}

    @classmethod
    def around(cls, run: Run) -> "Workspace":
        """For a run that the user holds in a notebook: its neighbours, and its data."""
        source = run.spec.data
        workspace = cls(run.path.resolve().parent, [source] if Path(source).exists() else [])
        workspace._keep(run)
        return workspace

    @property
    def titles(self) -> dict[str, str]:
        """The data sets by short names, as a `Select` takes them."""
        names = ["demo (synthetic)" if source == DEMO else Path(source).name for source in self.sources]
        pairs = zip(names, self.sources, strict=True)
        return {name if names.count(name) == 1 else source: source for name, source in pairs}

    def run_names(self, *, fresh: bool = False) -> list[str]:
        """The runs in and below the folder, newest first. The list may be a few seconds old."""
        if fresh or time.monotonic() > self._listed[0] + LISTING_AGE:
            paths = filter(self._holds, list_runs(self.folder))
            self._listed = time.monotonic(), [path.relative_to(self.folder).as_posix() for path in paths]
        return self._listed[1]

    def name_of(self, run: Run) -> str:
        return run.path.resolve().relative_to(self.folder).as_posix()

    def run(self, name: str) -> Run:
        run, path = self._runs.get(name), self.path(name)
        if run is None or run.spec != Spec.read(path):
            run = Run(path)
        return self._keep(run)

    def start(self, source: str, *, system: str, crossval: bool = False, **options: Any) -> Run:
        """A new run in the background, with the options of `train` or, likewise, of `crossval`."""
        group = options.get("group")
        self._datasets.pop((_source(source), group), None)  # its labels may have been edited since
        dataset = self.dataset(source, group=group)
        with _STARTING:
            out = self.new_path(f"{Path(source).stem}-{system}")
            run = (runs.crossval if crossval else runs.train)(
                dataset, out=out, system=system, wait=False, **options
            )
        self.run_names(fresh=True)
        return self._keep(run)

    def check(self, run: Run) -> None:
        """Refuses a run whose data is not in the workspace. Call it before resuming or replaying one."""
        if _source(run.spec.data) not in self.sources:
            self.dataset(run.spec.data, group=run.spec.group)

    def dataset(self, source: str, *, group: str | None = None) -> Dataset:
        """A named data set, or one in the folder (corrected labels) whose audio is in the workspace."""
        source = _source(source)
        if source in self.sources:
            if (source, group) not in self._datasets:
                self._datasets[source, group] = load_dataset(source, group=group)
            return self._datasets[source, group]
        if not self._holds(Path(source)):
            raise SedlabError(f"{source} was not named at start-up: serve again with --data {source}")
        dataset = load_dataset(source, group=group)
        for recording in recordings(dataset):
            self.audio(recording.path)
        return dataset

    def dataset_of(self, run: Run, fold: int | None = None) -> Dataset:
        """The data that a run, or one of its folds, was trained and tested on."""
        self.check(run)
        return run.dataset(fold)

    def corrections(self, run: Run) -> Corrections:
        """The decisions about the labels that a run began with. All pages share them, and they last."""
        spec = run.spec
        key = xxhash.xxh3_64_hexdigest(f"{spec.data} {spec.fingerprint}".encode())
        if key not in self._corrections:
            self.check(run)
            journal = self.path(f"labels/decisions-{key}.json")
            self._corrections[key] = Corrections(load_dataset(spec.data, group=spec.group), journal=journal)
        return self._corrections[key]

    def audio(self, path: Path) -> Path:
        """`path`, if it is in the folder or is a recording of a named data set."""
        if self._holds(path) or any(path.resolve() in self._audio_of(source) for source in self.sources):
            return path
        raise SedlabError(f"{path} is not part of the data sets that were named at start-up")

    def path(self, name: str) -> Path:
        """The place of `name` in the folder."""
        path = self.folder / name
        if "\0" in name or not self._holds(path):
            raise SedlabError(f"{name!r} is not inside {self.folder}")
        return path

    def new_path(self, stem: str, suffix: str = "", *, under: str = "") -> Path:
        """A place to write that is not taken: `stem`, made fit for a file name, and a number."""
        parent = self.path(under) if under else self.folder
        parent.mkdir(parents=True, exist_ok=True)
        stem = re.sub(r"[^\w-]+", "_", stem)[:60]
        paths = (parent / f"{stem}-{number}{suffix}" for number in itertools.count(1))
        return next(path for path in paths if not path.exists() and not path.is_symlink())

    def _holds(self, path: Path) -> bool:
        return self.folder in path.resolve().parents

    def _keep(self, run: Run) -> Run:
        """An open run holds its data and detectors, so only the latest few stay open."""
        name = self.name_of(run)
        others = [item for item in list(self._runs.items()) if item[0] != name]
        self._runs = dict([*others[1 - OPEN_RUNS :], (name, run)])
        return run

    def _audio_of(self, source: str) -> set[Path]:
        if source not in self._audio:
            self._audio[source] = {recording.path.resolve() for recording in recordings(self.dataset(source))}
        return self._audio[source]


def recordings(dataset: Dataset) -> list[Recording]:
    """Those of every part, the test part first."""
    parts = (dataset.test, dataset.train, dataset.weak, dataset.unlabelled)
    return [recording for part in parts for recording in part.recordings]


def _source(data: str | Path) -> str:
    return DEMO if data == DEMO else str(Path(data).resolve())


def from_command_line() -> Workspace:
    """The workspace of `panel serve APP --args [RUNS_FOLDER] [--data DATA ...]`."""
    return _parsed(tuple(sys.argv[1:]))


@functools.cache
def _parsed(arguments: tuple[str, ...]) -> Workspace:
    parser = argparse.ArgumentParser(prog="panel serve APP --args")
    parser.add_argument("folder", nargs="?", default="runs")
    parser.add_argument("--data", action="extend", nargs="+", default=[])
    return Workspace(**vars(parser.parse_args(arguments)))
