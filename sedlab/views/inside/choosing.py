"""Choosing one stored ensemble: a run, a fold, a class and a generation."""

from dataclasses import dataclass
from typing import Any

import panel as pn
import param

from sedlab.jneat.network import Ensemble
from sedlab.runs import Run
from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.views import theme
from sedlab.views.html import Html, message
from sedlab.views.monitor.history import read_generation
from sedlab.views.picker import NO_RUN, RunPicker
from sedlab.views.workspace import Workspace

_NO_NETWORKS = message(
    "empty", "This system has no evolved networks", "Choose a run of jneat or single-layer."
)
_NOT_YET = message("empty", "This run has no detector yet", "It will have one after its first generation.")


@dataclass(frozen=True, eq=False)
class Subject:
    run: Run
    fold: int
    label: str
    step: int
    ensemble: Ensemble
    detector: EvolvedDetector


class EnsemblePicker(RunPicker):
    """`subject` is the chosen ensemble, at first a class's champion, or None while there is none."""

    subject: Any = param.Parameter()

    def __init__(self, workspace: Workspace, run: Run | None = None):
        super().__init__(workspace, run)
        self.fold = pn.widgets.Select(label="Fold", width=70, margin=5, visible=False)
        self.label = pn.widgets.Select(label="Class", width=160, margin=5)
        self.step = pn.widgets.IntInput(label="Generation", start=1, value=1, width=100, margin=5)
        self.champion = pn.widgets.Button(label="Champion", margin=5, align="end")
        self.empty = Html()
        self._setting = False
        self.param.watch(self.guarded(lambda event: self._offer()), "run")
        for widget in (self.fold, self.label):
            widget.param.watch(self.guarded(lambda event: self._choose(None)), "value")
        self.champion.on_click(self.guarded(lambda event: self._choose(None)))
        self.step.param.watch(self.guarded(lambda event: self._choose(event.new)), "value")

    def layout(self) -> Any:
        bar = theme.row(self.select, self.fold, self.label, self.step, self.champion, self.summary)
        return theme.column(theme.card(bar), self.empty)

    def poll(self) -> None:
        super().poll()
        if self.subject is None:
            self._choose(None)

    def _offer(self) -> None:
        self.subject = None
        if self.run:
            folds, classes = [*self.run.spec.folds], [*self.run.spec.classes]
            self._set(self.fold, options=folds, value=folds[0], visible=len(folds) > 1)
            self._set(self.label, options=classes, value=next(iter(classes), None))

    def _set(self, widget: pn.widgets.Widget, **values: Any) -> None:
        self._setting = True
        widget.param.update(**values)
        self._setting = False

    def _choose(self, step: int | None) -> None:
        if self._setting:
            return
        run, fold, label = self.run, self.fold.value, self.label.value
        detector = run and run.detector_of(fold)
        if not isinstance(detector, EvolvedDetector):
            self.subject = None
            self.empty.show(_NO_NETWORKS if detector else _NOT_YET if run else NO_RUN)
            return
        last = run.snapshot(label, None, fold).step
        step = min(step or read_generation(run, fold, label, last).champion, last)
        self._set(self.step, value=step)
        self.empty.show("")
        self.subject = Subject(
            run, fold, label, step, read_generation(run, fold, label, step).ensemble, detector
        )
