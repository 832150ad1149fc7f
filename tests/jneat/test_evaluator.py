import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.networks import FEATURES, PLAIN, drifted, plain_run, plain_step, plain_vote, random_ensemble

from sedlab.jneat.activations import Activation
from sedlab.jneat.cooperation import cooperate
from sedlab.jneat.evaluator import Player
from sedlab.jneat.genome import Kind
from sedlab.jneat.gradient import gradient, refine
from sedlab.jneat.network import Ensemble, Network, Node, Synapse, genomes_of
from sedlab.jneat.program import compile_genomes
from sedlab.jneat.ranking import rank
from sedlab.jneat.samples import Frames, Problem, cursor_frames

seeds = st.integers(0, 10_000)
OUTPUT = Node(0, Kind.OUTPUT, Activation.SIGMOID, 2)
INPUT = Node(1, Kind.INPUT, Activation.IDENTITY, 0, 0)


def noise(frames, seed=0):
    return np.random.default_rng(seed).normal(size=(frames, FEATURES)).astype(np.float32)


@pytest.mark.parametrize("activation", Activation)
def test_activations_equal_their_formulas(activation):
    x = np.linspace(-12, 12, 481)
    expected = np.array([PLAIN[activation](value) for value in x])
    expected = expected / (1 + expected) if activation is Activation.SOFTMAX else expected
    np.testing.assert_allclose(activation.curve(x), expected, atol=1e-5)


@given(seeds)
def test_the_compiled_evaluator_equals_the_plain_one(seed):
    ensemble, inputs = random_ensemble(seed), noise(12, seed)
    expected = plain_run(ensemble, inputs)
    np.testing.assert_allclose(ensemble.run(inputs), expected, atol=3e-4)
    np.testing.assert_allclose(ensemble.trace(inputs).output, expected, atol=3e-4)


def test_the_random_genomes_hold_every_kind_of_gene():
    members = [member for seed in range(10) for member in random_ensemble(seed).members]
    assert {
        node.activation for member in members for node in member.nodes if node.kind is Kind.HIDDEN
    } == set(Activation)
    assert any(s.source == s.target for member in members for s in member.synapses)
    assert any(s.recurrent and s.source == 0 != s.target for member in members for s in member.synapses)
    assert any((node.feature or 0) >= FEATURES for member in members for node in member.nodes)


@given(seeds, st.lists(st.integers(1, 9), min_size=1, max_size=40))
def test_recurrent_state_never_crosses_from_one_recording_to_the_next(seed, lengths):
    ensemble, inputs = random_ensemble(seed), noise(sum(lengths), seed)
    alone = [ensemble.run(recording) for recording in np.split(inputs, np.cumsum(lengths)[:-1])]
    together = Frames(inputs, lengths).votes(ensemble.program(FEATURES))
    np.testing.assert_allclose(together, np.concatenate(alone), atol=1e-4)


@pytest.mark.parametrize("smooth", [False, True])
def test_ensembles_are_formed_by_energy_at_every_step_and_share_their_reward(smooth):
    genomes, rng = drifted(3, 15).genomes, np.random.default_rng(0)
    batch = Problem(Frames(noise(60), [25, 35]), rng.random(60) < 0.4).draw(5, 4, rng)
    energy = rng.normal(size=genomes.shape) / 20
    expected, teamings = energy.copy(), set()
    states = {}
    for step in range(4):
        teams = np.argsort(-expected, axis=1)
        teamings.add(frozenset(map(tuple, teams.T)))
        for team in teams.T:
            for lane in range(5):
                said = _plain_team_step(genomes, team, batch, step, lane, states)
                said = said if smooth else float(said > 0.5)
                expected[range(3), team] += (
                    batch.weights[step, lane] * said * (2 * batch.targets[step, lane] - said)
                )
    teams = cooperate(compile_genomes(genomes, FEATURES), batch, energy, smooth=smooth)
    np.testing.assert_allclose(energy, expected, atol=1e-4)
    np.testing.assert_array_equal(teams, np.argsort(-expected, axis=1))
    assert len(teamings) > 1


def _plain_team_step(genomes, team, batch, step, lane, states):
    outputs = []
    for member, place in enumerate(team):
        previous = states[member, place, lane] if batch.carry[step, lane] else {}
        inputs = [*batch.inputs[step, :, lane], *outputs]
        states[member, place, lane] = plain_step(Network.of(genomes[member, place]), inputs, previous)
        outputs.append(states[member, place, lane][0])
    return plain_vote(outputs)


def _constant(logit):
    bias = Node(1, Kind.BIAS, Activation.IDENTITY, 0)
    return Network((Node(0, Kind.OUTPUT, Activation.SIGMOID, 1), bias), (Synapse(2, 1, 0, logit, False),))


def test_one_confident_member_overrides_two_doubtful_ones():
    trace = Ensemble((_constant(3), _constant(-1.2), _constant(-1.2))).trace(noise(1))
    assert trace.votes.mean() < 0.5 < trace.output[0]
    assert trace.confidences[0, 0] > 0.8 > 0.3 > trace.confidences[0, 1]


def test_members_that_all_say_one_half_vote_one_half():
    assert Ensemble((_constant(0),) * 3).run(noise(2)).tolist() == [0.5, 0.5]


def test_a_self_loop_above_one_stays_finite():
    synapses = (Synapse(1, 1, 2, 1, False), Synapse(2, 2, 2, 1.5, True), Synapse(3, 2, 0, 0.01, False))
    ensemble = Ensemble((Network((OUTPUT, INPUT, Node(2, Kind.HIDDEN, Activation.IDENTITY, 1)), synapses),))
    assert ensemble.run(np.ones((360_000, 1)))[-1] == pytest.approx(1 / (1 + np.exp(-0.3)), abs=1e-5)


def test_a_hidden_node_with_no_input_does_not_block_the_output():
    synapses = (Synapse(1, 1, 0, 1, False), Synapse(2, 2, 0, 1, False))
    ensemble = Ensemble((Network((OUTPUT, INPUT, Node(2, Kind.HIDDEN, Activation.SIGMOID, 1)), synapses),))
    np.testing.assert_allclose(
        ensemble.run(np.array([[-0.5], [1.5]])), [0.5, 1 / (1 + np.exp(-2))], atol=1e-5
    )


@pytest.mark.parametrize(
    "network",
    [
        Network((), ()),
        Network((INPUT, OUTPUT), ()),
        Network((OUTPUT, INPUT, INPUT), ()),
        Network((OUTPUT, Node(1, Kind.INPUT, Activation.TANH, 0, FEATURES)), ()),
        Network((OUTPUT, INPUT), (Synapse(1, 5, 0, 1, False),)),
        Network((OUTPUT, INPUT), (Synapse(1, 0, 1, 1, True),)),
        Network((OUTPUT, INPUT), (Synapse(1, 1, 0, 1, True),)),
        Network((OUTPUT, INPUT), (Synapse(1, 1, 0, float("nan"), False),)),
    ],
)
def test_an_unsound_network_never_reaches_compiled_code(network):
    with pytest.raises(ValueError, match=r"network|node|synapse"):
        Ensemble((network,)).run(noise(1))


@given(st.lists(st.integers(-500, 500), min_size=1, max_size=300))
def test_ranking_is_a_stable_sort(energies):
    order = np.arange(len(energies))
    rank(order, np.array(energies, float))
    np.testing.assert_array_equal(order, np.argsort(np.negative(energies), kind="stable"))


def test_the_papers_cursors_stand_twenty_apart_and_visit_a_frame_about_2_6_times():
    frames = cursor_frames(4200, 250, 44, np.random.default_rng(0))
    gaps = np.diff(frames[0]) % 4200
    assert (gaps.mean(), gaps.std()) == pytest.approx((20, 1.79), abs=0.3)
    assert (np.diff(frames, axis=0) % 4200 == 1).all()
    assert frames.size / 4200 == pytest.approx(2.6, abs=0.03)


def test_successive_generations_cover_a_large_training_set():
    rng = np.random.default_rng(0)
    assert len(np.unique([cursor_frames(100_000, 250, 44, rng) for _ in range(150)])) == 100_000


def _earned(program, batch):
    said = Player(program, batch.carry.shape[1]).play(batch.inputs, batch.carry)[:, 0].astype(float)
    return (batch.weights * said * (2 * batch.targets - said)).sum()


def _sample(seed):
    inputs = noise(400, seed)
    return Problem(Frames(inputs, [150, 250]), inputs[:, 0] > 0).draw(32, 8, np.random.default_rng(seed))


@pytest.mark.parametrize("seed", range(6))
def test_the_gradient_equals_finite_differences(seed):
    program, batch = random_ensemble(seed).program(FEATURES), _sample(seed)
    slopes, weights = gradient(program, batch), program.terms["weight"]
    for term in np.flatnonzero(program.terms["synapse"] >= 0):
        weights[term] += 2e-3
        above = _earned(program, batch)
        weights[term] -= 4e-3
        below = _earned(program, batch)
        weights[term] += 2e-3
        assert slopes[term] == pytest.approx((above - below) / 4e-3, rel=0.05, abs=2e-3)


def test_gradient_steps_are_written_into_the_genomes():
    team, batch = genomes_of(random_ensemble(1).members)[:, None].copy(), _sample(1)
    before = _earned(compile_genomes(team, FEATURES), batch)
    refine(team, batch, 30)
    assert _earned(compile_genomes(team, FEATURES), batch) > before + 0.1
