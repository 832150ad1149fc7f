import numpy as np
import pytest

from sedlab.crnn import BANDS
from sedlab.crnn.batches import BALANCE, Batches, Clip, Pool, mixed

NONE = Pool([], 4)


def flat_bursts(count, frames):
    """Clips whose level is 12 wherever their one class is active."""
    rng = np.random.default_rng(0)
    rolls = [np.repeat(rng.random((frames // 5, 1)) < 0.3, 5, axis=0) for _ in range(count)]
    return [Clip(np.tile(12 * active.astype(np.float32), BANDS), active) for active in rolls]


@pytest.mark.parametrize("augment", [False, True])
@pytest.mark.parametrize("frames", [100, 1000])
def test_labels_follow_their_frames_through_cropping_repeating_stretching_and_mixing(augment, frames):
    batches = Batches(Pool(flat_bursts(5, frames), 8), NONE, NONE, classes=1, frames=160, augment=augment)
    batch = batches.draw(np.random.default_rng(1))
    assert batch.student.shape == batch.teacher.shape == (8, 160, BANDS)
    assert np.array_equal(batch.student.mean(axis=2) > 6, batch.active[..., 0] > 0)
    assert (batch.partners != np.arange(8)).any() == augment


def test_a_mixture_has_the_tags_of_both_parts_and_pools_do_not_mix():
    def pool(first):
        levels = [np.full((16, BANDS), first + label, np.float32) for label in range(3)]
        return Pool([Clip(level, np.eye(3, dtype=bool)[[label]]) for label, level in enumerate(levels)], 16)

    strong = Pool([Clip(np.zeros((16, BANDS), np.float32), np.zeros((16, 3), bool))], 4)
    batch = Batches(strong, pool(10), pool(20), classes=3, frames=16, augment=True).draw(
        np.random.default_rng(0)
    )
    levels = batch.teacher[:, 0, 0].astype(int)
    assert np.array_equal(levels // 10, levels[batch.partners] // 10)
    for tags, own, other in zip(batch.tags, levels[4:20], levels[batch.partners[4:20]], strict=True):
        assert set(np.flatnonzero(tags)) == {own - 10, other - 10}
    assert batch.tags.sum(axis=1).max() == 2


def test_mixing_a_loud_excerpt_into_a_quiet_one_does_not_bury_its_event():
    features = np.zeros((2, 40, BANDS), np.float32)
    features[0, 10:20], features[1] = 4, 15
    mixture = mixed(features, np.array([1, 1]), np.random.default_rng(0))[0]
    assert mixture[15, 0] - mixture[0, 0] > 4 - np.log1p(np.exp(BALANCE))


def test_a_rare_class_in_a_long_recording_is_met_often():
    active = np.zeros((50_000, 1), bool)
    active[30_000:30_010] = True
    pool = Pool([Clip(np.zeros((50_000, BANDS), np.float32), active)], 64)
    batch = Batches(pool, NONE, NONE, classes=1, frames=64, augment=True).draw(np.random.default_rng(0))
    assert batch.active.any(axis=(1, 2)).mean() > 0.3
