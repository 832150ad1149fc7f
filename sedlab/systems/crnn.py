"""The top-down system of Kothinti et al. (2019): events from a mean-teacher CRNN's posteriors."""

from sedlab.crnn import require_torch
from sedlab.systems.parts.boundaries_training import train_boundaries
from sedlab.systems.parts.crnn_data import single_class
from sedlab.systems.parts.crnn_detector import CrnnDetector
from sedlab.systems.parts.crnn_settings import PAPER_CRNN, CrnnSettings
from sedlab.systems.parts.crnn_training import Recipe, train_crnns
from sedlab.systems.system import System, Task, Training


def train(task: Task, settings: CrnnSettings) -> Training:
    require_torch()
    recipe = Recipe(settings.pooling, settings.pseudo_labels and bool(single_class(task.data.weak)))
    boundaries = (yield from train_boundaries(task, settings)) if recipe.pseudo_labels else None
    trained = yield from train_crnns(task, settings, [recipe], boundaries, draft=lambda drafts: drafts[0])
    return trained.detectors[0]


SYSTEM = System(
    name="crnn",
    summary="A convolutional recurrent network that also learns from weak and unlabelled clips.",
    defaults=CrnnSettings(),
    presets={"paper": PAPER_CRNN},
    train=train,
    detector=CrnnDetector,
    needs_times=False,
)
