"""Two runs' detections in one recording."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
import panel as pn
from markupsafe import Markup

from sedlab.runs import Run
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.colours import REFERENCE
from sedlab.views.html import Html, joined, message, swatch
from sedlab.views.review.trial import Trial, try_run
from sedlab.views.timeline import Timeline
from sedlab.views.workspace import Workspace


class Pair(View):
    """Each class has two lanes: the labels of the first run, then both runs' detections."""

    def __init__(self, workspace: Workspace):
        super().__init__()
        self.workspace = workspace
        self.trials: list[Trial] = []
        self._colours: Sequence[str] = ()
        self.recording = pn.widgets.Select(width=300, margin=5)
        self.recording.param.watch(self.guarded(lambda event: self._open()), "value")
        self.legend, self.state = Html(align="center", margin=(0, 8)), Html()
        self.timeline = Timeline(height=170)
        self._body = theme.column(theme.row(self.recording, self.legend), self.timeline, visible=False)

    def layout(self) -> Any:
        return theme.column(self.state, self._body)

    def compare(self, runs: Sequence[Run], colours: Sequence[str]) -> None:
        self._colours, self._body.visible = colours, False
        self.notice.show("")
        self.state.show("")

        def load() -> list[Trial | None]:
            return [try_run(run, dataset_of=self.workspace.dataset_of) for run in runs]

        self.background(load, self._loaded)

    def _loaded(self, trials: list[Trial | None]) -> None:
        self.trials = [trial for trial in trials if trial]
        if len(self.trials) < 2:
            return self.state.show(
                message("empty", "Choose two runs that have detectors", "Click them above.")
            )
        first, second = (trial.recordings for trial in self.trials)
        names = [name for name, one in first.items() if name in second and second[name].path == one.path]
        if not names:
            return self.state.show(
                message("empty", "These runs share no test recording", "Choose another two.")
            )
        runs = [f"{letter}: {trial.run.path.name}" for letter, trial in zip("AB", self.trials, strict=True)]
        keys = map(swatch, [REFERENCE, *self._colours], ["labels", *runs])
        self.legend.show(joined(keys) + Markup('<span class="muted">Click an event to hear it.</span>'))
        self._body.visible = True
        kept = self.recording.value if self.recording.value in names else names[0]
        self.recording.param.update(options=names, value=kept)
        return self._open()

    def _open(self) -> None:
        name, first = self.recording.value, self.trials[0]
        own = first.part.events_of(first.recordings[name])
        tables = [own.assign(lane=own["event_label"], text=own["event_label"], colour=REFERENCE)]
        for trial, colour, letter, half in zip(
            self.trials, self._colours, "AB", ("upper", "lower"), strict=True
        ):
            found = trial.events[trial.events["filename"] == name]
            labels = found["event_label"]
            tables.append(
                found.assign(lane=labels.map(_below), text=f"{letter}: " + labels, colour=colour, half=half)
            )
        marks = pd.concat(tables, ignore_index=True)
        lanes = [lane for label in sorted(set(marks["event_label"])) for lane in (label, _below(label))]
        self.timeline.show(first.recordings[name].path)
        self.timeline.mark(marks, lanes)


def _below(label: str) -> str:
    return f"\N{DOWNWARDS ARROW WITH TIP RIGHTWARDS} {label}"
