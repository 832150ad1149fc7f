"""Starting a run, and pausing, stepping, stopping and resuming one."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import panel as pn

from sedlab import systems
from sedlab.runs import Run, State
from sedlab.scoring.rule import Rule
from sedlab.settings import Settings, setting
from sedlab.views import theme
from sedlab.views.form import SettingsForm
from sedlab.views.html import Html, message
from sedlab.views.picker import RunPicker
from sedlab.views.workspace import Workspace

_DEFAULT = "default"


@dataclass(frozen=True, kw_only=True)
class Splitting(Settings):
    seed: int = setting(0, "One seed gives one result.", low=0, high=2**32 - 1)
    crossval: bool = setting(False, "Train once for each fold, and pool the scores.")
    group: str | None = setting(
        None, "What a split keeps together: recording, folder, a column or a pattern."
    )


class RunControls(RunPicker):
    """A `RunPicker` that also starts and steers runs. `names` are the systems on offer; by default, all."""

    def __init__(self, workspace: Workspace, run: Run | None = None, *, names: Sequence[str] = ()):
        super().__init__(workspace, run)
        self.data = pn.widgets.Select(label="Data", options=workspace.titles, width=150, margin=5)
        self.system = pn.widgets.Select(
            label="System", options=[*names] or systems.names(), width=120, margin=5
        )
        self.preset = pn.widgets.Select(label="Preset", options=[_DEFAULT], width=100, margin=5)
        self.more = pn.widgets.Toggle(label="Settings", margin=5, align="end")
        self.form, self.rule, self.splitting = SettingsForm(), SettingsForm(), SettingsForm(Splitting())
        self.rule.show(Rule(), without=["offset_share"])
        self._drawer = theme.column(visible=False)
        self.buttons = {
            label: pn.widgets.Button(label=label, width=74, margin=(5, 2), align="end", disabled=True)
            for label in ("Pause", "Step", "Stop")
        }
        self.buttons["Start"] = pn.widgets.Button(
            label="Start", color="primary", width=80, margin=5, align="end"
        )
        for button in self.buttons.values():
            button.on_click(self.guarded(lambda event: self.press(event.obj.label)))
        self.failure = Html()
        self.system.param.watch(self.guarded(lambda event: self._offer_presets()), "value")
        for widget in (self.preset, self.more):
            widget.param.watch(self.guarded(lambda event: self._fill_form()), "value")
        self._filled: tuple[str, str] | None = None
        self.guarded(self._offer_presets)()

    def layout(self) -> Any:
        start, *steering = (self.buttons[label] for label in ("Start", "Pause", "Step", "Stop"))
        gap = pn.Spacer(sizing_mode="stretch_width")
        bar = theme.row(self.data, self.system, self.preset, self.more, start, gap, self.select, *steering)
        bar.styles = {"flex-wrap": "wrap"}
        return theme.column(theme.card(bar, self._drawer, self.summary), self.failure)

    def poll(self) -> None:
        super().poll()
        state = self.status.state if self.status else State.FINISHED
        over = state is State.FINISHED
        self.buttons["Pause"].param.update(label="Pause" if over or state.busy else "Resume", disabled=over)
        self.buttons["Step"].disabled = over or state.busy
        self.buttons["Stop"].disabled = not state.live
        broken = self.status and state in (State.FAILED, State.INTERRUPTED)
        self.failure.show(_failure(self.status.error) if self.status and broken else "")

    def press(self, label: str) -> None:
        """What the button with this label does."""
        self.notice.show("")
        if label == "Start":
            self._start()
        elif run := self.run:

            def obey() -> None:
                if label in ("Resume", "Step") and not run.state.live:
                    self.workspace.check(run)
                orders = {"Pause": run.pause, "Resume": run.resume, "Step": run.step, "Stop": run.stop}
                orders[label](wait=False)  # type: ignore[operator]

            self.background(obey, self._obeyed)

    def _obeyed(self, _: None) -> None:
        self.poll()

    def _start(self) -> None:
        source, system, preset = self.data.value, self.system.value, self._preset()
        changes = self.form.changes if self._filled == (system, self.preset.value) else {}
        systems.get(system).settings(preset, changes)  # a bad value is refused before any slow work
        splitting = asdict(Splitting().updated(self.splitting.changes))
        options = {"system": system, "preset": preset, **splitting, **self.rule.changes, **changes}
        self.background(
            lambda: self.workspace.start(source, **options), self._started, title="Reading the data…"
        )

    def _started(self, run: Run) -> None:
        self.more.value = False
        self.choose(self.workspace.name_of(run))

    def _preset(self) -> str | None:
        return None if self.preset.value == _DEFAULT else self.preset.value

    def _offer_presets(self) -> None:
        self.notice.show("")
        self.preset.param.update(options=[_DEFAULT, *systems.get(self.system.value).presets], value=_DEFAULT)
        self._fill_form()

    def _fill_form(self) -> None:
        """The form is built when it is first opened, which keeps it out of the first paint."""
        self._drawer.visible = self.more.value
        if self.more.value and self._filled != (self.system.value, self.preset.value):
            system = systems.get(self.system.value)
            self.form.show(system.settings(self._preset()))
            about = Html(theme.heading(system.name, system.summary), margin=(8, 5, 0, 5))
            scoring = Html(theme.heading("Splitting and scoring"), margin=(8, 5, 0, 5))
            self._drawer.objects = [scoring, self.splitting, self.rule, about, self.form]
            self._filled = (self.system.value, self.preset.value)


def _failure(error: str | None) -> str:
    cause = f"The run failed: {error}" if error else "The run's process ended before the run did."
    return message("failed", cause, "Its history is kept. Press Resume to go on, or start a new run.")
