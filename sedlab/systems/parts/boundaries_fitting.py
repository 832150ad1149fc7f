"""Fitting the constants of onsets and offsets to strongly labelled training audio."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from sedlab import cache, events, streams
from sedlab.salience.analysis import KINDS, ORDERS, Analysis, Kind
from sedlab.salience.onsets import Constants
from sedlab.scoring.rule import Rule
from sedlab.scoring.scorer import Scorer
from sedlab.systems.parts.boundaries import Fitted
from sedlab.systems.parts.boundaries_oracle import nearest, strongest_class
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
DOUBT = 0.4  # a change must gain this much F1 over the root of the event count: about a standard error
PAPERS = ("smoothing", "order", "threshold")
CANDIDATES: dict[str, Sequence[float]] = {
    "threshold": (-3, 1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 18, 22),
    "hold": (0.05, 0.1, 0.15, 0.25, 0.4, 0.7, 1.1, 1.5),
    "shortest": (0.02, 0.05, 0.1, 0.2, 0.5, 1),
    "excess": (0, 2, 5, 8, 12),
    "faint": (1, 12, 24),
    "depth": (8, 12, 16, 20, 25, 30, 100),
    "rise": (3, 5, 8, 12, 100),
    "window": (0.01, 0.03, 0.05, 0.1, 0.2),
    "height": (0, 1.1, 1.5, 2, 3, 5, 8),
    "smoothing": (0.01, 0.03, 0.05, 0.1, 0.2, 0.3),
    "order": ORDERS,
}

Grid = Mapping[str, Sequence[float]]


@dataclass(frozen=True, eq=False)
class Example:
    """A piece of training audio with at least one event."""

    curves: np.ndarray
    duration: float
    events: pd.DataFrame  # by onset


def fit_constants(task: Task, settings: SalienceSettings, analysis: Analysis) -> dict[Kind, Fitted]:
    """For each kind of salience: general constants, then each class's on the clips where it is strongest."""
    scale = time_scale(task.data.train)
    start, examples = first_constants(settings, scale), _examples(task, analysis)
    if not examples:
        return dict.fromkeys(KINDS, Fitted(start))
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
    counts = Counter(label for example in examples for label in example.events["event_label"])
    groups: dict[str, list[Example]] = {}
    for example in examples:
        groups.setdefault(str(strongest_class(example.events)), []).append(example)
    moves = [{name: value} for name in grid if name != "order" or kind == "kalman" for value in grid[name]]
    # Sounds in quick succession part only when both the hold and the depth shrink.
    pairs = [
        {"hold": hold, "depth": depth} for hold in grid.get("hold", ())[:3] for depth in grid["depth"][:4]
    ]
    general = _climb(_Judge(examples, analysis, kind, rule, counts), start, moves + pairs)
    moves = [move for move in moves if move.keys() <= set(own)]
    judges = {label: _Judge(groups[label], analysis, kind, rule, counts) for label in sorted(groups)}
    classes = {label: _climb(judge, general, moves) for label, judge in judges.items()}
    return Fitted(general, {label: fitted for label, fitted in classes.items() if fitted != general})


class _Judge:
    """The event F1 of some constants with oracle labels. An event weighs the less, the commoner its class."""

    def __init__(
        self, examples: list[Example], analysis: Analysis, kind: Kind, rule: Rule, counts: Mapping[str, int]
    ) -> None:
        self.examples, self.analysis, self.kind = examples, analysis, kind
        reference = events.joined(each.events.assign(filename=str(i)) for i, each in enumerate(examples))
        self.scorer = Scorer(reference, [str(i) for i in range(len(examples))], rule)
        self.codes, labels = pd.factorize(reference["event_label"])
        self.weights = {label: 1 / counts[label] for label in labels}
        # All examples on one time axis, so far apart that the nearest onset is always in the same one.
        self.apart = 3 * max(each.duration for each in examples)
        self.onsets = reference["filename"].to_numpy(int) * self.apart + reference["onset"].to_numpy()

    def __call__(self, constants: Constants) -> float:
        found = [self.analysis.pick(e.curves, e.duration, constants, self.kind).spans for e in self.examples]
        places = np.repeat(np.arange(len(found)), [len(spans) for spans in found])
        onsets, offsets, _ = np.concatenate(found).T
        codes = self.codes[nearest(self.onsets, places * self.apart + onsets)]
        total = np.zeros(3)
        for code, (label, weight) in enumerate(self.weights.items()):
            own = codes == code
            total += weight * np.array(
                self.scorer.class_counts(label, places[own], onsets[own], offsets[own])[1]
            )
        hits, reference, estimate = total
        return 2 * hits / (reference + estimate)


def _climb(judge: _Judge, best: Constants, moves: Sequence[Mapping[str, float]]) -> Constants:
    """Make the best of the `moves`, again and again, while it gains more than chance might."""
    margin, highest = DOUBT / np.sqrt(len(judge.onsets)), judge(best)
    while moves:
        changed = [best.updated(move) for move in moves]
        scores = [judge(constants) for constants in changed]
        if max(scores) <= highest + margin:
            break
        best, highest = changed[int(np.argmax(scores))], max(scores)
    return best


def _examples(task: Task, analysis: Analysis) -> list[Example]:
    train, rng = task.data.train, np.random.default_rng([task.seed, 3])
    pieces = shuffled_pieces(train.recordings, PIECE * analysis.reach, rng)
    labels = {piece: table for piece in pieces if len(table := piece.events(train))}
    chosen = leading(list(labels), FRAMES * analysis.hop)
    curves = task.map(partial(_curves, analysis), chosen, "Salience")
    return [Example(each, piece.duration, labels[piece]) for each, piece in zip(curves, chosen, strict=True)]


def _curves(analysis: Analysis, piece: Piece) -> np.ndarray:
    return cache.cached(
        piece.recording.path,
        (analysis, piece.start, piece.stop),
        lambda: streams.drain(analysis.curves(), [piece.ratios(analysis)]),
    )
