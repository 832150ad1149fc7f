"""Training the RBM and the CRBMs, an epoch at a time."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sedlab import archive
from sedlab.salience import stack
from sedlab.salience.boltzmann import Machine
from sedlab.salience.stack import SPAN, STACKED, Filter
from sedlab.systems.parts.boundaries_settings import SalienceSettings
from sedlab.systems.system import Snapshot

BATCH, RATE = 128, 0.005
WIDE = 64  # units: a wider layer needs a lower rate to stay stable
SAMPLE = 4000  # windows on which errors, scales and principal components are measured
HELD_OUT = 0.1


@dataclass(frozen=True, eq=False)
class Frames:
    """Pieces of audio end to end. Times are counted from the end, where a filter leaves them in place."""

    values: np.ndarray  # (frames, columns)
    fit: np.ndarray  # the times to learn from
    held_out: np.ndarray

    @classmethod
    def of(cls, pieces: Sequence[np.ndarray]) -> "Frames":
        """Each piece gets a past of its own, so that no window spans two. The last tenth is held out."""
        values = np.concatenate([np.pad(piece, [(SPAN, 0), (0, 0)], "edge") for piece in pieces])
        real = np.concatenate([np.arange(SPAN + len(piece)) >= SPAN for piece in pieces])
        times = np.flatnonzero(real) - len(values)
        held = max(round(HELD_OUT * len(times)), 1)
        return cls(values, times[: max(len(times) - held, 1)], times[-held:])

    def through(self, layer: Filter) -> "Frames":
        return Frames(layer(self.values), self.fit, self.held_out)

    def windows(self, length: int, times: np.ndarray) -> np.ndarray:
        """The `length` frames up to each of `times`: (times, length * columns)."""
        return stack.windows(self.values, length)[times]

    def sample(self, length: int, *, held_out: bool = False) -> np.ndarray:
        times = self.held_out if held_out else self.fit
        return self.windows(length, times[:: -(-len(times) // SAMPLE)])


@dataclass(frozen=True, eq=False)
class _State:
    machine: Machine
    taken: int
    random: str


class Learner:
    """The engine of one machine. Its metrics are the reconstruction errors."""

    def __init__(
        self, track: str, machine: Machine, frames: Frames, settings: SalienceSettings, seed: list[int]
    ):
        self.track, self.machine, self.frames = track, machine, frames
        self.taken, self.total, self.gibbs = 0, settings.rbm_epochs, settings.gibbs_steps
        self.length = (len(machine.past_hidden) + len(machine.weights)) // frames.values.shape[1]
        self.rng = np.random.default_rng(seed)

    def step(self) -> Snapshot:
        times = self.rng.permutation(self.frames.fit)
        visible, hidden = self.machine.weights.shape
        rate = RATE * min(1, WIDE / hidden) * (min(1, WIDE / visible) if self.machine.context else 1)
        for batch in np.array_split(times, -(-len(times) // BATCH)):
            self.machine.learn(
                self.frames.windows(self.length, batch), gibbs=self.gibbs, rate=rate, rng=self.rng
            )
        self.taken += 1
        metrics = {
            name: self.machine.error(self.frames.sample(self.length, held_out=held_out))
            for name, held_out in (("reconstruction", False), ("held_out_reconstruction", True))
        }
        return Snapshot(self.track, self.taken, metrics)

    def save(self) -> bytes:
        return archive.dumps(_State(self.machine, self.taken, json.dumps(self.rng.bit_generator.state)))

    def load(self, state: bytes) -> None:
        saved = archive.loads(state, _State)
        self.machine, self.taken = saved.machine, saved.taken
        self.rng.bit_generator.state = json.loads(saved.random)


class StackTraining:
    """The stack's learners. It can be folded at any time, as far as they have come."""

    def __init__(
        self, levels: Sequence[np.ndarray], settings: SalienceSettings, *, hop: float, seed: int
    ) -> None:
        self.settings, self.hop, self.seed = settings, hop, seed
        self.levels = Frames.of(levels)
        self.scaling = Filter.standardising(self.levels.sample(1))
        self.channels = len(self.scaling.bias)
        machine = Machine.new(STACKED * self.channels, settings.rbm_units, rng=np.random.default_rng(seed))
        self.rbm = Learner("RBM", machine, self.levels.through(self.scaling), settings, [seed, 1])
        self.crbms: list[Learner] = []

    def start_crbms(self) -> None:
        """Set the CRBMs on the outputs of the RBM as it is now."""
        self.crbms = self._new_crbms(self._first())

    def folded(self) -> Filter:
        first = self._first()
        crbms = self.crbms or self._new_crbms(first)
        return stack.fold(first, [crbm.machine for crbm in crbms], crbms[-1].frames.sample(crbms[-1].length))

    def filters(self) -> np.ndarray:
        """The RBM's weights: (units, frames, channels)."""
        return self.rbm.machine.weights.T.reshape(-1, STACKED, self.channels).copy()

    def _first(self) -> Filter:
        """From levels to the RBM's outputs, standardised."""
        outputs = self.rbm.machine.transform(self.rbm.frames.sample(STACKED))
        return self.scaling.then(Filter.of(self.rbm.machine, self.channels)).then(
            Filter.standardising(outputs)
        )

    def _new_crbms(self, first: Filter) -> list[Learner]:
        settings, frames = self.settings, self.levels.through(first)
        rng = np.random.default_rng([self.seed, 2])
        return [
            Learner(
                f"CRBM {context * self.hop * 1000:.4g} ms",
                Machine.new(settings.rbm_units, settings.crbm_units, context=context, rng=rng),
                frames,
                settings,
                [self.seed, context],
            )
            for context in stack.CONTEXTS
        ]
