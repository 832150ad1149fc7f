"""From label tables to parts: finding and checking the audio that they list."""

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from sedlab import audio, events
from sedlab.datasets.dataset import Part, Recording
from sedlab.datasets.labels import read_clips, read_rows
from sedlab.errors import SedlabError

SHOWN = 10  # problems of one kind that are spelled out for each table


@dataclass(frozen=True)
class Listing:
    """Rows of a label file, with their line numbers for an index, and the folder that their names start from.

    A column `audiopath` tells where the audio is if the name does not.
    The columns `group` and `tags` go to the recordings.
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
        return cls(folder, pd.DataFrame({"filename": names, "tags": [()] * len(names)}), folder)

    @classmethod
    def beside(cls, table: Path, name: str, folder: Path) -> "Listing":
        """The label file of one recording, which it lists even if it is empty."""
        rows = read_rows(table)
        if rows["filename"].nunique() > 1:
            raise SedlabError(f"{table}: it stands for {name}, but has the events of several recordings")
        return cls(table, (rows if len(rows) else rows.reindex([0])).assign(filename=name), folder)

    def with_columns(self, **columns: object) -> "Listing":
        return Listing(self.table, self.rows.assign(**columns), self.folder)


@dataclass
class Gatherer:
    """Makes the parts of one data set, and notes what is wrong with them."""

    problems: list[str] = field(default_factory=list)

    def part(self, listings: Sequence[Listing]) -> Part:
        found: dict[str, Recording] = {}
        listed: dict[str, None] = {}
        tables = []
        for listing in listings:
            found |= self._recordings(listing, listed)
            listed |= dict.fromkeys(listing.rows["filename"].tolist())
            if "tags" not in listing.rows:
                tables.append(self._events(listing, found))
        missing = tuple(name for name in listed if name not in found)
        labels = events.joined(tables, columns=events.REFERENCE)
        heard = ~labels["filename"].isin(missing)
        kept, lost = (labels[rows].reset_index(drop=True) for rows in (heard, ~heard))
        return Part(tuple(found.values()), kept, missing, lost)

    def _recordings(self, listing: Listing, known: Collection[str]) -> dict[str, Recording]:
        rows = listing.rows
        tags: dict[str, dict[str, None]] = {}
        for name, some in zip(rows["filename"].tolist(), rows.get("tags", ()), strict=False):
            tags.setdefault(name, {}).update(dict.fromkeys(some))
        found, faults = {}, []
        for row in rows.drop_duplicates("filename").to_dict("records"):
            if (name := row["filename"]) in known:
                continue
            path = Path(os.path.normpath(listing.folder / (row.get("audiopath") or name)))
            try:
                info = audio.info(path)
            except SedlabError as error:
                faults.append(f"{error}; it is left out")
                continue
            group, own = row.get("group") or None, tuple(tags.get(name, ()))
            found[name] = Recording(name, path, info.duration, info.rate, info.channels, group, own)
        self._note(listing, faults, "recordings cannot be read")
        return found

    def _events(self, listing: Listing, found: dict[str, Recording]) -> pd.DataFrame:
        """A few events may overrun their recording; most may not."""
        rows = listing.rows[list(events.REFERENCE)].dropna(subset="onset")
        durations = [found[name].duration if name in found else None for name in rows["filename"].tolist()]
        rows = rows.assign(end=pd.Series(durations, rows.index, float))
        late = rows[(rows["onset"] > rows["end"]) | (rows["offset"] > 1.1 * rows["end"] + 1)]
        faults = [
            f"{listing.table}, line {line}: the event at {onset:g} to {offset:g} s lies past the "
            f"recording's end ({name} lasts {end:.1f} s)"
            for line, name, onset, offset, _, end in late.itertuples()
        ]
        if 2 * len(late) > rows["end"].count():
            raise SedlabError(
                f"{faults[0]}, as do {len(late)} of {len(rows)} events; are the times in seconds?"
            )
        self._note(listing, faults, "events lie past their recording's end")
        return rows.drop(columns="end")

    def _note(self, listing: Listing, faults: list[str], kind: str) -> None:
        self.problems += faults[:SHOWN]
        if len(faults) > SHOWN:
            self.problems.append(f"{listing.table}: {len(faults) - SHOWN:,} more {kind}")
