"""Looking behind a score: what is confused with what, what other thresholds give, and how sure it is."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from sedlab.decoding import Decoding, find_spans, in_seconds
from sedlab.scoring.scorer import Scorer

NOTHING = ""  # in a confusion matrix, the class of the side that has no event
THRESHOLDS = np.arange(1, 50) / 50
MEASURES = ("segment", "event")


def confusion(matches: pd.DataFrame) -> pd.DataFrame:
    """The rows of `Scorer.match`, counted by reference class (rows) and estimated class (columns).

    The last column, `NOTHING`, holds the misses, and the last row the false alarms.
    """
    sides = [matches[f"{side}_label"].fillna(NOTHING) for side in ("reference", "estimate")]
    classes = pd.Index([*sorted({*sides[0], *sides[1]} - {NOTHING}), NOTHING])
    counts = np.zeros((len(classes), len(classes)), int)
    np.add.at(counts, tuple(map(classes.get_indexer, sides)), 1)
    return pd.DataFrame(counts, classes.rename("reference"), classes.rename("estimate"))


def precision_recall(
    scorer: Scorer,
    label: str,
    frame_scores: Mapping[str, np.ndarray],
    *,
    hop: float,
    durations: Mapping[str, float],
    decoding: Decoding,
) -> pd.DataFrame:
    """One class's precision, recall and F1 at each of `THRESHOLDS`, with the rest of `decoding` as it is.

    `frame_scores` has the class's scores, (frames,), for each of the scorer's recordings.
    """
    curves = [np.ascontiguousarray(frame_scores[name], np.float32) for name in scorer.recordings]
    ends = np.array([durations[name] for name in scorer.recordings])
    rows = []
    for threshold in THRESHOLDS:
        options = replace(decoding, threshold=threshold).in_frames(hop)
        spans = [find_spans(curve, *options) for curve in curves]
        recording = np.repeat(np.arange(len(spans)), [len(some) for some in spans])
        onset, offset, _ = in_seconds(np.concatenate([np.empty((0, 3)), *spans]), hop, ends[recording]).T
        counts = scorer.class_counts(label, recording, onset, offset)
        rows.append({"threshold": threshold} | _figures(counts, "precision", "recall", "f1"))
    return pd.DataFrame(rows)


def bootstrap(
    scorer: Scorer, estimate: pd.DataFrame, *, seed: int = 0, draws: int = 1000, level: float = 0.95
) -> pd.DataFrame:
    """Each overall figure's `value`, and the `low` and `high` of its percentile interval over recordings.

    Recordings are drawn with replacement. One recording gives no interval: NaN.
    """
    breakdown, count = scorer.breakdown(estimate), len(scorer.recordings)
    rng = np.random.default_rng(seed)

    def figures(drawn: np.ndarray) -> dict[str, float]:
        return _figures(breakdown.tallies(np.bincount(drawn, minlength=count)), "er", "f1", "macro_f1")

    values = figures(np.arange(count))
    drawn = [figures(rng.integers(count, size=count)) for _ in range(draws if count > 1 else 0)]
    samples = pd.DataFrame(drawn, columns=list(values), dtype=float)
    low, high = samples.quantile((1 - level) / 2), samples.quantile((1 + level) / 2)
    return pd.DataFrame({"value": pd.Series(values), "low": low, "high": high})


def _figures(measured: tuple[object, object], *names: str) -> dict[str, float]:
    pairs = zip(MEASURES, measured, strict=True)
    return {f"{measure}_{name}": getattr(counts, name) for measure, counts in pairs for name in names}
