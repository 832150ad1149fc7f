"""One recording of a trial: its spectrogram, a class's frame scores, and the outcome of each event."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from bokeh import models
from markupsafe import Markup

from sedlab.decoding import Decoding, moving_average
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.colours import INK
from sedlab.views.excerpts import COLUMNS
from sedlab.views.html import Html, swatch
from sedlab.views.review.selection import COLOURS, SIDES, described
from sedlab.views.review.tables import LEGEND
from sedlab.views.review.trial import Trial
from sedlab.views.timeline import Timeline, lanes_for

_CURVE = "#b4c5ed"
_HINT = Markup('<span class="muted">Labels lie above detections.</span>')


class Listener(View):
    """A click on an event passes its row number in the matches to `on_select`."""

    def __init__(self, on_select: Callable[[int], Any] = lambda row: None):
        super().__init__()
        self.trial: Trial | None = None
        self.matches = pd.DataFrame()
        self.label = ""  # whose frame scores are drawn
        self._decodings: Mapping[str, Decoding] = {}
        self.recording = pn.widgets.Select(width=260, margin=5)
        self.recording.param.watch(self.guarded(lambda event: self._open()), "value")
        self._opened: str | None = None
        self.timeline = Timeline(height=190, on_select=lambda mark: on_select(int(mark["match"])))
        self.curve = models.ColumnDataSource({"start": [], "stop": [], "score": []}, syncable=False)
        self._threshold = models.Span(dimension="width", line_color=INK, line_dash="dashed")
        self._legend = Html(align="center", margin=(0, 8))
        plot = self.timeline.add_plot(height=70, label="score", y_range=models.Range1d(0, 1.05))
        plot.quad("start", "stop", "score", 0, source=self.curve, color=_CURVE)
        plot.yaxis.ticker = plot.ygrid.ticker = models.FixedTicker(ticks=[0.5, 1])
        plot.add_layout(self._threshold)
        self.timeline.image.on_change("data", lambda attr, old, new: self._draw_curve())

    def layout(self) -> Any:
        return theme.column(theme.row(self.recording, self._legend), self.timeline)

    def present(self, trial: Trial, matches: pd.DataFrame, decodings: Mapping[str, Decoding] = {}) -> None:
        """Keeps the recording and its zoom where it can. `decodings` stand in for the detector's own."""
        self.trial, self.matches, self._decodings = trial, matches, decodings
        names = list(trial.recordings)
        if self.recording.value not in trial.recordings:
            self._opened = next(iter(matches["filename"]), names[0])
        self.recording.param.update(options=names, value=self._opened)
        self._show()

    def focus(self, row: int, *, play: bool = True) -> None:
        """Outlines one of the matches, and brings it into sight."""
        assert self.trial
        match = self.matches.loc[row]
        onset, offset, name = match["onset"], match["offset"], match["filename"]
        start, stop = self.timeline.window
        self.label, moved = match["event_label"], name != self._opened
        in_sight = not moved and start <= onset and offset <= stop and offset - onset > (stop - start) / 12
        self._opened = name  # first, so that the picture is drawn once
        self.recording.value = name
        self._show(around=None if in_sight else (onset, offset))
        self.timeline.select(self.timeline.marks["match"].eq(row).idxmax())
        if play:
            self.timeline.play(onset, offset, title=described(match))

    def follow(self, label: str) -> None:
        """Draws this class's frame scores, in a recording that has it if there is one."""
        self.label = label
        having = self.matches["filename"][self.matches["event_label"] == label]
        if len(having) and not having.eq(self._opened).any():
            self.recording.value = having.iloc[0]
        self._draw_curve()

    def _open(self) -> None:
        if self.recording.value != self._opened:
            self._opened = self.recording.value
            self._show()

    def _show(self, around: tuple[float, float] | None = None) -> None:
        assert self.trial and self._opened
        marks = outcome_marks(self.matches[self.matches["filename"] == self._opened])
        self.label = self.label or next(iter(marks["lane"]), self.trial.classes[0])
        self.timeline.show(self.trial.recordings[self._opened].path, around=around)
        self.timeline.mark(marks, lanes_for(self.trial.classes, marks["lane"]))
        self.timeline.select(None)
        self._draw_curve()

    def _draw_curve(self) -> None:
        """The highest smoothed score in each column of the picture."""
        assert self.trial and self._opened
        detector, hop = self.trial.detector_of(self._opened), self.trial.detector.hop
        own = dict(zip(detector.classes, detector.decodings, strict=True))
        decoding = {**own, **self._decodings}.get(self.label, Decoding())
        scores = np.ascontiguousarray(self.trial.class_scores(self._opened, self.label), np.float32)
        scores = moving_average(scores, decoding.in_frames(hop)[2])
        start, stop = self.timeline.window
        first, end = min(int(start / hop), len(scores)), min(int(stop / hop) + 1, len(scores))
        edges = np.arange(first, end, (end - first) // COLUMNS + 1)
        highest = np.maximum.reduceat(scores[:end], edges) if len(edges) else scores[:0]
        self.curve.data = {"start": edges * hop, "stop": np.append(edges, end)[1:] * hop, "score": highest}
        self._threshold.location = decoding.threshold
        self._legend.show(LEGEND + swatch(_CURVE, f"score of {self.label}") + _HINT)


def outcome_marks(matches: pd.DataFrame) -> pd.DataFrame:
    """Timeline marks for the labels and detections of one recording. `match` is each one's row."""
    marks = [
        (onset, offset, label, COLOURS[outcome], f"{outcome}: {label}", half, row)
        for side, half in zip(SIDES, ("upper", "lower"), strict=True)
        for row, outcome, label, onset, offset in matches[
            ["outcome", f"{side}_label", f"{side}_onset", f"{side}_offset"]
        ].itertuples()
        if pd.notna(onset)
    ]
    table = pd.DataFrame(marks, columns=["onset", "offset", "lane", "colour", "text", "half", "match"])
    return table.astype({"onset": float, "offset": float})
