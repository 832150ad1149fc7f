"""Street sounds from noise and oscillators. Each function draws a new mono sound, of any level."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

RATE = 22_050
TABLE = 2048  # samples in one cycle of a waveform


def clock(seconds: float) -> np.ndarray:
    return np.arange(round(seconds * RATE), dtype=np.float32) / RATE


def noise(rng: Generator, samples: int, levels: dict[float, float]) -> np.ndarray:
    """Noise of unit power whose spectrum joins `levels`, in dB at each frequency in Hz."""
    size = 2 ** (samples - 1).bit_length() if samples < 2**14 else -(-samples // 2**14) * 2**14
    frequencies = np.fft.rfftfreq(size, 1 / RATE)
    knots = np.geomspace(20, RATE / 2, 48)
    curve = 10 ** (np.interp(np.log(knots), np.log(list(levels)), list(levels.values())) / 20)
    spectrum = (rng.random(2 * len(frequencies), np.float32) - 0.5).view(np.complex64)
    spectrum *= np.interp(frequencies, knots, curve, left=0).astype(np.float32)
    return unit(np.fft.irfft(spectrum)[:samples])


def unit(sound: np.ndarray) -> np.ndarray:
    return sound / np.sqrt(np.mean(sound * sound))


def wander(rng: Generator, time: np.ndarray, per_second: float) -> np.ndarray:
    """A random line between -1 and 1 that turns `per_second` times a second."""
    turns = rng.uniform(-1, 1, int(time[-1] * per_second) + 2)
    return np.interp(time * per_second, np.arange(len(turns)), turns).astype(np.float32)


def tone(rng: Generator, pitch: np.ndarray, harmonics: np.ndarray | list[float]) -> np.ndarray:
    """Unit power at `pitch` Hz, sample by sample, with those of the `harmonics` that fit the rate."""
    harmonics = np.asarray(harmonics)[: int(RATE / 2 / pitch.max())]
    cycle = unit(np.fft.irfft(np.r_[0, harmonics * np.exp(2j * np.pi * rng.random(len(harmonics)))], TABLE))
    return cycle.astype(np.float32)[(np.cumsum(pitch, dtype=float) * (TABLE / RATE)).astype(int) % TABLE]


def fade(time: np.ndarray, attack: float, release: float) -> np.ndarray:
    return np.minimum(np.minimum(time / attack, time[::-1] / release), 1)


def sequence(pieces: list[tuple[float, np.ndarray]]) -> np.ndarray:
    """Sounds added together, each from its own time on."""
    sound = np.zeros(max(round(start * RATE) + len(piece) for start, piece in pieces), np.float32)
    for start, piece in pieces:
        sound[round(start * RATE) :][: len(piece)] += piece
    return sound


def car(rng: Generator) -> np.ndarray:
    """Tyres and an engine that swell, drop in pitch as they pass, and recede."""
    time = clock(rng.uniform(2.5, 4.5))
    place = (time / time[-1] - rng.uniform(0.4, 0.6)) * rng.uniform(3, 5)  # along the road, in its distance
    nearness = 1 / np.sqrt(1 + place * place)
    pitch = rng.uniform(45, 95) * (1 - 0.07 * place * nearness + 0.015 * wander(rng, time, 3))
    engine = tone(rng, pitch, rng.uniform(0.3, 1, 24) / np.arange(1, 25) ** 0.8)
    roar = noise(rng, len(time), {40: -4, 300: 0, rng.uniform(700, 1200): 2, 3000: -18, 11000: -45})
    hiss = noise(rng, len(time), {300: -20, 1500: 0, 5000: rng.uniform(-16, -5), 11000: -24})
    body = rng.uniform(0.3, 0.9) * engine + roar + rng.uniform(0.3, 0.7) * nearness * hiss
    return body * nearness * fade(time, 0.15, 0.25)


def footsteps(rng: Generator) -> np.ndarray:
    """A few paces, heel then toe, in hard or soft shoes."""
    pace, hardness, ring = rng.uniform(0.4, 0.56), rng.uniform(-14, 0), rng.uniform(1200, 2800)
    time, pieces = clock(0.14), []
    for step in range(rng.integers(4, 9)):
        start, force = step * pace + rng.uniform(0, 0.03) * bool(step), rng.uniform(0.6, 1)
        heel = noise(rng, len(time), {60: 4, 180: 6, 600: -8, ring: hardness, 10000: hardness - 22})
        toe = noise(rng, len(time), {200: -12, 900: -3, 3000: 0, 10000: -14})
        pieces.append((start, force * heel * np.exp(-time / 0.018)))
        pieces.append((start + 0.07, 0.2 * force * toe * np.exp(-time / 0.035) * fade(time, 0.01, 0.02)))
    return sequence(pieces)


def brakes(rng: Generator) -> np.ndarray:
    """A high, unsteady squeal over the rub of the pads."""
    time = clock(rng.uniform(0.8, 2.2))
    drift = 1 - rng.uniform(0, 0.04) * time + 0.004 * wander(rng, time, 40)
    pitch = rng.uniform(2200, 4200) * drift
    squeal = tone(rng, pitch, [1, 0.35, 0.12]) + 0.3 * tone(rng, pitch * rng.uniform(1.2, 1.6), [1])
    rub = noise(rng, len(time), {200: -6, 2500: 0, 10000: -12})
    return (squeal * (1 + 0.55 * wander(rng, time, 14)) + 0.25 * rub) * fade(time, 0.06, 0.08)


def horn(rng: Generator) -> np.ndarray:
    """Two brassy notes a third apart, in one blast or two."""
    low, interval, flare = rng.uniform(310, 460), rng.uniform(1.18, 1.27), rng.uniform(1800, 3000)
    orders = np.arange(1, 21)

    def blast(seconds: float) -> np.ndarray:
        time = clock(seconds)
        rise = 1 - 0.05 * np.exp(-time / 0.02)
        notes = [
            tone(rng, pitch * rise, 1 / orders + 0.5 * np.exp(-(((orders * pitch - flare) / 600) ** 2)))
            for pitch in (low, low * interval)
        ]
        return (notes[0] + notes[1]) * fade(time, 0.015, 0.04)

    if rng.random() < 0.35:
        return sequence([(0, blast(0.18)), (0.26, blast(rng.uniform(0.3, 0.9)))])
    return blast(rng.uniform(0.5, 1.6))


def bird(rng: Generator) -> np.ndarray:
    """A phrase that repeats one or two swept, warbling syllables."""
    syllables = []
    for _ in range(rng.integers(1, 3)):
        time = clock(rng.uniform(0.06, 0.2))
        share = time / time[-1]
        octaves = rng.uniform(-0.7, 0.5) * (share - 0.5) + rng.uniform(-0.25, 0.25) * np.sin(np.pi * share)
        warble = rng.uniform(0, 0.06) * np.sin(2 * np.pi * rng.uniform(30, 70) * time)
        syllables.append(
            (rng.uniform(2500, 5200) * 2 ** (octaves + warble), np.sqrt(4 * share * (1 - share)))
        )
    pause, length = rng.uniform(0.03, 0.1), rng.uniform(0.9, 2.4)
    start, pieces = 0.0, list[tuple[float, np.ndarray]]()
    while start < length:
        pitch, swell = syllables[len(pieces) % len(syllables)]
        pieces.append(
            (start, rng.uniform(0.6, 1) * swell * tone(rng, pitch * rng.uniform(0.97, 1.03), [1, 0.1]))
        )
        start += len(pitch) / RATE + pause
    return sequence(pieces)


def gust(rng: Generator) -> np.ndarray:
    """Wind in leaves, which swells like a car."""
    time = clock(rng.uniform(2, 4))
    rustle = noise(
        rng, len(time), {40: 8, 200: -2, rng.uniform(400, 900): 0, 2000: -10, 5000: -12, 11000: -24}
    )
    return rustle * np.sin(np.pi * time / time[-1]) ** 2 * (1 + 0.3 * wander(rng, time, 6))


def door(rng: Generator) -> np.ndarray:
    """One thud, like a lone footstep."""
    time = clock(0.3)
    return noise(rng, len(time), {50: 6, 150: 8, 700: -6, 2500: -12, 10000: -30}) * np.exp(-time / 0.04)


def bell(rng: Generator) -> np.ndarray:
    """A struck bell, as low as a horn or as high as brakes."""
    time, pitch = clock(1.5), 400 * 2 ** rng.uniform(0, 2.4)
    partials = {1: 0.45, 1.19: 0.35, 2: 0.3, 2.76: 0.2, 4.1: 0.12}  # ratio: seconds of decay
    rings = [
        np.sin(2 * np.pi * pitch * ratio * time) * np.exp(-time / decay) for ratio, decay in partials.items()
    ]
    return np.sum(rings, axis=0) * fade(time, 0.002, 0.3)


Sound = Callable[[Generator], np.ndarray]
SOUNDS: dict[str, Sound] = {"bird": bird, "brakes": brakes, "car": car, "footsteps": footsteps, "horn": horn}
DISTRACTORS: tuple[Sound, ...] = (gust, door, bell)  # heard, but in no class
