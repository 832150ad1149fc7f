"""Giving a detector a `Refiner`, for the classes where held-out recordings show a gain."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from sedlab.datasets.dataset import Dataset, Part
from sedlab.errors import SedlabError
from sedlab.scoring import Rule
from sedlab.systems.detector import Detector
from sedlab.systems.parts.boundaries_fitting import fit_constants
from sedlab.systems.parts.boundaries_settings import SalienceSettings, first_analysis
from sedlab.systems.parts.front import prepare, transformed
from sedlab.systems.parts.refiner import Refiner, blend
from sedlab.systems.parts.tuning import CAUTION, Marker, tune_decodings
from sedlab.systems.system import Task

SHARES = (0.0, 0.25, 0.5, 1.0)
D = TypeVar("D", bound=Detector)


def refine(detector: D, held_out: Part, rule: Rule | None = None) -> D:
    """A copy of any detector, with a refiner and decoder fitted to recordings that it has not seen."""
    if detector.decodes_whole:
        raise SedlabError(f"this {detector.system} detector uses salience boundaries already")
    scores = [detector.frame_scores(recording.path) for recording in held_out.recordings]
    return with_refiner(detector, Task(Dataset("held-out", "held-out", held_out), rule or Rule()), scores)


def with_refiner(detector: D, task: Task, scores: Sequence[np.ndarray]) -> D:
    """`scores` are held-out frame scores of the training recordings."""
    part, classes, settings = task.data.train, detector.classes, SalienceSettings(rbm=False, per_class="none")
    analysis = first_analysis(settings, part)
    prepare(task, analysis, part.recordings)
    refiner = Refiner(
        analysis, fit_constants(task, settings, analysis)["derivative"].general, (1.0,) * len(classes)
    )
    pulled = []
    for recording, own in zip(part.recordings, scores, strict=True):
        numbers = refiner.numbered(
            transformed(analysis, recording.path), duration=recording.duration, hop=detector.hop
        )
        pulled.append(refiner.refined(np.hstack([own, numbers[: len(own)]])))

    marker = Marker(part, [len(own) for own in scores], hop=detector.hop, rule=task.rule)
    plain, fully = np.concatenate(scores), np.concatenate(pulled)
    merits, tuned = np.zeros((len(SHARES), len(classes))), []
    for row, share in enumerate(SHARES):
        blended = blend(plain, fully, share)
        tuned.append(tune_decodings(marker, blended, classes))
        merits[row] = [marker.merit(*each) for each in zip(classes, blended.T, tuned[row], strict=True)]
    merits[0] += [CAUTION / max((part.events["event_label"] == label).sum(), 1) for label in classes]
    best = merits.argmax(axis=0)
    helped = [label for label, row in zip(classes, best, strict=True) if row]
    task.note(
        f"Salience boundaries refine {', '.join(helped) or 'no class'}, by the gain on held-out recordings."
    )
    return replace(
        detector,
        decodings=tuple(tuned[row][k] for k, row in enumerate(best)),
        refiner=replace(refiner, shares=tuple(SHARES[row] for row in best)) if helped else None,
    )
