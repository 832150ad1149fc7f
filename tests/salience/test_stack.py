import numpy as np
import pytest

from sedlab.salience import stack
from sedlab.salience.boltzmann import Machine
from sedlab.salience.stack import Filter


def random_machine(visible, hidden, context, rng):
    machine = Machine.new(visible, hidden, context=context, rng=rng)
    for values in vars(machine).values():
        values[:] = rng.normal(0, 0.3, values.shape)
    return machine


def test_the_folded_filter_equals_the_stack_layer_by_layer():
    rng = np.random.default_rng(0)
    frames = rng.normal(3, 2, (400, 7)).astype(np.float32)
    rbm = random_machine(3 * 7, 5, 0, rng)
    crbms = [random_machine(5, 4, context, rng) for context in stack.CONTEXTS]

    v = (frames - frames.mean(axis=0)) / frames.std(axis=0)
    h = np.hstack([v[:-2], v[1:-1], v[2:]]) @ rbm.weights + rbm.hidden_bias  # equation 1
    expected = []
    for crbm in crbms:
        past = np.array([h[t - crbm.context : t].ravel() for t in range(30, len(h))])
        y = h[30:] @ crbm.weights + past @ crbm.past_hidden + crbm.hidden_bias  # equation 2
        expected.append(Filter.whitening(y)(y))

    first = Filter.standardising(frames).then(Filter.of(rbm, 7))
    folded = stack.fold(first, crbms, stack.windows(first(frames), 31))
    assert len(folded.taps) == stack.SPAN
    np.testing.assert_allclose(folded(frames), np.hstack(expected), atol=1e-3)


@pytest.mark.parametrize(("variances", "kept"), [((96, 2, 1, 1), 1), ((60, 30, 7, 3), 3), ((1, 1, 1, 1), 4)])
def test_whitening_keeps_95_percent_of_the_variance(variances, kept):
    rng = np.random.default_rng(0)
    rotation = np.linalg.qr(rng.normal(size=(4, 4)))[0]
    frames = (5 + rng.normal(size=(5000, 4)) * np.sqrt(variances) @ rotation).astype(np.float32)
    white = Filter.whitening(frames)(frames)
    np.testing.assert_allclose(white.T @ white / len(white), np.eye(kept), atol=1e-3)


def test_a_conditional_machine_learns_what_only_the_past_can_tell():
    rng = np.random.default_rng(0)
    past = rng.standard_normal((2000, 16), np.float32)
    errors = []
    for windows in (np.hstack([past, -past]), np.hstack([past, rng.permutation(past)])):
        machine = Machine.new(16, 2, context=1, rng=rng)
        for batch in np.split(windows[:1600], 50) * 4:
            machine.learn(batch, gibbs=10, rate=0.05, rng=rng)
        errors.append(machine.error(windows[1600:]))
    assert errors[0] < 0.05 < 0.8 < errors[1]


@pytest.mark.parametrize("gibbs", [1, 10])
def test_learning_is_contrastive_divergence(gibbs):
    machine = random_machine(6, 4, 0, np.random.default_rng(0))
    data = np.random.default_rng(1).standard_normal((8, 6), np.float32)
    weights = machine.weights.copy()

    def hidden(visible):
        return 1 / (1 + np.exp(-(visible @ weights + machine.hidden_bias)))

    dream, rng = data, np.random.default_rng(2)
    for _ in range(gibbs):
        dream = (rng.random((8, 4), np.float32) < hidden(dream)) @ weights.T + machine.visible_bias
    expected = weights + 0.1 * (data.T @ hidden(data) - dream.T @ hidden(dream)) / 8

    machine.learn(data, gibbs=gibbs, rate=0.1, rng=np.random.default_rng(2))
    np.testing.assert_allclose(machine.weights, expected, atol=1e-5)
