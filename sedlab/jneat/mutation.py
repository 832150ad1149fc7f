"""Mutation and crossover: changes 1, 3 and 4. `rates` is `EvolutionSettings.record()`."""

from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from sedlab.jneat.activations import Activation
from sedlab.jneat.compiled import compiled
from sedlab.jneat.genome import (
    OUTPUT,
    Genome,
    Kind,
    append_node,
    connect,
    drop_node,
    drop_synapse,
    innovation,
)
from sedlab.jneat.layers import deepen, relayer

WEIGHT_LIMIT = 20.0
NEW_WEIGHT = 0.3  # spread of a new synapse: small, so that new structure does little harm at first
ACTIVATIONS = len(Activation)
INPUT, BIAS, HIDDEN, TANH, IDENTITY, NONE, FIRST = map(
    np.int64, [Kind.INPUT, Kind.BIAS, Kind.HIDDEN, Activation.TANH, Activation.IDENTITY, -1, 0]
)


class Births(NamedTuple):
    """One generation's new nodes. Those born between the same two nodes share an id."""

    first_id: int
    places: np.ndarray  # where each was born, as an innovation number; 0 from the first unused id on

    @property
    def next_id(self) -> int:
        return self.first_id + int(np.count_nonzero(self.places))


@compiled
def pick(rng: Generator, count: int) -> int:
    return int(rng.random() * count)


@compiled
def mutate(genome: Genome, rates: Any, inputs: int, births: Births, rng: Generator) -> None:
    """`inputs` is how many this population may read. A genome gains at most one hidden or bias node."""
    perturb(genome, rates.weight_rate, rates.weight_step, rng)
    if rng.random() < rates.change_activation:
        node = genome.nodes[pick(rng, genome.node_count)]
        if node.kind == Kind.INPUT.value or node.kind == Kind.HIDDEN.value:
            node.activation = pick(rng, np.int64(ACTIVATIONS))
    if rng.random() < rates.remove_node:
        remove_node(genome, rates.add_input > 0, rng)
    if rng.random() < rates.remove_synapse and genome.synapse_count > 1:
        drop_synapse(genome, pick(rng, genome.synapse_count))
        relayer(genome)

    room = min(rates.max_synapses // rates.populations, len(genome.synapses))
    if genome.synapse_count + 2 <= room and genome.node_count < len(genome.nodes):
        chance = rng.random()
        if chance < rates.add_node:
            add_hidden(genome, births, rng)
        elif chance < rates.add_node + rates.add_bias:
            add_bias(genome, births, rng)
        elif rng.random() < rates.add_input:
            add_input(genome, pick(rng, inputs), rng)
    if rng.random() < rates.add_synapse and genome.synapse_count < room:
        add_synapse(genome, rng)


@compiled
def perturb(genome: Genome, rate: float, step: float, rng: Generator) -> None:
    """Each child draws its own step size, so that coarse and fine search go on together."""
    step *= np.exp(4 * rng.random() - 3)
    for index in range(genome.synapse_count):
        if rng.random() < rate:
            weight = genome.synapses[index].weight + step * _noise(rng)
            genome.synapses[index].weight = min(max(weight, -WEIGHT_LIMIT), WEIGHT_LIMIT)


@compiled
def add_hidden(genome: Genome, births: Births, rng: Generator) -> None:
    """Change 1: the node joins any two others, and splits no synapse."""
    source, target = pick(rng, genome.node_count), _any_target(genome, rng)
    id = _newborn(births, innovation(genome.nodes[source].id, genome.nodes[target].id) + 1)
    forward = genome.nodes[source].layer < genome.nodes[target].layer
    node = append_node(genome, id, HIDDEN, pick(rng, np.int64(ACTIVATIONS)), FIRST, NONE)
    # From layer 0 the outgoing synapse counts as forward, and `deepen` then makes room for the node.
    genome.nodes[node].layer = 0 if forward else genome.nodes[source].layer + 1
    connect(genome, node, target, NEW_WEIGHT * _noise(rng))
    genome.nodes[node].layer = genome.nodes[source].layer + 1
    connect(genome, source, node, _noise(rng))
    deepen(genome, node)


@compiled
def add_bias(genome: Genome, births: Births, rng: Generator) -> None:
    target = _any_target(genome, rng)
    id = _newborn(births, -1 - np.int64(genome.nodes[target].id))
    connect(genome, append_node(genome, id, BIAS, IDENTITY, FIRST, NONE), target, NEW_WEIGHT * _noise(rng))


@compiled
def add_input(genome: Genome, feature: int, rng: Generator) -> None:
    for place in range(genome.node_count):
        if genome.nodes[place].feature == feature:
            return
    node = append_node(genome, feature + 1, INPUT, TANH, FIRST, feature)
    connect(genome, node, _any_target(genome, rng), NEW_WEIGHT * _noise(rng))


@compiled
def add_synapse(genome: Genome, rng: Generator) -> None:
    for _ in range(8):
        if connect(genome, pick(rng, genome.node_count), _any_target(genome, rng), NEW_WEIGHT * _noise(rng)):
            return


@compiled
def remove_node(genome: Genome, inputs_too: bool, rng: Generator) -> None:
    """Change 3. The output and the first bias stay."""
    for _ in range(8):
        place = pick(rng, genome.node_count)
        if place > OUTPUT + 1 and (inputs_too or genome.nodes[place].kind != Kind.INPUT.value):
            drop_node(genome, place)
            relayer(genome)
            return


@compiled
def cross(child: Genome, other: Genome, rng: Generator) -> None:
    """`child`, a copy of the fitter parent, takes half the matching synapses from `other`.

    A synapse brings the activation of its source along, since its weight was evolved for that.
    """
    theirs = 0
    for ours in range(child.synapse_count):
        synapse = child.synapses[ours]
        while theirs < other.synapse_count - 1 and other.synapses[theirs].innovation < synapse.innovation:
            theirs += 1
        match = other.synapses[theirs]
        if theirs < other.synapse_count and match.innovation == synapse.innovation and rng.random() < 0.5:
            synapse.weight = match.weight
            child.nodes[synapse.source].activation = other.nodes[match.source].activation


@compiled
def _noise(rng: Generator) -> float:
    """Bell-shaped, with mean 0 and variance 1."""
    return (rng.random() - rng.random()) * 6**0.5


@compiled
def _any_target(genome: Genome, rng: Generator) -> int:
    while True:
        place = pick(rng, genome.node_count)
        if genome.nodes[place].kind >= Kind.HIDDEN.value:
            return place


@compiled
def _newborn(births: Births, place: int) -> int:
    index = 0
    while births.places[index] != 0 and births.places[index] != place:
        index += 1
    births.places[index] = place
    return births.first_id + index
