"""The page that compares runs."""

import contextlib
import time
from collections.abc import Sequence
from typing import Any

import panel as pn
from markupsafe import Markup

from sedlab.errors import SedlabError
from sedlab.runs import Run, State
from sedlab.systems.system import MEASURES
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.colours import CATEGORIES
from sedlab.views.compare.charts import DASH_LEGEND, Curve, LearningChart, SizeChart, learning_curves
from sedlab.views.compare.entries import Entry, differences_table, runs_table, unlike
from sedlab.views.compare.pair import Pair
from sedlab.views.html import Html, joined, message, swatch
from sedlab.views.picker import NO_RUN
from sedlab.views.review.layouts import at_least, sheet, wrapping
from sedlab.views.review.tables import FIGURES, caveats
from sedlab.views.workspace import Workspace

REFRESH = 3.0  # seconds between looks at the workspace
_HEIGHT = 260
_ALIKE = "all runs that were tested as B was"


class Compare(View):
    """`chosen` maps the compared runs to their colours. The last two that were chosen are A and B."""

    period = 1.0

    def __init__(self, workspace: Workspace, runs: Sequence[Run] = ()):
        super().__init__()
        self.workspace = workspace
        self.entries: dict[str, Entry] = {}
        self.chosen = dict(zip(map(workspace.name_of, runs), CATEGORIES, strict=False))
        figures = {FIGURES[name]: name for name in MEASURES}
        self.figure = pn.widgets.RadioButtonGroup(options=figures, value="segment_f1", margin=5)
        self.figure.param.watch(self.guarded(lambda event: self._show()), "value")
        self.runs = sheet(on_click=self.guarded(self.toggle), tallest=250)
        self.legend, self.doubt = Html(align="center", margin=(0, 8)), sheet(margin=(0, 5))
        self.state = Html(message("loading", "Reading the runs…"))
        self.learning, self.sizes = LearningChart(height=_HEIGHT), SizeChart(height=_HEIGHT)
        self.differences = sheet(tallest=_HEIGHT)
        self.pair = Pair(workspace)
        self._paired: list[Entry] | None = None
        self._again = 0.0
        self._wanted = b"".join(pn.state.session_args.get("run", [])).decode(errors="replace")
        box: dict[str, Any] = {"min_height": _HEIGHT + 50}
        charts = (
            theme.card(theme.pane(self.learning.plot), title="Learning", hint=DASH_LEGEND, **box),
            theme.card(self.differences, title="By class", **box),
            theme.card(theme.pane(self.sizes.plot), title="Accuracy against size", hint=_ALIKE, **box),
        )
        self.body = theme.column(
            theme.card(
                self.runs, title="Runs", hint="Click a run to add it to the comparison, or to take it out."
            ),
            theme.row(self.figure, self.legend),
            self.doubt,
            wrapping(*(at_least(410, card) for card in charts)),
            theme.card(self.pair, title="Both on one recording"),
            visible=False,
        )

    def layout(self) -> Any:
        return theme.column(self.state, self.body)

    def poll(self) -> None:
        if time.monotonic() >= self._again:
            self._again = float("inf")
            self.background(self._read, self._listed)

    def toggle(self, name: str) -> None:
        """Adds a run to the comparison, or takes it out."""
        free = [colour for colour in CATEGORIES if colour not in self.chosen.values()]
        if not self.chosen.pop(name, None) and name in self.entries:
            if not free:
                raise SedlabError(f"at most {len(CATEGORIES)} runs can be compared: take one out first")
            self.chosen[name] = free[0]
        self.notice.show("")
        self._show()

    def _read(self) -> dict[str, Entry]:
        """A finished run is read once. A damaged one is left out: the other pages name its fault."""
        entries = {}
        for name in self.workspace.run_names():
            with contextlib.suppress(SedlabError, OSError):
                known = self.entries.get(name)
                done = known and known.state is State.FINISHED
                entries[name] = known if known and done else Entry.of(name, Run(self.workspace.path(name)))
        return entries

    def _listed(self, entries: dict[str, Entry]) -> None:
        self._again = time.monotonic() + REFRESH
        if not (self.entries or self.chosen):
            self.chosen = dict(zip(_first_choice(entries, self._wanted), CATEGORIES, strict=False))
        changed, self.entries = entries != self.entries, entries
        self.chosen = {name: colour for name, colour in self.chosen.items() if name in entries}
        self.state.show("" if entries else NO_RUN)
        self.body.visible = bool(entries)
        if changed or any(entries[name].state.busy for name in self.chosen):
            self._show()

    def _show(self) -> None:
        figure, colours = self.figure.value, dict(self.chosen)
        pair = [self.entries[name] for name in colours][-2:]
        self.runs.show(runs_table(list(self.entries.values()), colours))
        self.legend.show(_legend(pair, colours))
        doubt = unlike(*pair) if len(pair) == 2 else ""
        self.doubt.show(caveats(doubt and f"A and B were {doubt}, so their scores are not like for like."))
        alike = [entry for entry in self.entries.values() if pair and not unlike(entry, pair[-1])]
        self.sizes.show(alike, colours, figure)
        pair_colours = [colours[entry.name] for entry in pair]
        if len(pair) == 2 and pair[0].scores and pair[1].scores:
            self.differences.show(differences_table(pair[0].scores, pair[1].scores, figure, pair_colours))
        else:
            self.differences.show(message("empty", "Choose two finished runs", "They need a test part."))
        runs = {name: self.workspace.run(name) for name in colours}
        if pair != self._paired:
            self._paired = pair
            self.pair.compare([runs[entry.name] for entry in pair], pair_colours)

        def curves() -> list[tuple[str, str, Curve]]:
            return [
                (name, colours[name], one)
                for name, run in runs.items()
                for one in learning_curves(run, figure)
            ]

        self.background(curves, self._show_curves)

    def _show_curves(self, curves: list[tuple[str, str, Curve]]) -> None:
        self.learning.show(curves, self.figure.value)


def _first_choice(entries: dict[str, Entry], wanted: str) -> list[str]:
    """The wanted run or else the newest, after the newest other one of its classes: a like one, if any."""
    if not entries:
        return []
    last = entries.get(wanted) or next(iter(entries.values()))
    others = [one for one in entries.values() if one is not last and one.spec.classes == last.spec.classes]
    return [one.name for one in (*sorted(others, key=lambda one: bool(unlike(one, last)))[:1], last)]


def _legend(pair: Sequence[Entry], colours: dict[str, str]) -> Markup:
    lettered = zip("AB", pair, strict=False)
    return joined(swatch(colours[entry.name], f"{letter}: {entry.name}") for letter, entry in lettered)
