"""How a run's training goes: its losses, each class's errors, and the RBM's filters."""

from typing import Any

import numpy as np
from bokeh import models
from bokeh.palettes import RdBu11, interp_palette

from sedlab.runs import Run
from sedlab.salience.cochlea import FREQUENCIES
from sedlab.views import theme
from sedlab.views.html import Html
from sedlab.views.monitor import tables
from sedlab.views.monitor.charts import Axis, Curves
from sedlab.views.monitor.history import History, Key, Track

MOST_FILTERS = 64
_RECONSTRUCTION: dict[str, Key] = {"training": "reconstruction", "held out": "held_out_reconstruction"}


class Learning:
    def __init__(self) -> None:
        self._axes = {name: Axis(lambda step: None) for name in ("RBM", "CRBM", "CRNN")}
        self.charts = {name: Curves(name, axis) for name, axis in self._axes.items()}
        self.errors = Html(height=192)
        self.filters = models.ColumnDataSource({"image": [], "dw": []}, syncable=False)
        self._filters_card = theme.card(
            theme.pane(self._filter_plot()),
            title="RBM filters",
            hint="each is three frames wide, in order of its strongest frequency; red excites, blue inhibits",
            visible=False,
        )
        cards = [chart.card for chart in self.charts.values()]
        self._row = theme.row(*cards, theme.card(self.errors, width=400), visible=False)
        self.layout = theme.column(self._row, self._filters_card)
        self._shown: Any = None

    def _filter_plot(self) -> Any:
        plot = theme.plot(height=150, y_range=(0, len(FREQUENCIES)), y_axis_label="kHz", name="filters")
        colours = models.LinearColorMapper(
            palette=interp_palette(RdBu11, 255), low=-1, high=1, nan_color="white"
        )
        plot.add_glyph(
            self.filters, models.Image(x=0, y=0, dw="dw", dh=len(FREQUENCIES), color_mapper=colours)
        )
        ticks = {int(np.searchsorted(FREQUENCIES, 1000 * khz)): f"{khz:g}" for khz in (0.25, 0.5, 1, 2, 4)}
        plot.yaxis.update(ticker=list(ticks), major_label_overrides=ticks)
        plot.x_range.update(range_padding=0)
        plot.xaxis.visible = plot.grid.visible = False
        return plot

    def show(self, run: Run | None) -> None:
        history = run and History.of(run)
        if self._shown == (wanted := (run, history and history.cursor)):
            return
        self._shown, self._row.visible = wanted, bool(history and history.cursor)
        if run and history:
            with history.lock:
                self._show_tracks(history.tracks[run.spec.folds[0]], run)

    def _show_tracks(self, tracks: dict[str, Track], run: Run) -> None:
        """Of several CRBMs or CRNNs, the one that began last."""
        latest = {
            (name.split()[0] if "reconstruction" in track.columns else "CRNN"): name
            for name, track in tracks.items()
        }
        for title, chart in self.charts.items():
            chart.card.visible = title in latest
            if title in latest:
                name, track = latest[title], tracks[latest[title]]
                losses = {key: key for key in track.columns if isinstance(key, str) and key != "loss"}
                keys = losses if title == "CRNN" else _RECONSTRUCTION
                self._axes[title].show(None, track.last, growing=run.state.live)
                hint = (
                    f"{name.removeprefix(title)} losses"
                    if title == "CRNN"
                    else f"{name.removeprefix(title)} reconstruction error"
                )
                chart.show(track, keys, track.last, hint=hint)
        network = tracks[latest["CRNN"]] if "CRNN" in latest else Track()
        classes = run.spec.classes
        table = tables.errors_table(
            dict.fromkeys(classes, network), classes, step=2**62, kind="event", chosen=""
        )
        self.errors.show(theme.heading("Classes", "event errors of the CRNN alone") + table)

    def show_filters(self, filters: np.ndarray | None) -> None:
        """`filters` is (units, frames, channels). Of many units, those with the largest weights are shown."""
        self._filters_card.visible = filters is not None
        if filters is not None:
            filters = filters[np.argsort(-np.abs(filters).max(axis=(1, 2)))[:MOST_FILTERS]]
            filters = filters[np.argsort(np.abs(filters).sum(axis=1).argmax(axis=1))]
            scaled = filters / np.maximum(np.abs(filters).max(axis=(1, 2), keepdims=True), 1e-9)
            spaced = np.pad(scaled, [(0, 0), (0, 1), (0, 0)], constant_values=np.nan)
            image = spaced.reshape(-1, spaced.shape[2]).T
            self.filters.data = {"image": [np.ascontiguousarray(image)], "dw": [image.shape[1]]}
