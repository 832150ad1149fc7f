"""The front end of Kroos and Plumbley (2017), section 2.1."""

from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from sedlab import audio
from sedlab.errors import SedlabError
from sedlab.features.clustering import Moments, centroid_map, k_means
from sedlab.features.frame_rate import Covering, Reframe, frames_in, with_length
from sedlab.features.paths import Paths
from sedlab.features.scattering import Scattering
from sedlab.settings import Settings, setting
from sedlab.streams import Apply, Chain, Stage, drain
from sedlab.systems.parts.front import Profile, prepare, round_hop, short_event, transformed, usual_rate
from sedlab.systems.system import Task

PAPER_FEATURES = {"window": 2**14 / 44_100, "frame_rate": 1.0, "sample_rate": 44_100, "features": 18}


@dataclass(frozen=True, kw_only=True)
class FeatureSettings(Settings):
    window: float | None = setting(None, "Length of the analysis window, in seconds.", low=0.001, high=2)
    frame_rate: float | None = setting(None, "Frames per second.", low=0.1, high=1000)
    sample_rate: int | None = setting(None, "Audio is resampled to this, in Hz.", low=1000, high=384_000)
    features: int = setting(18, "Inputs per frame.", low=2, high=256)


class PaperFront(msgspec.Struct, frozen=True, eq=False, tag="paper"):
    """`inputs = matrix @ paths + offset`, over the log scattering paths and the channel difference.

    The map is applied before the change of frame rate, as in the paper. Both are linear, so it holds for
    the frames of `paths` too, up to rounding.
    """

    scattering: Scattering
    hop: float
    matrix: np.ndarray  # (width, scattering.width + 1)
    offset: np.ndarray  # (width,)

    def __post_init__(self) -> None:
        if self.offset.ndim != 1 or self.matrix.shape != (self.width, self.scattering.width + 1):
            raise ValueError("the front end's matrix does not fit its paths")
        if not all(
            part.dtype == np.float32 and np.isfinite(part).all() for part in (self.matrix, self.offset)
        ):
            raise ValueError("the front end's numbers are not finite float32")
        if not 0.001 <= self.hop <= 10:
            raise ValueError(f"the front end's frames cannot be {self.hop} s apart")

    @property
    def width(self) -> int:
        return len(self.offset)

    @property
    def parameters(self) -> int:
        """Each path's cluster, and each input's mean and deviation."""
        return self.scattering.width + 2 * self.width

    def stage(self, rate: int, channels: int) -> Stage:
        paths = Paths(self.scattering).stage(rate, channels)
        return Covering(Chain(paths, Apply(self._project), self._reframe()), rate=rate, hop=self.hop)

    def inputs(self, path: Path) -> np.ndarray:
        return self._at_frame_rate(self._project(transformed(Paths(self.scattering), path)), path)

    def paths(self, path: Path) -> np.ndarray:
        """What `matrix` takes, for an audio file: (frames, scattering.width + 1)."""
        return self._at_frame_rate(transformed(Paths(self.scattering), path), path)

    def profile(self, feature: int) -> Profile:
        """How many of the input's paths lie at each acoustic frequency, as shares."""
        acoustic, modulation = self.scattering.frequencies.T
        members = self.matrix[feature, :-1] != 0
        frequencies, bands = np.unique(acoustic, return_inverse=True)
        if not members.any():
            return Profile("Left minus right", frequencies[1:], np.full(bands.max(), 1 / bands.max()))
        shares = np.bincount(bands, weights=members) / members.sum()
        return Profile(_title(acoustic[members], modulation[members]), frequencies[1:], shares[1:])

    def _project(self, paths: np.ndarray) -> np.ndarray:
        return np.einsum("fp,ip->fi", paths, self.matrix) + self.offset

    def _reframe(self) -> Stage:
        return Reframe(self.scattering.hop, self.hop)

    def _at_frame_rate(self, frames: np.ndarray, path: Path) -> np.ndarray:
        return with_length(drain(self._reframe(), [frames]), frames_in(audio.info(path).duration, self.hop))


def _title(acoustic: np.ndarray, modulation: np.ndarray) -> str:
    def span(hz: np.ndarray) -> str:
        return " to ".join(f"{edge:,.0f}" for edge in sorted({hz.min(), hz.max()})) + " Hz"

    level, modulated = acoustic[modulation == 0], modulation > 0
    parts = [f"Level at {span(level)}"] if len(level) else []
    if modulated.any():
        parts.append(f"Modulation of {span(acoustic[modulated])} at {span(modulation[modulated])}")
    return ". ".join(parts)


def fit_paper_front(task: Task, settings: FeatureSettings) -> PaperFront:
    """Cluster the paths of the training audio, and standardise the centroids and the channel difference.

    Where the channels never differ, as in mono audio, one more cluster takes the difference's place.
    """
    train = task.data.train
    hop = 1 / settings.frame_rate if settings.frame_rate else round_hop(short_event(train) / 6)
    window = settings.window or min(hop, PAPER_FEATURES["window"])
    scattering = Scattering.design(settings.sample_rate or usual_rate(train), window)
    if settings.features > scattering.width:
        raise SedlabError(f"setting features must be at most {scattering.width} with so short a window")
    prepare(task, Paths(scattering), (*train.recordings, *task.watched.recordings))

    paths, difference = Moments(scattering.width), Moments(1, steps=2**24)
    for recording in train.recordings:
        frames = transformed(Paths(scattering), recording.path)
        paths.add(frames[:, :-1])
        difference.add(frames[:, -1:])
    stereo = bool(difference.products.any())
    count = settings.features - stereo
    matrix, offset = np.zeros((settings.features, scattering.width + 1)), np.zeros(settings.features)
    matrix[:count, :-1], offset[:count] = centroid_map(
        paths, k_means(paths.distances(), count, seed=task.seed)
    )
    if stereo:
        matrix[count:, -1:], offset[count:] = centroid_map(difference, np.array([0]))
    task.note(
        f"Features: {scattering.width} scattering paths at {scattering.rate:,} Hz with a window of "
        f"{scattering.hop * 1000:.3g} ms, in {count} clusters, at {1 / hop:g} frames a second."
    )
    return PaperFront(scattering, hop, matrix.astype(np.float32), offset.astype(np.float32))
