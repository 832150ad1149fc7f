"""J-NEAT without co-evolution: one population, whose networks read every input."""

from dataclasses import replace
from functools import partial

from sedlab.systems.jneat import DEFAULTS, PAPER, evolve
from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.systems.system import System

SYSTEM = System(
    name="jneat-plain",
    summary="One evolved network for each class.",
    defaults=replace(DEFAULTS, populations=1),
    presets={"paper": PAPER | {"populations": 1}},
    train=partial(evolve, "jneat-plain"),
    detector=EvolvedDetector,
)
