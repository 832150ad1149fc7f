"""Running a program. Lanes are the innermost loop, so each line here works on many samples at once.

`values` is the table of rows, flat. `total` is scratch space with one number for each lane.
"""

import numpy as np

from sedlab.jneat.activations import HALF, ONE, ZERO, activate
from sedlab.jneat.compiled import kernel
from sedlab.jneat.program import CARRY, FUSED, INPUTS, NORMALISE, ONES, RECALL, VOTE, Program

TINY = np.float32(1e-12)  # equation 3 is 0/0 when every member says 0.5; this makes it 0.5


def fresh_values(program: Program, lanes: int) -> np.ndarray:
    """A table with no past."""
    values = aligned_zeros(program.rows * lanes)
    values.reshape(-1, lanes)[ONES] = 1
    return values


def aligned_zeros(count: int) -> np.ndarray:
    """Float32, starting on a cache line, so that no vector straddles two."""
    room = np.zeros(count + 16, np.float32)
    return room[-room.ctypes.data // 4 % 16 :][:count]


@kernel
def start_of(row: int, total: np.ndarray) -> np.uint64:
    """Unsigned, because an index that may be negative keeps a loop from being vectorised."""
    return np.uint64(row * len(total))


@kernel
def run_network(program: Program, network: int, values: np.ndarray, total: np.ndarray) -> None:
    lanes, operations, terms = np.uint64(len(total)), program.operations, program.terms
    for index in range(program.starts[network], program.starts[network + 1]):
        operation = operations[index]
        out = start_of(operation.row, total)
        if operation.code == RECALL:
            source, carry = start_of(operation.first, total), start_of(np.int32(CARRY), total)
            for lane in range(lanes):
                values[out + lane] = values[source + lane] * values[carry + lane]
        elif operation.code == NORMALISE:
            _normalise(operations, operation.first, operation.end, values, total)
        else:
            for at in range(operation.first, operation.end, FUSED):
                _add_terms(terms, at, at > operation.first, values, total)
            activate(operation.code, total, values, out)


@kernel
def _add_terms(terms: np.ndarray, at: int, onto: bool, values: np.ndarray, total: np.ndarray) -> None:
    a, b = start_of(terms[at].row, total), start_of(terms[at + 1].row, total)
    c, d = start_of(terms[at + 2].row, total), start_of(terms[at + 3].row, total)
    wa, wb, wc, wd = terms[at].weight, terms[at + 1].weight, terms[at + 2].weight, terms[at + 3].weight
    for lane in range(np.uint64(len(total))):
        four = wa * values[a + lane] + wb * values[b + lane] + wc * values[c + lane] + wd * values[d + lane]
        total[lane] = four + total[lane] if onto else four


@kernel
def _normalise(operations: np.ndarray, first: int, end: int, values: np.ndarray, total: np.ndarray) -> None:
    lanes = np.uint64(len(total))
    for index in range(first, end):
        row = start_of(operations[index].row, total)
        for lane in range(lanes):
            total[lane] = values[row + lane] + (total[lane] if index > first else ONE)
    for index in range(first, end):
        row = start_of(operations[index].row, total)
        for lane in range(lanes):
            values[row + lane] /= total[lane]


@kernel
def vote(program: Program, values: np.ndarray, total: np.ndarray) -> None:
    """Equations 1 to 3. With d = p - 0.5, the boost is 4 d^2, so the vote is sum(d^3) / sum(d^2) + 0.5."""
    lanes, out = np.uint64(len(total)), start_of(np.int32(VOTE), total)
    for member in range(program.members):
        row = start_of(program.outputs + member, total)
        for lane in range(lanes):
            d = values[row + lane] - HALF
            total[lane] = d * d + (total[lane] if member else TINY)
            values[out + lane] = d * d * d + (values[out + lane] if member else ZERO)
    for lane in range(lanes):
        values[out + lane] = values[out + lane] / total[lane] + HALF


@kernel
def sense(
    program: Program, inputs: np.ndarray, carry: np.ndarray, step: int, values: np.ndarray, total: np.ndarray
) -> None:
    """Load a step of (steps, features, lanes) inputs and (steps, lanes) carry, and activate the inputs."""
    lanes = len(total)
    for lane in range(lanes):
        values[np.uint64(CARRY * lanes + lane)] = carry[step, lane]
    for feature in range(inputs.shape[1]):
        if program.reads[feature]:
            for lane in range(lanes):
                values[np.uint64((INPUTS + feature) * lanes + lane)] = inputs[step, feature, lane]
    run_network(program, len(program.starts) - 2, values, total)


@kernel
def play(
    program: Program,
    inputs: np.ndarray,
    carry: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    total: np.ndarray,
    tape: np.ndarray,
) -> None:
    """Run one ensemble, and record `rows` on the (steps, rows, lanes) tape."""
    for step in range(len(inputs)):
        sense(program, inputs, carry, step, values, total)
        for member in range(program.members):
            run_network(program, member, values, total)
        vote(program, values, total)
        for index in range(len(rows)):
            for lane in range(len(total)):
                tape[step, index, lane] = values[np.uint64(rows[index] * len(total) + lane)]


class Player:
    """One ensemble running along some lanes. It keeps its recurrent state from call to call."""

    def __init__(self, program: Program, lanes: int = 1) -> None:
        self.program, self.values, self.total = program, fresh_values(program, lanes), aligned_zeros(lanes)

    def play(self, inputs: np.ndarray, carry: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """(steps, rows, lanes) values for (steps, features, lanes) inputs; by default, just the vote."""
        rows = np.array([VOTE]) if rows is None else rows.astype(np.int64)
        tape = np.empty((len(inputs), len(rows), len(self.total)), np.float32)
        play(self.program, inputs, carry, rows, self.values, self.total, tape)
        return tape

    def follow(self, inputs: np.ndarray, rows: np.ndarray | None = None) -> np.ndarray:
        """(frames, rows) values for the next (frames, features) of a single recording."""
        steps = np.array(inputs, np.float32, order="C")[:, :, None]
        return self.play(steps, np.ones((len(steps), 1), np.float32), rows)[:, :, 0]
