"""The top-down system of Kothinti et al. (2019): events from a mean-teacher CRNN's posteriors."""

from dataclasses import dataclass

import numpy as np

from sedlab.crnn import require_torch
from sedlab.settings import setting
from sedlab.systems.parts.boundaries_training import train_boundaries
from sedlab.systems.parts.crnn_data import single_class
from sedlab.systems.parts.crnn_detector import CrnnDetector
from sedlab.systems.parts.crnn_settings import PAPER_CRNN, CrnnSettings
from sedlab.systems.parts.crnn_training import Recipe, train_crnns
from sedlab.systems.parts.refining import with_chooser
from sedlab.systems.parts.tuning import Marker
from sedlab.systems.system import System, Task, Training


@dataclass(frozen=True, kw_only=True)
class TopDownSettings(CrnnSettings):
    edges: bool = setting(True, "Also learn where each class begins and ends.")
    refine: bool = setting(True, "With a fitted decoding, choose events whole for the classes that gain.")


def train(task: Task, settings: TopDownSettings) -> Training:
    require_torch()
    pseudo_labels = settings.pseudo_labels and bool(single_class(task.data.weak))
    recipe = Recipe(settings.pooling, pseudo_labels, settings.edges)
    boundaries = (yield from train_boundaries(task, settings)) if pseudo_labels else None
    trained = yield from train_crnns(task, settings, [recipe], boundaries, draft=lambda drafts: drafts[0])
    detector = trained.detectors[0]
    if not (settings.refine and len(trained.held_out)):
        return detector
    posteriors = trained.posteriors[0]
    marker = Marker(trained.held_out, list(map(len, posteriors)), hop=detector.hop, rule=task.rule)
    return with_chooser(detector, task, marker, np.concatenate(posteriors))


SYSTEM = System(
    name="crnn",
    summary="A convolutional recurrent network that also learns from weak and unlabelled clips.",
    defaults=TopDownSettings(),
    presets={"paper": PAPER_CRNN | {"edges": False, "refine": False}},
    train=train,
    detector=CrnnDetector,
    needs_times=False,
)
