"""Holding detections against a reference: segment and event scores, matches, curves and intervals."""

from sedlab.scoring.official import score
from sedlab.scoring.rule import Rule
from sedlab.scoring.scorer import OUTCOMES, Scorer
from sedlab.scoring.scores import Counts, Scores, Tally

__all__ = ["OUTCOMES", "Counts", "Rule", "Scorer", "Scores", "Tally", "score"]
