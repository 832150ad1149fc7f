"""Writing label files. Their text is safe to open in a spreadsheet, and reads back as it was."""

import re
import uuid
from collections.abc import Iterable
from pathlib import Path, PurePath

import pandas as pd

from sedlab import events as tables
from sedlab.errors import SedlabError

FORMATS = {"dcase": ".tsv", "audacity": ".txt", "raven": ".Table.1.selections.txt"}


def spreadsheet_safe(text: str) -> str:
    """The text, after an apostrophe if a spreadsheet would take it for a formula. Reading removes it."""
    return f"'{text}" if re.match(r"'*[=+\-@]", text) else text


def label_file_name(recording: str | Path, format: str) -> str:
    """What the label file of one recording is usually called."""
    return PurePath(recording).stem + _suffix(format)


def write_labels(
    events: pd.DataFrame, path: str | Path, format: str = "dcase", *, recordings: Iterable[str] = ()
) -> None:
    """Write an event table. A DCASE table also lists those of `recordings` that have no event.

    An Audacity or Raven file holds the events of one recording.
    """
    _suffix(format)
    if format == "dcase":
        columns = [name for name in tables.ESTIMATE if name in events]
        write_table(_with_listed(events[columns], recordings), Path(path))
        return
    if events["filename"].nunique() > 1:
        raise SedlabError(f"{path}: a label file for {format.title()} holds the events of one recording only")
    events = events.dropna(subset="onset")
    if format == "audacity":
        write_table(events[["onset", "offset", "event_label"]], Path(path), header=False)
    else:
        write_table(_selections(events), Path(path))


def _with_listed(events: pd.DataFrame, recordings: Iterable[str]) -> pd.DataFrame:
    """The events, then a row with only the name of each recording that has none."""
    filled = set(events["filename"])
    bare = [name for name in recordings if name not in filled]
    return pd.concat([events, pd.DataFrame({"filename": bare})], ignore_index=True) if bare else events


def write_table(table: pd.DataFrame, path: Path, *, header: bool = True) -> None:
    """Write tab-separated text, whole or not at all."""
    table = table.map(lambda cell: spreadsheet_safe(cell) if isinstance(cell, str) else cell)
    scratch = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            table.to_csv(scratch, sep="\t", index=False, header=header, lineterminator="\n")
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise SedlabError(f"{path}: cannot be written ({error.strerror})") from None


def _suffix(format: str) -> str:
    if format not in FORMATS:
        raise SedlabError(f"there is no label format {format!r}: choose from {', '.join(FORMATS)}")
    return FORMATS[format]


def _selections(events: pd.DataFrame) -> pd.DataFrame:
    """Raven needs a frequency range; a detector has none, so every selection spans the audible one."""
    columns = {
        "Selection": range(1, len(events) + 1),
        "View": "Spectrogram 1",
        "Channel": 1,
        "Begin Time (s)": events["onset"].to_numpy(),
        "End Time (s)": events["offset"].to_numpy(),
        "Low Freq (Hz)": 0.0,
        "High Freq (Hz)": 20_000.0,
        "Annotation": events["event_label"].to_numpy(),
    }
    if "confidence" in events:
        columns["Confidence"] = events["confidence"].to_numpy()
    return pd.DataFrame(columns)
