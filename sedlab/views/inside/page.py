"""The page: one ensemble, changed at will, at one moment of a recording."""

import functools
import io
from typing import Any

import panel as pn
from markupsafe import Markup

from sedlab.jneat.network import Ensemble, Network, Trace
from sedlab.runs import Run
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.graph.files import FORMATS, encode
from sedlab.views.graph.networks import Accents, Choice
from sedlab.views.html import Html
from sedlab.views.inside import ablation
from sedlab.views.inside.choosing import EnsemblePicker, Subject
from sedlab.views.inside.population import PopulationBrowser
from sedlab.views.inside.votes import VotesPlot, ballot
from sedlab.views.monitor.ensemble import EnsembleView
from sedlab.views.monitor.inspector import note
from sedlab.views.monitor.listening import Listening
from sedlab.views.scrubber import Scrubber
from sedlab.views.workspace import Workspace

_HELP = theme.heading("Activity") + note(
    "A node is orange where its value is positive, and blue where it is negative. Drag the slider, or play "
    "the recording, to follow it. Click a synapse to switch it off."
)


class Inside(View):
    """An evolved ensemble at work."""

    period = 0.5

    def __init__(self, workspace: Workspace, run: Run | None = None):
        super().__init__()
        self.workspace, self.picker = workspace, EnsemblePicker(workspace, run)
        self.ensemble = Ensemble(())  # the subject's, with any members that were picked from the population
        self.off: set[Choice] = set()
        self.frame = 0
        self.networks = EnsembleView(self, self.click, self._switch, changes=False)
        self.listening = Listening(workspace, height=130, on_detected=self.guarded(self._follow))
        self.votes = VotesPlot(self.listening.timeline, self.guarded(self.seek_time))
        self.scrubber = Scrubber(self.guarded(self.seek), follows=self.listening.timeline.player.playhead)
        self.population = PopulationBrowser(self.guarded(self.swap))
        self.ballot, self.scores = Html(height=24), Html(height=186, on_click=self.guarded(self.click))
        self.saved = pn.widgets.Select(width=140, margin=(0, 4))
        self.trace: Trace | None = None
        self._traced: Any = None
        self._judge: Any = None
        self._body = theme.column(visible=False)
        self._opened: tuple[Run, int] | None = None
        self.picker.param.watch(self.guarded(lambda event: self._open(event.new)), "subject")
        self.guarded(self.poll)()

    def layout(self) -> Any:
        look = {"auto": True, "width": 84, "margin": (0, 2)}
        downloads = [
            pn.widgets.FileDownload(
                label=name,
                filename=f"network.{format}",
                callback=functools.partial(self.file, format),
                **look,
            )
            for name, format in zip(("SVG", "PNG", "GraphML"), FORMATS, strict=True)
        ]
        card = self.networks.card
        card[0] = theme.row(self.networks.header, self.saved, *downloads)
        card.insert(2, self.ballot)
        self.networks.inspector.height = 276
        self.networks.side.append(self.scores)
        self._body.objects = [
            self.networks.row,
            theme.card(self.scrubber),
            self.listening,
            self.population,
        ]
        return theme.column(self.picker, self._body)

    @property
    def shown(self) -> Ensemble:
        return ablation.without(self.ensemble, self.off)

    def poll(self) -> None:
        self.picker.poll()
        self._follow()

    def click(self, key: str) -> None:
        if key == "restore":
            self._change(self.picker.subject.ensemble, set())
        elif key == "switch" and self.networks.chosen:
            self._change(self.ensemble, self.off ^ {self.networks.chosen})
        else:
            self.networks.choose(key)
            self._draw()

    def swap(self, population: int, network: Network) -> None:
        members = (network if k == population else member for k, member in enumerate(self.ensemble.members))
        self._change(Ensemble(tuple(members)), {one for one in self.off if one.member != population})

    def seek(self, step: int | None) -> None:
        self.frame = (step or self.scrubber.last) - 1
        self._draw()

    def seek_time(self, time: float) -> None:
        self.seek(1 + max(int(time / self.scrubber.hop), 0))

    def file(self, format: str) -> io.BytesIO:
        """The ensemble as it is shown, or the chosen member of it."""
        member = self.saved.value
        return io.BytesIO(encode(self.shown.members[member - 1] if member else self.shown, format))

    def _open(self, subject: Subject | None) -> None:
        self._body.visible = subject is not None
        if subject is None:
            return
        run, fold = subject.run, subject.fold
        if self._opened != (run, fold):
            self._opened = run, fold
            self.listening.open(run, fold)
            self._judge = functools.cache(
                lambda: ablation.Judge(subject.detector, self.workspace.dataset_of(run, fold), run.spec.rule)
            )

        def replay() -> Any:
            self.workspace.check(run)
            return run.replay(subject.label, subject.step, fold).individuals()  # type: ignore[attr-defined]

        self.population.offer(replay)
        self.networks.forget()
        members = range(1, len(subject.ensemble.members) + 1)
        options = {"Save ensemble": 0} | {f"Save network {member}": member for member in members}
        self.saved.param.update(options=options, value=0)
        self._change(subject.ensemble, set())

    def _change(self, ensemble: Ensemble, off: set[Choice]) -> None:
        self.ensemble, self.off, self.trace = ensemble, off, None
        subject, shown, judge = self.picker.subject, self.shown, self._judge

        def compare() -> Markup:
            errors = (
                judge().errors(subject.detector, subject.label, one) for one in (subject.ensemble, shown)
            )
            title = theme.heading(f"Scores of {subject.label}", f"on the {judge().part} part")
            restore = Markup('<p><button data-key="restore">Restore the ensemble</button></p>')
            advice = note("Switch synapses off, or put other networks in, to see what the scores lose.")
            return title + ablation.comparison(*errors) + (advice if shown == subject.ensemble else restore)

        self.scores.show(theme.heading(f"Scores of {subject.label}", "scoring…"))
        self.background(compare, self.scores.show)
        self._follow()
        self._draw()

    def _follow(self) -> None:
        """Keeps the detected events, the trace and the votes in step with the ensemble and the recording."""
        if (subject := self.picker.subject) is None:
            return
        shown, inputs = self.shown, self.listening.inputs
        self.listening.use(subject.detector.with_ensemble(subject.label, shown), "", version=(subject, shown))
        if inputs is None:
            return
        if self.trace is None or self._traced is not inputs:
            self.trace, self._traced = shown.trace(inputs), inputs
            self._draw()
        self.votes.show(self.trace, subject.detector.hop)

    def _draw(self) -> None:
        subject, trace, hint = self.picker.subject, self.trace, ""
        activity = []
        if trace:
            frame, hop = min(self.frame, len(trace.output) - 1), subject.detector.hop
            activity = [
                {id: float(values[frame]) for id, values in nodes.items()} for nodes in trace.activity
            ]
            caption = f"Frame {frame + 1}, at {frame * hop:.2f} s"
            self.scrubber.param.update(step=frame + 1, last=len(trace.output), hop=hop, caption=caption)
            self.votes.cursor.location = (frame + 0.5) * hop
            self.ballot.show(ballot(trace, frame))
            hint = f"generation {subject.step}; its vote in this frame is {trace.output[frame]:.2f}"
        self.networks.header.show(theme.heading(f"Ensemble for {subject.label}", hint))
        accents = Accents(off=self.off, activity=activity)
        self.networks.show(self.ensemble, accents, front=subject.detector.front, idle=_HELP)

    def _switch(self, synapse: Choice) -> Markup:
        return Markup('<button data-key="switch">Switch {}</button>').format(
            "on" if synapse in self.off else "off"
        )
