"""The CRNN's settings, and the time scales and training length that follow from the data."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sedlab.crnn import BANDS, GRAIN, Kind, Pooling
from sedlab.datasets.dataset import Dataset, Part
from sedlab.features.mel import LogMel
from sedlab.settings import setting
from sedlab.systems.parts.boundaries_settings import PAPER_SALIENCE, SalienceSettings
from sedlab.systems.parts.front import usual_rate

USUAL_FRAMES, MOST_FRAMES = 496, 8192  # of an excerpt
EXCERPTS = 40_000  # that a network learns from, if that makes a sensible number of epochs


@dataclass(frozen=True, kw_only=True)
class CrnnSettings(SalienceSettings):
    """Those of the salience count only where boundaries are used, as for pseudo-labels."""

    network: Kind = setting("small", "The paper's network, or a faster one that ignores gain and background.")
    networks: int = setting(
        2, "Networks trained side by side; their posteriors are averaged.", low=1, high=16
    )
    pooling: Pooling = setting("linear-softmax", "How a clip's posterior follows from its frames'.")
    pseudo_labels: bool = setting(
        True, "Give single-class weak clips the events that salience finds in them."
    )
    sample_rate: int | None = setting(None, "Audio is resampled to this, in Hz.", low=1000, high=384_000)
    window: float | None = setting(None, "Length of the analysis window, in seconds.", low=0.001, high=2)
    hop: float | None = setting(None, "Seconds between log-mel frames.", low=0.001, high=2)
    excerpt: float | None = setting(None, "Seconds that the network hears at once.", low=0.01, high=600)
    epochs: int | None = setting(None, "Epochs of training.", low=1, high=10_000)
    batches: int | None = setting(None, "Batches in an epoch.", low=1, high=1_000_000)
    strong_batch: int = setting(8, "Strongly labelled excerpts in a batch.", low=1, high=256)
    weak_batch: int = setting(8, "Weakly labelled excerpts in a batch.", low=1, high=256)
    unlabelled_batch: int = setting(4, "Unlabelled excerpts in a batch.", low=0, high=256)
    augment: bool = setting(True, "Stretch, shift, colour and mix the excerpts.")
    optimiser: Literal["muon", "adam"] = setting("muon", "What trains the hidden layers.")
    learning_rate: float = setting(0.003, "Adam's rate; Muon's is a multiple of it.", low=1e-6, high=0.1)
    anneal: bool = setting(True, "Let the learning rate fall to zero by the end.")
    consistency: float = setting(2.0, "Weight of the teacher's loss, once it has risen.", low=0, high=100)
    teacher_memory: float = setting(0.99, "Share of the teacher's weights that a step keeps.", low=0, high=1)
    fit_decoding: bool = setting(True, "Fit it on held-out recordings; false: threshold 0.5, 5-step median.")


PAPER_CRNN = PAPER_SALIENCE | {
    "network": "paper",
    "networks": 1,
    "pooling": "linear-softmax",
    "pseudo_labels": True,
    "sample_rate": 44_100,
    "window": 2048 / 44_100,
    "hop": 511 / 44_100,
    "excerpt": 10.0,
    "epochs": 100,
    "strong_batch": 6,
    "weak_batch": 6,
    "unlabelled_batch": 12,
    "augment": False,
    "optimiser": "adam",
    "learning_rate": 0.001,
    "anneal": False,
    "consistency": 2.0,
    "teacher_memory": 0.999,
    "fit_decoding": False,
}


def log_mel(data: Dataset, settings: CrnnSettings) -> LogMel:
    """Twenty frames to the median event, but from 4 to 20 ms apart."""
    lengths = data.train.events["offset"] - data.train.events["onset"]
    median = lengths[lengths > 0].median() if (lengths > 0).any() else 1.0
    hop = settings.hop or float(np.clip(round(median / 20, 3), 0.004, 0.02))
    rate = settings.sample_rate or usual_rate(Part((*data.train.recordings, *data.weak.recordings)))
    return LogMel(rate, settings.window or max(2 * hop, 0.016), hop, BANDS)


def excerpt_frames(data: Dataset, settings: CrnnSettings, hop: float) -> int:
    """Long enough for a weak clip, whose tags hold only for the whole of it."""
    clips = [recording.duration for recording in data.weak.recordings]
    seconds = settings.excerpt or (float(np.quantile(clips, 0.9)) if clips else USUAL_FRAMES * hop)
    return min(GRAIN * max(math.ceil(seconds / hop / GRAIN - 1e-6), 2), MOST_FRAMES)


def training_length(data: Dataset, settings: CrnnSettings, *, seconds: float, batch: int) -> tuple[int, int]:
    """Epochs, and batches in each: a pass over the larger labelled part, in excerpts of `seconds`."""
    longer = max(data.train.duration / settings.strong_batch, data.weak.duration / settings.weak_batch)
    batches = settings.batches or max(round(longer / seconds), 10)
    return settings.epochs or int(np.clip(round(EXCERPTS / batch / batches), 10, 60)), batches
