"""What every layout is read into."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from sedlab import events as tables
from sedlab.errors import SedlabError


@dataclass(frozen=True)
class Recording:
    """A readable audio file. `name` is its `filename` in event tables, and is unique in its data set."""

    name: str
    path: Path
    duration: float
    rate: int
    channels: int
    group: str | None = None  # a fold, site or day: no split may part the recordings of one group
    tags: tuple[str, ...] = ()  # the classes of a weakly labelled clip


@dataclass(frozen=True, eq=False)
class Part:
    """Some recordings and their reference events. A recording may have none."""

    recordings: tuple[Recording, ...] = ()
    events: pd.DataFrame = field(default_factory=tables.table)
    missing: tuple[str, ...] = ()  # listed in the labels, but without readable audio
    missing_events: pd.DataFrame = field(default_factory=tables.table)  # theirs, which nothing scores

    def __len__(self) -> int:
        return len(self.recordings)

    @property
    def duration(self) -> float:
        return sum(recording.duration for recording in self.recordings)

    @property
    def labels(self) -> pd.DataFrame:
        """Every event that the label files give, with or without its audio."""
        return tables.joined([self.events, self.missing_events], columns=tables.REFERENCE)

    def events_of(self, recording: Recording) -> pd.DataFrame:
        return self.events.iloc[self._rows.get(recording.name, [])]

    @cached_property
    def _rows(self) -> dict:
        return self.events.groupby("filename").indices

    def only(self, names: Iterable[str]) -> "Part":
        """The recordings of these names."""
        names = set(names)
        return Part(
            tuple(recording for recording in self.recordings if recording.name in names),
            self.events[self.events["filename"].isin(names)].reset_index(drop=True),
            tuple(name for name in self.missing if name in names),
            self.missing_events[self.missing_events["filename"].isin(names)].reset_index(drop=True),
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled recordings, in parts. A part that the data lacks is empty."""

    source: str  # what `load_dataset` takes to give this again: "demo", or an absolute path
    title: str  # for display; says so where the audio is synthetic
    train: Part
    test: Part = field(default_factory=Part)
    weak: Part = field(default_factory=Part)
    unlabelled: Part = field(default_factory=Part)
    # Each fold's names in `train`, and each subset's in `test` (such as DESED's "eval_dcase2018").
    folds: Mapping[int, tuple[str, ...]] = field(default_factory=dict)
    subsets: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    problems: tuple[str, ...] = ()  # what was wrong, but did not stop the loading
    group: str | None = None  # as `load_dataset` was given it

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The classes that can be learned: those of the training and weak parts, sorted."""
        tags = (tag for recording in self.weak.recordings for tag in recording.tags)
        return tuple(sorted({*self.train.events["event_label"], *tags}))

    def for_learning(self) -> "Dataset":
        """Without the test part's recordings, wherever they are listed, unless no others are labelled."""
        tested = {recording.path for recording in self.test.recordings}

        def untested(part: Part) -> Part:
            both = {recording.name for recording in part.recordings if recording.path in tested}
            return part.only({recording.name for recording in part.recordings} - both) if both else part

        blind = replace(self, test=Part(), subsets={})
        clean = replace(
            blind, train=untested(self.train), weak=untested(self.weak), unlabelled=untested(self.unlabelled)
        )
        return blind if self.train and clean.train.events.empty else clean

    def fold(self, number: int) -> "Dataset":
        """Fold `number` as the test part, and the other folds as the training part."""
        if number not in self.folds:
            have = f"its folds are {', '.join(map(str, self.folds))}" if self.folds else "it has no folds"
            raise SedlabError(f"{self.source}: there is no fold {number}; {have}")
        held = set(self.folds[number])
        rest = {*(recording.name for recording in self.train.recordings), *self.train.missing} - held
        return replace(self, train=self.train.only(rest), test=self.train.only(held), folds={}, subsets={})
