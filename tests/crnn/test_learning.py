import numpy as np
import pytest

pytest.importorskip("torch")

import torch

from sedlab import archive
from sedlab.crnn import BANDS, STRIDES, backend
from sedlab.crnn.batches import Batches, Clip, Pool
from sedlab.crnn.network import GatedBlock, Network, dropped, linear_softmax
from sedlab.crnn.optimiser import Optimiser, orthogonalised
from sedlab.crnn.teacher import Checkpoint, MeanTeacher, Schedule, near_edges

NONE = Pool([], 4)


@pytest.fixture(autouse=True)
def one_thread():
    with backend.one_thread():
        yield


def learner(kind="small", pooling="linear-softmax", *, steps=10, seed=0, edges=False):
    rng = np.random.default_rng(seed)
    network = Network(kind, 2, pooling, edges=edges)
    network.initialise(rng)
    schedule = Schedule(steps=steps, rate=0.003, anneal=True, muon=kind == "small", consistency=2, memory=0.9)
    return MeanTeacher(network, schedule, rng)


def tagged(clips):
    return [Clip(clip.features, clip.active.any(axis=0, keepdims=True)) for clip in clips]


def all_kinds(clips):
    pools = Pool(clips, 2), Pool(tagged(clips), 2), Pool(tagged(clips), 2)
    return Batches(*pools, classes=2, frames=64, augment=True)


def test_a_small_crnn_learns_where_events_are_from_weak_labels_alone(bursts):
    batches = Batches(NONE, Pool(tagged(bursts(60)), 8), NONE, classes=2, frames=64, augment=False)
    training = learner(steps=80)
    for _ in range(80):
        losses = training.learn(batches.draw(training.rng))
    assert set(losses) == {"weak", "consistency"}
    unseen = bursts(30, seed=1)
    found = np.concatenate([training.student.posteriors(clip.features) for clip in unseen]) > 0.5
    truth = np.concatenate([clip.active[::2] for clip in unseen])
    # Tagging whole clips would give 0.48.
    assert 2 * (found & truth).sum() / (found.sum() + truth.sum()) > 0.7


def test_an_edge_is_marked_on_four_steps():
    shares = torch.zeros(1, 20, 1)
    shares[0, :5] = shares[0, 12:] = 1
    begins, ends = (column.nonzero().ravel().tolist() for column in near_edges(shares)[0].T)
    assert (begins, ends) == ([11, 12, 13, 14], [4, 5, 6, 7])


def test_a_crnn_learns_where_events_begin(bursts):
    batches = Batches(Pool(bursts(60), 8), NONE, NONE, classes=2, frames=64, augment=False)
    training = learner(steps=60, edges=True)
    for _ in range(60):
        training.learn(batches.draw(training.rng))
    unseen = bursts(20, seed=1)
    said = np.array([training.student.posteriors(clip.features) for clip in unseen])[..., 2:]
    near = near_edges(torch.tensor(np.array([clip.active[::2] for clip in unseen]))).numpy() > 0
    assert said[near].mean() > 10 * said[~near].mean()


@pytest.mark.parametrize(("kind", "pooling"), [("small", "linear-softmax"), ("paper", "attention")])
def test_a_restored_learner_goes_on_exactly_whatever_the_global_generator_holds(bursts, kind, pooling):
    batches, first, second = all_kinds(bursts(8)), learner(kind, pooling), learner(kind, pooling, seed=1)
    assert set(first.learn(batches.draw(first.rng))) == {"strong", "weak", "consistency"}
    second.restore(archive.loads(archive.dumps(first.checkpoint()), Checkpoint))
    for seed, training in enumerate([first, second]):
        torch.manual_seed(seed)
        for _ in range(2):
            training.learn(batches.draw(training.rng))
    assert archive.dumps(first.checkpoint()) == archive.dumps(second.checkpoint())


def test_the_teacher_starts_as_the_mean_of_the_students_so_far(bursts):
    batches, training = all_kinds(bursts(8)), learner()
    biases = [training.student.weights()["dense.bias"]]
    for _ in range(3):
        training.learn(batches.draw(training.rng))
        biases.append(training.student.weights()["dense.bias"])
    assert not np.allclose(biases[-1], np.mean(biases, axis=0), rtol=0, atol=1e-4)
    assert np.allclose(training.teacher.weights()["dense.bias"], np.mean(biases, axis=0), rtol=0, atol=1e-6)


def test_consistency_rises_over_the_first_half():
    schedule = learner(steps=100).schedule
    weights = [schedule.consistency_at(step) for step in (0, 25, 50, 99)]
    assert weights == pytest.approx([2 * np.exp(-5), 2 * np.exp(-1.25), 2, 2])


def test_linear_softmax_and_its_guard_at_zero():
    posteriors = torch.tensor([[[0.8, 0.0], [0.2, 0.0]]], requires_grad=True)
    pooled = linear_softmax(posteriors)
    pooled.sum().backward()
    assert pooled[0].tolist() == pytest.approx([0.68, 0])
    assert posteriors.grad.isfinite().all()


def test_attention_is_a_softmax_over_time():
    network = learner(pooling="attention").student.eval()
    network.attention.weight.data.zero_()
    logits, pooled = network(
        backend.tensor(np.random.default_rng(0).standard_normal((1, 32, BANDS), np.float32))
    )
    assert torch.allclose(pooled, logits.sigmoid().mean(dim=1))


def test_dropout_keeps_half_and_doubles_it():
    values = dropped(backend.tensor(np.ones((500, 64), np.float32)), np.random.default_rng(0))
    assert values.unique().tolist() == [0, 2]
    assert (values.mean(dim=0) - 1).abs().max() < 0.2


def test_the_gated_block_equals_its_plain_form():
    block, maps = GatedBlock(1, 8), torch.linspace(0, 900, 3 * 128).sin().view(3, 1, 8, 16)
    normalised = block.normalisation(block.convolution(maps))
    gated = block.linear(normalised.permute(0, 2, 3, 1)).permute(0, 3, 1, 2) * normalised.sigmoid()
    assert torch.allclose(block(maps, None), torch.nn.functional.avg_pool2d(gated, (2, 4)), atol=1e-6)


@pytest.mark.parametrize("kind", STRIDES)
@pytest.mark.parametrize("frames", [1, 9, 64])
def test_any_number_of_frames_gives_the_steps_that_cover_them(kind, frames):
    posteriors = learner(kind).student.posteriors(np.ones((frames, BANDS), np.float32))
    assert posteriors.shape == (np.ceil(frames / STRIDES[kind]), 2)


def test_gain_has_no_effect_on_the_small_network(bursts):
    network, features = learner().student, bursts(1)[0].features
    assert np.allclose(network.posteriors(features), network.posteriors(features - 9), atol=1e-5)


def test_adam_equals_pytorchs():
    ours, theirs = (torch.linspace(-1, 2, 6).requires_grad_() for _ in range(2))
    optimiser, reference = Optimiser([ours], orthogonal=[]), torch.optim.Adam([theirs], lr=0.1)
    for step in range(1, 6):
        ours.grad, theirs.grad = ours.detach().sin(), theirs.detach().sin()
        optimiser.update(0.1, step)
        reference.step()
    assert torch.allclose(ours, theirs, atol=1e-6)


@pytest.mark.parametrize("shape", [(8, 30), (30, 8)])
def test_orthogonalising_keeps_the_singular_vectors_and_levels_the_values(shape):
    left, _, right = np.linalg.svd(np.random.default_rng(0).standard_normal(shape), full_matrices=False)
    result = orthogonalised(torch.tensor(left * np.geomspace(1, 20, 8) @ right).float()).numpy()
    assert np.abs(left.T @ result @ right.T - np.eye(8)).max() < 0.4
