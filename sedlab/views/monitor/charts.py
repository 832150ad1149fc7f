"""The monitor's charts. Each is built once; afterwards only its data and its legend change."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import panel as pn
from bokeh import events as gestures
from bokeh import models
from markupsafe import Markup

from sedlab.jneat.evolution import Generation
from sedlab.views import theme
from sedlab.views.colours import ACCENT, CATEGORIES, INK
from sedlab.views.html import Html, joined, swatch
from sedlab.views.monitor.history import Key, Track

HEIGHT = 150
_SPECIES_ROWS = 360
_SPECIES_COLOURS = ["#ffffff", *CATEGORIES]


class Chart:
    """A card with a title, a legend and a plot."""

    def __init__(self, title: str, x_range: models.Range1d, on_click: Callable[[str], Any] | None = None):
        self.title, self.header = title, Html(height=42, on_click=on_click)
        self.x_range, self.y_range = x_range, models.Range1d(0, 1)
        self.plot = theme.plot(height=HEIGHT, x_range=x_range, y_range=self.y_range, name=title)
        self.plot.update(min_border_left=40, min_border_top=4)
        self.plot.xaxis[0].ticker.update(min_interval=1, desired_num_ticks=5)
        self.plot.yaxis[0].ticker.desired_num_ticks = 4
        self.card: pn.Column = theme.card(self.header, theme.pane(self.plot))

    def caption(self, legend: str, hint: str = "") -> None:
        self.header.show(
            theme.heading(self.title, hint) + Markup('<div class="legend">{}</div>').format(legend)
        )


def fit(range: models.Range1d, values: np.ndarray) -> None:
    """Gives `values` room, in round steps, so that the axis seldom changes: that lays the page out again."""
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 1)
    unit = 2.0 ** math.floor(math.log2(max(high - low, abs(high) / 50, 0.02) / 4))
    range.update(
        start=(math.ceil(low / unit - 0.35) - 1) * unit, end=(math.floor(high / unit + 0.35) + 1) * unit
    )


class Axis:
    """The steps that the charts share: their range, and a cursor. A click on a chart calls `on_seek`."""

    def __init__(self, on_seek: Callable[[int], Any]):
        self.range = models.Range1d(1, 10)
        self.cursor = models.Span(dimension="height", line_color=INK, line_alpha=0.6, level="overlay")
        self._on_seek = on_seek

    def attach(self, chart: Chart) -> None:
        chart.plot.add_layout(self.cursor)
        chart.plot.on_event(gestures.Tap, lambda event: self._on_seek(round(event.x)))

    def show(self, step: int | None, last: int, *, growing: bool) -> None:
        """A growing axis is extended in leaps, since each one lays the charts out again."""
        if not (growing and last <= self.range.end <= 2 * last + 10):  # type: ignore[operator]
            self.range.end = max(math.ceil(1.5 * last), 10) if growing else max(last, 2)
        self.cursor.location = step


class Curves(Chart):
    def __init__(self, title: str, axis: Axis):
        super().__init__(title, axis.range)
        self.source = models.ColumnDataSource({"x": [], "y": [], "colour": [], "name": []}, syncable=False)
        lines = self.plot.multi_line("x", "y", color="colour", line_width=1.4, source=self.source)
        tip = "@name at $snap_x{0}: $snap_y{0.000}"
        self.plot.add_tools(models.HoverTool(renderers=[lines], tooltips=tip, line_policy="nearest"))
        axis.attach(self)
        self._drawn: Any = None

    def show(self, track: Track, keys: Mapping[str, Key], step: int, *, hint: str = "") -> None:
        """The curves that exist among `keys`, by their names, with their values at `step` in the legend."""
        coloured = zip(keys.items(), CATEGORIES, strict=False)
        shown = [(name, key, colour) for (name, key), colour in coloured if key in track.columns]
        if self._drawn != (wanted := (track, track.last, shown)):
            self._drawn, curves = wanted, [track.curve(key) for _, key, _ in shown]
            self.source.data = {
                "x": [steps for steps, _ in curves],
                "y": [values for _, values in curves],
                "colour": [colour for *_, colour in shown],
                "name": [name for name, *_ in shown],
            }
            settled = (_usual(values) for _, values in curves if len(values))
            fit(self.y_range, np.concatenate([[], *settled]))
        legend = (swatch(colour, f"{name} {number(track.at(key, step))}") for name, key, colour in shown)
        self.caption(joined(legend), hint)


def _usual(values: np.ndarray) -> list[float]:
    """The extent of a curve without its rare extremes, such as the first steps', which would flatten it."""
    ordered, rare = np.sort(values), len(values) // 50
    return [ordered[rare], ordered[-1 - rare], values[-1]]


def number(value: float, format: str = ".3g") -> str:
    return "\N{EN DASH}" if math.isnan(value) else f"{value:{format}}"


class Species(Chart):
    """A band for each population, in which each species is as tall as it is large."""

    def __init__(self, axis: Axis):
        super().__init__("Species", axis.range)
        self.source = models.ColumnDataSource({"image": [], "dw": [], "dh": []}, syncable=False)
        colours = models.LinearColorMapper(palette=_SPECIES_COLOURS, low=0, high=len(_SPECIES_COLOURS))
        self.plot.image("image", 1, 0.5, "dw", "dh", source=self.source, color_mapper=colours, alpha=0.8)
        self.plot.yaxis[0].ticker.min_interval = 1
        self.plot.grid.visible = False
        axis.attach(self)
        self._drawn: Any = None
        self._columns: dict[int, np.ndarray] = {}

    def show(self, track: Track, read: Callable[[int], Generation], now: Generation) -> None:
        samples = track.samples()
        if self._drawn != (track, samples):
            known = self._columns if self._drawn and self._drawn[0] is track else {}
            self._columns = {
                step: known[step] if step in known else _species_column(read(step).species)
                for step in samples
            }
            self._drawn, populations = (track, samples), len(now.species)
            image = np.column_stack([*self._columns.values()])
            self.source.data = {"image": [image], "dw": [len(samples) * samples.step], "dh": [populations]}
            self.y_range.update(start=populations + 0.5, end=0.5)
        self.caption(f"{' + '.join(str(len(sizes)) for sizes in now.species)} species", "by population")


def _species_column(populations: Sequence[Sequence[tuple[int, int]]]) -> np.ndarray:
    """The colour of each row, from the first population down. A white line parts the populations."""
    place = (np.arange(_SPECIES_ROWS) + 0.5) / _SPECIES_ROWS * len(populations)
    column = np.zeros(_SPECIES_ROWS, np.uint8)
    for population, species in enumerate(populations):
        ids, sizes = np.array(sorted(species)).T
        rows = (place > population + 0.02) & (place < population + 0.98)
        share = (place[rows] - population - 0.02) / 0.96
        column[rows] = 1 + ids[np.searchsorted(np.cumsum(sizes), share * sizes.sum())] % len(CATEGORIES)
    return column


class Front(Chart):
    """Fitness against size: the best ensemble of each size so far, and those that no smaller one beats."""

    def __init__(self, on_pick: Callable[[int], Any], on_click: Callable[[str], Any]):
        super().__init__("Fitness against size", models.Range1d(0, 1), on_click)
        self.others, self.front, self.current = (
            models.ColumnDataSource({"size": [], "fitness": [], "step": []}, syncable=False) for _ in range(3)
        )
        self.plot.step("size", "fitness", mode="after", color=ACCENT, source=self.front)
        dots = [
            self.plot.scatter("size", "fitness", size=size, color=colour, source=source)
            for size, colour, source in ((5, "#b9c1cc", self.others), (8, ACCENT, self.front))
        ]
        self.plot.scatter("size", "fitness", size=14, fill_color=None, line_color=INK, source=self.current)
        tip = "generation @step: @size synapses, fitness @fitness{0.000}"
        self.plot.add_tools(models.HoverTool(renderers=dots, tooltips=tip))
        self.plot.on_event(gestures.Tap, lambda event: self.tap(event.x, event.y))
        self._on_pick = on_pick
        self._best: dict[int, tuple[float, int]] = {}

    def show(self, track: Track, step: int) -> None:
        if self._best != track.best:
            self._best = dict(track.best)
            self.others.data = _points([(size, *best) for size, best in self._best.items()])
            self.front.data = _points(track.front())
            fit(self.x_range, np.array(self.others.data["size"]))
            fit(self.y_range, np.array(self.others.data["fitness"]))
        current = _points([(size, *best) for size, best in self._best.items() if best[1] == step])
        if current != self.current.data:
            self.current.data = current

    def tap(self, size: float, fitness: float) -> None:
        """Picks the nearest point."""
        if self._best:
            points = np.array([(size, *best) for size, best in self._best.items()])
            offsets = (
                (points[:, :2] - (size, fitness))
                / [axis.end - axis.start for axis in (self.x_range, self.y_range)]
                * (2, 1)
            )
            self._on_pick(int(points[np.argmin(np.hypot(*offsets.T)), 2]))


def _points(points: Sequence[tuple[int, float, int]]) -> dict[str, Any]:
    return {name: [point[k] for point in points] for k, name in enumerate(("size", "fitness", "step"))}
