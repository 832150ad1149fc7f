"""Genomes compiled to a flat list of operations on the rows of one table of values.

Each row holds one value for every lane (a cursor, or a recording). The rows are, in order: the fixed ones
below, the inputs, each ensemble member's output, and the nodes. Input activations are computed once for all
networks, nodes that cannot reach the output are left out, and only a node that is read at the next step
has a row of its own: the others share theirs with the rest of their population.
"""

from typing import NamedTuple

import numpy as np

from sedlab.jneat.activations import Activation
from sedlab.jneat.compiled import compiled
from sedlab.jneat.genome import OUTPUT, Genome, Kind

ONES, CARRY, VOTE, INPUTS = range(4)  # CARRY is 0 at a recording's first step, and else 1
RECALL, NORMALISE = len(Activation), len(Activation) + 1
FUSED = 4  # terms are summed this many at a time, and padded to a multiple with zero weights

# `row` = activation of the sum of `terms[first:end]`. RECALL: `row` = the last value of row `first`.
# NORMALISE: divide the rows of the operations `first:end` by their sum plus one, which completes a softmax.
OPERATION = np.dtype([("code", "i4"), ("row", "i4"), ("first", "i4"), ("end", "i4")])
# `synapse` is the term's place among an ensemble's synapses, at full room for each member; or -1.
TERM = np.dtype([("row", "i4"), ("weight", "f4"), ("synapse", "i4")])
_TALLY = np.dtype([("operations", "i8"), ("terms", "i8"), ("rows", "i8")])
_PLACE = np.dtype([("live", "i4"), ("kept", "i4"), ("row", "i4"), ("recalled", "i4"), ("synapse", "i4")])


class Program(NamedTuple):
    operations: np.ndarray
    terms: np.ndarray
    # Network n, counted population by population, is operations[starts[n]:starts[n + 1]].
    # The shared input activations come last, as if they were one more network.
    starts: np.ndarray
    node_rows: np.ndarray  # (networks, nodes)
    reads: np.ndarray  # (features,): whether any network needs that input
    rows: int
    outputs: int  # the row of the first member's output
    members: int


def compile_genomes(genomes: np.ndarray, features: int, *, prune: bool = True) -> Program:
    """The program of (populations, networks) genomes that read `features` inputs."""
    nodes, synapses = genomes["node_count"], int(genomes["synapse_count"].sum())
    most = 3 * int(nodes.sum()) + len(Activation) * features
    operations, terms = np.empty(most, OPERATION), np.empty(FUSED * most + synapses, TERM)
    starts, node_rows = np.empty(genomes.size + 2, np.int64), np.empty((genomes.size, nodes.max()), np.int32)
    reads = np.zeros(features, bool)
    program = Program(operations, terms, starts, node_rows, reads, 0, INPUTS + features, len(genomes))
    tally = np.zeros(1, _TALLY)[0]
    _compile(genomes, program, tally, np.empty(nodes.max(), _PLACE), prune)
    return program._replace(
        operations=operations[: tally["operations"]], terms=terms[: tally["terms"]], rows=int(tally["rows"])
    )


@compiled
def _compile(genomes: np.ndarray, program: Program, tally: Genome, places: np.ndarray, prune: bool) -> None:
    features, scratch = program.outputs - INPUTS, 2 * len(places)
    shared = np.zeros((features, RECALL), np.int64)
    earlier = np.empty(len(genomes[0, 0].synapses), np.int32)
    tally.rows = program.outputs + program.members * (1 + scratch)
    for member in range(program.members):
        for index in range(genomes.shape[1]):
            genome, network = genomes[member, index], member * genomes.shape[1] + index
            program.starts[network] = tally.operations
            _trace_back(genome, places, earlier, prune)
            free = program.outputs + program.members + member * scratch
            _assign_rows(genome, places, shared, tally, free, program.outputs + member)
            _emit_network(genome, places, earlier, program.operations, program.terms, tally, features, member)
            if places[OUTPUT].kept:
                _emit_copy(program.operations, program.terms, tally, np.int64(Activation.IDENTITY.value),
                           program.outputs + member, np.int64(places[OUTPUT].row))  # fmt: skip
            for place in range(genome.node_count):
                program.node_rows[network, place] = places[place].row
                if places[place].live and 0 <= genome.nodes[place].feature < features:
                    program.reads[genome.nodes[place].feature] = True
    program.starts[-2] = tally.operations
    for feature in range(features):
        for activation in range(RECALL):
            row = shared[feature, activation]
            if row:
                _emit_copy(program.operations, program.terms, tally, activation, row, INPUTS + feature)
    program.starts[-1] = tally.operations


@compiled
def _trace_back(genome: Genome, places: np.ndarray, earlier: np.ndarray, prune: bool) -> None:
    """Mark the nodes that matter and those read a step later, and chain each node's synapses."""
    for place in range(genome.node_count):
        node = places[place]
        # A softmax node matters through the others of its layer, even without synapses.
        node.live = place == OUTPUT or not prune or genome.nodes[place].activation == Activation.SOFTMAX.value
        node.kept, node.synapse = False, -1
    for index in range(genome.synapse_count):
        target = places[genome.synapses[index].target]
        earlier[index], target.synapse = target.synapse, index
    changed = True
    while changed:
        changed = False
        for index in range(genome.synapse_count):
            synapse = genome.synapses[index]
            source, live = places[synapse.source], places[synapse.target].live
            changed |= (live > source.live) & (source.synapse >= 0)
            source.live |= live
            source.kept |= live & synapse.recurrent


@compiled
def _is_shared(node: Genome, features: int) -> bool:
    return 0 <= node.feature < features and node.activation != Activation.SOFTMAX.value


@compiled
def _assign_rows(
    genome: Genome, places: np.ndarray, shared: np.ndarray, tally: Genome, free: int, output: int
) -> None:
    for index in range(genome.node_count):
        node, place = genome.nodes[index], places[index]
        if not place.live or node.kind == Kind.BIAS.value:
            place.row = ONES
        elif _is_shared(node, len(shared)):
            if not shared[node.feature, node.activation]:
                shared[node.feature, node.activation] = tally.rows
                tally.rows += 1
            place.row = shared[node.feature, node.activation]
        elif place.kept:
            place.row, place.recalled = tally.rows, free
            tally.rows, free = tally.rows + 1, free + 1
        else:
            place.row, free = (output if index == OUTPUT else free), free + 1


@compiled
def _emit_network(
    genome: Genome,
    places: np.ndarray,
    earlier: np.ndarray,
    operations: np.ndarray,
    terms: np.ndarray,
    tally: Genome,
    features: int,
    member: int,
) -> None:
    """Change 6: first set the previous step's values aside, then compute the nodes layer by layer."""
    count, sequence = 0, np.empty(genome.node_count, np.int64)
    for index in range(genome.node_count):
        node, place = genome.nodes[index], places[index]
        if place.kept:
            _emit(
                operations,
                tally,
                np.int64(RECALL),
                np.int64(place.recalled),
                np.int64(place.row),
                tally.terms,
            )
        if place.row != ONES and not _is_shared(node, features):
            key, at = (2 * node.layer + (node.activation == Activation.SOFTMAX.value)) << 32 | index, count
            while at and sequence[at - 1] > key:
                sequence[at], at = sequence[at - 1], at - 1
            sequence[at], count = key, count + 1
    group = tally.operations
    for at in range(count):
        node, place = genome.nodes[sequence[at] & 0xFFFFFFFF], places[sequence[at] & 0xFFFFFFFF]
        if node.kind == Kind.INPUT.value:
            _emit_copy(
                operations,
                terms,
                tally,
                np.int64(node.activation),
                np.int64(place.row),
                INPUTS + node.feature,
            )
        else:
            first, index = tally.terms, place.synapse
            while index >= 0:
                synapse, term = genome.synapses[index], terms[tally.terms]
                source = places[synapse.source]
                term.row = source.recalled if synapse.recurrent else source.row
                term.weight, term.synapse = synapse.weight, member * len(genome.synapses) + index
                tally.terms, index = tally.terms + 1, earlier[index]
            _emit_sum(operations, terms, tally, np.int64(node.activation), np.int64(place.row), first)
        if at + 1 == count or sequence[at + 1] >> 32 != sequence[at] >> 32:
            if node.activation == Activation.SOFTMAX.value:
                _emit(operations, tally, np.int64(NORMALISE), np.int64(ONES), group, tally.operations)
            group = tally.operations


@compiled
def _emit_copy(
    operations: np.ndarray, terms: np.ndarray, tally: Genome, code: int, row: int, source: int
) -> None:
    term = terms[tally.terms]
    term.row, term.weight, term.synapse = source, 1, -1
    tally.terms += 1
    _emit_sum(operations, terms, tally, code, row, tally.terms - 1)


@compiled
def _emit_sum(
    operations: np.ndarray, terms: np.ndarray, tally: Genome, code: int, row: int, first: int
) -> None:
    while tally.terms == first or (tally.terms - first) % FUSED:
        term = terms[tally.terms]
        term.row, term.weight, term.synapse = ONES, 0, -1
        tally.terms += 1
    _emit(operations, tally, code, row, first, tally.terms)


@compiled
def _emit(operations: np.ndarray, tally: Genome, code: int, row: int, first: int, end: int) -> None:
    operation = operations[tally.operations]
    operation.code, operation.row, operation.first, operation.end = code, row, first, end
    tally.operations += 1
