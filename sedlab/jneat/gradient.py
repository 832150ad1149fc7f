"""A few gradient steps on one ensemble's weights: backpropagation through its program, and through time."""

import numpy as np

from sedlab.jneat.activations import HALF, LIMIT, ONE, STEEPNESS, ZERO, Activation, negative_slope
from sedlab.jneat.compiled import kernel
from sedlab.jneat.evaluator import TINY, Player
from sedlab.jneat.mutation import WEIGHT_LIMIT
from sedlab.jneat.program import CARRY, NORMALISE, RECALL, VOTE, Program, compile_genomes
from sedlab.jneat.samples import Batch

RATE = 0.07  # of the first step; it falls to zero over the rest


def refine(team: np.ndarray, batch: Batch, steps: int) -> None:
    """Raise the smooth reward of (populations, 1) genomes on `batch`, in place, by Adam."""
    program = compile_genomes(team, batch.inputs.shape[1])
    learned = np.flatnonzero(program.terms["synapse"] >= 0)
    weights = program.terms["weight"]
    mean = square = np.zeros(len(learned))
    for step in range(1, steps + 1):
        slope = gradient(program, batch)[learned]
        mean, square = 0.7 * mean + 0.3 * slope, 0.9 * square + 0.1 * slope**2
        change = mean / (1 - 0.7**step) / (np.sqrt(square / (1 - 0.9**step)) + 1e-6)
        weights[learned] = (weights[learned] + RATE * (1 - (step - 1) / steps) * change).clip(
            -WEIGHT_LIMIT, WEIGHT_LIMIT
        )
    terms = program.terms[learned]
    members, places = np.divmod(terms["synapse"], team["synapses"].shape[-1])
    team["synapses"]["weight"][members, 0, places] = terms["weight"]


def gradient(program: Program, batch: Batch) -> np.ndarray:
    """The slope of the smooth reward by each term's weight."""
    lanes = batch.carry.shape[1]
    tape = Player(program, lanes).play(batch.inputs, batch.carry, np.arange(program.rows))
    slopes = np.zeros(len(program.terms))
    _backward(program, batch, tape, np.zeros_like(tape[0]), np.zeros(lanes, np.float32), slopes)
    return slopes


@kernel
def _backward(
    program: Program, batch: Batch, tape: np.ndarray, blame: np.ndarray, total: np.ndarray, slopes: np.ndarray
) -> None:
    """`blame` is the reward's slope by each value. A node's is spent, and cleared, where it was computed."""
    for step in range(len(tape) - 1, -1, -1):
        values = tape[step]
        _blame_members(program, values, batch.targets[step], batch.weights[step], blame, total)
        for index in range(program.starts[program.members] - 1, -1, -1):
            operation = program.operations[index]
            if operation.code == RECALL:
                for lane in range(len(total)):
                    blame[operation.first, lane] += blame[operation.row, lane] * values[CARRY, lane]
                    blame[operation.row, lane] = 0
            elif operation.code == NORMALISE:
                _through_softmax(program.operations[operation.first : operation.end], values, blame, total)
            else:
                _through_activation(operation.code, values[operation.row], blame[operation.row], total)
                for at in range(operation.first, operation.end):
                    row, weight, slope = program.terms[at].row, program.terms[at].weight, ZERO
                    for lane in range(len(total)):
                        slope += total[lane] * values[row, lane]
                        blame[row, lane] += weight * total[lane]
                    slopes[at] += slope


@kernel
def _blame_members(
    program: Program,
    values: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    blame: np.ndarray,
    total: np.ndarray,
) -> None:
    """Through the reward and equation 3."""
    for member in range(program.members):
        for lane in range(len(total)):
            d = values[program.outputs + member, lane] - HALF
            total[lane] = d * d + (total[lane] if member else TINY)
    for row in range(program.outputs, program.outputs + program.members):
        for lane in range(len(total)):
            d, said = values[row, lane] - HALF, values[VOTE, lane]
            slope = weights[lane] * (targets[lane] - said) * np.float32(2)
            blame[row, lane] += slope * d * (np.float32(3) * d - np.float32(2) * (said - HALF)) / total[lane]


@kernel
def _through_softmax(group: np.ndarray, values: np.ndarray, blame: np.ndarray, total: np.ndarray) -> None:
    for index in range(len(group)):
        for lane in range(len(total)):
            share = blame[group[index].row, lane] * values[group[index].row, lane]
            total[lane] = share + (total[lane] if index else ZERO)
    for index in range(len(group)):
        for lane in range(len(total)):
            blame[group[index].row, lane] -= total[lane]


@kernel
def _through_activation(activation: int, values: np.ndarray, blame: np.ndarray, total: np.ndarray) -> None:
    """Move a node's blame to `total`, as the blame of its weighted sum."""
    gain = STEEPNESS if activation == Activation.STEEP_SIGMOID.value else ONE
    below = negative_slope(activation)
    for lane in range(len(total)):
        y = values[lane]
        if activation <= Activation.STEEP_SIGMOID.value:
            slope = gain * y * (ONE - y)
        elif activation == Activation.TANH.value:
            slope = ONE - y * y
        elif activation == Activation.SOFTMAX.value:
            slope = y
        else:
            slope = ZERO if y >= LIMIT or y <= -LIMIT * below else (ONE if y > 0 else below)
        total[lane], blame[lane] = blame[lane] * slope, ZERO
