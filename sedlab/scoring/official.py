"""Final scores, counted by sed_eval.

Its time grows with the square of a recording's events, and with its segments times its classes. So it is fed
small pieces that cannot affect one another, each with its own few classes, and their counts are added.
"""

import functools
import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from sedlab import events
from sedlab.datasets.dataset import Part
from sedlab.datasets.labels import checked, read_labels
from sedlab.errors import SedlabError
from sedlab.scoring.names import pair_names
from sedlab.scoring.rule import Rule
from sedlab.scoring.scorer import Scorer
from sedlab.scoring.scores import Counts, Scores, Tally

WINDOW = 1024  # segments in a piece
PIECE = 12  # events in a piece, at least
CHAIN = 300  # events with no gap of a collar between onsets, past which the fast scorer counts them

Labels: TypeAlias = str | Path | pd.DataFrame


class _Event(NamedTuple):
    filename: str
    onset: float
    offset: float
    label: str
    estimated: bool


def score(
    reference: Labels | Part,
    estimate: Labels,
    *,
    segment: float = Rule.segment,
    collar: float = Rule.collar,
    offset_share: float = Rule.offset_share,
    onset_only: bool = Rule.onset_only,
) -> Scores:
    """Segment and event scores of an estimate, over the recordings that the reference lists.

    Each is a label file or an event table. Two names are one recording when one path ends with the other.
    """
    rule = Rule(segment=segment, collar=collar, offset_share=offset_share, onset_only=onset_only)
    if isinstance(reference, Part):
        actual, missing = reference.events, len(reference.missing)
        names = [recording.name for recording in reference.recordings]
    else:
        actual, missing = _table(reference, "reference"), 0
        names = list(actual["filename"].unique()) or [""]
    found = _table(estimate, "estimate")
    given = list(found["filename"].unique())
    pairs = _pairs(names, given)
    found = found[found["filename"].isin(pairs)]
    both = [*_events(actual, False), *_events(found.assign(filename=found["filename"].map(pairs)), True)]
    unseen = Tally({event.label: Counts() for event in both})
    by_segment = Tally.pooled([unseen, *(_by_segment(piece) for piece in _windows(both, rule.segment))])
    by_event = Tally.pooled(_by_event(piece, rule) for piece in _chains(both, rule.collar))
    silent = len(names) - len({event.filename for event in both if event.estimated})
    return Scores(by_segment, by_event, rule, len(names), missing, len(given) - len(pairs), silent)


def _table(labels: Labels, role: str) -> pd.DataFrame:
    if not isinstance(labels, pd.DataFrame):
        return read_labels(labels)
    if lacking := [name for name in events.REFERENCE if name not in labels]:
        raise SedlabError(f"the {role} has no column {lacking[0]}")
    rows = labels[list(events.REFERENCE)].astype(object).fillna({"filename": "", "event_label": ""})
    return checked(rows.reset_index(drop=True), f"the {role}, row")


def _pairs(reference: list[str], estimate: list[str]) -> dict[str, str]:
    if estimate and [""] in (reference, estimate):
        if len(reference) != 1 or len(estimate) != 1:
            raise SedlabError("one table names no recording, so the other must hold exactly one")
        return {estimate[0]: reference[0]}
    if not (pairs := pair_names(reference, estimate)) and estimate:
        raise SedlabError(
            f"the tables have no recording in common: the reference has {next(iter(reference), 'none')}, "
            f"the estimate {estimate[0]}"
        )
    return pairs


def _events(table: pd.DataFrame, estimated: bool) -> list[_Event]:
    rows = table[list(events.REFERENCE)].dropna(subset="onset").to_numpy().tolist()
    return [_Event(name, onset, offset, label, estimated) for name, onset, offset, label in rows]


def _windows(both: list[_Event], segment: float) -> list[list[_Event]]:
    """The events of each stretch of `WINDOW` segments that has any, timed in segments from its start."""
    windows: dict[tuple[str, int], list[_Event]] = {}
    for event in both:
        first, end = math.floor(event.onset / segment), math.ceil(event.offset / segment)
        for start in range(first - first % WINDOW, end, WINDOW):
            cut = event._replace(onset=max(first - start, 0), offset=min(end - start, WINDOW))
            windows.setdefault((event.filename, start), []).append(cut)
    return list(windows.values())


def _chains(both: list[_Event], collar: float) -> Iterator[list[_Event]]:
    """Runs of events, parted where no onset is within the collar of the next. Rows keep their order."""
    rows: list[int] = []
    for row in sorted(range(len(both)), key=lambda row: both[row][:2]):
        event, last = both[row], both[rows[-1] if rows else row]
        if event.filename != last.filename or (len(rows) >= PIECE and event.onset - last.onset > collar):
            yield [both[at] for at in sorted(rows)]
            rows = []
        rows.append(row)
    if rows:
        yield [both[at] for at in sorted(rows)]


def _by_segment(piece: list[_Event]) -> Tally:
    return _count(piece, _sed_eval().SegmentBasedMetrics, "S", time_resolution=1.0)


def _by_event(piece: list[_Event], rule: Rule) -> Tally:
    if len(piece) > CHAIN:
        actual, found = (
            events.table(event[:4] for event in piece if event.estimated == side) for side in (0, 1)
        )
        return Scorer(actual, [piece[0].filename], rule).scores(found).event
    options = {"t_collar": rule.collar, "percentage_of_length": rule.offset_share}
    return _count(
        piece, _sed_eval().EventBasedMetrics, "Nsubs", evaluate_offset=not rule.onset_only, **options
    )


def _count(piece: list[_Event], measure: type, substitutions: str, **options: Any) -> Tally:
    """Classes go in as numbers: sed_eval would drop one that is called `None`."""
    codes = {label: str(code) for code, label in enumerate(dict.fromkeys(event.label for event in piece))}
    sides: tuple[list[dict], list[dict]] = [], []
    for _, onset, offset, label, estimated in piece:
        sides[estimated].append({"onset": onset, "offset": offset, "event_label": codes[label]})
    metrics = measure(list(codes.values()), **options).evaluate(*sides)
    counts = {
        label: Counts(*(int(metrics.class_wise[code][name]) for name in ("Ntp", "Nref", "Nsys")))
        for label, code in codes.items()
    }
    return Tally(counts, int(metrics.overall[substitutions]))


@functools.cache
def _sed_eval() -> ModuleType:
    with warnings.catch_warnings(action="ignore"):  # it warns of its own imports
        from sed_eval import sound_event
    return sound_event
