"""From networks to shapes. The caption of the paper's Figure 1 is the legend."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from markupsafe import Markup

from sedlab.jneat.genome import Kind
from sedlab.jneat.network import Ensemble, Network, Node, Synapse
from sedlab.views.colours import INK, LINE, MUTED
from sedlab.views.graph.places import Places
from sedlab.views.graph.shapes import Curve, Disc, Drawing, Shape, Text

WIDTH = 1020  # pixels, for three networks side by side
RADIUS = 9
NODE_COLOURS = {Kind.INPUT: "#2e9e5b", Kind.BIAS: "#4b1d75", Kind.HIDDEN: "#66758a", Kind.OUTPUT: "#f5cf1f"}
# By whether the synapse is recurrent, and whether its weight is negative.
SYNAPSE_COLOURS = {
    (False, False): "#17408f",
    (False, True): "#7fbcec",
    (True, False): "#cf1f26",
    (True, True): "#f7a13d",
}
NEW, GONE, CHOSEN = "#dcf7a1", "#aab3bf", "#f3b4e4"
_ACTIVITY = np.array([[33, 102, 172], [255, 255, 255], [214, 96, 0]])  # at -1, 0 and 1


class Choice(NamedTuple):
    """A node (by id) or a synapse (by innovation number) of one member, in any generation."""

    member: int
    kind: str
    number: int

    def __str__(self) -> str:
        return f"{self.kind}:{self.member}:{self.number}"

    @classmethod
    def of(cls, key: str) -> Self:
        kind, member, number = key.split(":")
        return cls(int(member), kind, int(number))


@dataclass(frozen=True)
class Accents:
    """What is shown besides the networks themselves."""

    before: Ensemble | None = None  # what differs from this stands out
    chosen: Choice | None = None
    off: Collection[Choice] = ()  # synapses that are switched off
    activity: Sequence[Mapping[int, float]] = ()  # for each member, its nodes' values


class Artist:
    """Draws one ensemble after another, with their nodes in the same places."""

    def __init__(self) -> None:
        self._places: list[Places] = []

    def draw(self, ensemble: Ensemble, accents: Accents | None = None) -> Drawing:
        count = len(ensemble.members)
        across = min(count, 3)
        width = min(WIDTH // across, 640)
        if len(self._places) != count:
            self._places = [Places(width - 10) for _ in ensemble.members]
        found = [places.of(member) for places, member in zip(self._places, ensemble.members, strict=True)]
        height = max(places.height for places in self._places)
        shapes: list[Shape] = []
        for member, (network, places) in enumerate(zip(ensemble.members, found, strict=True)):
            corner = complex(member % across * width, member // across * height)
            points = {id: corner + complex(*place) for id, place in places.items()}
            if corner.real:
                top, bottom = corner - 3 + 4j, corner - 3 + (height - 4) * 1j
                shapes.append(Curve((top, top, bottom, bottom), LINE, 1))
            size = f"{network.hidden} hidden, {len(network.synapses)} synapses"
            title = f"Population {member + 1}: {size}" if count > 1 else size
            shapes.append(Text(corner + 8 + 9j, title, MUTED, 11, "start"))
            shapes += _network(member, network, points, accents or Accents())
        return Drawing(across * width, math.ceil(count / across) * height, shapes)


def _network(member: int, network: Network, points: dict[int, complex], accents: Accents) -> Iterator[Shape]:
    """From the back to the front: halos, synapses, nodes."""
    before = accents.before.members[member] if accents.before else network
    old_nodes = {(node.id, node.activation) for node in before.nodes}
    old, now = ({s.innovation: s for s in each.synapses} for each in (before, network))
    curves = {
        number: _path(synapse, points)
        for number, synapse in (old | now).items()
        if synapse.source in points and synapse.target in points
    }
    for number, curve in curves.items():
        if number not in now:
            yield Curve(curve, GONE, 1, dashed=True)
        elif (chosen := accents.chosen == (member, "synapse", number)) or number not in old:
            yield Curve(curve, CHOSEN if chosen else NEW, _width(now[number]) + 7)
    for number, synapse in now.items():
        choice = Choice(member, "synapse", number)
        off, tip = choice in accents.off, f"{synapse.source} to {synapse.target}: {synapse.weight:+.2f}"
        colour = GONE if off else SYNAPSE_COLOURS[synapse.recurrent, synapse.weight < 0]
        yield Curve(curves[number], colour, _width(synapse), True, off, str(choice), tip)
    for node in network.nodes:
        choice = Choice(member, "node", node.id)
        if accents.chosen == choice or (node.id, node.activation) not in old_nodes:
            yield Disc(points[node.id], RADIUS + 6, CHOSEN if accents.chosen == choice else NEW)
        value = accents.activity[member][node.id] if accents.activity else None
        yield from _node(node, points[node.id], str(choice), value)


def _node(node: Node, centre: complex, key: str, value: float | None) -> Iterator[Shape]:
    name, tip = f"{node.id} [{node.layer}]", f"{node.kind.name.lower()} {node.id}"
    colour, dark = NODE_COLOURS[node.kind], node.kind is not Kind.OUTPUT
    if value is None:
        yield Disc(centre, RADIUS, colour, key, tip)
    else:
        yield Disc(centre, RADIUS + 1.5, colour)
        yield Disc(centre, RADIUS - 0.5, _shade(value), key, f"{tip}: {value:+.2f}")
        dark = abs(value) > 0.6
    yield Text(centre, node.activation.letter, "white" if dark else INK, 9)
    if node.layer == 0:
        yield Text(centre - RADIUS - 5, name, anchor="end")
    else:
        place, reach = centre + (RADIUS + 9) * 1j, 2.5 * len(name)
        yield Curve((place - reach, place, place, place + reach), "white", 11)
        yield Text(place, name)


def _shade(value: float) -> str:
    red, green, blue = (round(np.interp(value, (-1, 0, 1), channel)) for channel in _ACTIVITY.T)
    return f"#{red:02x}{green:02x}{blue:02x}"


def _width(synapse: Synapse) -> float:
    return 0.6 + 4.4 * math.tanh(abs(synapse.weight) / 5)


def _path(synapse: Synapse, points: dict[int, complex]) -> tuple[complex, complex, complex, complex]:
    """Forward synapses are straight, and recurrent ones bow. Each leaves room for its arrow's head."""
    start, end = points[synapse.source], points[synapse.target]
    if synapse.source == synapse.target:
        first, second = start + (-26 - 38j), start + (26 - 38j)
    else:
        way = end - start
        bow = 1j * way / (abs(way) or 1) * (14 + abs(way) / 6) * synapse.recurrent
        first, second = start + way / 3 + bow, end - way / 3 + bow
    back = (second - end) / (abs(second - end) or 1)
    tail = end + back * (RADIUS + 6)
    return start, first, second if abs(second - end) > RADIUS + 7 else tail + back, tail


def legend(*, changes: bool = False) -> Markup:
    def keys(title: str, shape: str, entries: dict[str, str]) -> str:
        key = '<i style="display:inline-block;{};background:{}"></i> {} &nbsp;'
        marks = " ".join(key.format(shape, colour, name) for name, colour in entries.items())
        return f'<span style="white-space:nowrap;margin-right:10px">{title} {marks}</span> '

    dot, dash = "width:9px;height:9px;border-radius:9px", "width:14px;height:3px;vertical-align:3px"
    parts = [keys("", dot, {kind.name.lower(): colour for kind, colour in NODE_COLOURS.items()})]
    for recurrent, title in enumerate(("forward", "recurrent")):
        colours = {sign: SYNAPSE_COLOURS[bool(recurrent), sign != "+"] for sign in ("+", "&minus;")}
        parts.append(keys(title, dash, colours))
    if changes:
        parts += [keys("", dot, {"new": NEW}), keys("", dash, {"removed": GONE})]
    letters = "S sigmoid, St steep sigmoid, T tanh, I identity, R rectifier, RL leaky rectifier, M softmax"
    parts.append(f"Width: magnitude. Label: id [layer].<br>{letters}.")
    return Markup(f'<div style="color:{MUTED};font-size:11px;line-height:18px">{"".join(parts)}</div>')
