"""The main loop: one class's evolution, a generation at a time."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import msgspec
import numpy as np

from sedlab.jneat.cooperation import cooperate, reward
from sedlab.jneat.genome import Kind
from sedlab.jneat.gradient import refine
from sedlab.jneat.network import Ensemble, Network
from sedlab.jneat.population import Individual, Packed, Populations
from sedlab.jneat.program import Program, compile_genomes
from sedlab.jneat.samples import Batch, Problem
from sedlab.jneat.settings import EvolutionSettings

Individuals = list[list[Individual]]


class Generation(msgspec.Struct, frozen=True):
    """What one generation leaves behind."""

    ensemble: Ensemble  # its best
    species: tuple[tuple[tuple[int, int], ...], ...]  # for each population, (id, size)
    champion: int  # the generation whose ensemble is the best so far

    @classmethod
    def of(cls, snapshot: Any) -> Self:
        """The generation in a snapshot of a run's history."""
        return snapshot.detail if isinstance(snapshot.detail, cls) else msgspec.convert(snapshot.detail, cls)


@dataclass(frozen=True)
class Outcome:
    generation: Generation
    metrics: dict[str, float]
    program: Program  # of the generation's best ensemble
    votes: np.ndarray  # that ensemble's, on every training frame


@dataclass(frozen=True)
class Champion:
    ensemble: Ensemble
    generation: int
    fitness: float


@dataclass(frozen=True)
class State:
    generation: int
    populations: Packed
    teams: np.ndarray
    champion: Champion | None
    random: dict[str, Any]


class Evolution:
    """J-NEAT for one class."""

    Checkpoint: ClassVar[type] = State

    def __init__(self, problem: Problem, settings: EvolutionSettings, seed: Any) -> None:
        self.problem, self.settings, self.rng = problem, settings, np.random.default_rng(seed)
        self.populations = Populations(problem.inputs, problem.features, settings, self.rng)
        self.teams = np.zeros((0, 0), np.int64)
        self.generation = 0
        self.champion: Champion | None = None

    def step(self) -> Outcome:
        """Breed, speciate and evaluate one generation. Afterwards `populations` holds it, with its energy."""
        if self.generation:
            self.populations.reproduce(self.teams, self.rng)
        self.generation += 1
        self.populations.speciate()
        self.teams = self._evaluate()
        if self.settings.gradient_steps:
            self._refine()
        return self._judge(self.best())

    def best(self) -> np.ndarray:
        """The genomes of the ensemble with the most energy: (populations, 1)."""
        places = self.teams[:, :1] if self.generation else np.zeros((self.settings.populations, 1), int)
        return np.take_along_axis(self.populations.genomes, places, axis=1)

    def ensemble(self) -> Ensemble:
        """The champion or, before the first generation, some newborn ensemble."""
        return (
            self.champion.ensemble if self.champion else Ensemble(tuple(map(Network.of, self.best()[:, 0])))
        )

    def individuals(self) -> Individuals:
        return self.populations.individuals()

    def _evaluate(self) -> np.ndarray:
        settings, genomes = self.settings, self.populations.genomes
        energy = settings.retention * genomes["energy"] - settings.size_cost * genomes["synapse_count"]
        program = compile_genomes(genomes, self.populations.features)
        teams = cooperate(program, self._sample(), energy, smooth=settings.reward == "smooth")
        genomes["energy"] = energy
        return teams

    def _refine(self) -> None:
        """The best ensemble learns on a fresh sample, and passes on what it has learned."""
        best = self.best()
        refine(best, self._sample(), self.settings.gradient_steps)
        np.put_along_axis(self.populations.genomes, self.teams[:, :1], best, axis=1)

    def _sample(self) -> Batch:
        return self.problem.draw(self.settings.cursors, self.settings.steps, self.rng, self.settings.borrowed)

    def _reward(self, votes: np.ndarray) -> float:
        problem, smooth = self.problem, self.settings.reward == "smooth"
        return float(reward(votes, np.uint64(0), problem.targets, problem.weights, smooth))

    def _judge(self, best: np.ndarray) -> Outcome:
        """Energy comes from a sample, so an ensemble must prove itself on all the training frames."""
        program = compile_genomes(best, self.populations.features)
        ensemble = Ensemble(tuple(map(Network.of, best[:, 0])))
        votes = self.problem.frames.votes(program)
        fitness = self._reward(votes) - self.settings.size_cost * ensemble.synapses
        if self.champion is None or fitness > self.champion.fitness:
            self.champion = Champion(ensemble, self.generation, fitness)
        genomes = self.populations.genomes
        metrics = {
            "fitness": fitness,
            "champion_fitness": self.champion.fitness,
            "mean_energy": float(genomes["energy"].mean()),
            "synapses": ensemble.synapses,
            "hidden": ensemble.hidden,
            "mean_synapses": float(genomes["synapse_count"].mean()),
            "mean_hidden": _mean_hidden(genomes),
        }
        generation = Generation(ensemble, self.populations.sizes(), self.champion.generation)
        return Outcome(generation, metrics, program, votes)

    def checkpoint(self) -> State:
        random = dict(self.rng.bit_generator.state)
        return State(self.generation, self.populations.pack(), self.teams, self.champion, random)

    def restore(self, checkpoint: State) -> None:
        self.generation, self.teams = checkpoint.generation, checkpoint.teams
        self.champion = checkpoint.champion
        self.populations.unpack(checkpoint.populations)
        self.rng.bit_generator.state = checkpoint.random


def _mean_hidden(genomes: np.ndarray) -> float:
    counts = genomes["node_count"][..., None]
    kinds = genomes["nodes"]["kind"][..., : counts.max()]
    return (
        np.count_nonzero((kinds == Kind.HIDDEN.value) & (np.arange(kinds.shape[-1]) < counts)) / genomes.size
    )
