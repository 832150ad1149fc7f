"""Making runs small, comparing them, and waiting for them."""

import dataclasses
import time

from sedlab import archive, systems
from sedlab.runs.records import pack

SMALL = {
    "generations": 4,
    "population": 12,
    "add_node": 0.5,
    "updates": 3,
    "epochs": 2,
    "units": 4,
    "bands": 16,
    "networks": 1,
    "batches": 2,
    "rbm_units": 8,
    "crbm_units": 2,
    "rbm_epochs": 1,
    "rbm_frames": 500,
}


def small(system):
    """Settings under which a system trains in a moment."""
    fields = {field.name for field in dataclasses.fields(systems.get(system).defaults)}
    return {name: value for name, value in SMALL.items() if name in fields}


def outcome(run):
    """All that two runs with one seed must share, however they were broken up or spread out."""
    rows, _ = run.history()
    keys = sorted((row.fold, row.track, row.step) for row in rows)
    return {
        "history": [pack(run.snapshot(track, step, fold)) for fold, track, step in keys],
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
