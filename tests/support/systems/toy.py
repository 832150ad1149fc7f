"""A system that costs next to nothing: it climbs towards a loudness threshold for each class."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np

from sedlab import archive, audio, events, streams
from sedlab.decoding import Decoding
from sedlab.settings import Settings, setting
from sedlab.systems.detector import Detector, Size
from sedlab.systems.system import Phase, Snapshot, System

HOP = 0.1


@dataclass(frozen=True, kw_only=True)
class ToySettings(Settings):
    generations: int = setting(12, "Steps of each climb.", low=1)
    delay: float = setting(0.0, "Seconds that a step takes.", low=0)
    fail_at: int = setting(0, "The step at which an engine meets a bug.")


def loudness(rate):
    stride = round(rate * HOP)
    return streams.Blocks(
        lambda rows: np.abs(rows[:, 0]).reshape(-1, stride).mean(axis=1, keepdims=True),
        frames=64,
        stride=stride,
        pad="constant",
    )


def levels(path):
    return streams.drain(loudness(audio.info(path).rate), audio.blocks(path))[:, 0]


@dataclass(frozen=True, kw_only=True, eq=False)
class ToyDetector(Detector):
    thresholds: np.ndarray

    def stage(self, rate, channels):
        return streams.Chain(loudness(rate), streams.Apply(lambda level: level / (level + self.thresholds)))

    @property
    def size(self):
        return Size(len(self.thresholds))


@dataclass
class Climbed:
    taken: int
    threshold: float


class Climb:
    def __init__(self, track, inputs, targets, settings, seed, threshold):
        self.track, self.inputs, self.targets, self.settings, self.seed = (
            track,
            inputs,
            targets,
            settings,
            seed,
        )
        self.taken, self.total, self.threshold = 0, settings.generations, threshold

    def accuracy(self, threshold):
        return np.mean((self.inputs > threshold) == self.targets)

    def step(self):
        self.taken += 1
        if self.taken == self.settings.fail_at:
            raise ZeroDivisionError("a bug")
        time.sleep(self.settings.delay)
        tried = self.threshold * np.random.default_rng([*self.seed, self.taken]).lognormal(0, 0.5)
        if self.accuracy(tried) >= self.accuracy(self.threshold):
            self.threshold = float(tried)
        metrics = {"fitness": self.accuracy(self.threshold)}
        return Snapshot(self.track, self.taken, metrics, detail={"threshold": self.threshold})

    def save(self):
        return archive.dumps(Climbed(self.taken, self.threshold))

    def load(self, state):
        climbed = archive.loads(state, Climbed)
        self.taken, self.threshold = climbed.taken, climbed.threshold


def train(task, settings):
    """Two phases; the second starts from where the first ended."""
    part, classes = task.data.train, task.data.classes
    assert not task.data.test.recordings
    frames = task.map(levels, [one.path for one in part.recordings], "Listening")
    rolls = [
        events.roll(part.events_of(one), classes, frames=len(level), hop=HOP)
        for one, level in zip(part.recordings, frames, strict=True)
    ]
    inputs, targets = np.concatenate(frames), np.concatenate(rolls)
    task.note(f"Frames of {HOP} s.")
    thresholds = [0.02] * len(classes)
    for number, suffix in enumerate(["", " again"]):
        engines = [
            Climb(label + suffix, inputs, targets[:, column], settings, (task.seed, number, column), start)
            for column, (label, start) in enumerate(zip(classes, thresholds, strict=True))
        ]
        yield Phase(f"Climbing{suffix}", engines, "generation", partial(detector_of, classes, engines))
        thresholds = [engine.threshold for engine in engines]
    return detector_of(classes, engines)


def detector_of(classes, engines):
    thresholds = np.array([engine.threshold for engine in engines], np.float32)
    decodings = (Decoding(),) * len(classes)
    return ToyDetector(system="toy", classes=classes, hop=HOP, decodings=decodings, thresholds=thresholds)


SYSTEM = System(
    "toy", "A threshold on loudness.", ToySettings(), {"short": {"generations": 2}}, train, ToyDetector
)
