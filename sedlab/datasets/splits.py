"""Splitting recordings into folds, with whole groups together and the classes spread evenly."""

from collections import Counter

import numpy as np

from sedlab.datasets.dataset import Part


def inner_folds(part: Part, count: int, *, seed: int = 0) -> list[tuple[Part, Part]]:
    """Pairs of recordings to fit on and recordings held out; each recording is held out once.

    A group (a fold, site or day) is never parted, so there may be fewer than `count`: none, with one group.
    """
    names = {recording.name for recording in part.recordings}
    return [(part.only(names - set(held)), part.only(held)) for held in fold_names(part, count, seed=seed)]


def fold_names(part: Part, count: int, *, seed: int = 0) -> list[tuple[str, ...]]:
    """The names in each fold. Large groups go first, each to the fold with least of what it brings."""
    groups: dict[tuple[str | None, str], list[str]] = {}
    for recording in part.recordings:
        alone = recording.name if recording.group is None else ""
        groups.setdefault((recording.group, alone), []).append(recording.name)
    members = list(groups.values())
    if (count := min(count, len(members))) < 2:
        return []
    shares = _shares(part, members)
    sizes = shares.max(axis=1) * np.random.default_rng(seed).uniform(0.5, 1, len(members))
    held = np.zeros((count, shares.shape[1]))
    folds: list[list[str]] = [[] for _ in range(count)]
    for group in np.argsort(-sizes):
        fold = np.argmin(held @ shares[group])
        held[fold] += shares[group]
        folds[fold] += members[group]
    return [tuple(sorted(names)) for names in folds]


def _shares(part: Part, members: list[list[str]]) -> np.ndarray:
    """Each group's share of the audio and of each class's events: (groups, 1 + classes)."""
    group_of = {name: group for group, names in enumerate(members) for name in names}
    counts = Counter(zip(part.events["filename"].tolist(), part.events["event_label"].tolist(), strict=True))
    counts.update((recording.name, tag) for recording in part.recordings for tag in recording.tags)
    columns = {label: column for column, label in enumerate(sorted({label for _, label in counts}), 1)}
    amounts = np.zeros((len(members), 1 + len(columns)))
    for recording in part.recordings:
        amounts[group_of[recording.name], 0] += recording.duration
    for (name, label), amount in counts.items():
        amounts[group_of[name], columns[label]] += amount
    shares = amounts / amounts.sum(axis=0)
    shares[:, 0] *= np.sqrt(max(len(columns), 1))  # the audio weighs as much as all classes together
    return shares
