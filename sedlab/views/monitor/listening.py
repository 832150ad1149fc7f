"""A recording's spectrogram, with its reference and detected events beneath."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import panel as pn

from sedlab import events
from sedlab.datasets import Dataset, Recording
from sedlab.runs import Run, State
from sedlab.systems.detector import Detector
from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.views import theme
from sedlab.views.base import POLLING_SHARE, View
from sedlab.views.colours import REFERENCE, class_colours
from sedlab.views.html import Html
from sedlab.views.timeline import Timeline, lanes_for
from sedlab.views.workspace import Workspace

MOST_OFFERED = 500  # recordings of each part


class Listening(View):
    """`open` a run's fold, then tell it which detector to `use`. The slow parts happen in the background."""

    def __init__(
        self, workspace: Workspace, *, height: int = 150, on_detected: Callable[[], Any] = lambda: None
    ):
        super().__init__()
        self.workspace, self._on_detected = workspace, on_detected
        self.timeline = Timeline(height=height)
        self.select = pn.widgets.Select(width=280, margin=(0, 5))
        self.select.param.watch(self.guarded(lambda event: self._show()), "value")
        self.header = Html(align="center")
        self.recording: Recording | None = None
        self.classes: Sequence[str] = ()
        self.inputs: np.ndarray | None = None  # of an evolved detector's networks, on the recording
        self._dataset: Dataset | None = None
        self._offered: dict[str, Recording] = {}
        self._used: Any = None
        self._rested, self._tested = 0.0, False

    def layout(self) -> Any:
        return theme.card(theme.row(self.header, self.select), self.timeline)

    def open(self, run: Run, fold: int) -> None:
        self.notice.show("")
        self._dataset = self.recording = None
        self._opened_on = run, fold
        self.classes, self.select.options = run.spec.classes, []
        self.header.show(theme.heading("Recording"))
        self.timeline.__panel__().visible = False
        self.background(lambda: self.workspace.dataset_of(run, fold), self._opened)

    def _opened(self, dataset: Dataset) -> None:
        parts = {"test": dataset.test, "training": dataset.train}
        self._dataset = dataset
        self._offered = {
            f"{recording.name} ({name})": recording
            for name, part in parts.items()
            for recording in part.recordings[:MOST_OFFERED]
        }
        self.select.param.update(options=list(self._offered), value=next(iter(self._offered), None))

    def _show(self) -> None:
        if self._dataset is not None and self.select.value in self._offered:
            self.recording = self._offered[self.select.value]
            self._tested = self.recording in self._dataset.test.recordings
            self.inputs, self._used, self._rested = None, None, 0
            self.timeline.show(self.recording.path)
            self.timeline.__panel__().visible = True
            self.mark(events.table(), "No detector yet.")

    def use(self, detector: Detector | None, what: str, *, version: Any = None) -> None:
        """Detects anew when the detector (or else `version`) changes, resting in proportion to the work."""
        recording, wanted = self.recording, version or detector
        if not (detector and recording) or wanted == self._used or time.monotonic() < self._rested:
            return
        self._used, self._rested, inputs = wanted, time.monotonic() + 60, self.inputs
        (run, fold), tested = self._opened_on, self._tested

        def detect() -> tuple:
            began, known = time.thread_time(), inputs
            final = run.state is State.FINISHED and detector is run.detector_of(fold)
            if final and tested:
                scores = run.frame_scores(recording.name, fold)
            elif final or not isinstance(detector, EvolvedDetector):
                scores = detector.frame_scores(recording.path)
            else:
                known = detector.front.inputs(recording.path) if inputs is None else inputs
                began, scores = time.thread_time(), detector.frame_scores_of(known, recording.path)
            found = detector.decode(scores, name=recording.name, duration=recording.duration)
            return recording, found, what, known, min((time.thread_time() - began) / POLLING_SHARE, 60)

        self.background(detect, self._detected)

    def _detected(self, result: tuple) -> None:
        recording, found, what, inputs, rest = result
        if recording is self.recording:
            self.inputs, self._rested = inputs, time.monotonic() + rest
            self.mark(found, what)
            self._on_detected()

    def mark(self, found: pd.DataFrame, what: str) -> None:
        """Draws the reference events, and those `found` below them."""
        if self._dataset is None or self.recording is None:
            return
        part = self._dataset.test if self._tested else self._dataset.train
        reference = part.events_of(self.recording)
        marks = pd.concat([reference.assign(half="upper"), found.assign(half="lower")], ignore_index=True)
        labels, detected = marks["event_label"].tolist(), (marks["half"] == "lower").tolist()
        colours = class_colours(self.classes)
        marks["lane"] = labels
        pairs = list(zip(labels, detected, strict=True))
        marks["colour"] = [colours[label] if ours else REFERENCE for label, ours in pairs]
        marks["text"] = [f"{label} ({'detected' if ours else 'reference'})" for label, ours in pairs]
        self.timeline.mark(marks, lanes_for(self.classes, labels))
        hint = f"Reference events in grey, detected ones in colour: click one to hear it. {what}"
        self.header.show(theme.heading("Recording", hint))
