"""Evolved genomes for tests, and a plain reference for what they compute."""

import math

import numpy as np

from sedlab.jneat.activations import Activation
from sedlab.jneat.genome import Kind
from sedlab.jneat.network import Ensemble, Network
from sedlab.jneat.population import Populations
from sedlab.jneat.settings import EvolutionSettings

FEATURES = 7
WILD = EvolutionSettings(
    population=12,
    symbiosis=True,
    add_node=0.4,
    add_bias=0.05,
    add_input=0.2,
    add_synapse=0.8,
    remove_node=0.1,
    remove_synapse=0.1,
    change_activation=0.7,
    weight_step=0.1,
)


def drifting(seed, settings=WILD, features=FEATURES):
    """Populations under heavy mutation and no selection, generation after generation."""
    rng = np.random.default_rng(seed)
    populations = Populations(range(features), features, settings, rng)
    while True:
        populations.speciate()
        yield populations
        teams = np.array([rng.permutation(settings.population) for _ in populations.genomes])
        populations.reproduce(teams, rng)


def drifted(seed, generations=25, settings=WILD, features=FEATURES):
    history = drifting(seed, settings, features)
    return [next(history) for _ in range(generations + 1)][-1]


def random_ensemble(seed, generations=25, features=FEATURES):
    return Ensemble(tuple(map(Network.of, drifted(seed, generations, features=features).genomes[:, 0])))


PLAIN = {
    Activation.SIGMOID: lambda x: 1 / (1 + math.exp(-x)),
    Activation.STEEP_SIGMOID: lambda x: 1 / (1 + math.exp(-4.9 * x)),
    Activation.TANH: math.tanh,
    Activation.IDENTITY: lambda x: x,
    Activation.RECTIFIER: lambda x: max(x, 0),
    Activation.LEAKY_RECTIFIER: lambda x: x if x > 0 else 0.01 * x,
    Activation.SOFTMAX: math.exp,
}


def plain_step(network, inputs, previous):
    """Every node's value, by id."""
    values = {node.id: 1.0 for node in network.nodes if node.kind is Kind.BIAS}
    for layer in sorted({node.layer for node in network.nodes}):
        nodes = [node for node in network.nodes if node.layer == layer and node.kind is not Kind.BIAS]
        for node in nodes:
            incoming = (s for s in network.synapses if s.target == node.id)
            total = sum(
                s.weight * (previous.get(s.source, 0) if s.recurrent else values[s.source]) for s in incoming
            )
            total = float(inputs[node.feature]) if node.kind is Kind.INPUT else total
            values[node.id] = PLAIN[node.activation](min(max(total, -30), 30))
        softmax = [node.id for node in nodes if node.activation is Activation.SOFTMAX]
        share = 1 + sum(values[id] for id in softmax)
        values.update({id: values[id] / share for id in softmax})
    return values


def plain_vote(outputs):
    """Equations 1 to 3, as the paper writes them."""
    boosts = [1 - 4 * p * (1 - p) for p in outputs]
    adjusted = [(p - 0.5) * w for p, w in zip(outputs, boosts, strict=True)]
    return np.mean(adjusted) / np.mean(boosts) + 0.5 if any(boosts) else 0.5


def plain_run(ensemble, inputs):
    states, votes = [{} for _ in ensemble.members], []
    for frame in inputs:
        outputs = []
        for index, member in enumerate(ensemble.members):
            states[index] = plain_step(member, [*frame, *outputs], states[index])
            outputs.append(states[index][member.nodes[0].id])
        votes.append(plain_vote(outputs))
    return np.array(votes)


def plain_layers(network):
    """The longest forward path to each node."""

    def depth(node):
        sources = [nodes[s.source] for s in network.synapses if s.target == node.id and not s.recurrent]
        return 0 if node.kind < Kind.HIDDEN else 1 + max(map(depth, sources), default=0)

    nodes = {node.id: node for node in network.nodes}
    return [depth(node) for node in network.nodes]
