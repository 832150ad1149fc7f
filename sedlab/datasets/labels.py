"""Reading label files: DCASE tables, Audacity label tracks, Raven selection tables and JAMS."""

import math
import re
import unicodedata
from collections.abc import Collection
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from sedlab import audio, events
from sedlab.datasets import times
from sedlab.datasets.sheets import MAX_ROWS, SYNONYMS, Sheet, read_sheet, read_text
from sedlab.errors import SedlabError

SUFFIXES = (".tsv", ".csv", ".txt", ".ann", ".jams")

_GUARD = re.compile(r"^'(?='*[=+\-@])")  # as `writing.spreadsheet_safe` adds it
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")
_NO_VALUE = {"", "nan", "na", "n/a", "#n/a", "null", "none", "-"}
_NOT_CLASSES = {"view", "selection", "channel", "beginfile", "endfile", "beginpath", "endpath", "notes"}
_NOT_CLASSES |= {
    "comment",
    "comments",
    "fold",
    "group",
    "audiopath",
    *SYNONYMS,
    *" ".join(SYNONYMS.values()).split(),
}


def read_labels(path: str | Path) -> pd.DataFrame:
    """The event table in a label file of any format, with `confidence` if the file has it.

    A recording that is listed without events has one row, with NaN for its times. `filename` is empty
    in formats that name no recording.
    """
    rows = read_rows(Path(path))
    return rows[[name for name in events.ESTIMATE if name in rows]].reset_index(drop=True)


def read_rows(path: Path) -> pd.DataFrame:
    """As `read_labels`, with the file's other columns too, as text, and with line numbers for an index."""
    if path.suffix.lower() == ".jams":
        return checked(_read_jams(path), f"{path}, event")
    sheet = read_sheet(path)
    if sheet.columns and not ("onset" in sheet.columns and sheet.columns.keys() & {"offset", "duration"}):
        lacking = "offset" if "onset" in sheet.columns else "onset"
        raise SedlabError(f"{path}: the table has no {lacking} column")
    if not sheet.lines:
        return events.table()
    onsets, offsets = _spans(sheet)
    known = {"filename": _names(sheet), "onset": onsets, "offset": offsets, "event_label": _classes(sheet)}
    if "confidence" in sheet.columns:
        text = pd.Series(sheet.columns["confidence"], dtype=str).str.replace(",", ".")
        known["confidence"] = pd.to_numeric(text, errors="coerce").to_numpy(float)
    others = {name: cells for name, cells in sheet.columns.items() if name != "confidence"}
    rows = pd.DataFrame(others | known, index=sheet.lines)
    if "selection" in rows:  # Raven lists a selection once for each view and channel
        rows = rows.drop_duplicates(["selection", "filename", "onset", "offset"])
    return checked(rows, f"{path}, line")


def read_clips(path: Path, classes: Collection[str] = ()) -> pd.DataFrame:
    """A table of whole recordings: `filename`, a tuple of `clip_tags`, and any `audiopath` and `group`.

    Commas part the tags, except inside a name that is one of `classes`.
    """
    sheet = read_sheet(path)
    if sheet.columns and "filename" not in sheet.columns:
        raise SedlabError(f"{path}: the table has no filename column")
    tags = [_tags(_class_name(cell), classes) for cell in _texts(sheet, "event_label")]
    columns = {name: sheet.columns[name] for name in ("audiopath", "group") if name in sheet.columns}
    return pd.DataFrame(columns | {"filename": _names(sheet), "clip_tags": tags}, index=sheet.lines)


def _tags(cell: str, classes: Collection[str]) -> tuple[str, ...]:
    parts, tags = cell.split(","), []
    while parts:
        whole = (
            size for size in range(min(len(parts), 8), 1, -1) if ",".join(parts[:size]).strip() in classes
        )
        size = next(whole, 1)
        tags.append(",".join(parts[:size]).strip())
        del parts[:size]
    return tuple(filter(None, tags))


def _texts(sheet: Sheet, column: str) -> list[str]:
    cells = sheet.columns.get(column, [""] * len(sheet.lines))
    texts = {}
    for cell in dict.fromkeys(cells):
        if _CONTROL.search(cell):
            raise sheet.error(
                cells.index(cell), f"{cell[:60]!r} holds a tab or a line break; is a quote left open?"
            )
        texts[cell] = _GUARD.sub("", cell)
    return [texts[cell] for cell in cells]


def _names(sheet: Sheet) -> list[str]:
    names = _texts(sheet, "filename")
    if "" in names and any(names):
        raise sheet.error(names.index(""), "the row has no filename")
    return [name.replace("\\", "/").removeprefix("./") for name in names]


def _classes(sheet: Sheet) -> list[str]:
    """The likeliest class column that is filled in or, failing that, the only other column with text."""
    columns = sheet.columns
    named = [name for name in ("event_label", *SYNONYMS["event_label"].split()) if any(columns.get(name, ()))]
    options = named[:1] or [
        name
        for name, cells in columns.items()
        if name not in _NOT_CLASSES and any(cell and not times.is_time(cell) for cell in cells)
    ]
    if len(options) > 1:
        raise SedlabError(f"{sheet.path}: which of {', '.join(options)} is the class? Call it event_label")
    return list(map(_class_name, _texts(sheet, options[0] if options else "event_label")))


def _class_name(text: str) -> str:
    """Names that look the same are the same."""
    return unicodedata.normalize("NFC", text.replace("\N{NO-BREAK SPACE}", " "))


def _spans(sheet: Sheet) -> tuple[np.ndarray, np.ndarray]:
    end = "offset" if "offset" in sheet.columns else "duration"
    decimal = times.meanings([*sheet.columns["onset"], *sheet.columns[end]])
    onsets, offsets = _seconds(sheet, "onset", decimal), _seconds(sheet, end, decimal)
    if end == "duration":
        offsets = (onsets + offsets).round(9)
    if "fileoffset" in sheet.columns and "filename" in sheet.columns:  # Raven's clock runs on across files
        starts = _seconds(sheet, "fileoffset", decimal)
        return starts, (starts + offsets - onsets).round(9)
    return onsets, offsets


def _seconds(sheet: Sheet, column: str, decimal: dict[str, bool]) -> np.ndarray:
    unit = sheet.units.get(column, "s")
    if not (scale := times.SECONDS.get(unit) or times.SECONDS.get(unit.removesuffix("s"))):
        raise SedlabError(f"{sheet.path}: the {column} is in {unit}; give it in seconds")
    values = np.full(len(sheet.lines), math.nan)
    for row, cell in enumerate(sheet.columns[column]):
        try:
            if cell.lower() not in _NO_VALUE:
                values[row] = times.parse(cell, decimal)
        except ValueError as error:
            raise sheet.error(row, f"the {column} {cell[:40]!r} {error}") from None
    return values if scale == 1 else (values * scale).round(9)


def checked(rows: pd.DataFrame, place: str) -> pd.DataFrame:
    """Rows that are events or list a recording without any. A message names `place` and a row's index."""
    onset, offset = rows["onset"].to_numpy(float), rows["offset"].to_numpy(float)
    names, labels = (
        np.array(list(map(str, rows[name].tolist())), object) for name in ("filename", "event_label")
    )
    bare = np.isnan(onset) & np.isnan(offset)
    bare[bare] = [label.lower() in _NO_VALUE for label in labels[bare]]
    named = any(labels[~bare])
    faults = {
        "the event has no onset": np.isnan(onset) & ~bare,
        "the event has no offset": np.isnan(offset) & ~bare,
        "the time {least} s is negative": (onset < 0) | (offset < 0),
        "the offset {offset} s is before its onset {onset} s": offset < onset,
        "the offset {offset} s is past the limit of {hours} hours; are the times in seconds?": (
            offset > audio.MAX_HOURS * 3600
        ),
        "the event has no class": (labels == "") & ~bare & named,
    }
    for cause, faulty in faults.items():
        if faulty.any():
            row = faulty.argmax()
            span = {"onset": onset[row], "offset": offset[row], "least": min(onset[row], offset[row])}
            raise SedlabError(f"{place} {rows.index[row]}: {cause.format(**span, hours=audio.MAX_HOURS)}")
    labels = np.where(bare, "", labels if named else events.UNNAMED)
    rows = rows.assign(filename=names, onset=onset, offset=offset, event_label=labels)
    return rows[~bare | (names != "")] if len(rows) else events.table()


class _Observation(msgspec.Struct):
    time: float
    duration: float
    value: Any = None


class _Annotation(msgspec.Struct):
    data: list[_Observation]


class _Jams(msgspec.Struct):
    annotations: list[_Annotation]


def _read_jams(path: Path) -> pd.DataFrame:
    """The observations whose value is a name or, as Scaper writes them, has a label and is no background."""
    try:
        jams = msgspec.json.decode(read_text(path), type=_Jams)
    except (msgspec.DecodeError, RecursionError) as error:
        raise SedlabError(f"{path}: not a JAMS file ({error})") from None
    rows = []
    for seen in (seen for annotation in jams.annotations for seen in annotation.data):
        value = seen.value if isinstance(seen.value, dict) else {"label": seen.value}
        if isinstance(value.get("label"), str) and value.get("role") != "background":
            label = _class_name(_CONTROL.sub(" ", value["label"]).strip())
            rows.append(("", seen.time, seen.time + seen.duration, label))
    if len(rows) > MAX_ROWS:
        raise SedlabError(f"{path}: a label file may have at most {MAX_ROWS:,} events")
    return events.table(rows).set_axis(range(1, len(rows) + 1))
