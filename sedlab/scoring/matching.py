"""Which detections match which reference events.

Hits are a largest matching among pairs of one class whose times agree; substitutions are then taken from the
rest, first come first served. Which largest matching is picked can change the substitutions, so ties fall
as they do in sed_eval: by the order of the rows.
"""

import numpy as np

from sedlab.errors import SedlabError
from sedlab.scoring import kernels
from sedlab.scoring.rule import Rule

MAX_PAIRS = 10_000_000


def candidates(reference: np.ndarray, estimate: np.ndarray, rule: Rule) -> tuple[np.ndarray, np.ndarray]:
    """The estimate's and the reference's index in each pair whose times agree, sorted by the estimate's."""
    share = -1.0 if rule.onset_only else rule.offset_share
    room = 2 * estimate.shape[1]
    while True:
        pairs = np.empty((2, room), np.int64)
        if (count := kernels.close_pairs(reference, estimate, rule.collar, share, pairs)) <= room:
            return pairs[0, :count], pairs[1, :count]
        if room >= MAX_PAIRS:
            raise SedlabError(f"over {MAX_PAIRS:,} pairs of events lie within the {rule.collar:g} s collar")
        room = min(4 * room, MAX_PAIRS)


def largest_matching(left: np.ndarray, right: np.ndarray, lefts: int, rights: int) -> np.ndarray:
    """Each right event's mate, or -1, in a largest matching among pairs that are sorted by `left`."""
    left_mate, right_mate = np.full(lefts, -1, np.int64), np.full(rights, -1, np.int64)
    kernels.first_come(left, right, left_mate, right_mate)
    if not len(left) or left_mate[left].min() >= 0 or right_mate[right].min() >= 0:
        return right_mate
    starts = np.searchsorted(left, np.arange(lefts + 1))
    while True:
        work = np.full((8, max(len(left), lefts, rights) + 1), -1, np.int64)
        if not (count := kernels.lay_paths(starts, right, left_mate, right_mate, work)):
            return right_mate
        kernels.flip_paths(left, left_mate, right_mate, work, count)


def mates(
    found: np.ndarray, actual: np.ndarray, estimate_classes: np.ndarray, reference_classes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each reference row, the estimate row that is its hit, and the one that substitutes it; or -1.

    `found` and `actual` are the rows of the candidate pairs.
    """
    order = np.lexsort((found, actual))
    found, actual = found[order], actual[order]
    same = estimate_classes[found] == reference_classes[actual]
    hit = _hits(found[same], actual[same], len(reference_classes))
    estimate_mate = np.full(len(estimate_classes), -1, np.int64)
    estimate_mate[hit[hit >= 0]] = 0
    either = hit.copy()
    kernels.first_come(actual, found, either, estimate_mate)
    return hit, np.where(hit < 0, either, -1)


def _hits(found: np.ndarray, actual: np.ndarray, references: int) -> np.ndarray:
    """Detections choose in the order of their first pairs."""
    rows, firsts, inverse = np.unique(found, return_index=True, return_inverse=True)
    turns = np.argsort(firsts)
    left = np.argsort(turns)[inverse]
    order = np.argsort(left, kind="stable")
    return np.append(rows[turns], -1)[largest_matching(left[order], actual[order], len(rows), references)]
