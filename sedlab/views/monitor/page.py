"""The monitor: which run, track and step are in sight, and the parts that show them."""

from typing import Any

import panel as pn
from markupsafe import Markup

from sedlab.runs import Run
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.controls import RunControls
from sedlab.views.html import Html, message
from sedlab.views.monitor import tables
from sedlab.views.monitor.charts import Axis, Curves
from sedlab.views.monitor.evolution import EvolutionPanels, Moment
from sedlab.views.monitor.history import History, Key, Track
from sedlab.views.monitor.listening import Listening
from sedlab.views.scrubber import Scrubber
from sedlab.views.workspace import Workspace

NO_RUN = message("empty", "There is no run yet", "Choose the data and a system above, and press Start.")


class Monitor(View):
    """Any run's curves and errors and, for an evolution, its networks."""

    period = 0.75  # an update costs a browser about 0.1 s, perhaps on the cores that the run is using

    def __init__(self, workspace: Workspace, run: Run | None = None):
        super().__init__()
        self.controls = RunControls(workspace, run)
        self.history: History | None = None
        self.step: int | None = None  # None at the live edge
        self.label, self.kind = "", tables.KINDS[0]
        self.fold = pn.widgets.Select(width=90, margin=(0, 5), visible=False)
        self.track = pn.widgets.Select(width=160, margin=(0, 5), css_classes=["track"])
        self.scrubber = Scrubber(self.guarded(self.seek))
        self.axis = Axis(self.guarded(self.seek))
        self.evolution = EvolutionPanels(self, workspace, self.axis, self.seek)
        self.metrics = Curves("Fitness", self.axis)
        self.errors = {name: Curves(name.upper(), self.axis) for name in ("er", "f1")}
        self.table_header = Html(height=28, on_click=self.guarded(self.click))
        self.table = Html(height=164, on_click=self.guarded(self.click))
        self.outcome, self.waiting = Html(height=192), Html(NO_RUN)
        self._outcome_card = theme.card(self.outcome, width=322)
        self.listening = Listening(workspace)
        self._bar = theme.card(theme.row(self.fold, self.track, self.scrubber), visible=False)
        self._body = theme.column(visible=False)
        self._shown: Any = None
        self._summary: tuple[Any, Markup] = (None, Markup())
        self._offering = self._by_hand = False
        self.controls.param.watch(self.guarded(lambda event: self._open()), "run")
        self.fold.param.watch(self.guarded(self._fold_chosen), "value")
        self.track.param.watch(self.guarded(self._track_chosen), "value")
        self.guarded(self.poll)()

    def layout(self) -> Any:
        parts = self.evolution
        self._body.objects = [
            parts.ensemble.row,
            theme.row(
                self.metrics.card, parts.species.card, parts.sizes.card, parts.front.card, self._outcome_card
            ),
            theme.row(
                theme.card(self.table_header, self.table), *(chart.card for chart in self.errors.values())
            ),
            self.listening,
        ]
        return theme.column(self.controls, self._bar, self.waiting, self._body)

    def poll(self) -> None:
        self.controls.poll()
        if self.history:
            self.history.update()
            self._refresh(listen=True)

    def seek(self, step: int | None) -> None:
        """Goes to a step; from the last one on, or with None, follows the run."""
        self.step = None if step is None or step >= self.scrubber.last else max(step, 1)
        self._refresh()

    def click(self, key: str) -> None:
        what, _, value = key.partition(":")
        if what == "kind" and value in tables.KINDS:
            self.kind = value
        elif what == "class":
            self.label = value
            if value in self.track.options:
                self.track.value = value
        self._refresh()

    def _open(self) -> None:
        run = self.controls.run
        self.notice.show("")
        self.history, self.step, self._shown, self._by_hand = None, None, None, False
        self.waiting.show(message("loading", "Reading the run's history…") if run else NO_RUN)
        if run is None:
            self._bar.visible = self._body.visible = False
            return
        self.label = run.spec.classes[0] if run.spec.classes else ""
        self.fold.param.update(
            options={f"fold {fold}": fold for fold in run.spec.folds},
            value=run.spec.folds[0],
            visible=len(run.spec.folds) > 1,
        )
        self.listening.open(run, self.fold.value)
        self.background(lambda: (run, History.of(run)), self._opened)

    def _opened(self, result: tuple[Run, History]) -> None:
        if result[0] is self.controls.run:
            self.history = result[1]
            self._refresh(listen=True)

    def _fold_chosen(self, event: Any) -> None:
        if self.history:
            self.listening.open(self.controls.run, self.fold.value)
            self._refresh()

    def _track_chosen(self, event: Any) -> None:
        if not self._offering:
            self._by_hand = True
            self._refresh()

    def _offer(self, tracks: dict[str, Track]) -> None:
        """Until the user chooses, the first class is shown or, before there is one, the newest track."""
        classes = [label for label in self.controls.run.spec.classes if label in tracks]
        names = [*classes, *(name for name in tracks if name not in classes)]
        kept = self._by_hand and self.track.value in names
        self._offering = True
        self.track.param.update(
            options=names, value=self.track.value if kept else names[0 if classes else -1]
        )
        self._offering = False

    def _refresh(self, *, listen: bool = False) -> None:
        run, status, history = self.controls.run, self.controls.status, self.history
        if not (history and status):
            return
        with history.lock:
            tracks = history.tracks[self.fold.value]
            self._bar.visible, self._body.visible = bool(tracks) or self.fold.visible, bool(tracks)
            if not tracks:
                busy = message("loading", f"{status.progress.title}…", "The first step will appear here.")
                idle = message(
                    "empty", "This run has taken no step", "Press Resume or Step, or start another."
                )
                self.waiting.show(busy if status.state.busy else idle)
                return
            self.waiting.show("")
            self._offer(tracks)
            last = tracks[self.track.value].last
            now = Moment(run, history, self.fold.value, self.track.value, min(self.step or last, last))
            self.label = now.name if now.name in run.spec.classes else self.label
            wanted = (now, self.step, history.cursor, self.label, self.kind, status.state, status.notes)
            if wanted != self._shown:
                self._shown = wanted
                self._show(now, growing=status.state.live)
        if listen:
            self._listen(now)

    def _show(self, now: Moment, *, growing: bool) -> None:
        track, evolved = now.track, bool(now.track.best)
        unit = "Generation" if evolved else "Step"
        caption = f"{unit} {now.step} of {track.last}"
        self.scrubber.param.update(step=now.step, last=track.last, live=self.step is None, caption=caption)
        self.axis.show(self.step and now.step, track.last, growing=growing)
        self.evolution.set_visible(track.has_networks, evolved)
        self._outcome_card.visible = not track.has_networks
        if track.has_networks:
            self.evolution.show(now, self._outcome())
        else:
            self.outcome.show(self._outcome())
        self.metrics.title = "Fitness" if evolved else "Training"
        self.metrics.show(track, _metrics(track), now.step)
        for measure, chart in self.errors.items():
            keys = {name: (part, self.label, f"{self.kind}_{measure}") for name, part in tables.PARTS.items()}
            chart.title = f"{self.kind.capitalize()} {measure.upper()}"
            chart.show(track, keys, now.step, hint=self.label)
        tracks, classes = now.history.tracks[now.fold], now.run.spec.classes
        own = {label: tracks[label] for label in classes if label in tracks}
        sources = own if now.name in own else dict.fromkeys(classes, track)
        self.table_header.show(
            tables.errors_header(self.kind, f"{unit.lower()} {now.step}" if self.step else "latest")
        )
        step = self.step or 2**62
        self.table.show(tables.errors_table(sources, classes, step=step, kind=self.kind, chosen=self.label))

    def _outcome(self) -> Markup:
        run, status = self.controls.run, self.controls.status
        assert status
        if self._summary[0] != (wanted := (run, status.state, status.notes)):
            self._summary = wanted, tables.outcome(run, status)
        return self._summary[1]

    def _listen(self, now: Moment) -> None:
        """Off the live edge, the class in sight is detected by the ensemble in sight."""
        if self.step and now.track.has_networks and (evolved := now.detector):
            detector = evolved.with_ensemble(now.name, now.generation(now.step).ensemble)
            self.listening.use(detector, f"{now.name}: by generation {now.step}.", version=(evolved, now))
        else:
            self.listening.use(now.run.detector_of(now.fold), "")


def _metrics(track: Track) -> dict[str, Key]:
    """An evolution's fitness curves; of anything else, every curve."""
    names = [key for key in track.columns if isinstance(key, str)]
    if track.best:
        return {
            name.removesuffix("_fitness").replace("fitness", "best"): name
            for name in names
            if "fitness" in name
        }
    return {name.replace("_", " "): name for name in names if name not in ("synapses", "hidden")}
