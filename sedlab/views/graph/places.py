"""Where a network's nodes go. A node keeps its place while it lives, and gets it back if it returns."""

import numpy as np

from sedlab.jneat.genome import Kind
from sedlab.jneat.network import Network, Node

Point = tuple[float, float]

LEFT, RIGHT, TOP, BOTTOM = 62, 28, 34, 16  # margins, in pixels
LEAST_HEIGHT = 368
_PITCH = 19  # between inputs, at the least
_ELBOW = 64  # the distance that a new hidden node tries to keep


class Places:
    """The places of one population's nodes, over the generations."""

    def __init__(self, width: int) -> None:
        self.width, self.height = width, LEAST_HEIGHT
        self._known: dict[int, Point] = {}
        self._last: dict[int, Point] = {}

    def of(self, network: Network) -> dict[int, Point]:
        """Each node's place, by id: inputs and biases on the left, the output on the right."""
        output, *others = network.nodes
        sources = sorted((n for n in others if n.layer == 0), key=lambda node: (node.kind, node.id))
        if not self._known or TOP + BOTTOM + _PITCH * len(sources) > self.height:
            self._spread(sources)
        places: dict[int, Point] = {output.id: (self.width - RIGHT, (self.height + TOP - BOTTOM) / 2)}
        for node in sorted(others, key=lambda node: node.id not in self._last):
            place = self._known.get(node.id)
            if place and (node.id in self._last or _nearest([place], places)[0] >= _PITCH - 1):
                places[node.id] = place
        for node in sorted(others, key=lambda node: node.layer):
            if node.id not in places:
                hidden = node.kind is Kind.HIDDEN
                places[node.id] = self._inside(node, network, places) if hidden else self._at_left(places)
        self._known |= places
        self._last = places
        return places

    def _spread(self, sources: list[Node]) -> None:
        """Starts afresh, with the sources on every other rung where there is room for that."""
        self.height = max(LEAST_HEIGHT, TOP + BOTTOM + _PITCH * (len(sources) + 3))
        rungs = self._rungs()
        stride = max(len(rungs) // max(len(sources), 1), 1)
        first = (len(rungs) - 1 - stride * (len(sources) - 1)) // 2
        self._known = {node.id: rungs[first + stride * order] for order, node in enumerate(sources)}
        self._last = {}

    def _rungs(self) -> list[Point]:
        return [(LEFT, y) for y in range(TOP, self.height - BOTTOM + 1, _PITCH)]

    def _at_left(self, places: dict[int, Point]) -> Point:
        rungs = self._rungs()
        return rungs[int(np.argmax(_nearest(rungs, places)))]

    def _inside(self, node: Node, network: Network, places: dict[int, Point]) -> Point:
        """A free place: as far right as its layer is deep, near its neighbours and off their synapses."""
        ends = [(s.source, s.target) for s in network.synapses if node.id in (s.source, s.target)]
        levels = [places[end][1] for pair in ends for end in pair if end in places]
        depth = node.layer / max(one.layer + (one.kind is Kind.HIDDEN) for one in network.nodes)
        ideal = np.array([LEFT + depth * (self.width - RIGHT - LEFT), np.mean(levels or [self.height / 2])])
        grid = np.mgrid[LEFT + 44 : self.width - RIGHT - 30 : 9, TOP + 12 : self.height - BOTTOM - 12 : 9]
        free = grid.reshape(2, -1).T
        crowding = np.maximum(_ELBOW - _nearest(free, places), 0)
        lines = [
            (places[s.source], places[s.target])
            for s in network.synapses
            if {s.source, s.target} <= {*places}
        ]
        covering = np.maximum(_PITCH - _nearest_line(free, lines), 0)
        cost = np.hypot(*((free - ideal) * (2, 1)).T) + crowding**2 / 3 + 4 * covering
        x, y = free[np.argmin(cost)].tolist()
        return x, y


def _nearest(points: np.ndarray | list[Point], places: dict[int, Point]) -> np.ndarray:
    """The distance from each point to the closest of the places."""
    return np.linalg.norm(np.array(points)[:, None] - np.array([*places.values()]), axis=2).min(axis=1)


def _nearest_line(points: np.ndarray, lines: list[tuple[Point, Point]]) -> np.ndarray:
    """The distance from each point to the closest of some line segments."""
    starts, ends = (np.reshape(lines, (-1, 2, 2)) @ (1, 1j)).T
    offsets, ways = (points @ (1, 1j))[:, None] - starts, ends - starts
    shares = np.clip((offsets * ways.conj()).real / (np.abs(ways) ** 2 + 1e-9), 0, 1)
    return np.abs(offsets - shares * ways).min(axis=1, initial=np.inf)
