"""Change 7: networks earn energy in ensembles, which are formed anew at every step."""

import numpy as np

from sedlab.jneat.activations import HALF, ZERO
from sedlab.jneat.compiled import compiled, kernel
from sedlab.jneat.evaluator import aligned_zeros, fresh_values, run_network, sense, vote
from sedlab.jneat.program import VOTE, Program
from sedlab.jneat.ranking import rank
from sedlab.jneat.samples import Batch


def cooperate(program: Program, batch: Batch, energy: np.ndarray, *, smooth: bool) -> np.ndarray:
    """Add what each network earns on `batch` to its (populations, networks) `energy`.

    Returns each population's places from the most energy down: a column is an ensemble.
    """
    lanes = batch.carry.shape[1]
    teams = np.tile(np.arange(energy.shape[1]), (len(energy), 1))
    _cooperate(program, batch, smooth, energy, teams, fresh_values(program, lanes), aligned_zeros(lanes))
    return teams


@compiled
def _cooperate(
    program: Program,
    batch: Batch,
    smooth: bool,
    energy: np.ndarray,
    teams: np.ndarray,
    values: np.ndarray,
    total: np.ndarray,
) -> None:
    for step in range(len(batch.inputs) + 1):
        for member in range(program.members):
            rank(teams[member], energy[member])
        if step < len(batch.inputs):
            sense(program, batch.inputs, batch.carry, step, values, total)
            _take_step(
                program, batch.targets[step], batch.weights[step], smooth, energy, teams, values, total
            )


@kernel
def _take_step(
    program: Program,
    targets: np.ndarray,
    weights: np.ndarray,
    smooth: bool,
    energy: np.ndarray,
    teams: np.ndarray,
    values: np.ndarray,
    total: np.ndarray,
) -> None:
    for team in range(teams.shape[1]):
        for member in range(program.members):
            run_network(program, member * teams.shape[1] + teams[member, team], values, total)
        vote(program, values, total)
        earned = reward(values, np.uint64(VOTE * len(total)), targets, weights, smooth)
        for member in range(program.members):
            energy[member, teams[member, team]] += earned


@kernel
def reward(
    votes: np.ndarray, at: np.uint64, targets: np.ndarray, weights: np.ndarray, smooth: bool
) -> np.float32:
    """What the votes from `at` on earn: +1 for a hit and -1 for a false alarm, each times its weight.

    The smooth reward is the squared error saved against always saying 0, which is the same for sure votes.
    """
    earned = ZERO
    for lane in range(np.uint64(len(targets))):
        said = votes[at + lane] if smooth else np.float32(votes[at + lane] > HALF)
        earned += weights[lane] * said * (targets[lane] + targets[lane] - said)
    return earned
