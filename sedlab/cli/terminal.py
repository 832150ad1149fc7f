"""Progress on standard error and results on standard output. Users' text is never markup."""

import os
import shlex
import sys
import time
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from sedlab.errors import printable

if TYPE_CHECKING:
    from sedlab.runs import Run
    from sedlab.scoring import Scores


class Bar:
    """One line that is redrawn in a terminal. In a log, each new title is a line."""

    def __init__(self, *, log: bool = True) -> None:
        console = Console(stderr=True)
        self.log, self.logged = log and not console.is_terminal, set[str]()
        title, count = (TextColumn(f"{{task.fields[{name}]}}", markup=False) for name in ("title", "count"))
        self.progress = Progress(
            *(title, BarColumn(), count, TimeElapsedColumn()),
            console=console,
            transient=True,
            refresh_per_second=4,
            disable=not console.is_terminal,
        )
        self.task = self.progress.add_task("", total=None, title="", count="")

    def __enter__(self) -> "Bar":
        self.progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self.progress.disable:
            self.progress.stop()

    def show(self, title: str, done: int, total: int, unit: str = "") -> None:
        if self.log and title not in self.logged:
            self.logged.add(title)
            say(title)
        count = f"{done:,}/{total:,} {unit}{'s' if unit else ''}" if total else ""
        # Rich stops its clock at a full bar, and one phase's end is not the run's.
        self.progress.update(self.task, completed=done, total=total + 0.01, title=title, count=count)


def say(text: str) -> None:
    """A line for the user that is not a result."""
    print(printable(text), file=sys.stderr, flush=True)


def follow(run: "Run") -> None:
    """Show a run's progress until it ends. A page may pause it meanwhile. Ctrl-C stops it."""
    try:
        with Bar() as bar:
            while (status := run.status).state.live:
                progress = status.progress
                title = progress.title if status.state.busy else f"{progress.title} (paused)"
                bar.show(title, progress.done, progress.total, progress.unit)
                time.sleep(0.1)
    except KeyboardInterrupt:
        _stop(run)
        raise
    run.wait()


def _stop(run: "Run") -> None:
    try:
        say("Stopping after the steps that are under way. Ctrl-C again leaves at once.")
        run.stop(wait=False)
        while run.state.live:
            time.sleep(0.05)
        say(f"Stopped. To go on: sedlab resume {shlex.quote(str(run.path))}")
    except KeyboardInterrupt:
        os._exit(130)  # a worker's thread cannot be interrupted; what is stored is safe


def summary(run: "Run") -> str:
    """What was trained, its notes, its scores with their rule, and its size."""
    spec, status = run.spec, run.status
    recipe = f"{spec.system}{f' ({spec.preset})' if spec.preset else ''}"
    lines = [f"{recipe} on {spec.title}, seed {spec.seed}: {status.state} after {status.seconds:,.0f} s"]
    lines += (f"  {note}" for note in status.notes)
    if scores := run.scores:
        lines += ["", str(scores)]
    elif status.state == "finished":
        lines += ["", "The data has no test part, so there are no scores: try --fold, or crossval."]
    if sizes := [detector.size for fold in spec.folds if (detector := run.detector_of(fold))]:
        largest = max(sizes, key=lambda size: (size.synapses or 0, size.parameters))
        lines.append(f"{'Detector' if len(spec.folds) == 1 else 'Largest of the detectors'}: {largest}")
    if scores and len(spec.folds) > 1:
        lines += ["", _table_1(recipe, scores)]
    if status.state != "finished":
        lines.append(f"To go on: sedlab resume {shlex.quote(str(run.path))}")
    return printable("\n".join(lines))


def _table_1(method: str, scores: "Scores") -> str:
    """The row of Table 1 in Kroos and Plumbley (2017), with F1 in per cent."""
    cells = [method]
    for tally in (scores.segment, scores.event):
        cells += [f"{tally.er:.2f}", f"{100 * tally.f1:.1f}"]
    header = ["Method", "Seg. ER", "Seg. F1", "Ev. ER", "Ev. F1"]
    widths = [max(len(name), len(cell)) for name, cell in zip(header, cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in (header, cells))
