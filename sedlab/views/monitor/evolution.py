"""The parts of the monitor that only an evolution has: networks, species, sizes and the front."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from markupsafe import Markup, escape

from sedlab.errors import SedlabError
from sedlab.jneat.evolution import Generation
from sedlab.jneat.network import Synapse
from sedlab.runs import Run, save_detector
from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.graph.networks import Accents, Choice
from sedlab.views.monitor import inspector
from sedlab.views.monitor.charts import Axis, Curves, Front, Species
from sedlab.views.monitor.ensemble import EnsembleView
from sedlab.views.monitor.history import History, Track
from sedlab.views.workspace import Workspace

SIZES = {"synapses": "synapses", "mean": "mean_synapses", "hidden": "hidden", "mean hidden": "mean_hidden"}


@dataclass(frozen=True)
class Moment:
    """One step of one track."""

    run: Run
    history: History
    fold: int
    name: str
    step: int

    @property
    def track(self) -> Track:
        return self.history.tracks[self.fold][self.name]

    def generation(self, step: int) -> Generation:
        return self.history.generation(self.fold, self.name, step)

    @property
    def detector(self) -> EvolvedDetector | None:
        detector = self.run.detector_of(self.fold)
        return detector if isinstance(detector, EvolvedDetector) else None


class EvolutionPanels:
    """`seek(step)` moves the `page`."""

    def __init__(self, page: View, workspace: Workspace, axis: Axis, seek: Callable[[int], Any]):
        self.workspace, self._seek = workspace, seek
        self.picks: dict[str, int] = {}  # class -> the generation to save in place of its champion
        self.ensemble = EnsembleView(page, self.click, self._history_of, changes=True)
        self.species, self.sizes = Species(axis), Curves("Network size", axis)
        self.front = Front(page.guarded(self.pick), page.guarded(self.click))
        self._now: tuple[Moment, Markup] | None = None
        self._saved = ""

    def set_visible(self, networks: bool, evolution: bool) -> None:
        self.ensemble.row.visible = networks
        for chart in (self.species, self.sizes, self.front):
            chart.card.visible = evolution

    def show(self, now: Moment, idle: Markup) -> None:
        before = self._now and self._now[0]
        if not before or (before.run, before.fold) != (now.run, now.fold):
            self.picks, self._saved = {}, ""
        if not before or before.track is not now.track:
            self.ensemble.forget()
        self._now, generation = (now, idle), now.generation(now.step)
        self._show_ensemble()
        self.ensemble.header.show(_header(now, generation))
        if now.track.best:
            self.species.show(now.track, now.generation, generation)
            self.sizes.show(now.track, SIZES, now.step, hint="best ensemble, mean network")
            self.front.show(now.track, now.step)
            self._show_picks()

    def click(self, key: str) -> None:
        if key.startswith("step:"):
            self._seek(int(key.removeprefix("step:")))
        elif key in ("save", "unpick"):
            self._saved = self.save() if key == "save" else ""
            self.picks = {}
            self._show_picks()
        else:
            self.ensemble.choose(key)
            self._show_ensemble()

    def pick(self, step: int) -> None:
        if self._now:
            self.picks[self._now[0].name], self._saved = step, ""
            self._seek(step)
            self._show_picks()

    def save(self) -> str:
        """Saves the detector, with the picked ensembles in place of their champions. Returns its name."""
        if not (self._now and (detector := self._now[0].detector)):
            raise SedlabError("the run has not stored a detector yet: try again in a few seconds")
        now = self._now[0]
        for label, step in self.picks.items():
            detector = detector.with_ensemble(label, now.history.generation(now.fold, label, step).ensemble)
        path = self.workspace.new_path(now.run.path.name, ".sedlab", under="detectors")
        save_detector(detector, path)
        return path.relative_to(self.workspace.folder).as_posix()

    def _show_ensemble(self) -> None:
        if self._now:
            now, idle = self._now
            accents = Accents(before=now.generation(max(now.step - 1, 1)).ensemble)
            detector = now.detector if self.ensemble.chosen else None
            hint = inspector.note("Click a node or a synapse to inspect it.")
            ensemble = now.generation(now.step).ensemble
            self.ensemble.show(
                ensemble, accents, front=detector.front if detector else None, idle=idle + hint
            )

    def _history_of(self, choice: Choice) -> Markup:
        assert self._now
        now = self._now[0]
        with now.history.lock:
            steps = sorted({*now.track.samples(), now.step})
        found = (
            inspector.find(now.generation(step).ensemble.members[choice.member], choice) for step in steps
        )
        return inspector.weight_history(
            steps, [s.weight if isinstance(s, Synapse) else math.nan for s in found]
        )

    def _show_picks(self) -> None:
        picks = ", ".join(f"{label} {step}" for label, step in self.picks.items())
        if picks:
            buttons = (
                '<button data-key="save">Save detector</button> <button data-key="unpick">Clear</button>'
            )
            line = Markup(buttons + ' <span title="{0}">{0}</span>').format(picks)
        else:
            line = escape(
                f"Saved as {self._saved}" if self._saved else "Click a point to pick it for a detector."
            )
        self.front.caption(line, "in synapses")


def _header(now: Moment, generation: Generation) -> Markup:
    title = theme.heading(f"Ensemble for {now.name}", f"the best of generation {now.step}")
    champion = (
        Markup('<span class="badge finished">champion so far</span>')
        if generation.champion == now.step
        else Markup(
            '<button data-key="step:{0}" style="padding:1px 8px">Champion: generation {0}</button>'
        ).format(generation.champion)
    )
    return Markup('<div class="spread">{}{}</div>').format(title, champion)
