"""New `texture` frames from old: excerpts that are stretched, shifted, filtered and mixed."""

import numpy as np

from sedlab.features.texture import BACKGROUND, BANDS, LEVEL, REGIONS, TEXTURE

STRETCH = 0.15  # the most that speed changes, as a natural log
SHIFT = 2.0  # the most that pitch changes, in bands
# Spreads, as logs of power: of the gain, the filter, and between mixed sounds.
GAIN, TILT, BALANCE = 1.0, 0.5, 1.0
MIXED = 0.7  # the share of excerpts that get a second one on top

_BAND = np.arange(BANDS, dtype=np.float32)
_FILTERS = (
    np.cos(np.arange(5)[:, None] * np.linspace(0, np.pi, BANDS)) * np.array([GAIN, *[TILT] * 4])[:, None]
)


def excerpts(
    rows: np.ndarray, shape: tuple[int, int], stretch: float, rng: np.random.Generator
) -> np.ndarray:
    """(excerpts, length) of the frame numbers in `rows`, from random places and at random speeds."""
    speeds = np.exp(rng.uniform(-stretch, stretch, (shape[0], 1)))
    places = rng.uniform(0, len(rows), (shape[0], 1)) + np.arange(shape[1]) * speeds
    return rows.take(places.astype(int), mode="wrap")


def varied(frames: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each of (excerpts, length, WIDTH) frames another pitch and filter, in place."""
    # The mel scale is linear at the bottom, where a change of pitch moves the bands less.
    sources = _BAND + rng.uniform(-SHIFT, SHIFT, (len(frames), 1, 1)) * np.minimum(_BAND / 10, 1)
    shift = np.maximum(1 - np.abs(sources.clip(0, BANDS - 1) - _BAND[:, None]), 0).astype(np.float32)
    response = (rng.normal(size=(len(frames), 1, len(_FILTERS))) @ _FILTERS).astype(np.float32)
    for columns in (LEVEL, BACKGROUND):
        frames[..., columns] = frames[..., columns] @ shift + response
    return frames


def mixed(one: np.ndarray, other: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Two (excerpts, length, WIDTH) sounds at once, with backgrounds about equally loud.

    Powers add. In each region, the textures are those of whichever sound has the power there.
    """
    powers = [np.exp(frames[..., : BACKGROUND.stop]) for frames in (one, other)]
    noise = [power[:, 0, BACKGROUND].sum(axis=1) for power in powers]
    gain = noise[0] / noise[1] * np.exp(rng.normal(0, BALANCE, len(one))).astype(np.float32)
    total = powers[0] + gain[:, None, None] * powers[1]
    regions = np.repeat(np.eye(REGIONS, dtype=np.float32), BANDS // REGIONS, axis=0)
    share = (powers[0][..., LEVEL] @ regions) / (total[..., LEVEL] @ regions)
    difference = one[..., TEXTURE] - other[..., TEXTURE]
    textures = other[..., TEXTURE] + np.tile(share, difference.shape[-1] // REGIONS) * difference
    return np.concatenate([np.log(total), textures], axis=-1)


def batch(
    frames: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """(excerpts, length) new frames and their bool targets, made of the `rows` of `frames` and `targets`."""
    count, extra = shape[0], int(shape[0] * MIXED)
    chosen = excerpts(rows, (count + extra, shape[1]), STRETCH, rng)
    sounds, active = varied(frames.take(chosen, axis=0), rng), targets.take(chosen, axis=0)
    sounds[:extra] = mixed(sounds[:extra], sounds[count:], rng)
    active[:extra] |= active[count:]
    return sounds[:count], active[:count]


def plain_batch(
    frames: np.ndarray,
    targets: np.ndarray,
    rows: np.ndarray,
    shape: tuple[int, int],
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """As `batch`, with the excerpts as they are."""
    chosen = excerpts(rows, shape, 0, rng)
    return frames[chosen], targets[chosen]
