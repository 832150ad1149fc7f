"""From one generation of a population to the next.

Fitness is the rank of a network's energy, from 1 for the best towards 0, so that no setting depends on
the scale of the rewards.
"""

from typing import Any

import numpy as np
from numpy.random import Generator

from sedlab.jneat.compiled import compiled
from sedlab.jneat.genome import copy_genome
from sedlab.jneat.mutation import Births, cross, mutate, pick

PRESSURE = 3  # a species' share of the children is its best fitness times its mean fitness, to this power


@compiled
def reproduce(
    parents: np.ndarray,
    order: np.ndarray,
    species: np.ndarray,
    children: np.ndarray,
    rates: Any,
    inputs: int,
    births: Births,
    rng: Generator,
) -> int:
    """Fill `children` from `parents`, whose places stand in `order` from the best down.

    Each species' best network lives on unchanged, and represents it. The species that go on are moved to
    the front of `species`, and their count is returned.
    """
    members, fitness, ends = _by_species(parents, order, species)
    quotas = _quotas(species, fitness, ends, rates.patience)
    born = alive = 0
    for index in range(len(species)):
        first, last = ends[index] - species[index].size, born + quotas[index]
        if born == last:
            continue
        breeders = int(np.ceil(rates.survival * species[index].size))
        species[alive] = species[index]
        species[alive].founder, species[alive].size = born, 0
        copy_genome(parents[members[first]], children[born])
        children[born].species = alive
        born += 1
        while born < last:
            one, two = first + pick(rng, breeders), first + pick(rng, breeders)
            fitter, other = parents[members[min(one, two)]], parents[members[max(one, two)]]
            for _ in range(min(litter(fitness[one], fitness[two], rates.litter), last - born)):
                child = children[born]
                copy_genome(fitter, child)
                if rng.random() < rates.crossover:
                    cross(child, other, rng)
                    child.energy = (fitter.energy + other.energy) / 2
                mutate(child, rates, inputs, births, rng)
                child.species = alive
                born += 1
        alive += 1
    return alive


@compiled
def litter(fitness: float, other_fitness: float, most: float) -> int:
    """Change 2: the fitter a pair, the more offspring it has."""
    return 1 + int((most - 1) * ((fitness + other_fitness) / 2) ** 2 + 0.5)


@compiled
def _by_species(
    genomes: np.ndarray, order: np.ndarray, species: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Places and fitness, species by species and best first, and where each species ends."""
    members, fitness = np.empty(len(order), np.int64), np.empty(len(order))
    ends, total = np.empty(len(species), np.int64), 0
    for index in range(len(species)):
        ends[index] = total
        total += species[index].size
    for position in range(len(order)):
        home = genomes[order[position]].species
        members[ends[home]], fitness[ends[home]] = order[position], 1 - position / len(order)
        ends[home] += 1
    return members, fitness, ends


@compiled
def _quotas(species: np.ndarray, fitness: np.ndarray, ends: np.ndarray, patience: float) -> np.ndarray:
    """Children for each species, whatever its size (fitness sharing), adding up to the population."""
    shares, total, leader = np.empty(len(species)), 0.0, 0
    for index in range(len(species)):
        kind = species[index]
        best, mean = fitness[ends[index] - kind.size], 0.0
        for place in range(ends[index] - kind.size, ends[index]):
            mean += fitness[place] / kind.size
        kind.stale = 0 if best > 0.9 else kind.stale + 1
        shares[index] = (best * mean) ** PRESSURE if kind.stale < patience else 0.0
        total += shares[index]
        leader = index if best == 1 else leader
    quotas, left = np.empty(len(species), np.int64), len(fitness)
    for index in range(len(species)):
        quotas[index] = int((len(fitness) - 1) * shares[index] / total)
        left -= quotas[index]
    quotas[leader] += left
    return quotas
