"""A recording's spectrogram over lanes of events, on one time axis. Only what is in sight is sent."""

import uuid
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from bokeh import events as gestures
from bokeh import models
from bokeh.palettes import Magma256
from bokeh.plotting import figure

from sedlab import audio
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.colours import INK
from sedlab.views.excerpts import Picture, spectrogram
from sedlab.views.player import Player

MOST_MARKS = 3000  # in sight at once; beyond that, the longest are drawn
MOST_LANES = 12
SHORTEST_SOUND = 0.3  # seconds: a shorter event is played with its surroundings
MARGIN = 110  # pixels left of every plot
_DEPTH = 120  # dB in a picture, which is sent as bytes
_TICKS = np.array([0.1, 0.25, 0.5, 1, 2, 4, 8, 16, 32, 64, 128]) * 1000
_MARK: dict[str, list] = {
    "onset": [],
    "offset": [],
    "lane": [],
    "colour": [],
    "text": [],
    "low": [],
    "high": [],
}
_CLOCK = """
const digits = Math.max(0, Math.ceil(-Math.log10(ticks.length > 1 ? ticks[1] - ticks[0] : 1) - 1e-6))
if (ticks[ticks.length - 1] < 120) return `${tick.toFixed(digits)} s`
return `${Math.floor(tick / 60)}:${(tick % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0")}`
"""


class Timeline(View):
    """`show` a recording, then `mark` events. A click on an event plays it and calls `on_select(row)`.

    Dragging pans, and scrolling with Ctrl held zooms. The zoom stays until the recording changes.
    `analyse(path, start, stop, low, high)` makes the picture.
    """

    def __init__(
        self,
        *,
        height: int = 200,
        analyse: Callable[[Path, float, float, float, float], Picture] = spectrogram,
        on_select: Callable[[pd.Series], Any] | None = None,
    ):
        super().__init__()
        self.path: Path | None = None
        self.duration = 1.0
        self.marks = pd.DataFrame(_MARK)
        self._analyse, self._on_select = analyse, on_select
        self._pictured: tuple | None = None
        self._lanes: list[str] = []
        self._automatic = True  # each recording sets the contrast, until the user does
        self.x_range = models.Range1d(0, 1, bounds=(0, 1), min_interval=0.01)
        self._playhead = models.Span(
            dimension="height", line_color="#00b7d4", line_width=2, level="overlay", name=uuid.uuid4().hex
        )
        self.player = Player(playhead=self._playhead.name, on_listen=self.guarded(self._listen), align="end")
        self.image = models.ColumnDataSource({"image": [], "x": [], "dw": []}, syncable=False, name="image")
        self.bars = models.ColumnDataSource(dict(_MARK), syncable=False, name="bars")
        self._plots: list[figure] = []
        self._build_picture(height)
        self._build_lanes()
        self._build_controls()

    def add_plot(self, *, height: int, label: str = "", **options: Any) -> figure:
        """A figure on the same time axis, with the playhead, above the lanes. Add them before display."""
        plot = theme.plot(height=height, x_range=self.x_range, y_axis_label=label or None, **options)
        plot.update(min_border_left=MARGIN, min_border_right=12, min_border_top=2, min_border_bottom=4)
        zoom = models.WheelZoomTool(dimensions="width", modifiers="ctrl", maintain_focus=False)
        plot.add_tools(models.PanTool(dimensions="width"), zoom)
        plot.toolbar.active_scroll = zoom
        plot.xaxis.visible = False
        plot.add_layout(self._playhead)
        self._plots.append(plot)
        return plot

    def _build_picture(self, height: int) -> None:
        self.picture = self.add_plot(height=height, label="kHz", name="picture", y_range=models.Range1d(0, 1))
        self.picture.grid.visible = False
        self._colours = models.LinearColorMapper(palette=Magma256, low=0, high=255)
        self.picture.image("image", x="x", y=0, dw="dw", dh=1, source=self.image, color_mapper=self._colours)
        self.picture.yaxis.ticker = models.FixedTicker(ticks=[])
        # Bokeh tells every figure that shares the range, so one listener hears all pans and zooms.
        self.picture.on_event(gestures.RangesUpdate, self.guarded(lambda event: self._draw()))
        self.picture.on_event(gestures.Tap, self.guarded(lambda event: self._listen(event.x)))

    def _build_lanes(self) -> None:
        self.lanes = self.add_plot(height=50, name="lanes", y_range=models.Range1d(1, 0))
        self._plots.pop()
        self.lanes.xaxis[0].update(visible=True, formatter=models.CustomJSTickFormatter(code=_CLOCK))
        self.lanes.yaxis.ticker = models.FixedTicker(ticks=[])
        self.lanes.ygrid.ticker = models.FixedTicker(ticks=[])
        self.lanes.ygrid[0].update(band_fill_color=INK, band_fill_alpha=0.035, grid_line_color=None)
        bars = self.lanes.quad("onset", "offset", "low", "high", color="colour", source=self.bars)
        self.lanes.segment("onset", "low", "onset", "high", color=INK, alpha=0.45, source=self.bars)
        self._chosen = models.ColumnDataSource(dict(_MARK), syncable=False)
        self.lanes.quad(
            "onset",
            "offset",
            "low",
            "high",
            fill_color=None,
            line_color=INK,
            line_width=2,
            source=self._chosen,
        )
        tip = "@text, @onset{0.00} to @offset{0.00} s"
        self.lanes.add_tools(models.HoverTool(renderers=[bars], tooltips=tip))
        self.lanes.on_event(gestures.Tap, self.guarded(lambda event: self.tap(event.x, event.y)))

    def _build_controls(self) -> None:
        slider: dict[str, Any] = {"width": 120, "margin": (0, 12), "align": "end"}
        self.band = pn.widgets.RangeSlider(label="kHz", start=0, end=8, value=(0, 8), step=0.05, **slider)
        self.band.param.watch(self.guarded(lambda event: self._draw()), "value_throttled")
        self.contrast = pn.widgets.IntSlider(
            label="Range in dB", start=20, end=_DEPTH, value=_DEPTH, **slider
        )
        code = f"colours.low = 255 * (1 - cb_obj.value / {_DEPTH})"
        self.contrast.jscallback(args={"colours": self._colours}, value=code)
        self.contrast.param.watch(lambda event: setattr(self, "_automatic", False), "value_throttled")
        self._zooms = []
        for label, factor in {"Zoom in": 0.4, "Zoom out": 2.5, "Whole": np.inf}.items():
            button = pn.widgets.Button(label=label, margin=(5, 2), align="end")
            button.on_click(self.guarded(lambda event, factor=factor: self._scale(factor)))
            self._zooms.append(button)

    def layout(self) -> Any:
        plots = models.Column(children=[*self._plots, self.lanes], sizing_mode="stretch_width")
        controls = theme.row(self.player, pn.Spacer(sizing_mode="stretch_width"), self.band, self.contrast)
        controls.append(pn.Row(*self._zooms, align="end"))
        controls.styles = {**controls.styles, "flex-wrap": "wrap"}
        return theme.column(controls, theme.pane(plots))

    def show(self, path: Path, *, around: tuple[float, float] | None = None) -> None:  # type: ignore[override]
        """Opens a recording, whole or `around` an event. `path` must have come through the workspace."""
        if path != self.path:
            info = audio.info(path)
            self.player.stop()
            self.notice.show("")
            self.path, self.duration = path, info.duration
            self.x_range.bounds = (0, info.duration)
            if self.band.end != info.rate / 2000:
                self.band.param.update(end=info.rate / 2000, value=(0, info.rate / 2000))
            self.marks = self.marks.iloc[:0]
            self.select(None)
            if around is None:
                self.zoom(0, info.duration)
        if around is not None:
            room = max(around[1] - around[0], 0.5)
            self.zoom(around[0] - room, around[1] + room)

    def mark(self, marks: pd.DataFrame, lanes: Sequence[str]) -> None:
        """Replaces the events. `lanes` are named from the top down.

        `marks` has `onset`, `offset`, `lane` (a name), `colour` and `text`, and keeps any other columns.
        Two kinds of event can share a lane through `half`: "upper" or "lower".
        """
        if list(lanes) != self._lanes:
            self._name_lanes(list(lanes))
        top = marks["lane"].map({name: index for index, name in enumerate(lanes)}).to_numpy(float)
        half = marks["half"].to_numpy() if "half" in marks else np.full(len(marks), "")
        self.marks = marks.assign(
            low=top + np.where(half == "lower", 0.55, 0.14), high=top + np.where(half == "upper", 0.45, 0.86)
        )
        self._draw_marks()

    def zoom(self, start: float, stop: float) -> None:
        length = min(max(stop - start, 0.01), self.duration)
        start = min(max(start, 0), self.duration - length)
        self.x_range.update(start=start, end=start + length)
        self._draw()

    def select(self, label: Any) -> None:
        """Outlines the mark with this index label, or none."""
        self._chosen.data = _columns(self.marks.iloc[:0] if label is None else self.marks.loc[[label]])

    def play(self, onset: float, offset: float, *, title: str = "") -> None:
        if self.path is not None:
            room = max(SHORTEST_SOUND - (offset - onset), 0) / 2
            self.player.play(self.path, onset - room, offset + room, title=title)

    def tap(self, time: float, height: float) -> None:
        """Chooses the event at, or within a few pixels of, a point in the lanes."""
        marks, (start, stop) = self.marks, self.window
        across = np.maximum(marks["onset"] - time, time - marks["offset"]).clip(lower=0) / (stop - start)
        down = np.maximum(marks["low"] - height, height - marks["high"]).clip(lower=0)
        near = (across + down / 50)[(across < 0.005) & (down < 0.15)]
        if len(near):
            mark = marks.loc[near.idxmin()]
            self.play(mark["onset"], mark["offset"], title=mark["text"])
            self.select(mark.name)
            if self._on_select:
                self._on_select(mark)

    @property
    def window(self) -> tuple[float, float]:
        """The seconds in sight."""
        start, stop = np.clip([self.x_range.start, self.x_range.end], 0, self.duration).tolist()
        return start, max(stop, start + 1e-3)

    def _listen(self, start: float | None = None) -> None:
        self.play(self.window[0] if start is None else start, self.window[1])

    def _scale(self, factor: float) -> None:
        start, stop = self.window
        reach = min((stop - start) * factor, 2 * self.duration) / 2
        self.zoom((start + stop) / 2 - reach, (start + stop) / 2 + reach)

    def _name_lanes(self, lanes: list[str]) -> None:
        self._lanes, count = lanes, max(len(lanes), 1)
        self.lanes.y_range.start = count
        self.lanes.height = 26 + count * int(np.clip(400 // count, 13, 24))
        self.lanes.ygrid[0].ticker.ticks = list(range(count + 1))
        names = {index + 0.5: name if len(name) < 17 else f"{name[:15]}…" for index, name in enumerate(lanes)}
        _label(self.lanes, names)

    def _draw(self) -> None:
        low, high = self.band.value
        wanted = (self.path, *self.window, 1000 * low, 1000 * max(high, low + 0.05))
        if self.path is None or wanted == self._pictured:
            return
        picture = self._analyse(*wanted)  # type: ignore[arg-type]
        levels = picture.levels - max(picture.levels.max(), -_DEPTH / 2)
        if self._automatic and (self._pictured is None or self._pictured[0] != self.path):
            self.contrast.value = int(np.clip(6 - np.quantile(levels[:, ::8], 0.15), 20, 80))
            self._colours.low = 255 * (1 - self.contrast.value / _DEPTH)
        self._pictured = wanted
        image = np.clip(255 * (1 + levels / _DEPTH), 0, 255).astype(np.uint8, order="C")
        start, stop = self.window
        self.image.data = {"image": [image], "x": [start], "dw": [stop - start]}
        _label(self.picture, _frequency_ticks(picture.frequencies, 15 / self.picture.height))
        self._draw_marks()

    def _draw_marks(self) -> None:
        start, stop = self.window
        near = self.marks[
            (self.marks["offset"] >= 2 * start - stop) & (self.marks["onset"] <= 2 * stop - start)
        ]
        if len(near) > MOST_MARKS:
            near = near.iloc[np.argsort((near["onset"] - near["offset"]).to_numpy())[:MOST_MARKS]]
        self.bars.data = _columns(near)


def lanes_for(classes: Sequence[str], labels: Iterable[str]) -> list[str]:
    """A lane for every class or, where they are many, only for the `labels` that occur."""
    return sorted({*labels, *(classes if len(classes) <= MOST_LANES else ())})


def _columns(marks: pd.DataFrame) -> dict[str, Any]:
    return {name: marks[name].tolist() for name in _MARK}


def _label(plot: figure, names: dict[float, str]) -> None:
    plot.yaxis[0].ticker.ticks = list(names)
    plot.yaxis.major_label_overrides = {place: models.PlainText(name) for place, name in names.items()}


def _frequency_ticks(frequencies: np.ndarray, gap: float) -> dict[float, str]:
    """Heights in [0, 1], at least `gap` apart, and their labels in kHz."""
    low, high = frequencies[0], frequencies[-1]
    ticks = _TICKS[(low < _TICKS) & (high > _TICKS)]
    if len(ticks) < 3:
        ticks = np.linspace(low, high, 6)[1:-1].round(-1)
    heights = np.interp(ticks, frequencies, (np.arange(len(frequencies)) + 0.5) / len(frequencies)).round(3)
    apart = np.diff(heights, append=1 + gap / 2) > gap
    return {
        float(height): f"{tick / 1000:g}" for height, tick in zip(heights[apart], ticks[apart], strict=True)
    }
