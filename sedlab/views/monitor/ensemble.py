"""An ensemble's networks, beside an inspector for the node or synapse that was clicked."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import panel as pn
from markupsafe import Markup

from sedlab.jneat.network import Ensemble, Node
from sedlab.systems.parts.front import FrontEnd
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.graph.networks import Accents, Artist, Choice, legend
from sedlab.views.html import Html
from sedlab.views.monitor import inspector

HEIGHT = 400


class EnsembleView:
    """`on_click` gets the keys that are clicked. `more(choice)` is added to what is said about a synapse."""

    def __init__(
        self, page: View, on_click: Callable[[str], Any], more: Callable[[Choice], Markup], *, changes: bool
    ):
        on_click = page.guarded(on_click)
        self.chosen: Choice | None = None
        self.header = Html(height=28, on_click=on_click)
        self.graph = Html(height=HEIGHT - 28, on_click=on_click, css_classes=["networks"])
        self.inspector = Html(width=296, height=HEIGHT + 36, on_click=on_click, css_classes=["inspector"])
        self._page, self._more, self._artist = page, more, Artist()
        self._shown: tuple[Ensemble, FrontEnd | None, Markup] | None = None
        self._wanted: int | None = None
        self._features: dict[int, Markup] = {}
        self.card = theme.card(self.header, self.graph, Html(legend(changes=changes), height=36))
        self.side = theme.card(self.inspector, width=322)
        self.row: pn.Row = theme.row(self.card, self.side)

    def forget(self) -> None:
        """For another class's networks, whose ids mean something else."""
        self.chosen, self._artist, self._features, self._wanted = None, Artist(), {}, None

    def show(self, ensemble: Ensemble, accents: Accents, *, front: FrontEnd | None, idle: Markup) -> None:
        """`idle` fills the inspector while nothing is chosen."""
        drawing = self._artist.draw(ensemble, replace(accents, chosen=self.chosen))
        height = max(HEIGHT - 30, 0.8 * drawing.height)  # a tall drawing shrinks a little, and then scrolls
        self.graph.show(drawing.svg(style=f"width:100%;height:{height:.0f}px"))
        self._shown = ensemble, front, idle
        self._show_inspector()

    def _show_inspector(self, _: Any = None) -> None:
        if self._shown:
            ensemble, front, idle = self._shown
            self.inspector.show(self._inspect(ensemble, self.chosen, front) if self.chosen else idle)

    def _inspect(self, ensemble: Ensemble, choice: Choice, front: FrontEnd | None) -> Markup:
        close = Markup(
            '<button data-key="close" style="float:right;padding:0 6px" title="Close">&times;</button>'
        )
        network = ensemble.members[choice.member]
        match inspector.find(network, choice):
            case None:
                what = f"Node {choice.number}" if choice.kind == "node" else "The synapse"
                return close + theme.heading(what) + inspector.note("It is not in this ensemble.")
            case Node() as node:
                return close + inspector.about_node(choice.member, network, node, self._reads(node, front))
            case synapse:
                return close + inspector.about_synapse(choice.member, synapse) + self._more(choice)

    def _reads(self, node: Node, front: FrontEnd | None) -> Markup:
        """A profile takes a while, and holds for a whole run."""
        if (feature := node.feature) is None:
            return Markup()
        if front and feature not in self._features and feature != self._wanted:
            self._wanted, known = feature, self._features
            self._page.background(
                lambda: known.setdefault(feature, inspector.about_feature(feature, front)),
                self._show_inspector,
            )
        return self._features.get(feature) or inspector.note(
            f"It reads feature {feature}. Its frequencies follow…"
        )

    def choose(self, key: str) -> None:
        self.chosen = None if key == "close" else Choice.of(key)
