"""A grid of settings and seeds, as runs that share their workers."""

import contextlib
import dataclasses
import itertools
import math
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from sedlab import systems
from sedlab.datasets import Dataset
from sedlab.datasets.writing import write_table
from sedlab.errors import SedlabError
from sedlab.runs.launch import Data, create, loaded, specify
from sedlab.runs.records import Order, State
from sedlab.runs.run import POLL, Run
from sedlab.runs.spec import Spec
from sedlab.runs.workers import Workers, hire
from sedlab.scoring.rule import Rule

LARGEST = 10_000  # runs in a grid
AT_ONCE = 16  # live runs, at most: each holds its training frames here
TABLE = "sweep.tsv"

Watch = Callable[[int, int], None]


def sweep(
    data: Data = "demo",
    *,
    out: str | Path,
    grid: Mapping[str, Sequence[Any]] | None = None,
    seeds: Sequence[int] = (0,),
    system: str = systems.DEFAULT,
    preset: str | None = None,
    crossval: bool = False,
    fold: int | None = None,
    group: str | None = None,
    segment: float = Rule.segment,
    collar: float = Rule.collar,
    onset_only: bool = Rule.onset_only,
    workers: int | Workers | None = None,
    scheduler: str | None = None,
    watch: Watch = lambda done, total: None,
    **settings: Any,
) -> pd.DataFrame:
    """Train a run in `out` for each seed and each combination of the values in `grid`; return their scores.

    `grid` maps settings, or "system", to their values. The same call again goes on where this one ended,
    and a larger grid reuses the runs that are there. `watch` is told how many have ended, of how many.
    A run that fails leaves its cause in the table, which is also saved as `sweep.tsv`.
    """
    if "seed" in (grid or {}):
        raise SedlabError("seeds have an option of their own, and no place in the grid")
    axes = {**(grid or {}), "seed": seeds}
    if not 1 <= (count := math.prod(map(len, axes.values()))) <= LARGEST:
        raise SedlabError(f"a sweep must have from 1 to {LARGEST:,} runs, not {count:,}")
    if crossval and fold is not None:
        raise SedlabError("cross-validation takes every fold: leave the fold out")
    rule = Rule(segment=segment, collar=collar, onset_only=onset_only)
    dataset = loaded(data, group)
    points = {}
    for values in itertools.product(*axes.values()):
        changes = settings | dict(zip(axes, values, strict=True))
        name, seed = changes.pop("system", system), changes.pop("seed")
        spec, _ = specify(dataset, name, preset, changes, seed=seed, rule=rule, fold=fold, crossval=crossval)
        point = {axis: (spec.settings | {"system": name, "seed": seed})[axis] for axis in axes}
        points[",".join(f"{axis}={value}" for axis, value in point.items())] = point, spec
    specs = {Path(out, name): spec for name, (_, spec) in points.items()}
    with hire(workers, scheduler) as hired:
        _complete(specs, dataset, hired, watch)
    rows = ({"run": name, **point, **_outcome(Run(Path(out, name)))} for name, (point, _) in points.items())
    write_table(table := pd.DataFrame(rows), Path(out, TABLE))
    return table


def _complete(specs: dict[Path, Spec], dataset: Dataset, workers: Workers, watch: Watch) -> None:
    """One run prepares at a time, so the next finds its features in the cache."""
    waiting, live = [path for path, spec in specs.items() if not _finished(path, spec)], list[Run]()
    try:
        while waiting or live:
            live = [run for run in live if run.state.live]
            room = len(live) < min(workers.capacity, AT_ONCE)
            if waiting and room and all(run.state is not State.PREPARING for run in live):
                path = waiting.pop(0)
                run = Run(path, data=dataset) if path.exists() else create(path, specs[path], dataset)
                run.take(Order("resume"), workers=workers)
                live.append(run)
            watch(len(specs) - len(waiting) - len(live), len(specs))
            time.sleep(POLL)
    finally:
        for wait, run in itertools.product((False, True), live):
            with contextlib.suppress(SedlabError):
                run.stop(wait=wait)


def _finished(path: Path, spec: Spec) -> bool:
    if not path.exists():
        return False
    if dataclasses.replace((run := Run(path)).spec, created=spec.created) != spec:
        raise SedlabError(f"{path}: was started with other data, settings or scoring: choose another folder")
    return run.state is State.FINISHED


def _outcome(run: Run) -> dict[str, Any]:
    scores, detector, status = run.scores, run.detector, run.status
    figures = scores.to_dict() if scores else {"segment": {}, "event": {}}
    measures = itertools.product(("segment", "event"), ("er", "f1", "macro_f1"))
    return {
        **{f"{kind}_{measure}": figures[kind].get(measure) for kind, measure in measures},
        **(dataclasses.asdict(detector.size) if detector else {}),
        "state": str(status.state),
        "error": status.error,
    }
