"""The default front end: textures, then a projection that was fitted to the classes."""

from pathlib import Path

import msgspec
import numpy as np

from sedlab.features import texture
from sedlab.features.projection import Projection
from sedlab.features.texture import Texture
from sedlab.streams import Blocks, Chain, Stage, drain
from sedlab.systems.parts.front import Profile, transformed

# Input `head * classes + k` is half the log odds of this, for class k.
HEADS = ("is sounding", "begins", "ends")
CUE_LIMIT = 6  # standard deviations


class LearnedFront(msgspec.Struct, frozen=True, eq=False, tag="learned"):
    texture: Texture
    classes: tuple[str, ...]
    mean: np.ndarray  # (CUES,), over the training audio
    scale: np.ndarray  # one over the standard deviation
    projection: Projection

    def __post_init__(self) -> None:
        for part in (self.mean, self.scale):
            if part.shape != (texture.CUES,) or part.dtype != np.float32 or not np.isfinite(part).all():
                raise ValueError("the front end's means and scales do not fit its cues")
        if (self.projection.inputs, self.width) != (texture.CUES, len(HEADS) * len(self.classes)):
            raise ValueError("the front end's projection does not fit its cues and classes")

    @property
    def hop(self) -> float:
        return self.texture.hop

    @property
    def width(self) -> int:
        return self.projection.outputs

    @property
    def parameters(self) -> int:
        return len(self.projection.parameters) + len(self.mean) + len(self.scale)

    def stage(self, rate: int, channels: int) -> Stage:
        return Chain(self.texture.stage(rate, channels), self.projecting())

    def inputs(self, path: Path) -> np.ndarray:
        return self.inputs_of(transformed(self.texture, path))

    def inputs_of(self, frames: np.ndarray) -> np.ndarray:
        """From one recording's texture frames to its inputs."""
        return drain(self.projecting(), [frames])

    def raw_cues(self, path: Path) -> np.ndarray:
        """An audio file's cues before they are standardised: (frames, CUES)."""
        return texture.cues(transformed(self.texture, path))

    def own_inputs(self, label: str) -> range:
        """The inputs that were fitted to one class."""
        return range(self.classes.index(label), self.width, len(self.classes))

    def boundaries(self, inputs: np.ndarray) -> np.ndarray:
        """From inputs to the probabilities that each class begins, and that each ends."""
        return (1 + np.tanh(inputs[:, len(self.classes) :])) / 2

    def cues(self, frames: np.ndarray) -> np.ndarray:
        """From texture frames to what the projection takes."""
        cues = texture.cues(frames)
        cues -= self.mean
        cues *= self.scale
        return cues.clip(-CUE_LIMIT, CUE_LIMIT, out=cues)

    def profile(self, feature: int) -> Profile:
        """How far the input moves when a band's level, or its region's textures, are raised for a while."""
        head, label = divmod(feature, len(self.classes))
        span = 2 * self.projection.memory + 1
        probes = np.random.default_rng(0).normal(size=(16, 1, 1, texture.CUES))
        raised = probes + np.eye(texture.CUES + 1, texture.CUES)[:, None] + np.zeros((span, 1))
        logits = self.projection.logits(raised.reshape(-1, texture.CUES).astype(np.float32))
        centres = logits[span // 2 :: span, feature].reshape(len(probes), -1).mean(axis=0)
        bands, regions = np.split(np.abs(centres[:-1] - centres[-1]), [texture.BANDS])
        per_region = texture.BANDS // texture.REGIONS
        weights = bands + regions.reshape(-1, texture.REGIONS).sum(axis=0).repeat(per_region) / per_region
        frequencies = self.texture.mel.frequencies.reshape(texture.BANDS, -1).mean(axis=1)
        title = f"Evidence that {self.classes[label]} {HEADS[head]}"
        return Profile(title, frequencies, weights / max(weights.sum(), 1e-12))

    def projecting(self) -> Stage:
        """From texture frames to inputs."""
        memory, reach = self.projection.memory, self.projection.reach

        def project(frames: np.ndarray) -> np.ndarray:
            return self.projection.logits(self.cues(frames))[memory : len(frames) - reach] / 2

        return Blocks(project, frames=128, before=memory, after=reach, pad="edge")
