"""The cooperating populations of one evolution, with their species."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sedlab.jneat.activations import Activation
from sedlab.jneat.genome import Kind, genome_type, innovation, used
from sedlab.jneat.mutation import Births
from sedlab.jneat.network import Network
from sedlab.jneat.reproduction import reproduce
from sedlab.jneat.settings import EvolutionSettings
from sedlab.jneat.species import SPECIES, speciate

_COUNTS = ["node_count", "synapse_count", "species", "energy"]


class Individual(NamedTuple):
    network: Network
    species: int
    energy: float


@dataclass(frozen=True)
class Packed:
    """Populations without their unused room, for a checkpoint."""

    counts: dict[str, np.ndarray]
    nodes: np.ndarray
    synapses: np.ndarray
    species: list[np.ndarray]
    thresholds: list[float]
    next_node: int
    next_species: int


def share_inputs(
    inputs: Sequence[int], features: int, settings: EvolutionSettings, rng: np.random.Generator
) -> list[list[int]]:
    """What each population starts with: a random share of `inputs`, or all where shares would be too thin."""
    count = settings.populations
    if settings.full_input or len(inputs) < 2 * count:
        shares = [list(inputs) for _ in range(count)]
    else:
        shares = [sorted(share.tolist()) for share in np.array_split(rng.permutation(inputs), count)]
    if settings.symbiosis:
        return [[*share, *range(features, features + earlier)] for earlier, share in enumerate(shares)]
    return shares


class Populations:
    """`genomes` has the shape (populations, networks). Input `k` has the id `k + 1`, and the output 0."""

    def __init__(
        self, inputs: Sequence[int], features: int, settings: EvolutionSettings, rng: np.random.Generator
    ) -> None:
        """Minimal networks: inputs and a bias, all wired to the output with weights from U(0, 1)."""
        self.features, self.settings, self.rates = features, settings, settings.record()
        shares = share_inputs(inputs, features, settings, rng)
        self.genomes = np.zeros((len(shares), settings.population), genome_type(max(map(len, shares))))
        self.nursery = np.zeros_like(self.genomes)
        bias = features + (len(shares) if settings.symbiosis else 1)
        for genomes, share in zip(self.genomes, shares, strict=True):
            nodes = [
                (0, -1, 1, Kind.OUTPUT, Activation.SIGMOID),
                (bias, -1, 0, Kind.BIAS, Activation.IDENTITY),
            ]
            nodes += [(feature + 1, feature, 0, Kind.INPUT, Activation.TANH) for feature in share]
            synapses = sorted(
                (innovation.py_func(nodes[n][0], 0), 0, n, 0, False) for n in range(1, len(nodes))
            )
            genomes["node_count"], genomes["nodes"][:, : len(nodes)] = len(nodes), nodes
            genomes["synapse_count"], genomes["synapses"][:, : len(synapses)] = len(synapses), synapses
            genomes["synapses"]["weight"][:, : len(synapses)] = rng.random((len(genomes), len(synapses)))
        self.species = [np.zeros(0, SPECIES) for _ in shares]
        self.thresholds = [settings.species_threshold for _ in shares]
        self.next_node, self.next_species = bias + 1, 1

    def speciate(self) -> None:
        """Sort the networks into species, and steer each threshold towards the wanted number of them."""
        for member, (genomes, old) in enumerate(zip(self.genomes, self.species, strict=True)):
            room = np.zeros(len(genomes), SPECIES)
            room[: len(old)] = old
            count = speciate(genomes, room, len(old), self.thresholds[member], self.next_species)
            self.species[member] = room[:count]
            self.next_species += count - len(old)
            if wanted := self.settings.species:
                self.thresholds[member] = max(self.thresholds[member] * (count / wanted) ** 0.1, 1e-3)

    def reproduce(self, teams: np.ndarray, rng: np.random.Generator) -> None:
        """Replace every population with its offspring. `teams` has each one's places from the best down."""
        for member, species in enumerate(self.species):
            births = Births(self.next_node, np.zeros(self.settings.population, np.int64))
            inputs = self.features + (member if self.settings.symbiosis else 0)
            parents, children = self.genomes[member], self.nursery[member]
            alive = reproduce(parents, teams[member], species, children, self.rates, inputs, births, rng)
            self.species[member], self.next_node = species[:alive], births.next_id
        self.genomes, self.nursery = self.nursery, self.genomes

    def sizes(self) -> tuple[tuple[tuple[int, int], ...], ...]:
        """For each population, the id and size of each species."""
        return tuple(
            tuple(zip(species["id"].tolist(), species["size"].tolist(), strict=True))
            for species in self.species
        )

    def individuals(self) -> list[list[Individual]]:
        """Every network of each population, from the most energy down."""
        return [
            [
                Individual(Network.of(genome), int(species["id"][genome["species"]]), float(genome["energy"]))
                for genome in genomes[np.argsort(-genomes["energy"], kind="stable")]
            ]
            for genomes, species in zip(self.genomes, self.species, strict=True)
        ]

    def pack(self) -> Packed:
        counts = {name: self.genomes[name].copy() for name in _COUNTS}
        nodes, synapses = (self.genomes[genes][used(self.genomes, genes)] for genes in ("nodes", "synapses"))
        species = [species.copy() for species in self.species]
        return Packed(
            counts, nodes, synapses, species, list(self.thresholds), self.next_node, self.next_species
        )

    def unpack(self, packed: Packed) -> None:
        for name in _COUNTS:
            self.genomes[name] = packed.counts[name]
        self.genomes["nodes"][used(self.genomes, "nodes")] = packed.nodes
        self.genomes["synapses"][used(self.genomes, "synapses")] = packed.synapses
        self.species = [species.astype(SPECIES) for species in packed.species]
        self.thresholds, self.next_node = list(packed.thresholds), packed.next_node
        self.next_species = packed.next_species
