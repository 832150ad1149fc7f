"""From audio to the curves that boundaries are read from."""

import hashlib
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sedlab import streams
from sedlab.errors import SedlabError
from sedlab.salience import background, change, cochlea, onsets
from sedlab.salience.stack import SPAN, Filter

Kind = Literal["derivative", "kalman"]
KINDS: tuple[Kind, ...] = ("derivative", "kalman")
ORDERS = (2, 5, 10, 20)  # of the Kalman filters
ENERGY, DERIVATIVE, KALMAN = 0, 1, 2  # columns of the curves; the Kalman filters' run on from there
WIDTH = KALMAN + len(ORDERS)
MOST_REACH = 60_000  # frames


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Analysis:
    """Spectrogram, background removal, the folded stack if there is one, and salience."""

    hop: float = 0.01  # seconds: a whole number of samples at the cochlea's rate
    reach: float = 10.0  # seconds to either side in which the background is measured
    decay: float = 0.1  # alpha of equation 6
    noise: float = 10.0  # R over Q
    stack: Filter | None = None

    def __post_init__(self) -> None:
        if not (0.001 <= self.hop <= 0.1 and 0.1 <= self.reach <= 600 and self.decay >= 0 and self.noise > 0):
            raise ValueError("the salience's time constants are out of range")
        if round(self.reach / self.hop) > MOST_REACH:
            raise SedlabError(
                f"background_reach must be at most {MOST_REACH * self.hop:g} s with these frames"
            )
        if self.stack is not None:
            shape = (SPAN, len(cochlea.FREQUENCIES), *self.stack.bias.shape)
            if self.stack.taps.shape != shape or len(shape) != 3 or not self.stack.bias.size:
                raise ValueError("the salience filter has the wrong shape")

    def __repr__(self) -> str:
        """All that the curves depend on."""
        learned = (
            self.stack and hashlib.sha1(self.stack.taps.tobytes() + self.stack.bias.tobytes()).hexdigest()
        )
        return f"Analysis({self.hop}, {self.reach}, {self.decay}, {self.noise}, {learned})"

    def ratios(self, rate: int, channels: int) -> streams.Stage:
        """From samples to the spectrogram over its background: (frames, 128)."""
        spectrogram = cochlea.stage(rate, channels, frame=self.hop)
        return streams.Chain(spectrogram, background.stage(round(self.reach / self.hop)))

    def curves(self) -> streams.Stage:
        """From `ratios` to the energy, the derivative and each Kalman error: (frames, WIDTH)."""
        kalman = (change.Kalman(order, decay=self.decay, noise=self.noise) for order in ORDERS)
        salience = streams.Chain(
            streams.Apply(background.levels),
            *([self.stack.stage()] if self.stack else []),
            streams.Stack(change.Derivative(), *kalman),
        )
        return streams.Stack(streams.Apply(background.energy), salience)

    def stage(self, rate: int, channels: int) -> streams.Stage:
        """From samples to `curves`."""
        return streams.Chain(self.ratios(rate, channels), self.curves())

    def pick(
        self, curves: np.ndarray, duration: float, constants: onsets.Constants, kind: Kind
    ) -> onsets.Picking:
        """The events in `curves`, by the Kalman filter of the nearest order or by the derivative."""
        column = DERIVATIVE
        if kind == "kalman":
            column = KALMAN + min(range(len(ORDERS)), key=lambda i: abs(ORDERS[i] - constants.order))
        return onsets.pick(curves[:, column], curves[:, ENERGY], constants, hop=self.hop, duration=duration)
