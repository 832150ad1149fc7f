"""A generation's populations: their species, and the networks in each."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

from markupsafe import Markup

from sedlab.jneat.evolution import Individuals
from sedlab.jneat.network import Network
from sedlab.jneat.population import Individual
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.colours import CATEGORIES
from sedlab.views.html import Html, swatch, table

_HEIGHT = 190
_PAGE = 200  # networks listed at a time
_TITLE = theme.heading("Population", "click a species, then a network, to put it in the ensemble")


class PopulationBrowser(View):
    """A click on a network calls `on_pick(population, network)`."""

    def __init__(self, on_pick: Callable[[int, Network], Any]):
        super().__init__()
        self.species: dict[str, list[Individual]] = {}  # by "population:species", the most energy first
        self.chosen, self._listed = "", _PAGE
        self._on_pick = on_pick
        self._replay: Callable[[], Individuals] | None = None
        self.left, self.right = (Html(height=_HEIGHT, on_click=self.guarded(self.click)) for _ in range(2))
        self.right.margin = (0, 0, 0, 16)

    def layout(self) -> Any:
        return theme.card(Html(_TITLE), theme.row(self.left, self.right))

    def offer(self, replay: Callable[[], Individuals]) -> None:
        """Only checkpoints hold whole populations, so one is bred again when it is asked for."""
        self._replay, self.species = replay, {}
        self.left.show(Markup('<button data-key="replay">Browse this generation</button>'))
        self.right.show("")

    def click(self, key: str) -> None:
        if key == "replay" and (replay := self._replay):
            self.background(
                lambda: (replay, replay()), self._replayed, title="Breeding the generation again…"
            )
        elif key in self.species:
            self.chosen, self._listed = key, _PAGE
            self._show()
        elif key == "more":
            self._listed += _PAGE
            self._show()
        elif key.isdecimal() and self.species:
            self._on_pick(int(self.chosen.split(":")[0]), self.species[self.chosen][int(key)].network)
            self._show(key)

    def _replayed(self, result: tuple[Callable[[], Individuals], Individuals]) -> None:
        replay, populations = result
        if replay is self._replay:
            species = defaultdict(list)
            for population, individuals in enumerate(populations):
                for individual in individuals:
                    species[f"{population}:{individual.species}"].append(individual)
            self.species = dict(species)
            self.click(next(iter(species)))

    def _show(self, picked: str | None = None) -> None:
        rows = [
            (_name(members[0].species), int(key.split(":")[0]) + 1, len(members), f"{members[0].energy:.4g}")
            for key, members in self.species.items()
        ]
        header = ("Species", "Population", "Networks", "Most energy")
        self.left.show(table(header, rows, keys=list(self.species), chosen=self.chosen))
        members = self.species[self.chosen]
        listed = [
            (rank + 1, f"{one.energy:.4g}", one.network.hidden, len(one.network.synapses))
            for rank, one in enumerate(members[: self._listed])
        ]
        keys = [str(rank) for rank in range(len(listed))]
        more = Markup('<p><button data-key="more">More</button></p>') * (len(members) > len(listed))
        self.right.show(
            table(("Rank", "Energy", "Hidden", "Synapses"), listed, keys=keys, chosen=picked) + more
        )


def _name(species: int) -> Markup:
    """In its colour of the monitor's chart."""
    return swatch(CATEGORIES[species % len(CATEGORIES)], str(species))
