"""The bottom-up system's settings, and the time constants that follow from the data."""

from dataclasses import dataclass
from typing import Literal

from sedlab.datasets.dataset import Part
from sedlab.salience import cochlea
from sedlab.salience.analysis import Analysis
from sedlab.salience.onsets import Constants
from sedlab.settings import Settings, setting

PAPER_SALIENCE = {"salience_frame": 0.01, "onset_gap": 0.2, "per_class": "paper", "gibbs_steps": 10}
TIMES = ("smoothing", "gap", "window", "hold", "shortest")  # the fields of `Constants` that are seconds


@dataclass(frozen=True, kw_only=True)
class SalienceSettings(Settings):
    rbm: bool = setting(True, "Measure salience on the RBMs' outputs; false: on the spectrogram itself.")
    rbm_units: int = setting(64, "Hidden units of the RBM.", low=1, high=512)
    crbm_units: int = setting(32, "Hidden units of each CRBM.", low=1, high=512)
    rbm_epochs: int = setting(8, "Epochs of the RBM, and then of the CRBMs.", low=1, high=1000)
    rbm_frames: int = setting(40_000, "Frames of audio that the RBMs learn from.", low=100, high=1_000_000)
    gibbs_steps: int = setting(10, "Steps of Gibbs sampling in contrastive divergence.", low=1, high=100)
    salience_frame: float | None = setting(None, "Seconds between spectrogram frames.", low=0.001, high=0.1)
    background_reach: float | None = setting(
        None, "Seconds to either side in which the background is measured.", low=0.1, high=600
    )
    onset_gap: float | None = setting(None, "Least time between onsets, in seconds.", low=0, high=60)
    onset_smoothing: float | None = setting(None, "Seconds over which salience is averaged.", low=0, high=10)
    energy_window: float | None = setting(None, "Seconds over which energy is averaged.", low=0, high=10)
    offset_hold: float | None = setting(None, "Seconds of quiet that end an event.", low=0, high=60)
    shortest_event: float | None = setting(None, "Seconds that an event must last.", low=0, high=60)
    kalman_decay: float = setting(
        0.1, "How fast the Kalman filter forgets, per frame (alpha).", low=0, high=10
    )
    kalman_noise: float = setting(10.0, "Measurement noise over process noise (R / Q).", low=0.001, high=1e4)
    per_class: Literal["all", "paper", "none"] = setting(
        "all", "The constants fitted per class; the paper's are smoothing, Kalman order and energy threshold."
    )


def given_times(settings: SalienceSettings) -> dict[str, float]:
    """The fields of `Constants` that the settings fix."""
    values = (
        settings.onset_smoothing,
        settings.onset_gap,
        settings.energy_window,
        settings.offset_hold,
        settings.shortest_event,
    )
    return {name: value for name, value in zip(TIMES, values, strict=True) if value is not None}


def time_scale(train: Part) -> float:
    """What the usual time constants are multiplied by: below 1 if the median event lasts under two gaps."""
    lengths = train.events["offset"] - train.events["onset"]
    median = float(lengths[lengths > 0].median()) if (lengths > 0).any() else 1.0
    return min(max(round(median / Constants().gap / 2, 2), 0.02), 1.0)


def first_constants(settings: SalienceSettings, scale: float) -> Constants:
    """Where fitting starts."""
    scaled = {name: round(scale * getattr(Constants(), name), 4) for name in TIMES}
    return Constants().updated(scaled | given_times(settings))


def first_analysis(settings: SalienceSettings, train: Part) -> Analysis:
    """The analysis without its stack. Its background reaches past all but the longest events."""
    scale = time_scale(train)
    frame = settings.salience_frame or (0.01 if scale >= 0.5 else 0.005 if scale >= 0.1 else 0.002)
    lengths = train.events["offset"] - train.events["onset"]
    longest = lengths.quantile(0.95) if len(lengths) else 0
    return Analysis(
        hop=cochlea.frame_samples(frame) / cochlea.RATE,
        reach=settings.background_reach or float(min(max(Analysis().reach, round(longest)), 60)),
        decay=settings.kalman_decay,
        noise=settings.kalman_noise,
    )
