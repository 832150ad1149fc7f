"""Segment and event scores of one long recording: sed_eval as it comes, `sedlab.score`, and the fast scorer.

The events are random, about 1.4 a second, and the estimate is the reference with its times jittered.
"""

import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from common import cores, print_table, seconds

from sedlab import events
from sedlab.scoring import Rule, Scorer, score

CASES = [(0.1, 6), (1, 6), (1, 90), (10, 90)]  # hours, classes
PEER_HOURS = 0.1  # sed_eval's time is quadratic, so it gets the shortest case only


def tables(hours: float, classes: int) -> tuple[pd.DataFrame, pd.DataFrame]:
    rng, count = np.random.default_rng(0), round(5000 * hours)
    onsets, lengths = np.sort(rng.uniform(1, 3600 * hours, count)), rng.uniform(0.1, 1, count)
    labels = rng.integers(classes, size=count).astype(str)
    reference = events.table(zip(["a.wav"] * count, onsets, onsets + lengths, labels, strict=True))
    jitter = rng.uniform(-0.3, 0.3, count)
    return reference, reference.assign(onset=onsets + jitter, offset=onsets + lengths + jitter)


def with_sed_eval(reference: pd.DataFrame, estimate: pd.DataFrame) -> None:
    with warnings.catch_warnings(action="ignore"):
        from sed_eval.sound_event import EventBasedMetrics, SegmentBasedMetrics

    classes = sorted(set(reference["event_label"]))
    for metrics in SegmentBasedMetrics(classes), EventBasedMetrics(classes, percentage_of_length=0.2):
        metrics.evaluate(reference.to_dict("records"), estimate.to_dict("records"))


def row(hours: float, classes: int) -> list[object]:
    reference, estimate = tables(hours, classes)
    scorer, cpu = Scorer(reference, ["a.wav"], Rule()), partial(seconds, clock=time.process_time)
    final = cpu(lambda: score(reference, estimate), repeats=1 if hours > 1 else 2)
    fast = cpu(lambda: scorer.scores(estimate))
    peer = f"{cpu(lambda: with_sed_eval(reference, estimate)):.2f} s" if hours <= PEER_HOURS else "not run"
    return [hours, classes, f"{len(reference):,}", peer, f"{final:.2f} s", f"{1000 * fast:.1f} ms"]


if __name__ == "__main__":
    with cores(1):
        header = ["Hours", "Classes", "Events", "sed_eval", "`sedlab.score`", "`Scorer.scores`"]
        print_table(header, (row(*case) for case in CASES))
