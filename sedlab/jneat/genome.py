"""A genome is one NumPy record, and a population an array of them.

Synapses name their ends by position in `nodes`, and stay sorted by innovation number. Nodes keep the
order of their birth, and the first is the output.
"""

import functools
from enum import IntEnum
from typing import Any

import numpy as np

from sedlab.jneat.compiled import compiled

Genome = Any  # a record of `genome_type`, with attribute access


class Kind(IntEnum):
    INPUT = 0
    BIAS = 1
    HIDDEN = 2
    OUTPUT = 3


OUTPUT = 0  # the output node's position
NODE = np.dtype([("id", "i4"), ("feature", "i4"), ("layer", "i4"), ("kind", "i2"), ("activation", "i2")])
SYNAPSE = np.dtype(
    [("innovation", "i8"), ("weight", "f4"), ("source", "i4"), ("target", "i4"), ("recurrent", "i4")]
)


@functools.cache
def genome_type(inputs: int) -> np.dtype:
    """Room for 96 nodes and 256 synapses, and for more where a network starts with over 32 inputs."""
    scale = 1 << ((max(inputs, 1) - 1) // 32).bit_length()
    counts = [("node_count", "i8"), ("synapse_count", "i8"), ("species", "i8"), ("energy", "f8")]
    return np.dtype([*counts, ("nodes", NODE, 96 * scale), ("synapses", SYNAPSE, 256 * scale)])


@compiled
def innovation(source_id: int, target_id: int) -> int:
    """The historical marking of a synapse: the same in every genome, and higher for younger nodes."""
    younger = max(source_id, target_id)
    return younger * younger + (source_id if source_id < target_id else younger + target_id)


@compiled
def copy_genome(original: Genome, copy: Genome) -> None:
    copy.node_count, copy.synapse_count = original.node_count, original.synapse_count
    copy.species, copy.energy = original.species, original.energy
    for node in range(original.node_count):
        copy.nodes[node] = original.nodes[node]
    for synapse in range(original.synapse_count):
        copy.synapses[synapse] = original.synapses[synapse]


@compiled
def append_node(genome: Genome, id: int, kind: int, activation: int, layer: int, feature: int) -> int:
    node = genome.nodes[genome.node_count]
    node.id, node.kind, node.activation, node.layer, node.feature = id, kind, activation, layer, feature
    genome.node_count += 1
    return genome.node_count - 1


@compiled
def connect(genome: Genome, source: int, target: int, weight: float) -> bool:
    """Add a synapse, unless those nodes have one. It is recurrent unless it leads to a higher layer."""
    number = innovation(genome.nodes[source].id, genome.nodes[target].id)
    place = genome.synapse_count
    while place and genome.synapses[place - 1].innovation >= number:
        place -= 1
    if place < genome.synapse_count and genome.synapses[place].innovation == number:
        return False
    for later in range(genome.synapse_count, place, -1):
        genome.synapses[later] = genome.synapses[later - 1]
    synapse = genome.synapses[place]
    synapse.innovation, synapse.source, synapse.target, synapse.weight = number, source, target, weight
    synapse.recurrent = genome.nodes[source].layer >= genome.nodes[target].layer
    genome.synapse_count += 1
    return True


@compiled
def drop_synapse(genome: Genome, place: int) -> None:
    genome.synapse_count -= 1
    for later in range(place, genome.synapse_count):
        genome.synapses[later] = genome.synapses[later + 1]


@compiled
def drop_node(genome: Genome, place: int) -> None:
    """Remove a node with all its synapses."""
    for index in range(genome.synapse_count - 1, -1, -1):
        synapse = genome.synapses[index]
        if synapse.source == place or synapse.target == place:
            drop_synapse(genome, index)
        else:
            synapse.source -= synapse.source > place
            synapse.target -= synapse.target > place
    genome.node_count -= 1
    for later in range(place, genome.node_count):
        genome.nodes[later] = genome.nodes[later + 1]


def used(genomes: np.ndarray, genes: str) -> np.ndarray:
    """Which places of the genomes' "nodes" or "synapses" are filled."""
    return np.arange(genomes[genes].shape[-1]) < genomes[f"{genes[:-1]}_count"][..., None]
