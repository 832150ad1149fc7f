"""Taking a system's training to its end, without a run."""


def completed(training):
    """What the generator returns, its phases, and every snapshot on the way."""
    phases, snapshots = [], []
    while True:
        try:
            phases.append(next(training))
        except StopIteration as end:
            return end.value, phases, snapshots
        snapshots += [engine.step() for engine in phases[-1].engines for _ in range(engine.total)]
