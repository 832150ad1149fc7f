"""The seven activation functions, in plain arithmetic, so that they vectorise and export to C unchanged."""

from enum import IntEnum

import numpy as np

from sedlab.jneat.compiled import kernel

LIMIT = np.float32(30)  # every node's weighted sum is clamped to this, so no loop can overflow
LEAK = np.float32(0.01)
STEEPNESS = np.float32(4.9)
# Lambert's continued fraction for tanh, as polynomials in x^2. It reaches 1 at TANH_EDGE, and is within 1e-5.
TANH_ABOVE = tuple(np.array([1, 990, 135135, 4729725, 34459425], np.float32))
TANH_BELOW = tuple(np.array([45, 13860, 945945, 16216200, 34459425], np.float32))
TANH_EDGE = np.float32(6.29)

ZERO, HALF, ONE = np.float32(0), np.float32(0.5), np.float32(1)


class Activation(IntEnum):
    SIGMOID = 0
    STEEP_SIGMOID = 1
    TANH = 2
    IDENTITY = 3
    RECTIFIER = 4
    LEAKY_RECTIFIER = 5
    SOFTMAX = 6  # over the softmax nodes of one layer, and one more logit that is always zero

    @property
    def letter(self) -> str:
        """As in the paper's figures."""
        return ("S", "St", "T", "I", "R", "RL", "M")[self]

    def curve(self, x: np.ndarray) -> np.ndarray:
        """The node's value for weighted sums `x`; for softmax, as the only such node in its layer."""
        total = np.array(x, np.float32).ravel()
        values = np.empty_like(total)
        activate(np.int32(self), total, values, np.uint64(0))
        return (values / (1 + values) if self is Activation.SOFTMAX else values).reshape(np.shape(x))


@kernel
def clamp(x: np.float32, limit: np.float32) -> np.float32:
    return min(max(x, -limit), limit)


@kernel
def tanh(x: np.float32) -> np.float32:
    x = clamp(x, TANH_EDGE)
    square, above, below = x * x, TANH_ABOVE[0], TANH_BELOW[0]
    for power in range(1, 5):
        above = above * square + TANH_ABOVE[power]
        below = below * square + TANH_BELOW[power]
    return x * above / below


@kernel
def exp(x: np.float32) -> np.float32:
    """From exp(2y) = (1 + tanh y) / (1 - tanh y), with y = x / 32 and four squarings."""
    t = tanh(clamp(x, LIMIT) * np.float32(1 / 32))
    power = (ONE + t) / (ONE - t)
    for _ in range(4):
        power *= power
    return power


@kernel
def activate(activation: np.int32, total: np.ndarray, values: np.ndarray, at: np.uint64) -> None:
    """Write the activation of each sum in `total` to `values[at:]`. Softmax is left to be normalised."""
    lanes = np.uint64(len(total))
    if activation <= Activation.STEEP_SIGMOID.value:
        gain = HALF if activation == Activation.SIGMOID.value else HALF * STEEPNESS
        for lane in range(lanes):
            values[at + lane] = HALF + HALF * tanh(gain * total[lane])
    elif activation == Activation.TANH.value:
        for lane in range(lanes):
            values[at + lane] = tanh(total[lane])
    elif activation == Activation.SOFTMAX.value:
        for lane in range(lanes):
            values[at + lane] = exp(total[lane])
    else:
        slope = negative_slope(activation)
        for lane in range(lanes):
            x = clamp(total[lane], LIMIT)
            values[at + lane] = max(x, slope * x)


@kernel
def negative_slope(activation: np.int32) -> np.float32:
    if activation == Activation.IDENTITY.value:
        return ONE
    return LEAK if activation == Activation.LEAKY_RECTIFIER.value else ZERO
