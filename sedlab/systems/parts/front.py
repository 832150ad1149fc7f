"""What a model needs of its front end, and how any transform meets an audio file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from sedlab import audio, cache, streams
from sedlab.datasets.dataset import Part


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


def usual_rate(part: Part) -> int:
    """The sample rate of most of the audio."""
    rates = sorted({recording.rate for recording in part.recordings})
    return max(rates, key=lambda rate: sum(r.duration for r in part.recordings if r.rate == rate))
