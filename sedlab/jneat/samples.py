"""Training frames, and the two ways to read them: a generation's sample, and all of them."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from sedlab.jneat.compiled import kernel
from sedlab.jneat.evaluator import Player
from sedlab.jneat.program import Program

# The paper's cursors stand N(20, 1.79) apart, 250 of them on about 4,200 frames.
SPAN, SPREAD = 20 * 250 / 4200, 1.79 / 20
VECTOR = 16  # lanes come in multiples of this


class Batch(NamedTuple):
    """Frames in lanes. All are float32, (steps, lanes), but for the (steps, features, lanes) inputs."""

    inputs: np.ndarray
    carry: np.ndarray  # 0 where recurrent state must not pass: at a lane's or a recording's first step
    targets: np.ndarray
    weights: np.ndarray  # what a frame's reward counts; 0 in padding


class Frames:
    """The (frames, features) inputs of some recordings, end to end. Every class can share them."""

    def __init__(self, inputs: np.ndarray, lengths: Sequence[int] | np.ndarray) -> None:
        self.inputs = np.ascontiguousarray(inputs, np.float32)
        self.edges = np.cumsum([0, *lengths])
        self.carry = np.ones(len(inputs), np.float32)
        self.carry[self.edges[self.edges < len(inputs)]] = 0

    def __len__(self) -> int:
        return len(self.inputs)

    def gather(self, frames: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The inputs and carry of (steps, lanes) frame numbers."""
        inputs = np.empty((len(frames), self.inputs.shape[1], frames.shape[1]), np.float32)
        _gather(self.inputs, frames, inputs)
        carry = self.carry[frames]
        carry[0] = 0
        return inputs, carry

    def votes(self, program: Program) -> np.ndarray:
        """One ensemble's vote on every frame."""
        inputs, carry, places = self._lanes
        return Player(program, carry.shape[1]).play(inputs, carry).take(places)

    @cached_property
    def _lanes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Whole recordings laid into lanes of about equal length, and each frame's flat place in them."""
        lanes = min(len(self) // np.diff(self.edges).max(), 8 * VECTOR)
        lanes = _padded(lanes) if lanes > 2 else lanes
        cuts = self.edges[np.searchsorted(self.edges, np.linspace(0, len(self), lanes + 1))]
        lane = np.repeat(np.arange(lanes), np.diff(cuts))
        frames = np.minimum(cuts[:-1] + np.arange(np.diff(cuts).max())[:, None], len(self) - 1)
        return *self.gather(frames), (np.arange(len(self)) - cuts[lane]) * lanes + lane


def cursor_frames(length: int, cursors: int, steps: int, rng: np.random.Generator) -> np.ndarray:
    """The (steps, cursors) frames of one generation: from a random offset, and wrapping around."""
    spacing = SPAN * length / cursors
    starts = rng.uniform(0, length) + np.cumsum(rng.normal(spacing, SPREAD * spacing, cursors))
    return (starts.astype(np.int64) + np.arange(steps)[:, None]) % length


class Kin:
    """Classes whose inputs mean the same, so that each one's frames are a lesson for the others too.

    Each class has a row of `inputs`, and of the (classes, frames) `targets` and `weights`.
    """

    def __init__(self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> None:
        self.inputs, self.targets = inputs, np.ascontiguousarray(targets, np.float32)
        self.weights = np.array(list(map(_scaled, weights, self.targets)))
        amounts = self.targets.sum(axis=1, dtype=float) + 1e-9
        self.chances = amounts / amounts.sum()

    def lend(
        self,
        batch: Batch,
        frames: np.ndarray,
        lanes: np.ndarray,
        own: Sequence[int],
        rng: np.random.Generator,
    ) -> None:
        """Give some `lanes` of a batch of `frames` each to a random class, whose inputs become the `own`."""
        lenders, frames = rng.choice(len(self.chances), len(lanes), p=self.chances), frames[:, lanes]
        ours, theirs = np.s_[:, np.array(own)[:, None], lanes], np.s_[:, self.inputs[lenders].T, lanes]
        batch.inputs[ours], batch.inputs[theirs] = batch.inputs[theirs], batch.inputs[ours]
        batch.targets[:, lanes] = self.targets[lenders, frames]
        batch.weights[:, lanes] = self.weights[lenders, frames]


class Problem:
    """One class to learn: the `targets` say in which `frames` it is active.

    `weights` say how much each frame counts. The first networks read `inputs`, by default all.
    """

    def __init__(
        self,
        frames: Frames,
        targets: np.ndarray,
        weights: np.ndarray | None = None,
        inputs: Sequence[int] | None = None,
        kin: Kin | None = None,
    ) -> None:
        self.frames, self.targets, self.kin = frames, np.ascontiguousarray(targets, np.float32), kin
        self.features = frames.inputs.shape[1]
        self.inputs = inputs or range(self.features)
        self.weights = _scaled(np.ones_like(self.targets) if weights is None else weights, self.targets)

    def draw(self, cursors: int, steps: int, rng: np.random.Generator, borrowed: float = 0) -> Batch:
        """A generation's sample, weighted to stand for all the frames. A share is `borrowed` from the kin."""
        chosen = np.zeros((steps, _padded(cursors)), np.int64)
        chosen[:, :cursors] = cursor_frames(len(self.frames), cursors, steps, rng)
        batch = Batch(*self.frames.gather(chosen), self.targets[chosen], self.weights[chosen])
        if self.kin and (count := round(borrowed * cursors)):
            self.kin.lend(batch, chosen, rng.permutation(cursors)[:count], self.inputs, rng)
        batch.weights[:] *= np.float32(len(self.frames) / (steps * cursors))
        batch.weights[:, cursors:] = 0
        return batch


def _scaled(weights: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """So that a faultless ensemble earns 1."""
    return (weights / max(weights @ targets, 1)).astype(np.float32)


def _padded(lanes: int) -> int:
    return -(-lanes // VECTOR) * VECTOR


@kernel
def _gather(source: np.ndarray, frames: np.ndarray, inputs: np.ndarray) -> None:
    for step in range(frames.shape[0]):
        for lane in range(frames.shape[1]):
            for feature in range(source.shape[1]):
                inputs[step, feature, lane] = source[frames[step, lane], feature]
