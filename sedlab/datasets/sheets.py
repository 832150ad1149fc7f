"""Text tables as people save them, cut into named columns. What the cells mean is left to `labels`."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice, pairwise, takewhile
from pathlib import Path
from typing import Any

from sedlab import audio
from sedlab.datasets.times import is_time
from sedlab.errors import SedlabError

MAX_ROWS = 1_000_000
MAX_BYTES = 256 * 2**20
DELIMITERS = "\t;|, "
WIDTH = 200  # columns that are looked at
GLANCE = 100  # rows that decide the delimiter and, without a header, the columns
TITLES = 30  # rows among which the header is sought

# What a header may call each column, without case, punctuation or unit; the likeliest first.
SYNONYMS = {
    "filename": "filename file audiofile audiofilename soundfile soundfiles wavfile recording beginpath "
    "beginfile filepath path audio clip",
    "onset": "onset eventonset begintime starttime onsettime start begin tmin from",
    "offset": "offset eventoffset endtime stoptime offsettime end stop tmax to",
    "duration": "duration deltatime length",
    "event_label": "eventlabel eventlabels label labels class classname classes species annotation "
    "commonname event eventtype calltype category tag tags name",
    "confidence": "confidence score probability",
}
_UNIT = re.compile(r"[\W_]+(s|secs?|seconds?|ms|msec|milliseconds?|min|minutes?|samples?|frames?)\W*$")

Row = tuple[int, list[str]]  # a line number and its cells


@dataclass(frozen=True)
class Sheet:
    """Columns of stripped text. Those of `SYNONYMS` go by that name, the others by their `key`."""

    path: Path
    lines: list[int]
    columns: dict[str, list[str]]
    units: dict[str, str]  # of the columns whose header states one

    def error(self, row: int, cause: str) -> SedlabError:
        return SedlabError(f"{self.path}, line {self.lines[row]}: {cause}")


def key(heading: str) -> str:
    """`Begin Time (s)` is `begintime`."""
    return re.sub(r"[\W_]", "", _UNIT.sub("", heading[:100].casefold()))


def read_text(path: Path) -> str:
    try:
        if not path.is_file():
            raise SedlabError(f"{path}: {'a folder, not a label file' if path.is_dir() else 'no such file'}")
        if path.stat().st_size > MAX_BYTES:
            raise SedlabError(f"{path}: a label file may have at most {MAX_BYTES // 2**20} MB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise SedlabError(f"{path}: not UTF-8 text; save it as a table in that encoding") from None
    except OSError as error:
        raise SedlabError(f"{path}: {error.strerror}") from None


def read_sheet(path: Path) -> Sheet:
    text = read_text(path)
    if "\0" in text:
        raise SedlabError(f"{path}: not UTF-8 text; save it as a table in that encoding")
    if text.count("\n") > MAX_ROWS + 1:
        raise SedlabError(f"{path}: a label file may have at most {MAX_ROWS:,} rows")
    start = "\n".join(text.lstrip().split("\n", GLANCE)[:GLANCE])
    delimiter = max(DELIMITERS, key=lambda delimiter: _fit(start, delimiter))
    rows = _rows(path, text, delimiter)
    if (at := _header_place([cells for _, cells in rows[:TITLES]])) is not None:
        return _with_header(path, rows[at], rows[at + 1 :])
    body = _below_titles(path, [row for row in rows if not _is_remark(row[1])])
    return _without_header(path, _rejoined(body) if delimiter == " " else body)


def _header_place(rows: list[list[str]]) -> int | None:
    """The row that names most columns, above the first event."""
    above = takewhile(lambda cells: _is_comment(cells) or sum(map(is_time, cells)) < 2, rows)
    named = {at: len(_roles(cells)) for at, cells in enumerate(above) if _is_header(cells)}
    return max(named, key=named.__getitem__, default=None)


def _below_titles(path: Path, rows: list[Row]) -> list[Row]:
    """A row above the first event is a title only if it cannot be a header, or an event with a fault."""
    first = next((at for at, (_, cells) in enumerate(rows) if _is_data(cells)), None)
    if first is None:
        if rows:
            raise _unknown_header(path, rows[0])
        return []
    data = rows[first][1]
    for at, row in enumerate(rows[:first]):
        if any(is_time(cell) and is_time(below) for cell, below in zip(row[1], data, strict=False)):
            return rows[at:]
        if sum(map(bool, row[1])) >= max(sum(map(bool, data)), 2):
            raise _unknown_header(path, row)
    return rows[first:]


def _rejoined(rows: list[Row]) -> list[Row]:
    """Where spaces part the cells, the words after the times are one class."""
    joined = []
    for line, cells in rows:
        end = next((at + 2 for at, pair in enumerate(pairwise(cells)) if all(map(is_time, pair))), len(cells))
        joined.append((line, [*cells[:end], " ".join(cells[end:]).strip()]))
    return joined


def _unknown_header(path: Path, row: Row) -> SedlabError:
    found = " ".join(" ".join(row[1]).split())[:80]
    return SedlabError(
        f"{path}, line {row[0]}: expected the columns filename, onset, offset and event_label, not {found!r}"
    )


def _fit(start: str, delimiter: str) -> tuple[int, int]:
    """How well a delimiter cuts the first lines: by the columns that a header names, then by the rows."""
    lines = [[line[:2000]] for line in start.split("\n") if line.strip()]
    rows = [[cell.strip() for cell in next(csv.reader(line, **_dialect(delimiter)))] for line in lines]
    header = _header_place(rows[:TITLES])
    named = 0 if header is None else len(_roles(rows[header]))
    timed = sum(any(is_time(a) and is_time(b) for a, b in pairwise(cells)) for cells in rows)
    listed = any(_is_audio_name(cell) for cells in rows for cell in cells)
    if delimiter == " " and (named == 1 or not (named or timed)):
        return 0, 0  # a title, or a file name with spaces
    return named, 0 if named else 2 * (timed > len(rows) / 4) + listed + (timed > 0)


def _dialect(delimiter: str, **options: int) -> dict[str, Any]:
    return {"delimiter": delimiter, "skipinitialspace": True, **options}


def _rows(path: Path, text: str, delimiter: str, quoting: int = csv.QUOTE_MINIMAL) -> list[Row]:
    """Every row but blank ones and Audacity's frequency ranges, which start with a backslash."""
    reader = csv.reader(io.StringIO(text), **_dialect(delimiter, strict=True, quoting=quoting))
    rows: list[Row] = []
    line = 1
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if any(cells) and cells[0] != "\\":
                rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        if delimiter == "\t" and quoting != csv.QUOTE_NONE:  # to Audacity and Raven a quote is just text
            return _rows(path, text, delimiter, csv.QUOTE_NONE)
        raise SedlabError(f"{path}, line {line}: the row cannot be cut into cells ({error})") from None
    return rows


def _roles(header: list[str]) -> dict[str, int]:
    """The column that plays each role."""
    keys = [key(heading) for heading in header[:WIDTH]]
    found = {role: [word for word in words.split() if word in keys] for role, words in SYNONYMS.items()}
    return {role: keys.index(words[0]) for role, words in found.items() if words}


def _is_header(cells: list[str]) -> bool:
    return not _is_data(cells) and bool(_roles(cells).keys() & {"filename", "onset"})


def _is_data(cells: list[str]) -> bool:
    return not _is_comment(cells) and (sum(map(is_time, cells)) >= 2 or any(map(_is_audio_name, cells)))


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("#", "```")) and not _is_audio_name(cells[0])


def _is_audio_name(cell: str) -> bool:
    return cell.lower().endswith(audio.SUFFIXES)


def _with_header(path: Path, header: Row, body: list[Row]) -> Sheet:
    line, headings = header
    body = [(at, cells) for at, cells in body if cells != headings and not _is_remark(cells)]
    keys, roles = [key(heading) for heading in headings], _roles(headings)
    for column in roles.values():
        if keys.count(keys[column]) > 1:
            raise SedlabError(f"{path}, line {line}: two columns are called {headings[column]!r}")
    for at, cells in body:
        if any(cells[len(headings) :]):
            raise SedlabError(
                f"{path}, line {at}: {len(cells)} cells under {len(headings)} headings; "
                "put quotes round a cell that holds the separator"
            )
    places = {name: column for column, name in enumerate(keys[:WIDTH]) if name} | roles
    units = {
        name: unit[1] for name, at in places.items() if (unit := _UNIT.search(headings[at][:100].lower()))
    }
    return _sheet(path, body, places, units)


def _is_remark(cells: list[str]) -> bool:
    """A comment, as opposed to a row whose first cell is a class such as `#1`."""
    return _is_comment(cells) and sum(map(is_time, cells)) < 2


def _without_header(path: Path, body: list[Row]) -> Sheet:
    width = min(max((len(cells) for _, cells in body), default=0), WIDTH)
    filled = (
        islice((cells[at] for _, cells in body if any(cells[at : at + 1])), GLANCE) for at in range(width)
    )
    try:
        places = _guess_roles({at: cells for at, cells in enumerate(map(list, filled)) if cells})
    except ValueError as doubt:
        raise SedlabError(f"{path}, line {body[0][0]}: {doubt}; add a header") from None
    sheet = _sheet(path, body, places, {})
    spill = [bool(cell) for cell in sheet.columns.get("spill", ())]
    if 0 < sum(spill) < sum(map(bool, sheet.columns.get("event_label", ()))):
        raise sheet.error(spill.index(True), "the row has more cells than others; add a header, or quotes")
    return sheet


def _guess_roles(samples: dict[int, list[str]]) -> dict[str, int]:
    """Times are two neighbouring columns of numbers; the class is the next column, or else the one before."""
    numbers = {at for at, cells in samples.items() if 2 * sum(map(is_time, cells)) >= len(cells)}
    named = [at for at, cells in samples.items() if any(map(_is_audio_name, cells))]
    places = {"filename": named[0]} if named else {}
    if pairs := [pair for pair in pairwise(samples) if set(pair) <= numbers]:
        fractional = {at for at in numbers if not all(map(str.isdigit, samples[at]))}
        places["onset"], places["offset"] = max(pairs, key=lambda pair: len(fractional & set(pair)))
    elif numbers and len(samples) > 2:
        raise ValueError("the onset and offset are not side by side")
    rest = [at for at in samples if at not in places.values()]
    before = [at for at in rest if at < places.get("onset", -1)]
    after = rest[len(before) :]
    if after and before and not named and before[0] not in numbers:
        places["filename"] = before[0]
    places.update(zip(("event_label", "spill"), after or before[-1:], strict=False))
    if places.get("event_label") in numbers and set(rest) - numbers - {places.get("filename")}:
        raise ValueError("the class may be a number or a name")
    return places


def _sheet(path: Path, body: list[Row], places: dict[str, int], units: dict[str, str]) -> Sheet:
    columns = {
        name: [cells[at] if at < len(cells) else "" for _, cells in body] for name, at in places.items()
    }
    return Sheet(path, [line for line, _ in body], columns, units)
