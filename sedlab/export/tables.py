"""Every class's networks as one list of operations on one table of values, as the C code runs them."""

from collections.abc import Iterable

import numpy as np

from sedlab.jneat.activations import Activation
from sedlab.jneat.program import INPUTS, NORMALISE, ONES, RECALL, Program

C_NORMALISE = len(Activation)


class Tables:
    """Row 0 is always 1, and the networks' `inputs` follow it."""

    def __init__(self, inputs: int) -> None:
        self.inputs, self.rows = inputs, 1 + inputs
        self.operations: list[tuple[int, int, int]] = []  # row, number of terms, code
        self.terms: list[tuple[int, float]] = []  # row, weight
        self.members: list[list[int]] = []  # for each class, the rows that vote

    def add_projection(self, matrix: np.ndarray, offset: np.ndarray) -> None:
        """Compute the inputs from features, which take the rows after them."""
        for row, (weights, constant) in enumerate(zip(matrix, offset, strict=True), start=1):
            self._add(row, Activation.IDENTITY, [(0, constant), *enumerate(weights, start=self.rows)])
        self.rows += matrix.shape[1]

    def add_ensemble(self, program: Program) -> None:
        rows = {ONES: 0} | {INPUTS + feature: 1 + feature for feature in range(self.inputs)}

        def own(row: int) -> int:
            if row not in rows:
                rows[row], self.rows = self.rows, self.rows + 1
            return rows[row]

        shared = program.starts[-2]
        for code, row, first, end in [
            *program.operations[shared:].tolist(),
            *program.operations[:shared].tolist(),
        ]:
            if code == RECALL:
                self._add(own(row), Activation.IDENTITY, [(own(first), 1)])
            elif code == NORMALISE:
                self._add(
                    0, C_NORMALISE, [(own(member), 1) for member in program.operations["row"][first:end]]
                )
            else:
                self._add(
                    own(row),
                    code,
                    [(own(source), weight) for source, weight, _ in program.terms[first:end].tolist()],
                )
        self.members.append([own(program.outputs + member) for member in range(program.members)])

    def _add(self, row: int, code: int, terms: Iterable[tuple[int, float]]) -> None:
        kept = [(source, float(weight)) for source, weight in terms if weight]
        self.operations.append((row, len(kept), int(code)))
        self.terms += kept
