import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from sedlab import archive
from sedlab.jneat.classifier import JNEATClassifier
from sedlab.jneat.evolution import Evolution
from sedlab.jneat.samples import Frames, Kin, Problem
from sedlab.jneat.settings import EvolutionSettings
from sedlab.jneat.single_layer import SingleLayer


@pytest.mark.parametrize("seed", range(3))
def test_one_population_solves_xor_with_a_hidden_node(seed):
    inputs, labels = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), [0, 1, 1, 0]
    model = JNEATClassifier(populations=1, generations=200, random_state=seed).fit(inputs, labels)
    assert model.predict(inputs).tolist() == labels
    assert model.ensembles_[0].hidden >= 1


def test_delayed_recall_is_solved_by_recurrence():
    def bits(seed):
        signal = np.random.default_rng(seed).integers(0, 2, (40, 20))
        return signal.reshape(-1, 1), np.pad(signal, ((0, 0), (1, 0)))[:, :-1].ravel()

    model = JNEATClassifier(generations=150, settings={"cursors": 32}, random_state=0).fit(
        *bits(0), lengths=[20] * 40
    )
    inputs, labels = bits(1)
    assert (model.predict(inputs, lengths=[20] * 40) == labels).mean() > 0.97
    assert model.score(inputs, labels) < 0.6  # row by row, there is no past
    assert any(synapse.recurrent for member in model.ensembles_[0].members for synapse in member.synapses)


def problem():
    inputs = np.random.default_rng(0).normal(size=(600, 9))
    return Frames(inputs, [200, 400]), inputs[:, 0] - inputs[:, 4] + np.random.default_rng(1).normal(
        size=600
    ) > 1


@pytest.mark.parametrize("changes", [{}, {"gradient_steps": 3, "symbiosis": True, "add_input": 0.3}])
def test_three_generations_a_checkpoint_and_three_more_equal_six(changes):
    settings = EvolutionSettings(population=30, add_node=0.5, **changes)
    whole, first, second = (Evolution(Problem(*problem()), settings, seed) for seed in (5, 5, 6))
    expected = [whole.step().generation for _ in range(6)]
    outcomes = [first.step().generation for _ in range(3)]
    second.restore(archive.loads(archive.dumps(first.checkpoint()), Evolution.Checkpoint))
    assert outcomes + [second.step().generation for _ in range(3)] == expected
    assert archive.dumps(second.checkpoint()) == archive.dumps(whole.checkpoint())


def test_the_champion_is_the_best_on_all_the_training_frames():
    frames, targets = problem()
    evolution = Evolution(Problem(frames, targets), EvolutionSettings(population=30, cursors=4, steps=5), 0)
    outcomes = [evolution.step() for _ in range(40)]
    earned = [(outcome.votes > 0.5) @ np.where(targets, 1, -1) / targets.sum() for outcome in outcomes]
    assert [outcome.metrics["fitness"] for outcome in outcomes] == pytest.approx(earned, abs=1e-5)
    assert evolution.ensemble() == outcomes[np.argmax(earned)].generation.ensemble
    assert outcomes[-1].generation.champion == np.argmax(earned) + 1 < 40


@pytest.mark.parametrize(("rate", "steps", "tolerance"), [(None, 12, 2e-3), (0.2, 100, 0.08)])
def test_the_single_layer_is_logistic_regression(rate, steps, tolerance):
    frames, targets = problem()
    learner = SingleLayer(Problem(frames, targets), 0, rate=rate)
    votes = [learner.step() for _ in range(steps)][-1].votes
    expected = LogisticRegression(C=1e6).fit(frames.inputs, targets).predict_proba(frames.inputs)[:, 1]
    np.testing.assert_allclose(votes, expected, atol=tolerance)


def test_the_classifier_tells_irises_apart():
    model = JNEATClassifier(generations=40, population=60, random_state=0)
    assert cross_val_score(model, *load_iris(return_X_y=True), cv=3).mean() > 0.9


def test_the_classifier_keeps_scikit_learns_conventions():
    check_estimator(JNEATClassifier(generations=15, population=30, random_state=0), on_skip=None)


def test_a_borrowed_lane_shows_another_class_in_this_ones_place():
    rng = np.random.default_rng(0)
    targets = rng.random((3, 500)) < [[0.5], [0.3], [0]]
    frames = Frames(np.hstack([targets.T, np.tile([0, 1, 2], (500, 1))]), [500])
    kin = Kin(np.array([[0, 3], [1, 4], [2, 5]]), targets, np.ones((3, 500)))
    batch = Problem(frames, targets[0], inputs=[0, 3], kin=kin).draw(64, 20, rng, borrowed=0.5)
    np.testing.assert_array_equal(batch.inputs[:, 0], batch.targets)
    lenders = batch.inputs[0, 3].astype(int)
    assert set(lenders) == {0, 1} and lenders.sum() <= 32
    np.testing.assert_allclose(batch.weights[0] * targets.sum(axis=1)[lenders], 500 / (64 * 20), rtol=1e-5)
