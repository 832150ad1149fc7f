"""Comparing runs, and waiting for them."""

import time

from sedlab import archive


def outcome(run):
    """All that two runs with one seed must share, however they were broken up or spread out."""
    rows, _ = run.history()
    keys = sorted((row.fold, row.track, row.step) for row in rows)
    return {
        "history": [run.snapshot(track, step, fold) for fold, track, step in keys],
        "detectors": [archive.dumps(run.detector_of(fold)) for fold in run.spec.folds],
        "events": run.events.to_dict("records"),
        "scores": run.scores.to_dict(),
        "notes": sorted(run.notes),
    }


def steps(run):
    """The last stored step of each track."""
    return {row.track: row.step for row in run.history()[0]}


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)
    return value
