"""Sounds placed in a stereo street: (2, samples) in float32, and the events that it holds."""

import numpy as np
from numpy.random import Generator

from sedlab.datasets.demo.sounds import DISTRACTORS, RATE, SOUNDS, clock, noise, unit, wander

Event = tuple[float, float, str]  # onset, offset and class

# For each class: the range of its level over the background's, in dB, and of the pause until it comes again.
LEVELS = {"bird": (-10, 6), "brakes": (-9, 7), "car": (4, 13), "footsteps": (-5, 7), "horn": (-5, 11)}
PAUSES = {"bird": (2, 18), "brakes": (4, 24), "car": (2, 18), "footsteps": (3, 22), "horn": (3, 22)}
SPEEDS = {"car": 1.0, "footsteps": 0.3}  # the share of the stereo field that it crosses
BACKGROUND = 0.02  # its usual RMS


def street(rng: Generator, seconds: float) -> tuple[np.ndarray, list[Event]]:
    """Every class comes and goes on its own, so that events overlap."""
    scene, events = _background(rng, seconds), []
    for label, draw in SOUNDS.items():
        onset = rng.uniform(0, np.mean(PAUSES[label]))
        while onset + len(sound := draw(rng)) / RATE < seconds:
            events.append(_add_event(rng, scene, label, sound, onset))
            onset = events[-1][1] + rng.uniform(*PAUSES[label])
    return _recorded(rng, scene), sorted(events)


def clip(rng: Generator, seconds: float, label: str) -> tuple[np.ndarray, list[Event]]:
    """One event of the class and, now and then, one of another."""
    scene, events = _background(rng, seconds), []
    others = [str(rng.choice([other for other in SOUNDS if other != label]))] if rng.random() < 0.3 else []
    for name in (label, *others):
        sound = SOUNDS[name](rng)
        events.append(_add_event(rng, scene, name, sound, rng.uniform(0, seconds - len(sound) / RATE)))
    return _recorded(rng, scene), sorted(events)


def _background(rng: Generator, seconds: float) -> np.ndarray:
    """Far traffic of unit power, in a colour of its own, and some sounds that belong to no class."""
    time = clock(seconds)
    usual: dict[float, float] = {30: 0.0, 120: 0.0, 500: -9.0, 1500: -16.0, 4000: -24.0, 11000: -36.0}
    colour = {frequency: level + rng.uniform(-3, 3) for frequency, level in usual.items()}
    middle = noise(rng, len(time), colour)
    side = 0.6 * np.roll(middle[::-1], RATE)
    scene = np.array([middle + side, middle - side]) * (0.86 + 0.2 * wander(rng, time, 0.4))
    for _ in range(rng.poisson(seconds / 10)):
        sound = DISTRACTORS[rng.integers(len(DISTRACTORS))](rng)
        _add(rng, scene, sound, rng.uniform(0, seconds - len(sound) / RATE), level=rng.uniform(-5, 4))
    return scene


def _add_event(rng: Generator, scene: np.ndarray, label: str, sound: np.ndarray, onset: float) -> Event:
    _add(rng, scene, sound, onset, level=rng.uniform(*LEVELS[label]), speed=SPEEDS.get(label, 0))
    return round(onset, 3), round(onset + len(sound) / RATE, 3), label


def _add(
    rng: Generator, scene: np.ndarray, sound: np.ndarray, onset: float, *, level: float, speed: float = 0
) -> None:
    """Pan a sound, at `level` dB, with two faint echoes from the house fronts."""
    start = 0.1 + 0.8 * (1 - speed) * rng.random()
    pan = np.linspace(start, start + 0.8 * speed, len(sound), dtype=np.float32)[:: rng.choice([-1, 1])]
    stereo = np.sqrt(2 * np.array([1 - pan, pan])) * (unit(sound) * 10 ** (level / 20))
    for delay, gain in ((0, 1), (rng.uniform(0.01, 0.03), 0.25), (rng.uniform(0.04, 0.08), 0.12)):
        room = scene[:, round((onset + delay) * RATE) :][:, : len(sound)]
        room += gain * stereo[:, : room.shape[1]]
        stereo = stereo[::-1]


def _recorded(rng: Generator, scene: np.ndarray) -> np.ndarray:
    """At a gain of its own, and never clipped."""
    return scene * min(BACKGROUND * 10 ** (rng.uniform(-3, 3) / 20), 0.95 / float(np.abs(scene).max()))
