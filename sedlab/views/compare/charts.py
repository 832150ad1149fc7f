"""Learning curves, and accuracy against size."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from bokeh import models

from sedlab.runs import Run
from sedlab.views import theme
from sedlab.views.compare.entries import Entry
from sedlab.views.monitor.history import History
from sedlab.views.review.tables import FIGURES, figure_of

DASHES = {"test": "solid", "validation": "dotted", "train": "dashed"}
DASH_LEGEND = ", ".join(f"{dash}: {part}" for part, dash in DASHES.items())
_UNCHOSEN = "#b9c1cc"


class Curve(NamedTuple):
    stage: str  # a track's name; empty for the classes' own tracks together
    part: str
    steps: np.ndarray
    values: np.ndarray


def learning_curves(run: Run, figure: str) -> list[Curve]:
    """The mean of a per-class figure over classes and folds. One that has ended keeps its last value."""
    history = History.of(run)
    found: dict[tuple[str, str], list[tuple[np.ndarray, np.ndarray]]] = {}
    with history.lock:
        for name, track in (item for tracks in history.tracks.values() for item in tracks.items()):
            for key in track.columns:
                if isinstance(key, tuple) and key[2] == figure and len((curve := track.curve(key))[0]):
                    found.setdefault(("" if name in run.spec.classes else name, key[0]), []).append(curve)
    return [Curve(stage, part, *_mean(curves)) for (stage, part), curves in found.items()]


def _mean(curves: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    steps = np.unique(np.concatenate([steps for steps, _ in curves]))
    return steps, np.mean([np.interp(steps, *curve) for curve in curves], axis=0)


class LearningChart:
    """Each part of the data has its own dash."""

    def __init__(self, *, height: int):
        self.plot = theme.plot(height=height, x_axis_label="generation or epoch", y_axis_label=" ")
        self.plot.xaxis[0].ticker.min_interval = 1
        self.source = models.ColumnDataSource(_columns([], "x y colour dash name"), syncable=False)
        lines = self.plot.multi_line(
            "x", "y", color="colour", line_dash="dash", line_width=1.6, source=self.source
        )
        tip = "@name at $snap_x{0}: $snap_y{0.000}"
        self.plot.add_tools(models.HoverTool(renderers=[lines], tooltips=tip, line_policy="nearest"))

    def show(self, curves: Iterable[tuple[str, str, Curve]], figure: str) -> None:
        """`curves` come with the name and colour of their run."""
        rows = [
            (one.steps, one.values, colour, DASHES.get(one.part, "solid"), f"{name} {one.stage} ({one.part})")
            for name, colour, one in curves
        ]
        self.source.data = _columns(rows, "x y colour dash name")
        self.plot.yaxis.axis_label = f"{FIGURES[figure]}, mean of the classes"


class SizeChart:
    def __init__(self, *, height: int):
        ranges = {"x_range": models.Range1d(100, 1e5), "y_range": models.Range1d(0, 1)}
        self.plot = theme.plot(
            height=height, x_axis_type="log", x_axis_label="parameters", y_axis_label=" ", **ranges
        )
        self.plot.xaxis.formatter = models.NumeralTickFormatter(format="0.[0]a")
        self.source = models.ColumnDataSource(_columns([], "size score colour name"), syncable=False)
        self.plot.scatter("size", "score", color="colour", line_color="white", size=13, source=self.source)
        self.plot.add_tools(models.HoverTool(tooltips="@name: @score{0.000} with @size{0,0} parameters"))

    def show(self, entries: Iterable[Entry], colours: Mapping[str, str], figure: str) -> None:
        rows = [
            (
                entry.size.parameters,
                figure_of(entry.scores, figure),
                colours.get(entry.name, _UNCHOSEN),
                entry.name,
            )
            for entry in sorted(entries, key=lambda entry: entry.name in colours)
            if entry.size and entry.scores
        ]
        self.source.data = _columns(rows, "size score colour name")
        self.plot.yaxis.axis_label = FIGURES[figure]
        if known := [row[:2] for row in rows if np.isfinite(row[1])]:
            (least, lowest), (most, highest) = np.min(known, axis=0), np.max(known, axis=0)
            room = (highest - lowest) / 8 + 0.02
            self.plot.x_range.update(start=max(least, 1) / 3, end=3 * max(most, 1))
            self.plot.y_range.update(start=lowest - room, end=highest + room)


def _columns(rows: Sequence[Sequence], names: str) -> dict[str, list]:
    return {name: [row[place] for row in rows] for place, name in enumerate(names.split())}
