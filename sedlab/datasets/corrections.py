"""Correcting a data set's labels, with undo. The original files are never touched."""

import math
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import msgspec
import pandas as pd

from sedlab import archive
from sedlab import events as tables
from sedlab.datasets.dataset import Dataset, Part
from sedlab.datasets.plain import TITLE
from sedlab.datasets.writing import write_table
from sedlab.errors import SedlabError


class Event(NamedTuple):
    """A reference event or a detection."""

    filename: str
    onset: float
    offset: float
    event_label: str


@dataclass(frozen=True)
class Correction:
    """One decision about `event`, and what it changed in the labels: possibly nothing."""

    action: str  # "accept", "reject", "relabel" or "resize"
    event: Event
    removed: Event | None
    added: Event | None


class Corrections:
    """The training and test labels of a data set, as a list of decisions changes them.

    With a `journal`, every decision is kept in that file at once, and those that it holds are made again.
    """

    def __init__(self, dataset: Dataset, *, journal: Path | None = None) -> None:
        self.dataset, self._journal = dataset, journal
        self._history: list[Correction] = []
        self._durations = {
            one.name: one.duration for one in (*dataset.train.recordings, *dataset.test.recordings)
        }
        tested = dataset.test.events
        tested = tested[~tested["filename"].isin([recording.name for recording in dataset.train.recordings])]
        rows = tables.joined([dataset.train.events, tested], columns=tables.REFERENCE)[list(tables.REFERENCE)]
        self._events = list(map(Event._make, rows.to_numpy().tolist()))
        if journal and journal.exists():
            self._replay(journal)

    @property
    def history(self) -> tuple[Correction, ...]:
        return tuple(self._history)

    @property
    def events(self) -> pd.DataFrame:
        """The labels as they now stand."""
        return tables.table(sorted(self._events))

    def accept(self, event: Event) -> None:
        """The event is real: a detection joins the labels, and a reference event stays."""
        self._decide("accept", event, event)

    def reject(self, event: Event) -> None:
        """The event is not real: a reference event leaves the labels, and a detection stays out."""
        self._decide("reject", event, None)

    def relabel(self, event: Event, label: str) -> None:
        """The event is real, but of another class, which may be new."""
        if not label.strip().isprintable() or not label.strip():
            raise SedlabError(f"a class needs a name on one line, not {label!r}")
        self._decide("relabel", event, Event(*event)._replace(event_label=label.strip()))

    def resize(self, event: Event, onset: float, offset: float) -> None:
        """The event is real, but starts or ends elsewhere. It is cut at the recording's end."""
        end = self._durations.get(event[0], math.inf)
        if not (0 <= onset <= offset and onset <= end):
            raise SedlabError(
                f"{event[0]} lasts {end:g} s: an event cannot run from {onset:g} to {offset:g} s"
            )
        self._decide("resize", event, Event(*event)._replace(onset=onset, offset=min(offset, end)))

    def undo(self) -> Correction | None:
        """Take back the last decision, if there is one."""
        if not self._history:
            return None
        last = self._history.pop()
        self._exchange(last.added, last.removed)
        self._record()
        return last

    def save(self, folder: str | Path) -> Path:
        """Write a new plain data set that points to the same audio, with the same parts, folds and groups."""
        folder, dataset = Path(folder), self.dataset
        try:
            folder.mkdir(parents=True)
        except OSError as error:
            raise SedlabError(f"{folder}: corrections need a new folder ({error.strerror})") from None
        try:
            (folder / TITLE).write_text(f"{dataset.title.removesuffix(', corrected')}, corrected\n", "utf-8")
            for name in ("test", "weak", "unlabelled", "train"):
                if name == "train" or getattr(dataset, name).recordings:
                    write_table(self._table(name), folder / f"{name}.tsv")
        except (OSError, SedlabError) as error:
            shutil.rmtree(folder, ignore_errors=True)
            raise SedlabError(f"{folder}: the corrections were not saved ({error})") from None
        return folder

    def _decide(self, action: str, event: Event, result: Event | None) -> None:
        event = Event(*event)
        if event.filename not in self._durations:
            raise SedlabError(f"{event.filename} is not a labelled recording of {self.dataset.title}")
        removed = event if event != result and event in self._events else None
        added = None if result in self._events else result
        self._exchange(removed, added)
        self._history.append(Correction(action, event, removed, added))
        self._record()

    def _record(self) -> None:
        if self._journal:
            self._journal.parent.mkdir(parents=True, exist_ok=True)
            archive.write_json(self._journal, self._history)

    def _replay(self, journal: Path) -> None:
        """The labels may have been edited since, so a change is made only where it still applies."""
        try:
            decisions = msgspec.json.decode(journal.read_bytes(), type=list[Correction])
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise SedlabError(f"{journal}: damaged ({error}): move it away to begin afresh") from None
        for old in (one for one in decisions if one.event.filename in self._durations):
            removed = old.removed if old.removed in self._events else None
            added = None if old.added in self._events else old.added
            self._exchange(removed, added)
            self._history.append(Correction(old.action, old.event, removed, added))

    def _exchange(self, old: Event | None, new: Event | None) -> None:
        if old:
            self._events.remove(old)
        if new:
            self._events.append(new)

    def _table(self, name: str) -> pd.DataFrame:
        """Recordings keep their names and their order, so that runs on both data sets can be compared."""
        part: Part = getattr(self.dataset, name)
        rows = [(one.name, ",".join(one.tags), one.group, str(one.path)) for one in part.recordings]
        rows += [(missing, "", None, "") for missing in part.missing]
        table = pd.DataFrame(rows, columns=["filename", "event_labels", "group", "audio_path"])
        if name != "weak":
            table = table.drop(columns="event_labels")
        if name == "train" and self.dataset.folds:
            fold_of = {held: number for number, names in self.dataset.folds.items() for held in names}
            table["fold"] = [fold_of.get(one, min(self.dataset.folds)) for one in table["filename"]]
        if name in ("train", "test"):
            labels = tables.joined([self.events, part.missing_events], columns=tables.REFERENCE)
            columns = list(dict.fromkeys([*tables.REFERENCE, *table]))
            table = table.merge(labels, how="left", on="filename")[columns]
        return table if "fold" in table or table["group"].notna().any() else table.drop(columns="group")
