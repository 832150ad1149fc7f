"""The event table: a DataFrame with a row for each event, and times in seconds."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

REFERENCE = {"filename": str, "onset": float, "offset": float, "event_label": str}
ESTIMATE = REFERENCE | {"confidence": float}
UNNAMED = "event"  # the class of an event that was given none


def table(rows: Iterable[Sequence[Any]] = (), *, columns: dict[str, Any] = REFERENCE) -> pd.DataFrame:
    """An event table with the right column types, even when it is empty."""
    return pd.DataFrame(list(rows), columns=list(columns)).astype(columns)


def joined(tables: Iterable[pd.DataFrame], *, columns: dict[str, Any] = ESTIMATE) -> pd.DataFrame:
    """Event tables one below another."""
    filled = [events for events in tables if len(events)]
    return pd.concat(filled, ignore_index=True) if filled else table(columns=columns)


def roll(
    events: pd.DataFrame, classes: Sequence[str], *, frames: int, hop: float, any_part: bool = False
) -> np.ndarray:
    """Which classes are active in each frame of one recording: bool, (frames, classes).

    An event takes the frames whose centres it covers or, with `any_part`, all that it touches, as
    segment scores do. It always takes at least one.
    """
    active = np.zeros((frames, len(classes)), bool)
    columns = {label: column for column, label in enumerate(classes)}
    onsets, offsets = events["onset"].to_numpy() / hop, events["offset"].to_numpy() / hop
    firsts, ends = (np.floor(onsets), np.ceil(offsets)) if any_part else (np.rint(onsets), np.rint(offsets))
    for first, end, label in zip(firsts.astype(int), ends.astype(int), events["event_label"], strict=True):
        if label in columns:
            active[first : max(end, first + 1), columns[label]] = True
    return active


def united(spans: np.ndarray) -> np.ndarray:
    """Onsets and offsets, (events, 2), in order of time and with those that overlap or touch made one."""
    onsets, offsets = np.sort(spans, axis=0).T
    gaps = np.flatnonzero(onsets[1:] > offsets[:-1])
    return np.column_stack([np.r_[onsets[:1], onsets[gaps + 1]], np.r_[offsets[gaps], offsets[-1:]]])
