"""Speciation: networks compete only with their own kind, which shelters new structure."""

import numpy as np

from sedlab.jneat.compiled import compiled
from sedlab.jneat.genome import Genome

# `founder` is the place of its representative; `stale` counts generations outside the fittest tenth.
SPECIES = np.dtype([("id", "i8"), ("size", "i8"), ("founder", "i8"), ("stale", "i8")])
WEIGHT_SHARE = 0.4  # NEAT's c3; c1 = c2 = 1, with no division by the genome's size


@compiled
def distance(one: Genome, other: Genome) -> float:
    """NEAT's compatibility distance: unmatched synapses, plus the mean weight difference of matched ones."""
    ours = theirs = matched = 0
    difference = 0.0
    while ours < one.synapse_count and theirs < other.synapse_count:
        left, right = one.synapses[ours], other.synapses[theirs]
        same = left.innovation == right.innovation
        matched += same
        difference += same * abs(left.weight - right.weight)
        ours += left.innovation <= right.innovation
        theirs += right.innovation <= left.innovation
    return one.synapse_count + other.synapse_count - 2 * matched + WEIGHT_SHARE * difference / max(matched, 1)


@compiled
def speciate(genomes: np.ndarray, species: np.ndarray, count: int, threshold: float, next_id: int) -> int:
    """Give each genome a place in `species`, of which `count` exist, and return the new count.

    A genome tries its parents' species, then the others in turn, and else founds one.
    """
    for place in range(len(genomes)):
        genome = genomes[place]
        home = genome.species
        if not 0 <= home < count or distance(genome, genomes[species[home].founder]) > threshold:
            home = 0
            while home < count and distance(genome, genomes[species[home].founder]) > threshold:
                home += 1
        if home == count:
            new = species[home]
            new.id, new.size, new.founder, new.stale = next_id, 0, place, 0
            count, next_id = count + 1, next_id + 1
        genome.species = home
        species[home].size += 1
    return count
