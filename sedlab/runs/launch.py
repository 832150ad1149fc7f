"""Starting and resuming runs."""

import datetime
import numbers
import shutil
import uuid
from pathlib import Path
from typing import Any

import msgspec

from sedlab import systems
from sedlab.datasets import Dataset, load_dataset
from sedlab.errors import SedlabError
from sedlab.runs.layout import WHOLE
from sedlab.runs.records import Order, State
from sedlab.runs.run import Run
from sedlab.runs.spec import Spec, fingerprint, fold_number, with_folds
from sedlab.runs.store import Store
from sedlab.runs.workers import Workers, hire
from sedlab.scoring.rule import Rule

Data = str | Path | Dataset


def train(
    data: Data = "demo",
    *,
    out: str | Path,
    system: str = systems.DEFAULT,
    preset: str | None = None,
    seed: int = 0,
    fold: int | None = None,
    group: str | None = None,
    segment: float = Rule.segment,
    collar: float = Rule.collar,
    onset_only: bool = Rule.onset_only,
    wait: bool = True,
    paused: bool = False,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Run:
    """Fit a detector on the training part (with `fold`, on the other folds), and score the test part.

    `out` is the run's new folder. Without `wait`, the live run is returned at once; `paused`, it prepares
    and then waits for `step` or `resume`. Other keywords are settings of the system.
    """
    rule = Rule(segment=segment, collar=collar, onset_only=onset_only)
    spec, dataset = specify(data, system, preset, settings, seed=seed, rule=rule, group=group, fold=fold)
    run = _start(Path(out), spec, dataset, paused, workers, scheduler)
    return run.wait() if wait else run


def crossval(
    data: Data = "demo",
    *,
    out: str | Path,
    system: str = systems.DEFAULT,
    preset: str | None = None,
    seed: int = 0,
    group: str | None = None,
    segment: float = Rule.segment,
    collar: float = Rule.collar,
    onset_only: bool = Rule.onset_only,
    wait: bool = True,
    paused: bool = False,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    **settings: Any,
) -> Run:
    """`train` once for each fold, and pool the counts. Data without folds gets four, of its training part."""
    rule = Rule(segment=segment, collar=collar, onset_only=onset_only)
    spec, dataset = specify(data, system, preset, settings, seed=seed, rule=rule, group=group, crossval=True)
    run = _start(Path(out), spec, dataset, paused, workers, scheduler)
    return run.wait() if wait else run


def resume(
    path: str | Path,
    *,
    data: Data | None = None,
    wait: bool = True,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
) -> Run:
    """Take a stopped, failed or interrupted run to the result that it would have had unbroken.

    `data` says where the run's data is now, if it has moved.
    """
    run = Run(path)
    if data is not None:
        run = Run(path, data=loaded(data, run.spec.group))
    if run.state is not State.FINISHED:
        run.take(Order("resume"), workers=workers, scheduler=scheduler)
    return run.wait() if wait else run


def loaded(data: Data, group: str | None) -> Dataset:
    return data if isinstance(data, Dataset) else load_dataset(data, group=group)


def specify(
    data: Data,
    system: str,
    preset: str | None,
    settings: dict[str, Any],
    *,
    seed: int,
    rule: Rule,
    group: str | None = None,
    fold: int | None = None,
    crossval: bool = False,
) -> tuple[Spec, Dataset]:
    """Check all that was asked for, before any folder is made."""
    chosen = systems.get(system).settings(preset, settings)
    if not (isinstance(seed, numbers.Integral) and 0 <= int(seed) < 2**32):
        raise SedlabError(f"the seed must be a whole number from 0 to {2**32 - 1}, not {seed!r}")
    dataset = loaded(data, group)
    if not dataset.classes:
        raise SedlabError(f"{dataset.source}: the training part has no events to learn from")
    if systems.get(system).needs_times and dataset.train.events.empty:
        raise SedlabError(
            f"{dataset.source}: {system} needs events with times, and there are only weak labels"
        )
    held_out = WHOLE if fold is None else fold_number(dataset, fold)
    spec = Spec(
        created=datetime.datetime.now(datetime.UTC).isoformat(timespec="milliseconds"),
        data=dataset.source,
        group=dataset.group,
        title=dataset.title,
        fingerprint=fingerprint(dataset),
        classes=dataset.classes,
        system=system,
        preset=preset,
        settings=msgspec.to_builtins(chosen),
        seed=int(seed),
        folds=tuple(with_folds(dataset).folds) if crossval else (held_out,),
        rule=rule,
    )
    return spec, dataset


def create(out: Path, spec: Spec, dataset: Dataset) -> Run:
    """A run that has not started. A new folder appears whole or not at all, and for one process only."""
    _check_free(out)
    scratch = out.absolute().parent / f".{uuid.uuid4().hex}.part"
    folder = out if out.exists() else scratch
    try:
        folder.mkdir(parents=True, exist_ok=True)
        Store(folder).create()
        spec.write(folder)
        if folder is scratch:
            scratch.rename(out)
    except OSError as error:
        _check_free(out)
        raise SedlabError(f"{out}: cannot be made ({error.strerror})") from error
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return Run(out, data=dataset)


def _check_free(out: Path) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise SedlabError(f"{out}: exists, and is never overwritten: choose another name, or resume it")


def _start(
    out: Path,
    spec: Spec,
    dataset: Dataset,
    paused: bool,
    workers: int | Workers | None,
    scheduler: str | None,
) -> Run:
    with hire(workers, scheduler) as hired:  # first, so that a wrong address leaves no folder
        run = create(out, spec, dataset)
        run.take(Order("pause" if paused else "resume"), workers=hired)
    return run
