"""The settings of one evolution. The defaults are the paper's, and our choice where it is silent."""

from dataclasses import dataclass, fields
from typing import Literal

import numpy as np

from sedlab.settings import Settings, setting


@dataclass(frozen=True, kw_only=True)
class EvolutionSettings(Settings):
    generations: int = setting(500, "Length of the evolution.", low=1, high=1_000_000)
    populations: int = setting(
        3, "Cooperating populations; an ensemble has one member of each.", low=1, high=16
    )
    population: int = setting(400, "Networks in each population.", low=4, high=20_000)
    cursors: int = setting(250, "Samples evaluated side by side.", low=1, high=4096)
    steps: int = setting(44, "Steps that the cursors take in a generation.", low=1, high=1024)
    borrowed: float = setting(0.0, "Share of the cursors that follow a random class.", low=0, high=1)
    full_input: bool = setting(False, "Give every population all the inputs, instead of a share.")
    symbiosis: bool = setting(False, "Let synapses read the outputs of an ensemble's earlier members.")
    reward: Literal["hits", "smooth"] = setting("hits", "Hits less false alarms, or less squared error.")
    retention: float = setting(
        0.1, "Share of its parents' energy that a network starts with.", low=0, high=0.99
    )
    size_cost: float = setting(0.0, "Fitness that each synapse costs.", low=0, high=1)
    max_synapses: int = setting(768, "An ensemble's networks grow to this many synapses at most.", low=1)
    gradient_steps: int = setting(0, "Gradient steps on the best ensemble in a generation.", low=0, high=1000)

    species: int = setting(
        10, "Species per population that the threshold is steered towards.", low=0, high=20_000
    )
    species_threshold: float = setting(1.0, "Distance within a species; fixed if species is 0.", low=0)
    patience: int = setting(20, "Generations that a species lasts outside the fittest tenth.", low=1)
    survival: float = setting(0.25, "Share of a species that breeds.", low=0.01, high=1)
    litter: int = setting(4, "Offspring of the fittest possible pair.", low=1, high=100)
    crossover: float = setting(0.6, "Chance that a child has two parents.", low=0, high=1)

    weight_rate: float = setting(0.4, "Chance that a weight is perturbed.", low=0, high=1)
    weight_step: float = setting(0.4, "Typical size of a perturbation.", low=0, high=100)
    add_node: float = setting(0.03, "Chance of a new hidden node.", low=0, high=1)
    add_bias: float = setting(0.005, "Chance of a new bias node.", low=0, high=1)
    add_input: float = setting(0.0, "Chance of reading one more input.", low=0, high=1)
    add_synapse: float = setting(0.1, "Chance of a new synapse.", low=0, high=1)
    remove_node: float = setting(0.02, "Chance of losing a node.", low=0, high=1)
    remove_synapse: float = setting(0.05, "Chance of losing a synapse.", low=0, high=1)
    change_activation: float = setting(0.04, "Chance that a node changes its activation.", low=0, high=1)

    def record(self) -> np.void:
        """The numeric settings, as compiled code reads them."""
        names = [field.name for field in fields(EvolutionSettings) if field.type in (int, float)]
        return np.array([tuple(getattr(self, name) for name in names)], [(name, "f8") for name in names])[0]
