from dataclasses import replace
from itertools import islice

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.networks import FEATURES, WILD, drifted, drifting, plain_layers

from sedlab.jneat.activations import Activation
from sedlab.jneat.genome import Kind, innovation
from sedlab.jneat.layers import relayer
from sedlab.jneat.mutation import Births, add_hidden, cross
from sedlab.jneat.network import Network
from sedlab.jneat.settings import EvolutionSettings
from sedlab.jneat.species import distance

seeds = st.integers(0, 10_000)
MUTATIONS = (
    "weight_rate",
    "add_node",
    "add_bias",
    "add_synapse",
    "remove_node",
    "remove_synapse",
    "change_activation",
)
STILL = EvolutionSettings(population=30, crossover=0, **dict.fromkeys(MUTATIONS, 0))


def networks(populations):
    return [Network.of(genome) for genome in populations.genomes.ravel()]


def links(network):
    return {(synapse.source, synapse.target) for synapse in network.synapses}


def test_the_first_networks_are_minimal_and_share_the_inputs_out():
    populations = drifted(0, 0, STILL, features=18)
    shares = [{node.feature for node in Network.of(row[0]).nodes} - {None} for row in populations.genomes]
    assert [len(share) for share in shares] == [6, 6, 6]
    assert set.union(*shares) == set(range(18))
    for network in networks(populations):
        assert [node.activation.letter for node in network.nodes] == ["S", "I", *"TTTTTT"]
        assert links(network) == {(node.id, 0) for node in network.nodes[1:]}
        assert all(0 <= synapse.weight < 1 for synapse in network.synapses)


def test_full_input_gives_every_population_everything():
    assert {len(n.synapses) for n in networks(drifted(0, 0, replace(STILL, full_input=True), 18))} == {19}


@settings(max_examples=10)
@given(seeds)
def test_every_mutation_and_crossover_leaves_a_valid_genome_with_true_layers(seed):
    kinds = {}
    for populations in islice(drifting(seed), 40):
        for network in networks(populations):
            network.check()
            assert [node.layer for node in network.nodes] == plain_layers(network)
            assert network.nodes[0].activation is Activation.SIGMOID
            numbers = [synapse.innovation for synapse in network.synapses]
            assert numbers == sorted(innovation(*link) for link in links(network))
            assert all(kinds.setdefault(node.id, node.kind) == node.kind for node in network.nodes)


@given(seeds)
def test_change_1_a_new_node_splits_no_synapse_and_change_5_its_partial_update_is_exact(seed):
    genome = drifted(seed).genomes[0, 0]
    before = Network.of(genome)
    add_hidden(genome, Births(10_000, np.zeros(1, np.int64)), np.random.default_rng(seed))
    after = Network.of(genome)
    assert links(before) < links(after)
    assert sorted(link.index(10_000) for link in links(after) - links(before)) == [0, 1]
    relayer(genome)
    assert Network.of(genome) == after


def test_change_1_a_new_bias_has_one_synapse():
    grown = [n for n in networks(drifted(0, 1, replace(STILL, add_bias=1))) if n.nodes[-1].kind is Kind.BIAS]
    assert len(grown) > 60
    assert all(len(network.synapses) == len(network.nodes) - 1 for network in grown)


def test_change_2_fitter_pairs_have_larger_litters():
    populations = drifted(
        0, 0, replace(STILL, population=4000, populations=1, survival=1, species_threshold=99)
    )
    populations.genomes["energy"] = np.arange(4000)  # a clone inherits it, which names its fitter parent
    populations.reproduce(np.arange(4000)[None], np.random.default_rng(0))
    parents = populations.genomes["energy"][0, 1:]
    firsts = np.flatnonzero(np.diff(parents, prepend=-1))
    litters, ranks = np.diff(firsts), parents[firsts[:-1]]
    assert litters[ranks < 400].mean() > 2 > 1.2 > litters[ranks > 2600].mean()


def test_change_3_synapses_and_nodes_are_removed():
    for rate, count in (("remove_synapse", "synapse_count"), ("remove_node", "node_count")):
        populations = drifted(0)
        populations.rates = replace(STILL, **{rate: 1}).record()
        populations.genomes[:] = populations.genomes[:, :1]
        before = populations.genomes[count].mean()
        populations.species = [species[:0] for species in populations.species]
        populations.speciate()
        populations.reproduce(np.tile(np.arange(WILD.population), (3, 1)), np.random.default_rng(0))
        assert populations.genomes[count].mean() < before - 0.5


def test_change_4_activations_mutate_and_new_nodes_draw_theirs():
    for kind, rate in ((Kind.INPUT, "change_activation"), (Kind.HIDDEN, "add_node")):
        evolved = networks(drifted(0, 3, replace(STILL, **{rate: 1})))
        assert {node.activation for n in evolved for node in n.nodes if node.kind is kind} == set(Activation)


def test_nodes_born_in_one_place_in_one_generation_share_an_id():
    born = [n for n in networks(drifted(0, 1, replace(STILL, add_node=1, populations=1))) if n.hidden]
    places = {(n.nodes[-1].id, frozenset(link for link in links(n) if n.nodes[-1].id in link)) for n in born}
    assert len({id for id, _ in places}) == len(places) < len(born)


def test_innovation_numbers_are_unique_and_grow_with_the_younger_node():
    pairs = sorted(((a, b) for a in range(30) for b in range(30)), key=lambda pair: innovation(*pair))
    assert [innovation(*pair) for pair in pairs] == list(range(900))
    assert [max(pair) for pair in pairs] == sorted(map(max, pairs))


@given(seeds)
def test_a_child_has_the_fitter_parents_structure_and_either_parents_weights(seed):
    child, other = drifted(seed).genomes[0, :2]
    fitter, theirs = Network.of(child), {s.innovation: s.weight for s in Network.of(other).synapses}
    ours = {s.innovation: s.weight for s in fitter.synapses}
    matched = [abs(ours[number] - theirs[number]) for number in ours.keys() & theirs.keys()]
    expected = len(ours.keys() ^ theirs.keys()) + 0.4 * sum(matched) / max(len(matched), 1)
    assert distance(child, other) == pytest.approx(expected, abs=1e-5)
    cross(child, other, np.random.default_rng(seed))
    assert links(Network.of(child)) == links(fitter)
    assert all(s.weight in (ours[s.innovation], theirs.get(s.innovation)) for s in Network.of(child).synapses)


def test_crossover_takes_about_half_from_each_parent():
    child, other = drifted(0, 0, replace(STILL, populations=1), features=100).genomes[0, :2]
    cross(child, other, np.random.default_rng(0))
    assert 35 < (child["synapses"]["weight"] == other["synapses"]["weight"])[:101].sum() < 65


@pytest.mark.parametrize("threshold", [0, 1e-9, 1e9])
def test_a_population_keeps_its_size_whatever_the_threshold(threshold):
    for populations in islice(
        drifting(0, replace(WILD, population=20, species=0, species_threshold=threshold)), 30
    ):
        for sizes, genomes in zip(populations.sizes(), populations.genomes, strict=True):
            assert [size for _, size in sizes] == np.bincount(genomes["species"]).tolist()
            assert sum(size for _, size in sizes) == 20
            assert len(sizes) == 1 if threshold > 1 else len(sizes) > 5


def test_networks_grow_no_further_than_allowed():
    assert drifted(0, 80, replace(WILD, max_synapses=45), FEATURES).genomes["synapse_count"].max() == 15
