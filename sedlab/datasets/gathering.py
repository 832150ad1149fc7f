"""From label tables to parts: finding and checking the audio that they list."""

import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from sedlab import audio, events
from sedlab.datasets.dataset import Part, Recording
from sedlab.datasets.labels import read_clips, read_rows
from sedlab.errors import SedlabError

SHOWN = 10  # problems of one kind that are spelled out for each part


@dataclass(frozen=True)
class Listing:
    """Rows of a label file, with their line numbers for an index, and the folder that their names start from.

    A column `audiopath` tells where the audio is if the name does not.
    The columns `group` and `clip_tags` go to the recordings.
    """

    table: Path
    rows: pd.DataFrame
    folder: Path

    @classmethod
    def of_events(cls, table: Path, folder: Path) -> "Listing":
        rows = read_rows(table)
        if (rows["filename"] == "").any():
            raise SedlabError(f"{table}: the table has no filename column")
        return cls(table, rows, folder)

    @classmethod
    def of_clips(cls, table: Path, folder: Path, classes: Collection[str] = ()) -> "Listing":
        return cls(table, read_clips(table, classes), folder)

    @classmethod
    def of_names(cls, names: Sequence[str], folder: Path) -> "Listing":
        return cls(folder, pd.DataFrame({"filename": names}), folder)

    @classmethod
    def beside(cls, table: Path, name: str, folder: Path) -> "Listing":
        """The label file of one recording, which it lists even if it is empty."""
        rows = read_rows(table)
        if rows["filename"].nunique() > 1:
            raise SedlabError(f"{table}: it stands for {name}, but has the events of several recordings")
        return cls(table, (rows if len(rows) else rows.reindex([0])).assign(filename=name), folder)

    def column(self, name: str) -> list:
        """Its cells, which are empty if there is no such column."""
        return self.rows[name].tolist() if name in self.rows else [""] * len(self.rows)

    def with_columns(self, **columns: object) -> "Listing":
        return Listing(self.table, self.rows.assign(**columns), self.folder)


@dataclass
class Gatherer:
    """Makes the parts of one data set, and notes what is wrong with them."""

    problems: list[str] = field(default_factory=list)

    def part(self, listings: Sequence[Listing]) -> Part:
        """Only the headers of the audio are read."""
        found, faults = _recordings(listings)
        self._note(list(faults.values()), "recordings cannot be read")
        labelled = [listing for listing in listings if "onset" in listing.rows]
        late = [fault for listing in labelled for fault in _overruns(listing, found)]
        self._note(late, "events lie past their recording's end")
        rows = events.joined((listing.rows for listing in labelled), columns=events.REFERENCE)
        rows = rows[list(events.REFERENCE)].dropna(subset="onset").astype(events.REFERENCE)
        lost = rows["filename"].isin(list(faults))
        kept, rest = (rows[which].reset_index(drop=True) for which in (~lost, lost))
        return Part(tuple(found.values()), kept, tuple(faults), rest)

    def _note(self, faults: list[str], kind: str) -> None:
        self.problems += faults[:SHOWN]
        if len(faults) > SHOWN:
            self.problems.append(f"{len(faults) - SHOWN:,} more {kind}")


def _recordings(listings: Sequence[Listing]) -> tuple[dict[str, Recording], dict[str, str]]:
    """By name, the recordings that can be read, and why the others cannot."""
    places: dict[str, tuple[Path, str | None]] = {}
    tags: dict[str, dict[str, None]] = defaultdict(dict)
    for listing in listings:
        columns = map(listing.column, ("filename", "audiopath", "group", "clip_tags"))
        for name, path, group, some in zip(*columns, strict=True):
            if name not in places:
                places[name] = Path(os.path.normpath(listing.folder / (path or name))), group or None
            tags[name].update(dict.fromkeys(some))
    found, faults = {}, {}
    for name, (path, group) in places.items():
        try:
            info = audio.info(path)
        except SedlabError as error:
            faults[name] = f"{error}; it is left out"
        else:
            found[name] = Recording(
                name, path, info.duration, info.rate, info.channels, group, tuple(tags[name])
            )
    return found, faults


def _overruns(listing: Listing, found: dict[str, Recording]) -> list[str]:
    """The events that lie well past their recording's end. If most do, the times are not in seconds."""
    rows = zip(listing.rows.index, *map(listing.column, ("filename", "onset", "offset")), strict=True)
    spans = [
        (line, found[name], onset, offset)
        for line, name, onset, offset in rows
        if name in found and onset >= 0
    ]
    late = [
        f"{listing.table}, line {line}: the event at {onset:g} to {offset:g} s lies past the recording's end "
        f"({recording.name} lasts {recording.duration:.1f} s)"
        for line, recording, onset, offset in spans
        if onset > recording.duration or offset > 1.1 * recording.duration + 1
    ]
    if 2 * len(late) > len(spans):
        raise SedlabError(f"{late[0]}, as do {len(late)} of {len(spans)} events; are the times in seconds?")
    return late
