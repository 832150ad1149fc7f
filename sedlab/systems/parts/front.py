"""What a model needs of its front end, and how any transform meets an audio file."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import numpy as np

from sedlab import audio, cache, streams
from sedlab.datasets.dataset import Part, Recording

if TYPE_CHECKING:
    from sedlab.systems.system import Task


@dataclass(frozen=True, eq=False)
class Profile:
    """What one input stands for: how much each frequency weighs in it."""

    title: str
    frequencies_hz: np.ndarray  # ascending
    weights: np.ndarray


class Transform(Protocol):
    def stage(self, rate: int, channels: int) -> streams.Stage:
        """From (samples, channels) audio to (frames, columns) float32."""


class FrontEnd(Transform, Protocol):
    """A fitted transform from audio to a model's inputs. It is saved with its detector."""

    @property
    def hop(self) -> float:
        """Seconds between frames."""

    @property
    def width(self) -> int:
        """Inputs per frame."""

    @property
    def parameters(self) -> int:
        """How many numbers were learned."""

    def inputs(self, path: Path) -> np.ndarray:
        """What `stage` gives for an audio file, by way of the cache: (frames, width)."""

    def profile(self, feature: int) -> Profile: ...


def transformed(transform: Transform, path: Path) -> np.ndarray:
    """The frames of an audio file, cached on disk under the file's content and `repr(transform)`."""
    info = audio.info(path)
    return cache.cached(
        path, transform, lambda: streams.drain(transform.stage(info.rate, info.channels), audio.blocks(path))
    )


def prepare(task: "Task", transform: Transform, recordings: Sequence[Recording]) -> None:
    """Have the run's workers put the frames of `recordings` into the cache."""
    task.map(partial(_cache_frames, transform), [recording.path for recording in recordings], "Features")


def _cache_frames(transform: Transform, path: Path) -> None:
    transformed(transform, path)


def short_event(part: Part) -> float:
    """The length in seconds that three quarters of the events exceed; 1 if none has a length."""
    lengths = (part.events["offset"] - part.events["onset"]).to_numpy()
    return float(np.quantile(lengths[lengths > 0], 0.25)) if (lengths > 0).any() else 1.0


def round_hop(longest: float) -> float:
    """The longest of a few round hops, from 5 ms to 1 s, that is within `longest` seconds; else 5 ms."""
    return max((hop for hop in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0) if hop <= longest), default=0.005)


def usual_rate(part: Part) -> int:
    """The sample rate of most of the audio."""
    rates = sorted({recording.rate for recording in part.recordings})
    return max(rates, key=lambda rate: sum(r.duration for r in part.recordings if r.rate == rate))
