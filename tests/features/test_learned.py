from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import correlate2d
from support.chunks import noise, ragged

from sedlab.features import augmentation, patches, texture
from sedlab.features.projection import Projection
from sedlab.streams import drain
from sedlab.systems.parts.optimisers import orthogonalised

RATE = 16_000
TEXTURE = texture.Texture.design(RATE, hop=0.05, window=0.032)
TIME = np.arange(3 * RATE)[:, None] / RATE


def frames_of(samples):
    return drain(TEXTURE.stage(RATE, 1), [samples.astype(np.float32)])


def grain(samples, name):
    columns = frames_of(samples + noise(len(samples)) / 100)[10:-10, texture.TEXTURE]
    return columns.reshape(len(columns), -1, texture.REGIONS)[:, texture.TEXTURES.index(name)].mean(axis=0)


def test_textures_do_not_depend_on_chunking_or_gain():
    samples = noise(40 * RATE)
    whole = frames_of(samples)
    assert whole.shape == (800, texture.WIDTH)
    np.testing.assert_array_equal(drain(TEXTURE.stage(RATE, 1), ragged(samples)), whole)
    change = texture.cues(frames_of(samples * 10)) - texture.cues(whole)
    plain = np.s_[texture.BANDS : texture.BANDS + texture.REGIONS]
    np.testing.assert_allclose(change[:, plain], np.log(100), atol=1e-3)
    np.testing.assert_allclose(np.delete(change, plain, axis=1), 0, atol=5e-3)


def test_textures_tell_tones_sweeps_and_flutter_from_noise():
    hiss, sweep = noise(len(TIME)), np.sin(2 * np.pi * np.cumsum(1000 + 1000 * (TIME % 1), axis=0) / RATE)
    assert (
        grain(np.sin(2 * np.pi * 1000 * TIME), "tones held long").max()
        > 5 * grain(hiss, "tones held long").max()
    )
    assert grain(sweep, "rising tones").sum() > 0.5 > -0.5 > grain(sweep[::-1], "rising tones").sum()
    assert (
        grain(hiss * np.sin(2 * np.pi * 5 * TIME), "slow flutter") > 2 * grain(hiss, "slow flutter")
    ).all()


def test_the_background_follows_the_noise_and_not_the_events():
    samples = noise(30 * RATE)
    loud = samples * np.where(np.arange(len(samples))[:, None] // RATE % 3, 30, 1)
    np.testing.assert_allclose(
        frames_of(loud)[:, texture.BACKGROUND], frames_of(samples)[:, texture.BACKGROUND], atol=0.8
    )


def test_mixing_frames_is_like_mixing_sounds(monkeypatch):
    monkeypatch.setattr(augmentation, "BALANCE", 0)
    tone = noise(len(TIME), seed=1) + np.sin(2 * np.pi * 1000 * TIME) * (TIME > 2)
    hiss = noise(len(TIME), seed=2)
    mixed = augmentation.mixed(frames_of(tone)[None], frames_of(hiss)[None], np.random.default_rng(0))[0]
    assert np.abs((mixed - frames_of(tone + hiss))[45:].mean(axis=0)).max() < 0.4


def test_patches_equal_a_plain_convolution():
    levels, kernels = noise(20, texture.BANDS) * 10, noise(patches.KERNEL, 3, seed=1) * 10
    padded = np.pad(levels, [(2, 0), (1, 1)])
    sums = [correlate2d(padded, kernel[:-1].reshape(3, 3), "valid") + kernel[-1] for kernel in kernels.T]
    expected = np.stack(sums, axis=1).clip(0).reshape(20, 3 * patches.RANGES, -1).sum(axis=2) * patches.GAIN
    np.testing.assert_allclose(patches.Patches(levels, kernels).pooled(), expected, atol=1e-4)


def test_muons_step_keeps_a_matrixs_directions_at_unit_length():
    left, _, right = np.linalg.svd(noise(30, 6), full_matrices=False)
    np.testing.assert_allclose(orthogonalised(left * [9, 7, 5, 3, 2, 1] @ right), left @ right, atol=0.01)
    assert not orthogonalised(np.zeros((30, 6), np.float32)).any()


@pytest.mark.parametrize(("layers", "filters"), [(0, 0), (3, 2)])
def test_the_projections_gradient_equals_finite_differences(layers, filters):
    rng = np.random.default_rng(layers)
    projection = Projection.untrained(35, 6, layers, np.array([0.3, 0.5]), rng, filters)
    projection.parameters[:] += rng.normal(0, 0.1, len(projection.parameters))
    cues, targets, weights = noise(40, 35) * 10, rng.random((40, 2)) < 0.5, np.abs(noise(40, 2)) * 10

    def loss(parameters):
        logits = replace(projection, parameters=parameters).logits(cues).astype(float)
        return (weights * (np.logaddexp(0, logits) - targets * logits)).sum() / len(cues)

    steps = np.eye(len(projection.parameters), dtype=np.float32) * 2e-4
    expected = [
        (loss(projection.parameters + step) - loss(projection.parameters - step)) / 4e-4 for step in steps
    ]
    np.testing.assert_allclose(projection.gradient(cues, targets, weights)[1], expected, atol=2e-3)


def test_an_output_depends_on_the_frames_within_reach_alone():
    projection = Projection.untrained(35, 16, 3, np.array([0.5]), np.random.default_rng(0), 4)
    cues = noise(41, 35) * 10
    changed = projection.logits(cues + 5 * (np.arange(41) == 20)[:, None].astype("f4")) != projection.logits(
        cues
    )
    assert np.flatnonzero(changed).tolist() == list(range(20 - projection.reach, 21 + projection.memory))
