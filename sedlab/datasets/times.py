"""Times as people write them: `1.5`, `1,5`, `1,234.5`, `1.5 s`, `1:02.5`."""

import re
from collections.abc import Mapping, Sequence

SECONDS = {"ms": 1e-3, "msec": 1e-3, "millisecond": 1e-3, "min": 60.0, "minute": 60.0}
SECONDS |= {"s": 1.0, "sec": 1.0, "second": 1.0}

_TIME = re.compile(
    r"(?P<sign>[-+\u2212]?)(?P<clock>(?:\d{1,6}:){0,2})(?P<number>[.,]?\d[\d.,'\u00a0\u202f]{0,40})"
    r"(?P<power>[eE][-+]?\d{1,3})?(?: ?s)?",
    re.ASCII,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,'\u00a0\u202f]\d{3})+")
_PLAIN = re.compile(r"[0-9]+\.?[0-9]*")
_OPEN = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MARK = re.compile(r"[.,]")


def is_time(text: str) -> bool:
    return _TIME.fullmatch(text) is not None


def meanings(cells: Sequence[str]) -> dict[str, bool]:
    """Whether the point and the comma mark decimals in a number such as `1,234`, as the other cells show.

    A mark that they leave open is absent.
    """
    if not any("," in cell for cell in cells):
        return {".": True}
    numbers = [match for match in map(_TIME.fullmatch, cells) if match]
    decimal, grouping, seen = set[str](), set[str](), set[str]()
    for match in numbers:
        marks = _MARK.findall(match["number"])
        seen.add(marks[-1] if marks else "none")
        if marks and not _is_open(match):
            grouping.update(marks[:-1])
            decimal.update({marks[-1]} - set(marks[:-1]))
    if not decimal:
        decimal = {","} if seen == {","} else {"."} - grouping
    return {mark: mark in decimal for mark in decimal ^ grouping}


def parse(text: str, decimal: Mapping[str, bool]) -> float:
    """The number, or the seconds of a clock time. `decimal` is the table's `meanings`."""
    if _PLAIN.fullmatch(text) and decimal.get("."):
        return float(text)
    if not (match := _TIME.fullmatch(text)):
        raise ValueError("is not a time in seconds, such as 12.5")
    whole, fraction = match["number"], ""
    if marks := _MARK.findall(whole):
        if _is_open(match) and marks[0] not in decimal:
            raise ValueError(
                f"may have decimals or thousands after its {marks[0]!r}; write times as in 1234.5"
            )
        if decimal[marks[0]] if _is_open(match) else marks[-1] not in marks[:-1]:
            whole, _, fraction = whole.rpartition(marks[-1])
    if _GROUPED.fullmatch(whole):
        whole = re.sub(r"\D", "", whole)
    if not (whole + fraction).isdigit():
        raise ValueError("is not a time in seconds, such as 12.5")
    minutes = 0
    for part in match["clock"].split(":")[:-1]:
        minutes = 60 * minutes + int(part)
    sign = "" if match["sign"] in "+" else "-"
    return float(f"{sign}{60 * minutes + int(whole or 0)}.{fraction}{match['power'] or ''}")


def _is_open(match: re.Match[str]) -> bool:
    """Whether it reads both ways, as `1,234` does and `0,234` does not."""
    return _OPEN.fullmatch(match["number"]) is not None and not (match["clock"] or match["power"])
