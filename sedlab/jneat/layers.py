"""Change 5: a node's layer is the longest forward path to it.

Inputs and biases are layer 0, and every other node is at least layer 1.
"""

import numpy as np

from sedlab.jneat.compiled import compiled
from sedlab.jneat.genome import Genome, Kind


@compiled
def deepen(genome: Genome, start: int) -> None:
    """Update the layers after a new node at `start`, visiting only the nodes that it pushes deeper."""
    pushed = np.zeros(genome.node_count, np.bool_)
    pushed[start] = True
    _propagate(genome, pushed)


@compiled
def relayer(genome: Genome) -> None:
    """Work out every layer afresh, as a removal requires."""
    pushed = np.zeros(genome.node_count, np.bool_)
    for place in range(genome.node_count):
        genome.nodes[place].layer = genome.nodes[place].kind >= Kind.HIDDEN.value
        pushed[place] = True
    _propagate(genome, pushed)


@compiled
def _propagate(genome: Genome, pushed: np.ndarray) -> None:
    changed = True
    while changed:
        changed = False
        for index in range(genome.synapse_count):
            synapse = genome.synapses[index]
            if pushed[synapse.source] and not synapse.recurrent:
                source, target = genome.nodes[synapse.source], genome.nodes[synapse.target]
                if target.layer <= source.layer:
                    target.layer = source.layer + 1
                    pushed[synapse.target] = changed = True
    # Change 6: direction follows from the layers, so a recurrent synapse may have become a forward one.
    for index in range(genome.synapse_count):
        synapse = genome.synapses[index]
        synapse.recurrent = genome.nodes[synapse.source].layer >= genome.nodes[synapse.target].layer
