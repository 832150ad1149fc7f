"""Class-free event boundaries from bottom-up salience: the saved value, and its use without training."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from sedlab import audio, events, streams
from sedlab.salience import cochlea
from sedlab.salience.analysis import KINDS, WIDTH, Analysis, Kind
from sedlab.salience.onsets import Constants, Picking
from sedlab.salience.stack import STACKED
from sedlab.systems.parts.front import transformed


@dataclass(frozen=True)
class Fitted:
    """One kind of salience's constants."""

    general: Constants = field(default_factory=Constants)
    classes: dict[str, Constants] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True, eq=False)
class Boundaries:
    """The bottom-up system. `Boundaries()` is the untrained one: no RBMs, and constants for any sound."""

    analysis: Analysis = field(default_factory=Analysis)
    derivative: Fitted = field(default_factory=Fitted)
    kalman: Fitted = field(default_factory=Fitted)
    filters: np.ndarray | None = None  # the RBM's weights, for display: (units, frames, channels)

    def __post_init__(self) -> None:
        if self.filters is not None and self.filters.shape[1:] != (STACKED, len(cochlea.FREQUENCIES)):
            raise ValueError("the RBM's filters have the wrong shape")

    @property
    def hop(self) -> float:
        return self.analysis.hop

    @property
    def width(self) -> int:
        """Columns of the curves."""
        return WIDTH

    @property
    def parameters(self) -> int:
        """The folded filter's numbers, and the classes' constants."""
        stack = self.analysis.stack
        constants = sum(len(vars(each)) for kind in KINDS for each in getattr(self, kind).classes.values())
        return constants + (stack.taps.size + stack.bias.size if stack else 0)

    def stage(self, rate: int, channels: int) -> streams.Stage:
        """From samples to the energy and salience curves: (frames, width)."""
        return self.analysis.stage(rate, channels)

    def curves(self, path: Path) -> np.ndarray:
        """What `stage` gives for an audio file, by way of the cache."""
        return transformed(self.analysis, path)

    def constants(self, kind: Kind = "derivative", label: str | None = None) -> Constants:
        """A class's own constants if it has any, or else the general ones."""
        fitted: Fitted = getattr(self, kind)
        return fitted.general if label is None else fitted.classes.get(label, fitted.general)

    def pick(
        self, curves: np.ndarray, duration: float, *, kind: Kind = "derivative", label: str | None = None
    ) -> Picking:
        return self.analysis.pick(curves, duration, self.constants(kind, label), kind)

    def spans(
        self, curves: np.ndarray, duration: float, *, kind: Kind = "derivative", label: str | None = None
    ) -> np.ndarray:
        """Onset, offset and confidence, by onset: (events, 3). `label` is the clip's strongest class."""
        return self.pick(curves, duration, kind=kind, label=label).spans


def unnamed_events(spans: np.ndarray, name: str) -> pd.DataFrame:
    """One recording's spans as an event table."""
    rows = [(name, onset, offset, events.UNNAMED, confidence) for onset, offset, confidence in spans.tolist()]
    return events.table(rows, columns=events.ESTIMATE)


def find_events(
    path: str | Path, *, kind: Kind = "derivative", constants: Constants | None = None
) -> pd.DataFrame:
    """Class-free events in an audio file, which is named as it was given. It needs no training."""
    info, analysis = audio.info(Path(path)), Analysis()
    curves = streams.drain(analysis.stage(info.rate, info.channels), audio.blocks(Path(path)))
    return unnamed_events(
        analysis.pick(curves, info.duration, constants or Constants(), kind).spans, str(path)
    )
