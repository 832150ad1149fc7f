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

from sedlab import archive, systems
from sedlab.datasets import Dataset, load_dataset
from sedlab.errors import SedlabError
from sedlab.runs import layout
from sedlab.runs.launch import Data, create, specify
from sedlab.runs.records import Order, State
from sedlab.runs.run import Run
from sedlab.runs.spec import Spec
from sedlab.runs.workers import Workers, hire
from sedlab.scoring.rule import Rule

LARGEST = 10_000  # runs in a grid
AT_ONCE = 16  # live runs, at most: each holds its training frames here
TABLE = "sweep.tsv"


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
    watch: Callable[[Sequence[Run]], None] = lambda runs: None,
    **settings: Any,
) -> pd.DataFrame:
    """Train a run in `out` for each seed and each combination of the values in `grid`; return their scores.

    `grid` maps settings, or "system", to their values. The same call again goes on where this one ended,
    and a larger grid reuses the runs that are there. `watch` is called with all the runs now and then.
    A run that fails leaves its cause in the table, which is also saved as `sweep.tsv`.
    """
    axes = {**(grid or {}), "seed": seeds}
    if not 1 <= (count := math.prod(map(len, axes.values()))) <= LARGEST:
        raise SedlabError(f"a sweep must have from 1 to {LARGEST:,} runs, not {count:,}")
    if crossval and fold is not None:
        raise SedlabError("cross-validation takes every fold: leave the fold out")
    rule = Rule(segment=segment, collar=collar, onset_only=onset_only)
    dataset = data if isinstance(data, Dataset) else load_dataset(data, group=group)
    points = {}
    for values in itertools.product(*axes.values()):
        changes = settings | dict(zip(axes, values, strict=True))
        name, seed = changes.pop("system", system), changes.pop("seed")
        spec, _ = specify(dataset, name, preset, changes, seed=seed, rule=rule, fold=fold, crossval=crossval)
        point = {axis: (spec.settings | {"system": name, "seed": seed})[axis] for axis in axes}
        points[",".join(f"{axis}={value}" for axis, value in point.items())] = point, spec
    with hire(workers, scheduler) as hired:
        runs = [_found_or_made(Path(out, name), spec, dataset) for name, (_, spec) in points.items()]
        _complete(runs, hired, watch)
    rows = zip(points.values(), runs, strict=True)
    table = pd.DataFrame([{"run": run.path.name, **point, **_outcome(run)} for (point, _), run in rows])
    archive.write_atomically(Path(out, TABLE), table.to_csv(sep="\t", index=False).encode())
    return table


def _found_or_made(out: Path, spec: Spec, dataset: Dataset) -> Run:
    if not (out / layout.SPEC).exists():
        return create(out, spec, dataset)
    run = Run(out, data=dataset)
    if dataclasses.replace(run.spec, created=spec.created) != spec:
        raise SedlabError(f"{out}: was started with other data, settings or scoring: choose another folder")
    return run


def _complete(runs: list[Run], workers: Workers, watch: Callable[[Sequence[Run]], None]) -> None:
    """One run prepares at a time, so the next finds its features in the cache."""
    waiting, live = [run for run in runs if run.state is not State.FINISHED], list[Run]()
    try:
        while waiting or live:
            live = [run for run in live if run.state.live]
            room = len(live) < min(workers.capacity, AT_ONCE)
            if waiting and room and all(run.state is not State.PREPARING for run in live):
                waiting[0].take(Order("resume"), workers=workers)
                live.append(waiting.pop(0))
            watch(runs)
            time.sleep(0.05)
    finally:
        for wait, run in itertools.product((False, True), live):
            with contextlib.suppress(SedlabError):
                run.stop(wait=wait)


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
