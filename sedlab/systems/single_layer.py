"""The yardstick for evolution: one learned sigmoid node for each class, on the inputs of `jneat`."""

from dataclasses import dataclass
from functools import partial

from sedlab.jneat.single_layer import SingleLayer
from sedlab.settings import setting
from sedlab.systems.parts.evolved import EvolvedDetector
from sedlab.systems.parts.evolving import PAPER_TINY, TinySettings, train_ensembles
from sedlab.systems.system import System, Task, Training


@dataclass(frozen=True, kw_only=True)
class SingleLayerSettings(TinySettings):
    generations: int = setting(12, "Passes over the training frames.", low=1, high=1_000_000)
    learning_rate: float | None = setting(
        None, "Of gradient descent; auto is Newton's method.", low=1e-6, high=10
    )


def train(task: Task, settings: SingleLayerSettings) -> Training:
    learner = partial(SingleLayer, rate=settings.learning_rate)
    return train_ensembles("single-layer", task, settings, learner, settings.generations)


SYSTEM = System(
    name="single-layer",
    summary="One learned sigmoid node for each class, on the same inputs as jneat.",
    defaults=SingleLayerSettings(),
    presets={"paper": PAPER_TINY | {"generations": 100, "learning_rate": 0.2}},
    train=train,
    detector=EvolvedDetector,
)
