"""Holding detections against a reference: segment and event scores, matches, curves and intervals."""

from sedlab.scoring.analysis import NOTHING, bootstrap, confusion, precision_recall
from sedlab.scoring.official import score
from sedlab.scoring.polyphonic import PSDS1, PSDS2, Scenario, psds
from sedlab.scoring.rule import Rule
from sedlab.scoring.scorer import OUTCOMES, Scorer
from sedlab.scoring.scores import Counts, Scores, Tally

__all__ = [
    "NOTHING",
    "OUTCOMES",
    "PSDS1",
    "PSDS2",
    "Counts",
    "Rule",
    "Scenario",
    "Scorer",
    "Scores",
    "Tally",
    "bootstrap",
    "confusion",
    "precision_recall",
    "psds",
    "score",
]
