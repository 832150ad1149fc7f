"""Small detectors, trained without a run."""

import functools
from dataclasses import replace

from sedlab import systems
from sedlab.datasets import Part, load_dataset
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
    task = Task(replace(data, test=Part()), watched=data.test)
    training, snapshots = chosen.train(task, chosen.settings(preset, quick | changes)), []
    try:
        while phase := next(training):
            snapshots += [engine.step() for engine in phase.engines for _ in range(engine.total)]
    except StopIteration as end:
        return end.value, snapshots


@functools.cache
def fitted(folder, system="jneat", preset=None):
    return fit(load_dataset(folder), system, preset)[0]
