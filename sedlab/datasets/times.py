"""Times as people write them: `1.5`, `1,5`, `1,234.5`, `1.5 s`, `1:02.5`."""

import re
from collections.abc import Iterable

SECONDS = {"ms": 1e-3, "msec": 1e-3, "millisecond": 1e-3, "min": 60.0, "minute": 60.0}
SECONDS |= {"s": 1.0, "sec": 1.0, "second": 1.0}

_TIME = re.compile(
    r"(?P<sign>[-+\u2212]?)(?P<clock>(?:\d{1,6}:){0,2})(?P<number>[.,]?\d[\d.,'\u00a0\u202f]{0,40})"
    r"(?P<power>[eE][-+]?\d{1,3})?(?: ?s)?",
    re.ASCII,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:[.,'\u00a0\u202f]\d{3})+")


def is_time(text: str) -> bool:
    return _TIME.fullmatch(text) is not None


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most cells of a table prove; None if they could as well be grouping thousands."""
    proofs, seen, bare = {".": 0, ",": 0}, set(), False
    for cell in cells:
        if not (match := _TIME.fullmatch(cell)):
            continue
        number = match["number"]
        if (last := max(number.rfind("."), number.rfind(","))) < 0:
            bare |= len(number) > 1
            continue
        mark = number[last]
        seen.add(mark)
        proofs[mark] += bool(
            match["clock"] or ("." in number and "," in number) or not _GROUPED.fullmatch(number)
        )
    if any(proofs.values()):
        return max(proofs, key=proofs.__getitem__)
    if "," not in seen:
        return "."
    return None if bare or "." in seen else ","


def parse(text: str, mark: str) -> float | None:
    """The number, or the seconds of a clock time; None if it is neither."""
    if not (match := _TIME.fullmatch(text)):
        return None
    whole, _, fraction = match["number"].partition(mark)
    if not f"{whole}0".isdigit() and _GROUPED.fullmatch(whole):
        whole = re.sub(r"\D", "", whole)
    if not (whole + fraction).isdigit():
        return None
    minutes = 0
    for part in match["clock"].split(":")[:-1]:
        minutes = 60 * minutes + int(part)
    if minutes:
        whole = str(60 * minutes + int(whole or 0))
    sign = "" if match["sign"] in "+" else "-"
    return float(f"{sign}{whole}.{fraction}{match['power'] or ''}")
