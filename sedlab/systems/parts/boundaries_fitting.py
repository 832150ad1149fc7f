"""Fitting the constants of onsets and offsets to strongly labelled training audio."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from sedlab import cache, events, streams
from sedlab.salience import background
from sedlab.salience.analysis import KINDS, ORDERS, Analysis, Kind
from sedlab.salience.onsets import Constants
from sedlab.scoring.rule import Rule
from sedlab.scoring.scorer import Scorer
from sedlab.systems.parts.boundaries import UNNAMED, Fitted
from sedlab.systems.parts.boundaries_oracle import strongest_class
from sedlab.systems.parts.boundaries_pieces import Piece, leading, shuffled_pieces
from sedlab.systems.parts.boundaries_settings import (
    TIMES,
    SalienceSettings,
    first_constants,
    given_times,
    time_scale,
)
from sedlab.systems.system import Task

FRAMES = 400_000  # to fit on, at most
PIECE = 6  # times the background's reach
FEWEST = 5  # events that a class needs for constants of its own
PAPERS = ("smoothing", "order", "threshold")
CANDIDATES: dict[str, Sequence[float]] = {
    "threshold": (-3, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 22),
    "hold": (0.05, 0.1, 0.15, 0.25, 0.4, 0.7, 1.1, 1.5),
    "shortest": (0.02, 0.05, 0.1, 0.2, 0.5, 1),
    "excess": (0, 2, 5, 8, 12),
    "depth": (12, 16, 20, 25, 30, 100),
    "rise": (3, 5, 8, 12, 100),
    "window": (0.01, 0.03, 0.05, 0.1, 0.2),
    "height": (0, 1.2, 1.5, 2, 3, 5, 8),
    "smoothing": (0.01, 0.03, 0.05, 0.1, 0.2, 0.3),
    "order": ORDERS,
}

Grid = Mapping[str, Sequence[float]]


@dataclass(frozen=True, eq=False)
class Example:
    curves: np.ndarray
    duration: float
    events: pd.DataFrame


def fit_constants(task: Task, settings: SalienceSettings, analysis: Analysis) -> dict[Kind, Fitted]:
    """For each kind of salience: general constants, then each class's on the clips where it is strongest."""
    scale = time_scale(task.data.train)
    start, examples = first_constants(settings, scale), _examples(task, analysis)
    grid = {
        name: [round(value * scale, 4) for value in values] if name in TIMES else values
        for name, values in CANDIDATES.items()
        if name not in given_times(settings)
    }
    own = {"all": list(grid), "paper": PAPERS, "none": ()}[settings.per_class]
    fit = partial(_fit, analysis, task.rule, examples, start, grid, own)
    return dict(zip(KINDS, task.map(fit, KINDS, "Fitting onsets and offsets"), strict=True))


def _fit(
    analysis: Analysis,
    rule: Rule,
    examples: list[Example],
    start: Constants,
    grid: Grid,
    own: Sequence[str],
    kind: Kind,
) -> Fitted:
    grid = {name: values for name, values in grid.items() if name != "order" or kind == "kalman"}
    descend = partial(_descend, analysis, rule, kind)
    general = descend(examples, start, grid)
    groups: dict[str, list[Example]] = {}
    for example in examples:
        if own and (label := strongest_class(example.events)) is not None:
            groups.setdefault(label, []).append(example)
    grid = {name: values for name, values in grid.items() if name in own}
    classes = {label: descend(groups[label], general, grid) for label in sorted(groups)}
    return Fitted(general, {label: fitted for label, fitted in classes.items() if fitted != general})


def _descend(
    analysis: Analysis, rule: Rule, kind: Kind, examples: list[Example], best: Constants, grid: Grid
) -> Constants:
    """Change one constant at a time, while the class-free event F1 gains more than a hit is worth."""
    count = sum(len(example.events) for example in examples)
    if count < FEWEST:
        return best
    named = (
        example.events.assign(filename=str(i), event_label=UNNAMED) for i, example in enumerate(examples)
    )
    scorer = Scorer(events.joined(named), [str(i) for i in range(len(examples))], rule)

    def f1(constants: Constants) -> float:
        found = [analysis.pick(each.curves, each.duration, constants, kind).spans for each in examples]
        recordings = np.repeat(np.arange(len(found)), [len(spans) for spans in found])
        return scorer.class_errors(UNNAMED, recordings, *np.concatenate(found).T[:2])["event_f1"] or 0.0

    highest, before = f1(best), None
    while best != before:
        before = best
        for name, values in grid.items():
            tried = {constants: f1(constants) for constants in (best.updated({name: v}) for v in values)}
            if max(tried.values()) > highest + 1 / count:
                best, highest = max(tried.items(), key=lambda pair: pair[1])
    return best


def _examples(task: Task, analysis: Analysis) -> list[Example]:
    """Pieces of the training part, those with events first, made as noisy as the weakly labelled audio."""
    train, rng = task.data.train, np.random.default_rng([task.seed, 3])
    pieces = shuffled_pieces(train.recordings, PIECE * analysis.reach, rng)
    labels = {piece: piece.events(train) for piece in pieces}
    chosen = leading(sorted(pieces, key=lambda piece: labels[piece].empty), FRAMES * analysis.hop)
    noise = _missing_noise(task, analysis, chosen, rng)
    items = [(piece, labels[piece]) for piece in chosen]
    curves = task.map(partial(_curves, analysis, noise), items, "Salience")
    return [Example(each, piece.duration, table) for each, (piece, table) in zip(curves, items, strict=True)]


def _missing_noise(task: Task, analysis: Analysis, strong: Sequence[Piece], rng: np.random.Generator) -> int:
    """By how many dB the strongly labelled audio stands out more from its background than the rest does.

    That audio is often synthetic, and cleaner than what the detector will hear.
    """
    recordings = (*task.data.weak.recordings, *task.data.unlabelled.recordings)
    sides = strong[:60], shuffled_pieces(recordings, PIECE * analysis.reach, rng)[:60]
    if min(map(len, sides)) < 20:
        return 0
    clean, real = (np.median(task.map(partial(_loudest, analysis), side, "Noise levels")) for side in sides)
    if (noise := round(clean - real)) < 3:
        return 0
    task.note(
        f"Onsets and offsets are fitted with {noise} dB more background, as in the weakly labelled audio."
    )
    return noise


def _loudest(analysis: Analysis, piece: Piece) -> float:
    return float(background.energy(piece.ratios(analysis)).max())


def _curves(analysis: Analysis, noise: int, item: tuple[Piece, pd.DataFrame]) -> np.ndarray:
    piece, labels = item

    def compute() -> np.ndarray:
        ratios = piece.ratios(analysis)
        named = labels.assign(event_label=UNNAMED)
        quiet = ~events.roll(named, [UNNAMED], frames=len(ratios), hop=analysis.hop)[:, 0]
        return streams.drain(analysis.curves(), [background.noisier(ratios, quiet, noise)])

    recipe = analysis, piece.start, piece.stop, noise, labels[["onset", "offset"]].to_numpy().tolist()
    return cache.cached(piece.recording.path, recipe, compute)
