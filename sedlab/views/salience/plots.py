"""The explorer's curves, on the timeline's axis. Only what is in sight is sent."""

from collections.abc import Mapping

import numpy as np
from bokeh import models

from sedlab.salience.analysis import KINDS, Kind
from sedlab.salience.onsets import Picking
from sedlab.views.colours import ACCENT, CATEGORIES, INK, MUTED, class_colours
from sedlab.views.salience.clips import Heard, in_sight
from sedlab.views.timeline import MOST_MARKS, Timeline

MARKER = CATEGORIES[5]
MOST_POSTERIORS = 10


class _Trace:
    """A curve, a dashed level, and markers on the curve."""

    def __init__(self, timeline: Timeline, name: str, label: str, colour: str, marker: str):
        self.y_range = models.Range1d(start=0, end=1)
        plot = timeline.add_plot(height=92, label=label, y_range=self.y_range, name=name)
        plot.yaxis.ticker = models.BasicTicker(desired_num_ticks=3)
        self.curve = models.ColumnDataSource({"x": [], "y": [], "level": []}, syncable=False)
        self.marks = models.ColumnDataSource({"x": [], "y": []}, syncable=False, name=f"{name} marks")
        plot.line("x", "level", color=MUTED, line_dash=[4, 3], source=self.curve)
        plot.line("x", "y", color=colour, source=self.curve)
        plot.vspan("x", line_color=MARKER, line_alpha=0.45, source=self.marks)
        plot.scatter("x", "y", marker=marker, size=9, color=MARKER, source=self.marks)

    def show(
        self, curve: np.ndarray, level: np.ndarray, times: np.ndarray, hop: float, window: tuple[float, float]
    ) -> None:
        (x, y), (_, levels) = in_sight(curve, hop, window), in_sight(level, hop, window)
        self.curve.data = {"x": x, "y": y, "level": levels}
        times = times[(times >= window[0]) & (times <= window[1])]
        times = times[:: len(times) // MOST_MARKS + 1]
        self.marks.data = {"x": times, "y": curve.take(np.rint(times / hop).astype(int), mode="clip")}

    def fit(self, curve: np.ndarray) -> None:
        low, high = min(float(curve.min()), 0), max(float(curve.max()), 2)
        self.y_range.update(start=low - 0.08 * (high - low), end=high + 0.15 * (high - low))


class Plots:
    def __init__(self, timeline: Timeline):
        self.salience = {
            kind: _Trace(timeline, kind, kind.capitalize(), ACCENT, "inverted_triangle") for kind in KINDS
        }
        self.energy = _Trace(timeline, "energy", "Energy (dB)", INK, "square")
        self.plot = timeline.add_plot(
            height=92, label="Posteriors", y_range=models.Range1d(start=-0.08, end=1.1)
        )
        self.plot.yaxis.ticker = models.FixedTicker(ticks=[0, 0.5, 1])
        self.posteriors = models.ColumnDataSource(
            {"x": [], "y": [], "colour": [], "name": []}, syncable=False
        )
        lines = self.plot.multi_line("x", "y", color="colour", line_width=1.6, source=self.posteriors)
        self.plot.add_tools(models.HoverTool(renderers=[lines], tooltips="@name: $snap_y{0.00}"))

    def fit(self, pickings: Mapping[Kind, Picking]) -> None:
        """Sets the vertical axes. Sliders leave them alone, since a change lays the page out again."""
        for kind, picking in pickings.items():
            self.salience[kind].fit(picking.salience)
        self.energy.fit(pickings[KINDS[0]].energy)

    def show(
        self, pickings: Mapping[Kind, Picking], chosen: Kind, hop: float, window: tuple[float, float]
    ) -> None:
        for kind, picking in pickings.items():
            height = np.broadcast_to(picking.constants.height, len(picking.salience))
            self.salience[kind].show(picking.salience, height, picking.spans[:, 0], hop, window)
        picking = pickings[chosen]
        self.energy.show(picking.energy, picking.threshold, picking.spans[:, 1], hop, window)

    def show_posteriors(self, heard: Heard, window: tuple[float, float]) -> None:
        """Those of the strongest classes, if there are any."""
        x, y = in_sight(heard.posteriors, heard.boundaries.hop, window)
        columns, colours = np.argsort(y.max(axis=0))[-MOST_POSTERIORS:], class_colours(heard.classes)
        names = [heard.classes[column] for column in columns]
        self.plot.visible = bool(names)
        self.posteriors.data = {
            "x": [x] * len(names),
            "y": [y[:, column].copy() for column in columns],
            "colour": [colours[name] for name in names],
            "name": names,
        }
