"""Trained CRNNs as a detector. PyTorch is imported only when one is run."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from sedlab import streams
from sedlab.crnn import BANDS, GRAIN, STRIDES, Kind, Pooling, require_torch
from sedlab.errors import SedlabError
from sedlab.features.mel import LogMel
from sedlab.systems.detector import Detector, Size
from sedlab.systems.parts.crnn_settings import MOST_FRAMES

if TYPE_CHECKING:
    from sedlab.crnn.network import Network


@dataclass(frozen=True, kw_only=True, eq=False)
class CrnnDetector(Detector):
    """Its frame scores are the mean of its networks' posteriors."""

    mel: LogMel
    excerpt: int  # frames that a network heard at once in training
    network: Kind
    pooling: Pooling
    weights: tuple[dict[str, np.ndarray], ...]  # of each network

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (
            self.weights and self.mel.bands == BANDS and self.excerpt in range(GRAIN, MOST_FRAMES + 1, GRAIN)
        ):
            raise ValueError("the CRNN does not fit its features")

    @property
    def size(self) -> Size:
        networks = sum(values.size for weights in self.weights for values in weights.values())
        return Size(networks + self.chooser_parameters)

    def stage(self, rate: int, channels: int) -> streams.Stage:
        classes = streams.Apply(lambda columns: columns[:, : len(self.classes)])
        return streams.Chain(self.opinions(rate, channels), classes)

    def opinions(self, rate: int, channels: int) -> streams.Stage:
        return streams.Chain(self.mel.stage(rate, channels), self.scoring())

    def scoring(self) -> streams.Stage:
        """From log-mel frames to `opinions`: an excerpt at a time, with a quarter more on either side."""
        stride, context = STRIDES[self.network], self._context
        return streams.Blocks(
            self._block,
            frames=self.excerpt // stride,
            stride=stride,
            before=context,
            after=context,
            pad="constant",
        )

    def opinions_of(self, frames: np.ndarray) -> np.ndarray:
        """The `opinions` of a whole recording's log-mel frames."""
        return streams.drain(self.scoring(), [frames])

    def scores_of(self, frames: np.ndarray) -> np.ndarray:
        """Their (steps, classes) posteriors."""
        return self.opinions_of(frames)[:, : len(self.classes)]

    @property
    def _context(self) -> int:
        return self.excerpt // 4 // GRAIN * GRAIN

    def _block(self, frames: np.ndarray) -> np.ndarray:
        """The networks never hear the rows of zeros beyond a recording's ends."""
        stride, context = STRIDES[self.network], self._context
        real = np.flatnonzero(frames.any(axis=1))
        posteriors = np.mean([network.posteriors(frames[real]) for network in self._networks], axis=0)
        return posteriors[(context - real[0]) // stride :][: (len(frames) - 2 * context) // stride]

    @cached_property
    def _networks(self) -> list["Network"]:
        require_torch()
        from sedlab.crnn.network import Network

        edges = "edges.weight" in self.weights[0]
        networks = [Network(self.network, len(self.classes), self.pooling, edges=edges) for _ in self.weights]
        try:
            for network, weights in zip(networks, self.weights, strict=True):
                network.set_weights(weights)
        except (RuntimeError, TypeError, ValueError) as error:
            raise SedlabError("the detector is damaged: its weights do not fit its network") from error
        return networks
