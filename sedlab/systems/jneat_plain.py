"""J-NEAT without co-evolution: one population, whose networks read every input."""

from functools import partial

from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.systems.parts.evolving import PAPER, JneatSettings, evolve
from sedlab.systems.system import System

SYSTEM = System(
    name="jneat-plain",
    summary="One evolved network for each class.",
    defaults=JneatSettings(populations=1),
    presets={"paper": PAPER | {"populations": 1}},
    train=partial(evolve, "jneat-plain"),
    detector=EvolvedDetector,
)
