"""Training the bottom-up system: the RBMs on unlabelled audio, then its constants on labelled audio."""

from collections.abc import Callable, Generator
from dataclasses import replace
from functools import partial

import numpy as np

from sedlab.salience import background
from sedlab.salience.analysis import Analysis
from sedlab.systems.detector import Detector
from sedlab.systems.parts.boundaries import Boundaries, Fitted
from sedlab.systems.parts.boundaries_fitting import fit_constants
from sedlab.systems.parts.boundaries_machines import StackTraining
from sedlab.systems.parts.boundaries_pieces import Piece, leading, shuffled_pieces
from sedlab.systems.parts.boundaries_settings import (
    SalienceSettings,
    first_analysis,
    first_constants,
    time_scale,
)
from sedlab.systems.system import Phase, Task


def train_boundaries(
    task: Task, settings: SalienceSettings, *, draft: Callable[[Boundaries], Detector] | None = None
) -> Generator[Phase, None, Boundaries]:
    """For a system to `yield from`. `draft` makes half-trained boundaries into a detector to show."""
    analysis = first_analysis(settings, task.data.train)
    start = Fitted(first_constants(settings, time_scale(task.data.train)))
    task.note(
        f"Salience has {analysis.hop * 1000:g} ms frames, and onsets at least {start.general.gap:g} s apart."
    )
    boundaries = Boundaries(analysis=analysis, derivative=start, kalman=start)
    if settings.rbm:
        training = StackTraining(
            _unlabelled(task, settings, analysis), settings, hop=analysis.hop, seed=task.seed
        )

        def so_far() -> Boundaries:
            return replace(
                boundaries, analysis=replace(analysis, stack=training.folded()), filters=training.filters()
            )

        drafted = None if draft is None else lambda: draft(so_far())
        yield Phase("RBM", [training.rbm], draft=drafted)
        training.start_crbms()
        yield Phase("CRBMs", training.crbms, draft=drafted)
        boundaries = so_far()
    fitted = fit_constants(task, settings, boundaries.analysis)
    return replace(boundaries, derivative=fitted["derivative"], kalman=fitted["kalman"])


def _unlabelled(task: Task, settings: SalienceSettings, analysis: Analysis) -> list[np.ndarray]:
    """Levels of the weakly labelled and unlabelled audio, as in the paper; failing that, of the rest."""
    data, rng = task.data, np.random.default_rng([task.seed, 4])
    pieces = shuffled_pieces((*data.weak.recordings, *data.unlabelled.recordings), analysis.reach, rng)
    pieces += shuffled_pieces(data.train.recordings, analysis.reach, rng)
    chosen = leading(pieces, settings.rbm_frames * analysis.hop)
    return task.map(partial(_levels, analysis), chosen, "Auditory spectrograms")


def _levels(analysis: Analysis, piece: Piece) -> np.ndarray:
    return background.levels(piece.ratios(analysis))
