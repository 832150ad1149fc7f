"""The salience explorer: a clip's boundaries step by step, with sliders, and the training behind them."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import panel as pn

from sedlab import events
from sedlab.datasets import Dataset, Part, Recording
from sedlab.errors import SedlabError
from sedlab.runs import Run
from sedlab.salience.analysis import KINDS, Kind
from sedlab.salience.onsets import Picking
from sedlab.systems.integrated import IntegratedDetector
from sedlab.systems.parts.boundaries import unnamed_events
from sedlab.views import theme
from sedlab.views.base import POLLING_SHARE, View
from sedlab.views.colours import ACCENT, REFERENCE, class_colours
from sedlab.views.controls import RunControls
from sedlab.views.excerpts import Picture
from sedlab.views.html import Html
from sedlab.views.monitor.inspector import note
from sedlab.views.salience.clips import Clip, Heard
from sedlab.views.salience.knobs import Knobs
from sedlab.views.salience.learning import Learning
from sedlab.views.salience.plots import Plots
from sedlab.views.salience.upload import Upload
from sedlab.views.timeline import Timeline, lanes_for
from sedlab.views.workspace import Workspace

SYSTEM = "integrated"
LONGEST_REST = 10  # seconds between updates of a clip during training
MOST_OFFERED = 300  # clips of each part
SALIENT = "(any class)"  # the lane of the class-free events


class Salience(View):
    """With no run of `integrated`, it shows the untrained salience that `sedlab salience` uses."""

    period = 0.5

    def __init__(self, workspace: Workspace, run: Run | None = None):
        super().__init__()
        self.workspace = workspace
        self.controls = RunControls(workspace, run, names=[SYSTEM])
        self.heard: Heard | None = None
        self.pickings: dict[Kind, Picking] = {}
        self.select = pn.widgets.Select(width=300, margin=(0, 5), css_classes=["clip"])
        self.upload = Upload(workspace, self._uploaded, guarded=self.guarded, width=110, align="center")
        self.header, self.source = Html(align="center", height=24), Html(height=62, margin=(0, 5))
        kinds = {kind.capitalize(): kind for kind in KINDS}
        self.kind = pn.widgets.RadioButtonGroup(options=kinds, margin=5)
        self.knobs = Knobs(self.guarded(self._pick))
        self.timeline = Timeline(height=170, analyse=self._look)
        self.plots = Plots(self.timeline)
        self.learning = Learning()
        self._offered: dict[str, tuple[Recording, Part]] = {}
        self._rested = 0.0  # when a newer detector may hear the clip
        self.select.param.watch(self.guarded(lambda event: self._chosen()), "value")
        self.kind.param.watch(self.guarded(lambda event: self._pick()), "value")
        self.controls.data.param.watch(self.guarded(lambda event: self._load()), "value")
        self.guarded(self.controls.poll)()
        self.controls.param.watch(self.guarded(lambda event: self._open()), "run")
        self.guarded(self._open)()

    def layout(self) -> Any:
        clip = theme.card(theme.row(self.header, self.select, self.upload), self.timeline)
        choices = theme.row(self.kind, self.knobs.reset)
        sliders = self.knobs.sliders.values()
        side = theme.card(self.source, choices, *sliders, self.knobs.help, width=270)
        return theme.column(self.controls, theme.row(clip, side), self.learning.layout)

    def close(self) -> None:
        self.upload.discard()
        super().close()

    @property
    def run(self) -> Run | None:
        run = self.controls.run
        return run if run and run.spec.system == SYSTEM else None

    def poll(self) -> None:
        self.controls.poll()
        self.learning.show(self.run)
        rested = self._show not in self._jobs and time.monotonic() >= self._rested
        if self.heard and rested and self._detector() is not self.heard.detector:
            clip = self.heard.clip
            self._hear(lambda: clip)

    def _detector(self) -> IntegratedDetector | None:
        detector = self.run and self.run.detector
        return detector if isinstance(detector, IntegratedDetector) else None

    def _open(self) -> None:
        """A run brings its own data and kind of salience."""
        self._rested = 0
        if self.run and self.run.spec.data in self.workspace.sources:
            self.controls.data.value = self.run.spec.data
        if self.run and self.run.spec.settings.get("salience") in KINDS:
            self.kind.value = self.run.spec.settings["salience"]
        if not self._offered:
            self._load()

    def _load(self) -> None:
        source = self.controls.data.value
        self.background(lambda: self.workspace.dataset(source), self._offer, title="Reading the data…")

    def _offer(self, data: Dataset) -> None:
        parts = {"test": data.test, "training": data.train, "weak": data.weak, "unlabelled": data.unlabelled}
        self._offered = {
            f"{recording.name} ({name})": (recording, part)
            for name, part in parts.items()
            for recording in part.recordings[:MOST_OFFERED]
        }
        shown = self.select.value
        self.select.param.update(options=list(self._offered), value=next(iter(self._offered), None))
        if self.select.value == shown:
            self._chosen()

    def _chosen(self) -> None:
        if self.select.value in self._offered:
            recording, part = self._offered[self.select.value]
            self._hear(lambda: Clip.read(recording.path, part.events_of(recording)), title="Listening…")

    def _uploaded(self, path: Path, name: str) -> None:
        def read() -> Clip:
            try:
                return Clip.read(path, events.table())
            except SedlabError as error:
                raise SedlabError(str(error).replace(str(path), name)) from error

        label = f"{name} (uploaded)"
        self.select.param.update(options=[label, *self._offered], value=label)
        self._hear(read, title="Listening…")

    def _hear(self, read: Callable[[], Clip], *, title: str = "") -> None:
        """Analyses the clip that `read` gives, in the background, with the newest detector."""
        detector, self._rested = self._detector(), time.monotonic() + LONGEST_REST

        def work() -> tuple[Heard, float]:
            clip, began = read(), time.thread_time()
            return Heard.of(clip, detector), time.thread_time() - began

        self.background(work, self._show, title=title)

    def _show(self, result: tuple[Heard, float]) -> None:
        heard, seconds = result
        self.heard, self._rested = heard, time.monotonic() + min(seconds / POLLING_SHARE, LONGEST_REST)
        self.pickings = {}
        self.timeline.show(heard.clip.path)
        self._pick()
        self.plots.fit(self.pickings)
        self.plots.show_posteriors(heard, self.timeline.window)
        self.learning.show_filters(heard.boundaries.filters)
        self.header.show(
            theme.heading(
                "Clip",
                "triangles are onsets, squares offsets, grey bars the reference; click an event to hear it",
            )
        )
        self.source.show(theme.heading("Onsets and offsets") + note(_origin(heard)))

    def _look(self, path: Path, start: float, stop: float, low: float, high: float) -> Picture:
        """The timeline asks for its picture whenever another stretch is in sight; the curves follow."""
        assert self.heard
        if self.pickings:
            self.plots.show(self.pickings, self.kind.value, self.heard.boundaries.hop, (start, stop))
            self.plots.show_posteriors(self.heard, (start, stop))
        return self.heard.clip.picture(start, stop, low, high)

    def _pick(self) -> None:
        if (heard := self.heard) is None:
            return
        chosen = self.kind.value
        self.knobs.show(heard.constants(chosen))
        self.pickings = {kind: heard.pick(kind, self.knobs.changes) for kind in KINDS}
        self.plots.show(self.pickings, chosen, heard.boundaries.hop, self.timeline.window)
        self.timeline.select(None)
        self.timeline.mark(*_marks(heard, chosen, self.pickings[chosen]))


def _marks(heard: Heard, kind: Kind, picking: Picking) -> tuple[pd.DataFrame, list[str]]:
    """The class-free events in a lane of their own, then each class's reference and detected events."""
    reference, found = heard.clip.reference, heard.detect(kind, picking.constants)
    colours, labels = class_colours(heard.classes), found["event_label"]
    marks = [
        unnamed_events(picking.spans, "").assign(event_label=SALIENT, colour=ACCENT, text="salient event"),
        reference.assign(colour=REFERENCE, text="reference", half="upper" if heard.classes else ""),
        found.assign(colour=[colours[label] for label in labels], text="detected", half="lower"),
    ]
    lanes = lanes_for(heard.classes, [*reference["event_label"], *labels])
    return pd.concat(marks, ignore_index=True).rename(columns={"event_label": "lane"}), [SALIENT, *lanes]


def _origin(heard: Heard) -> str:
    if heard.detector is None:
        return "Untrained. Press Start to train on this data."
    if heard.label is None:
        return "Still training: there are no classes yet."
    return f"Constants of the strongest class, {heard.label}."
