"""The detector of `jneat`, `jneat-plain` and `single-layer`: a front end, and an ensemble for each class."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np

from sedlab import streams
from sedlab.features.frame_rate import with_length
from sedlab.features.texture import Texture
from sedlab.jneat.evaluator import Player
from sedlab.jneat.network import Ensemble
from sedlab.jneat.program import Program
from sedlab.systems.detector import Detector, Size
from sedlab.systems.parts.chooser import loudness, loudness_of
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
        return Size(self.front.parameters + sum(synapses) + self.chooser_parameters, max(synapses))

    def stage(self, rate: int, channels: int) -> streams.Stage:
        return streams.Chain(self.front.stage(rate, channels), _Networks(self._programs))

    def salience_source(self, rate: int) -> Texture:
        return self.front.texture if isinstance(self.front, LearnedFront) else super().salience_source(rate)

    def opinions(self, rate: int, channels: int) -> streams.Stage:
        if not isinstance(self.front, LearnedFront):
            return self.stage(rate, channels)
        return streams.Chain(self.front.texture.stage(rate, channels), self._opining(self.front))

    def evidence(self, rate: int, channels: int, source: Texture) -> streams.Stage:
        """The learned front end's textures serve for both."""
        if not isinstance(self.front, LearnedFront):
            return super().evidence(rate, channels, source)
        reading = streams.Stack(self._opining(self.front), streams.Apply(loudness))
        return streams.Chain(self.front.texture.stage(rate, channels), reading)

    def scores_of(self, inputs: np.ndarray) -> np.ndarray:
        """The networks' (frames, classes) votes on one recording's `front.inputs`."""
        return _Networks(self._programs).push(inputs)

    def opinions_of(self, inputs: np.ndarray, votes: np.ndarray) -> np.ndarray:
        """The `opinions` that go with some frames' inputs and votes."""
        if not isinstance(self.front, LearnedFront):
            return votes
        return np.hstack([votes, self.front.boundaries(inputs)])

    def evidence_of(self, inputs: np.ndarray, path: Path) -> np.ndarray:
        """A chooser's `evidence` in an audio file whose `front.inputs` are known."""
        assert self.chooser
        levels = with_length(loudness_of(self.chooser.texture, self.hop, path), len(inputs))
        return np.hstack([self.opinions_of(inputs, self.scores_of(inputs)), levels])

    def frame_scores_of(self, inputs: np.ndarray, path: Path) -> np.ndarray:
        """`frame_scores` of such a file, but for digital silence, without reading it again."""
        if self.chooser:
            return streams.drain(self.chooser.stage(), [self.evidence_of(inputs, path)])
        return self.scores_of(inputs)

    def with_ensemble(self, label: str, ensemble: Ensemble) -> Self:
        """A copy with another ensemble for one class."""
        ensembles = dict(zip(self.classes, self.ensembles, strict=True)) | {label: ensemble}
        return replace(self, ensembles=tuple(ensembles.values()))

    def _opining(self, front: LearnedFront) -> streams.Stage:
        judging = streams.Stack(_Networks(self._programs), streams.Apply(front.boundaries))
        return streams.Chain(front.projecting(), judging)

    @cached_property
    def _programs(self) -> list[Program]:
        return [ensemble.program(self.front.width) for ensemble in self.ensembles]


class _Networks:
    """The stage from inputs to frame scores. It holds one recording's recurrent state."""

    def __init__(self, programs: list[Program]) -> None:
        self.players = [Player(program) for program in programs]

    def push(self, chunk: np.ndarray, *, last: bool = False) -> np.ndarray:
        return np.hstack([player.follow(chunk) for player in self.players])
