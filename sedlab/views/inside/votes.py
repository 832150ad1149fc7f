"""The members' votes: over the recording, and at one frame."""

from collections.abc import Callable
from itertools import cycle
from typing import Any

import numpy as np
from bokeh import events as gestures
from bokeh import models
from markupsafe import Markup

from sedlab.jneat.network import Trace
from sedlab.views.colours import CATEGORIES, INK
from sedlab.views.html import joined, swatch
from sedlab.views.timeline import Timeline

MOST_POINTS = 1500  # of a curve; over a longer stretch, each is the highest of several frames


class VotesPlot:
    """Each member's vote and the ensemble's, on a timeline. A click calls `on_seek` with its time."""

    def __init__(self, timeline: Timeline, on_seek: Callable[[float], Any]):
        self.source = models.ColumnDataSource({"x": [], "y": [], "colour": [], "width": []}, syncable=False)
        self.cursor = models.Span(dimension="height", line_color=INK, line_dash="dashed", level="overlay")
        plot = timeline.add_plot(height=90, label="vote", name="votes", y_range=models.Range1d(-0.05, 1.05))
        plot.yaxis.ticker = [0, 0.5, 1]
        plot.multi_line("x", "y", color="colour", line_width="width", source=self.source)
        plot.add_layout(self.cursor)
        plot.on_event(gestures.Tap, lambda event: on_seek(event.x))
        self._timeline = timeline
        self._drawn: tuple[Trace | None, Any] = (None, None)

    def show(self, trace: Trace, hop: float) -> None:
        """Sends the part that is in sight, if it has changed."""
        window = self._timeline.window
        if self._drawn[0] is trace and self._drawn[1] == window:
            return
        self._drawn = trace, window
        first, end = max(int(window[0] / hop) - 1, 0), min(int(window[1] / hop) + 2, len(trace.output))
        frames = np.arange(first, end, 1 + (end - first) // MOST_POINTS)
        curves = np.maximum.reduceat(np.column_stack([trace.votes[:end], trace.output[:end]]), frames).T
        colours = [colour for colour, _ in zip(cycle(CATEGORIES), trace.activity)]
        self.source.data = {
            "x": [(frames + 0.5) * hop] * len(curves),
            "y": [np.ascontiguousarray(curve) for curve in curves],
            "colour": [*colours, INK],
            "width": [1] * len(colours) + [2],
        }


def ballot(trace: Trace, frame: int) -> Markup:
    """Each member's vote and confidence (equation 1), and what the ensemble makes of them (equation 3)."""
    meter = Markup(' &nbsp;{0} <progress style="width:54px" value="{1:.3f}"></progress> {1:.2f}')
    now = Trace((), trace.votes[frame : frame + 1], trace.output[frame : frame + 1])
    members = zip(cycle(CATEGORIES), now.votes[0], now.confidences[0])
    cells = [
        swatch(colour, str(k + 1)) + meter.format("vote", vote) + meter.format("confidence", confidence)
        for k, (colour, vote, confidence) in enumerate(members)
    ]
    row = joined(
        Markup('<span style="flex:1;white-space:nowrap;padding-left:8px">{}</span>').format(c) for c in cells
    )
    return Markup('<div class="spread muted">{}</div>').format(row)
