"""Commands that train."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

from typer import Argument, Exit, Option

import sedlab
from sedlab import systems
from sedlab.cli import options
from sedlab.errors import SedlabError

if TYPE_CHECKING:
    from sedlab.runs import Run

T = TypeVar("T")


def train(
    data: options.Data = "demo",
    *,
    out: options.NewRun,
    system: options.System = systems.DEFAULT,
    preset: options.Preset = None,
    changes: options.Changes = None,
    seed: options.Seed = 0,
    fold: options.Fold = None,
    group: options.Group = None,
    segment: options.Segment = 1.0,
    collar: options.Collar = 0.2,
    onset_only: options.OnsetOnly = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train a detector, and score it on the test part."""
    _show(_call(sedlab.train, locals(), wait=False))


def crossval(
    data: options.Data = "demo",
    *,
    out: options.NewRun,
    system: options.System = systems.DEFAULT,
    preset: options.Preset = None,
    changes: options.Changes = None,
    seed: options.Seed = 0,
    group: options.Group = None,
    segment: options.Segment = 1.0,
    collar: options.Collar = 0.2,
    onset_only: options.OnsetOnly = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train on each fold, and pool the scores."""
    _show(_call(sedlab.crossval, locals(), wait=False))


def resume(
    run: options.RunFolder,
    data: Annotated[
        str | None, Option("--data", metavar="DATA", help="Where the data is now, if it has moved.")
    ] = None,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Go on with a stopped or interrupted run."""
    _show(sedlab.resume(run, data=data, wait=False, workers=workers, scheduler=scheduler))


def sweep(
    data: options.Data = "demo",
    *,
    out: Annotated[Path, Option(metavar="FOLDER", help="For the runs. The same command again goes on.")],
    grid: Annotated[
        list[str] | None, Option(metavar="KEY=A,B,...", help='The values of a setting, or of "system".')
    ] = None,
    seeds: Annotated[str, Option(metavar="N,N,...", help="Each combination is run with each.")] = "0",
    crossval: Annotated[bool, Option("--crossval", help="Cross-validate each combination.")] = False,
    system: options.System = systems.DEFAULT,
    preset: options.Preset = None,
    changes: options.Changes = None,
    fold: options.Fold = None,
    group: options.Group = None,
    segment: options.Segment = 1.0,
    collar: options.Collar = 0.2,
    onset_only: options.OnsetOnly = False,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Train a grid of settings and seeds."""
    arguments = dict(locals())
    from sedlab.cli import terminal
    from sedlab.scoring import Rule

    axes = {key: _listed(values) for key, values in options.pairs(grid, "--grid").items()}
    if not all(seed.isdecimal() for seed in _listed(seeds)):
        raise SedlabError(f"--seeds takes whole numbers with commas between them, not {seeds!r}")
    arguments |= {"grid": axes, "seeds": [int(seed) for seed in _listed(seeds)]}
    with terminal.Bar(log=False) as bar:
        table = _call(sedlab.sweep, arguments, watch=functools.partial(bar.show, "Sweeping", unit="run"))
    shown = table.drop(columns=["run", "state", "error"]).dropna(axis="columns", how="all")
    print(shown.to_string(index=False, float_format="{:.4g}".format, na_rep="-"))
    print(Rule(segment=segment, collar=collar, onset_only=onset_only))
    for run in (unfinished := table[table["state"] != "finished"]).itertuples():
        terminal.say(f"sedlab: {out / run.run}: {run.error if run.state == 'failed' else run.state}")
    raise Exit(int(len(unfinished) > 0))


def reproduce(
    paper: Annotated[str, Argument(metavar="PAPER", help="kroos2017 or kothinti2019.")],
    data: options.Data = "demo",
    *,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="By default runs/PAPER. The same command again goes on.")
    ] = None,
    preset: options.Preset = None,
    changes: options.Changes = None,
    seed: options.Seed = 0,
    workers: options.Workers = None,
    scheduler: options.Scheduler = None,
) -> None:
    """Run every row of a paper's tables."""
    arguments = locals() | {"out": out or Path("runs", paper)}
    from sedlab.cli import terminal

    print(_call(sedlab.reproduce, arguments, follow=terminal.follow))


def settings(
    system: Annotated[str, Argument(metavar="SYSTEM")] = systems.DEFAULT, preset: options.Preset = None
) -> None:
    """List a system's settings, for --set."""
    chosen = systems.get(system)
    values = chosen.settings(preset)
    print(f"{chosen.name}: {chosen.summary}\nPresets: {', '.join(chosen.presets) or 'none'}\n")
    for field in dataclasses.fields(values):
        value = getattr(values, field.name)
        shown = f"{field.name}={'auto' if value is None else str(value).lower()}"
        print(f"{shown:28} {field.metadata['help']}")


def _call(function: Callable[..., T], arguments: dict[str, Any], **more: Any) -> T:
    """Call the function that a command mirrors, with the command's arguments. `--set` becomes keywords."""
    arguments = arguments | more
    changes = options.pairs(arguments.pop("changes"))
    for key in changes.keys() & inspect.signature(function).parameters:
        hint = f": give it as --{key.replace('_', '-')}" if key in arguments.keys() - more.keys() else ""
        raise SedlabError(f"there is no setting {key!r}{hint}")
    return function(**arguments, **changes)


def _listed(text: str) -> list[str]:
    return [value.strip() for value in text.split(",")]


def _show(run: "Run") -> None:
    from sedlab.cli import terminal

    terminal.follow(run)
    print(terminal.summary(run))
    raise Exit(int(run.state != "finished"))
