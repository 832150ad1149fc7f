"""Small detectors, trained without a run."""

import functools

from support.training import completed

from sedlab import systems
from sedlab.datasets import load_dataset
from sedlab.systems.system import Task

QUICK = {
    "updates": 120,
    "units": 12,
    "context": 2,
    "generations": 8,
    "population": 20,
    "cursors": 32,
    "steps": 20,
}


def fit(data, system="jneat", preset=None, **changes):
    """The detector, and every snapshot on the way to it."""
    chosen = systems.get(system)
    quick = {name: value for name, value in QUICK.items() if hasattr(chosen.defaults, name)}
    task = Task(data.for_learning(), watched=data.test)
    detector, _, snapshots = completed(chosen.train(task, chosen.settings(preset, quick | changes)))
    return detector, snapshots


@functools.cache
def fitted(folder, system="jneat", preset=None):
    return fit(load_dataset(folder), system, preset)[0]
