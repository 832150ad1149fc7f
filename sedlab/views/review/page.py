"""What the review pages share: choosing a run and a part, and keeping their trial up to date."""

import time
from typing import Any

import pandas as pd
import panel as pn

from sedlab.errors import SedlabError, one_line
from sedlab.runs import Run
from sedlab.scoring import Scorer, Scores, bootstrap
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.html import Html, message
from sedlab.views.picker import NO_RUN, RunPicker
from sedlab.views.review.layouts import sheet
from sedlab.views.review.trial import Side, Trial, try_run
from sedlab.views.workspace import Workspace

REST = 20  # a live run's trial is made again after this many times its cost

_WAITING = message(
    "empty",
    "This run has no detector yet",
    "It appears here once training is under way: see the Monitor page.",
)


class ReviewPage(View):
    """A subclass puts its components in `body`, and defines `present`."""

    period = 1.0

    def __init__(self, workspace: Workspace, run: Run | None = None):
        super().__init__()
        self.workspace = workspace
        self.trial: Trial | None = None
        self.scores: Scores | None = None
        self.intervals: pd.DataFrame | None = None
        self.picker = RunPicker(workspace, run)
        sides = {"Test part": "test", "Training part": "training"}
        self.side = pn.widgets.RadioButtonGroup(options=sides, margin=5, align="end")
        self.bar = theme.row(self.picker, self.side)
        self.headline = sheet(margin=(0, 5))
        self.state = Html()
        self.body = theme.column(visible=False)
        self._asked: tuple[Run, Side] | None = None
        self._unmeasured: tuple[Scorer, pd.DataFrame] | None = None
        self._again = 0.0  # when to look for a newer detector
        self.picker.param.watch(self.guarded(lambda event: self._open()), "run")
        self.side.param.watch(self.guarded(lambda event: self._ask()), "value")

    def layout(self) -> Any:
        return theme.column(theme.card(self.bar, self.headline), self.state, self.body)

    def poll(self) -> None:
        self.picker.poll()
        self._ask()
        if self._unmeasured:
            scores, arguments, self._unmeasured = self.scores, self._unmeasured, None
            self.background(lambda: (scores, bootstrap(*arguments)), self._measured)

    def first_side(self, run: Run) -> Side:
        """The part that a run is opened on."""
        return "test"

    def present(self, trial: Trial, *, same_run: bool) -> None:
        """Shows a new trial: of another run or, with `same_run`, of another part or a newer detector."""
        raise NotImplementedError

    def show_headline(self) -> None:
        """Shows `scores` and `intervals`."""
        raise NotImplementedError

    def rescored(self, scorer: Scorer, events: pd.DataFrame) -> None:
        """Shows the headline. Its intervals wait for the next poll, so that a dragged slider does not."""
        self.scores, self.intervals = scorer.scores(events), None
        self._unmeasured = scorer, events
        self.show_headline()

    def _measured(self, result: tuple[Scores, pd.DataFrame]) -> None:
        if result[0] is self.scores and self.body.visible:
            self.intervals = result[1]
            self.show_headline()

    def _open(self) -> None:
        if self.picker.run:
            self.side.value = self.first_side(self.picker.run)
        self._ask()

    def _ask(self) -> None:
        run, side = self.picker.run, self.side.value
        if not run:
            self._asked = None
            return self._show_state(NO_RUN)
        if (run, side) != self._asked:
            self.state.show(message("loading", f"Detecting events in the {side} part\N{HORIZONTAL ELLIPSIS}"))
        elif time.monotonic() < self._again:
            return None

        def load() -> tuple[Trial | str, float]:
            began = time.monotonic()
            try:
                trial = try_run(run, side, dataset_of=self.workspace.dataset_of)
            except (SedlabError, OSError) as error:
                return message("failed", one_line(error), "Choose another run or part."), float("inf")
            return trial or _WAITING, float("inf") if trial and trial.final else time.monotonic() - began

        self._asked, self._again = (run, side), float("inf")
        return self.background(load, self._loaded)

    def _loaded(self, result: tuple[Trial | str, float]) -> None:
        trial, cost = result
        self._again = time.monotonic() + REST * cost
        if not isinstance(trial, Trial):
            return self._show_state(trial)
        self.state.show("")
        if trial is not self.trial or not self.body.visible:
            same_run = self.trial is not None and self.trial.run.path == trial.run.path
            self.trial, self.body.visible = trial, True
            self.present(trial, same_run=same_run)
        return None

    def _show_state(self, content: str) -> None:
        self.state.show(content)
        self.headline.show("")
        self.body.visible = False
