"""Choosing a run of the workspace, and saying how it stands."""

from typing import Any

import panel as pn
import param
from markupsafe import Markup

from sedlab.runs import Run, State
from sedlab.runs.records import Status
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.html import Html, joined, message
from sedlab.views.workspace import Workspace

NO_RUN = message(
    "empty", "There is no run yet", "Start one on the Monitor page, or with the command sedlab train."
)
_REMEMBER = 'history.replaceState(null, "", `?run=${encodeURIComponent(cb_obj.value)}`)'


class RunPicker(View):
    """`run` is at first the run in the page's address, or else the newest. Watch it, then poll."""

    run: Any = param.Parameter()

    def __init__(self, workspace: Workspace, run: Run | None = None):
        super().__init__()
        self.workspace = workspace
        self.select = pn.widgets.Select(label="Run", width=200, margin=5)
        self.status: Status | None = None  # of the run, at the last poll
        self.summary = Html(align="end", margin=(5, 8))
        self._wanted = workspace.name_of(run) if run else None
        if pn.state.curdoc and pn.state.curdoc.session_context:  # a served page, not a notebook
            self._wanted = self._wanted or pn.state.session_args.get("run", [b""])[0].decode(errors="replace")
            self.select.jscallback(value=_REMEMBER)
        self.select.param.watch(self.guarded(lambda event: self._open()), "value")

    def layout(self) -> Any:
        return theme.row(self.select, self.summary)

    def poll(self) -> None:
        names = self.workspace.run_names(fresh=bool(self._wanted))
        if names != self.select.options:
            kept = [name for name in (self._wanted, self.select.value, *names) if name in names]
            self.select.param.update(options=names, value=kept[0] if kept else None)
        self._wanted = None
        self.status = self.run.status if self.run else None
        self.summary.show(summary(self.run, self.status) if self.status else "")

    def choose(self, name: str) -> None:
        self.select.param.update(options=self.workspace.run_names(fresh=True), value=name)

    def _open(self) -> None:
        self.notice.show("")
        run = None
        try:
            run = self.select.value and self.workspace.run(self.select.value)
        finally:
            self.run = run
        self.poll()


def summary(run: Run, status: Status) -> Markup:
    """A badge, what the run is, and its progress."""
    state, progress, spec = status.state, status.progress, run.spec
    what = f"{spec.system}{f' ({spec.preset} preset)' if spec.preset else ''} on {spec.title}"
    parts = [Markup('<span class="badge {0}">{0}</span> &nbsp;{1}').format(state.value, what)]
    if state is not State.FINISHED:
        parts.append(Markup(' &nbsp;<span class="muted">{}</span>').format(progress.title))
    if state.live and progress.total:
        parts.append(
            Markup(' <progress value="{}" max="{}"></progress>').format(progress.done, progress.total)
        )
    return joined(parts)
