"""Commands that use a detector."""

import contextlib
import functools
import gc
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option

from sedlab.cli import options
from sedlab.errors import SedlabError

if TYPE_CHECKING:
    from sedlab.runs.detecting import Finder
    from sedlab.systems.detector import Detector

Out = Annotated[
    Path, Option(metavar="PATH", help="The table or, for Audacity and Raven, a folder for a file each.")
]
LabelFormat = Annotated[Literal["dcase", "audacity", "raven"], Option(help="How the events are written.")]
Force = Annotated[bool, Option("--force", help="Replace label files that are in the way.")]


def detect(
    run: options.Trained,
    audio: options.Audio,
    *,
    out: Out,
    format: LabelFormat = "dcase",
    force: Force = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find the events in recordings."""
    _search(_detector(run).detect, audio, out, format, force, workers, scheduler)


def salience(
    audio: options.Audio,
    *,
    out: Out,
    kind: Annotated[
        Literal["derivative", "kalman"], Option(help="Which salience marks onsets.")
    ] = "derivative",
    changes: options.Changes = None,
    format: LabelFormat = "dcase",
    force: Force = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Find events without classes, labels or training."""
    from sedlab.salience.onsets import Constants
    from sedlab.systems.parts.boundaries import find_events

    find = functools.partial(find_events, kind=kind, constants=Constants().updated(options.pairs(changes)))
    _search(find, audio, out, format, force, workers, scheduler)


def export(
    run: options.Trained,
    *,
    to: Annotated[Literal["c"], Option(help="The language.")] = "c",
    out: Annotated[Path, Option(metavar="FOLDER", help="For the source files.")],
) -> None:
    """Write an evolved detector as C99."""
    from sedlab.export import write_c

    print(write_c(_detector(run), out))


@contextlib.contextmanager
def _starting_up() -> Iterator[None]:
    """Imports make many objects and no garbage. Sweeping them, here and at exit, takes half a second."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@_starting_up()
def _detector(run: Path) -> "Detector":
    from sedlab.cli.terminal import say
    from sedlab.runs import detectors, layout

    file = detectors.locate(run)
    if file not in (run, layout.detector_file(run, layout.WHOLE)):
        say(f"Using {file}")  # a draft, or one fold's
    return detectors.load_detector(file)


def _search(
    find: "Finder",
    audio: list[str],
    out: Path,
    format: str,
    force: bool,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Each file that fails is named, and the others' events are kept: after Ctrl-C too."""
    from sedlab import events
    from sedlab.cli.terminal import Bar, say
    from sedlab.datasets import write_labels
    from sedlab.runs.detecting import names, search

    files = names(audio)
    targets = dict.fromkeys(files, out) if format == "dcase" else _label_files(files, out, format)
    for target in dict.fromkeys(targets.values()):
        _check_replaceable(target, force)
    tables, failures = [], 0
    try:
        with Bar(log=False) as bar:
            for done, found in enumerate(search(find, files, workers=workers, scheduler=scheduler), start=1):
                bar.show("Detecting", done, len(files), "file")
                if found.failure:
                    say(f"sedlab: {found.failure}")
                    failures += 1
                    continue
                tables.append(found.events)
                if format != "dcase":
                    write_labels(found.events, targets[found.name], format)
    finally:
        if tables:
            if format == "dcase":
                write_labels(events.joined(tables), out)
            print(f"{sum(map(len, tables)):,} events in {len(tables):,} of {len(files):,} files: {out}")
    raise Exit(int(failures > 0))


def _label_files(files: list[str], out: Path, format: str) -> dict[str, Path]:
    """Where each recording's labels go: below `out`, in the folders that tell the recordings apart."""
    from sedlab.datasets import label_file_name

    if len(files) == 1 and out.suffix and not out.is_dir():
        return {files[0]: out}
    if out.suffix.lower() in (".txt", ".tsv", ".csv") and not out.is_dir():
        raise SedlabError(f"{out}: {format.title()} needs a file for each recording, so --out names a folder")
    folders = {name: Path(name).absolute().parent.resolve() for name in files}
    root = os.path.commonpath(list(folders.values()))
    owners: dict[Path, str] = {}
    for name, folder in folders.items():
        target = out / folder.relative_to(root) / label_file_name(name, format)
        if owners.setdefault(target, name) != name:
            raise SedlabError(f"{owners[target]} and {name} would both be written to {target}")
    return {name: target for target, name in owners.items()}


def _check_replaceable(path: Path, force: bool) -> None:
    """Checked before the work, not after it. Unasked, only an earlier table of detections is replaced."""
    from sedlab import audio, events
    from sedlab.runs import layout

    if path.is_dir() or path.suffix.lower() in audio.SUFFIXES:
        raise SedlabError(f"{path}: --out must name a label file here")
    if not (folder := next(filter(Path.exists, path.absolute().parents))).is_dir():
        raise SedlabError(f"{path}: {folder} is not a folder")
    if not os.access(folder, os.W_OK):
        raise SedlabError(f"{path}: {folder} is write-protected")
    if layout.owns(path):
        raise SedlabError(f"{path}: is one of a run's own files: choose another name")
    if path.exists() and not path.is_file():
        raise SedlabError(f"{path}: is not a plain file")
    if path.exists() and not force:
        with path.open("rb") as file:
            if file.readline(100).decode(errors="replace").split() not in ([], list(events.ESTIMATE)):
                raise SedlabError(f"{path}: exists, and may hold your own labels: --force replaces it")
