"""The detector of `jneat`, `jneat-plain` and `single-layer`: a front end, and an ensemble for each class."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from sedlab import streams
from sedlab.jneat.evaluator import Player
from sedlab.jneat.network import Ensemble
from sedlab.jneat.program import Program
from sedlab.systems.detector import Detector, Size
from sedlab.systems.parts.learned_front import LearnedFront
from sedlab.systems.parts.paper_front import PaperFront


@dataclass(frozen=True, kw_only=True, eq=False)
class EvolvedDetector(Detector):
    front: PaperFront | LearnedFront
    ensembles: tuple[Ensemble, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.ensembles) != len(self.classes):
            raise ValueError("a detector needs an ensemble for each class")
        if self.hop != self.front.hop:
            raise ValueError("the hop is not that of the front end")
        for ensemble in self.ensembles:
            ensemble.check(self.front.width)

    @property
    def size(self) -> Size:
        synapses = [ensemble.synapses for ensemble in self.ensembles]
        return Size(self.front.parameters + sum(synapses), max(synapses))

    def stage(self, rate: int, channels: int) -> streams.Stage:
        return streams.Chain(self.front.stage(rate, channels), _Networks(self._programs))

    def scores_of(self, inputs: np.ndarray) -> np.ndarray:
        """The (frames, classes) scores of one recording's `front.inputs`."""
        return _Networks(self._programs).push(inputs)

    def with_ensemble(self, label: str, ensemble: Ensemble) -> Self:
        """A copy with another ensemble for one class."""
        ensembles = dict(zip(self.classes, self.ensembles, strict=True)) | {label: ensemble}
        return replace(self, ensembles=tuple(ensembles.values()))

    @cached_property
    def _programs(self) -> list[Program]:
        return [ensemble.program(self.front.width) for ensemble in self.ensembles]


class _Networks:
    """The stage from inputs to frame scores. It holds one recording's recurrent state."""

    def __init__(self, programs: list[Program]) -> None:
        self.players = [Player(program) for program in programs]

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray:
        return np.hstack([player.follow(chunk) for player in self.players])
