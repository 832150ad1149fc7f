"""Networks as immutable values: what is stored, drawn and exported."""

import importlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import msgspec
import numpy as np

from sedlab.jneat.activations import Activation
from sedlab.jneat.evaluator import Player
from sedlab.jneat.genome import Kind, genome_type
from sedlab.jneat.program import VOTE, Program, compile_genomes

if TYPE_CHECKING:
    import networkx as nx


class Node(msgspec.Struct, frozen=True, array_like=True):
    id: int
    kind: Kind
    activation: Activation
    layer: int
    # The input that it reads. Numbers past the last input are the outputs of the ensemble's earlier members.
    feature: int | None = None


class Synapse(msgspec.Struct, frozen=True, array_like=True):
    innovation: int
    source: int  # a node id
    target: int
    weight: float
    recurrent: bool  # it reads the source's value at the previous step


class Network(msgspec.Struct, frozen=True, array_like=True):
    nodes: tuple[Node, ...]  # the output first
    synapses: tuple[Synapse, ...]

    @classmethod
    def of(cls, genome: np.void) -> Self:
        genes = genome["nodes"][: genome["node_count"]].tolist()
        nodes = tuple(
            Node(id, _KINDS[kind], _ACTIVATIONS[activation], layer, feature if feature >= 0 else None)
            for id, feature, layer, kind, activation in genes
        )
        genes = genome["synapses"][: genome["synapse_count"]].tolist()
        synapses = tuple(
            Synapse(innovation, nodes[source].id, nodes[target].id, weight, bool(recurrent))
            for innovation, weight, source, target, recurrent in genes
        )
        return cls(nodes, synapses)

    @property
    def hidden(self) -> int:
        return sum(node.kind is Kind.HIDDEN for node in self.nodes)

    def check(self) -> None:
        """Raise ValueError unless this is a sound network, as compiled code takes for granted."""
        layers = {node.id: node.layer for node in self.nodes}
        computed = {node.id for node in self.nodes if node.kind >= Kind.HIDDEN}
        if [place for place, node in enumerate(self.nodes) if node.kind is Kind.OUTPUT] != [0]:
            raise ValueError("a network needs one output node, and it comes first")
        ends = {(synapse.source, synapse.target) for synapse in self.synapses}
        if len(layers) < len(self.nodes) or len(ends) < len(self.synapses):
            raise ValueError("a network has a node or synapse twice")
        for node in self.nodes:
            placed = 0 < node.layer <= len(layers) if node.id in computed else node.layer == 0
            reads = (
                node.feature is not None and node.feature >= 0
                if node.kind is Kind.INPUT
                else node.feature is None
            )
            if not (placed and reads and 0 <= node.id < 2**31):
                raise ValueError(f"node {node.id} has a wrong id, layer or input")
        for synapse in self.synapses:
            joined = synapse.source in layers and synapse.target in computed
            if not joined or synapse.recurrent != (layers[synapse.source] >= layers[synapse.target]):
                raise ValueError(f"synapse {synapse.innovation} has a wrong end or direction")
            if not (abs(synapse.weight) < 1e6 and 0 <= synapse.innovation < 2**63):
                raise ValueError(f"synapse {synapse.innovation} has a wrong weight or number")

    def _repr_html_(self) -> str:
        return _drawn(self)

    def without(self, innovation: int) -> Self:
        """A copy with one synapse switched off."""
        kept = tuple(synapse for synapse in self.synapses if synapse.innovation != innovation)
        return msgspec.structs.replace(self, synapses=kept)

    def to_networkx(self) -> "nx.DiGraph":
        import networkx as nx

        graph = nx.DiGraph()
        for node in self.nodes:
            reads = {} if node.feature is None else {"feature": node.feature}
            kind, activation = node.kind.name.lower(), node.activation.name.lower()
            graph.add_node(node.id, kind=kind, activation=activation, layer=node.layer, **reads)
        for s in self.synapses:
            graph.add_edge(
                s.source, s.target, weight=s.weight, recurrent=s.recurrent, innovation=s.innovation
            )
        return graph


@dataclass(frozen=True)
class Trace:
    """What went on inside an ensemble, frame by frame."""

    activity: tuple[dict[int, np.ndarray], ...]  # for each member: node id -> (frames,)
    votes: np.ndarray  # (frames, members): p of equation 1
    output: np.ndarray  # (frames,): equation 3

    @property
    def confidences(self) -> np.ndarray:
        """Equation 1: (frames, members)."""
        return 1 - 4 * self.votes * (1 - self.votes)


class Ensemble(msgspec.Struct, frozen=True, array_like=True):
    """One network of each population, voting on one class."""

    members: tuple[Network, ...]

    @property
    def synapses(self) -> int:
        return sum(len(member.synapses) for member in self.members)

    @property
    def hidden(self) -> int:
        return sum(member.hidden for member in self.members)

    def check(self, features: int) -> None:
        """Raise ValueError unless this is a sound ensemble for so many inputs."""
        if not self.members:
            raise ValueError("an ensemble needs a member")
        for earlier, member in enumerate(self.members):
            member.check()
            if any((node.feature or 0) >= features + earlier for node in member.nodes):
                raise ValueError(f"a network reads more than the {features} inputs that it is given")

    def program(self, features: int, *, prune: bool = True) -> Program:
        self.check(features)
        return compile_genomes(genomes_of(self.members)[:, None].copy(), features, prune=prune)

    def _repr_html_(self) -> str:
        return _drawn(self)

    def run(self, inputs: np.ndarray) -> np.ndarray:
        """The class's probability in each of one recording's (frames, features)."""
        return Player(self.program(inputs.shape[1])).follow(inputs)[:, 0]

    def trace(self, inputs: np.ndarray) -> Trace:
        """As `run`, with every node's value."""
        program = self.program(inputs.shape[1], prune=False)
        node_rows = [
            rows[: len(member.nodes)] for rows, member in zip(program.node_rows, self.members, strict=True)
        ]
        columns = iter(Player(program).follow(inputs, np.concatenate([[VOTE], *node_rows])).T)
        output = next(columns)
        activity = tuple({node.id: next(columns) for node in member.nodes} for member in self.members)
        return Trace(activity, np.column_stack([next(iter(nodes.values())) for nodes in activity]), output)


def genomes_of(networks: Sequence[Network]) -> np.ndarray:
    """Networks as records, in the smallest type that holds them."""
    nodes = max(len(network.nodes) for network in networks)
    synapses = max(len(network.synapses) for network in networks)
    genomes = np.zeros(len(networks), genome_type(max(-(-nodes // 3), -(-synapses // 8))))
    for genome, network in zip(genomes, networks, strict=True):
        places = {node.id: place for place, node in enumerate(network.nodes)}
        genome["node_count"], genome["synapse_count"] = len(network.nodes), len(network.synapses)
        genome["nodes"][: len(places)] = [
            (n.id, -1 if n.feature is None else n.feature, n.layer, n.kind, n.activation)
            for n in network.nodes
        ]
        genome["synapses"][: len(network.synapses)] = [
            (s.innovation, s.weight, places[s.source], places[s.target], s.recurrent)
            for s in network.synapses
        ]
    return genomes


def _drawn(networks: Network | Ensemble) -> str:
    """A notebook's display hook: the one place where this package reaches up to the views."""
    return importlib.import_module("sedlab.views.display").network_html(networks)


_KINDS, _ACTIVATIONS = tuple(Kind), tuple(Activation)
