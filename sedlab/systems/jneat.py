"""J-NEAT: for each class, three cooperating populations evolve an ensemble of tiny networks."""

from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from sedlab.jneat.evolution import Evolution
from sedlab.jneat.samples import Problem
from sedlab.jneat.settings import EvolutionSettings
from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.systems.parts.evolving import PAPER_TINY, TinySettings, train_ensembles
from sedlab.systems.system import System, Task, Training


@dataclass(frozen=True, kw_only=True)
class JneatSettings(TinySettings, EvolutionSettings):
    pass


PAPER = asdict(EvolutionSettings()) | PAPER_TINY
DEFAULTS = JneatSettings(
    generations=150,
    population=40,
    species=5,
    cursors=128,
    steps=88,
    borrowed=0.7,
    reward="smooth",
    gradient_steps=16,
    add_node=0.08,
    add_synapse=0.25,
    size_cost=3e-5,
    max_synapses=130,
)


def evolve(system: str, task: Task, settings: JneatSettings) -> Training:
    def learner(problem: Problem, seed: Any) -> Evolution:
        return Evolution(problem, settings, seed)

    return train_ensembles(system, task, settings, learner, settings.generations)


SYSTEM = System(
    name="jneat",
    summary="An evolved ensemble of three tiny networks for each class.",
    defaults=DEFAULTS,
    presets={"paper": PAPER},
    train=partial(evolve, "jneat"),
    detector=EvolvedDetector,
)
