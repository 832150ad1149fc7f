"""J-NEAT: for each class, three cooperating populations evolve an ensemble of tiny networks."""

from functools import partial

from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.systems.parts.evolving import PAPER, JneatSettings, evolve
from sedlab.systems.system import System

SYSTEM = System(
    name="jneat",
    summary="An evolved ensemble of three tiny networks for each class.",
    defaults=JneatSettings(),
    presets={"paper": PAPER},
    train=partial(evolve, "jneat"),
    detector=EvolvedDetector,
)
