"""Oracle labelling: an analysis of boundaries that borrows the reference's classes. It detects nothing."""

import numpy as np
import pandas as pd

from sedlab import events
from sedlab.datasets.dataset import Part
from sedlab.salience.analysis import Kind
from sedlab.systems.parts.boundaries import Boundaries, unnamed_events


def nearest(onsets: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each of `times`, the place of the nearest of the ascending `onsets`."""
    return np.searchsorted((onsets[1:] + onsets[:-1]) / 2, times)


def oracle_labels(reference: pd.DataFrame, estimate: pd.DataFrame) -> pd.DataFrame:
    """Each detection with the class of the reference event whose onset is nearest.

    Every detection is kept, except in recordings with no event. Both tables name recordings alike.
    """
    rows = reference.groupby("filename").indices
    labelled = []
    for name, found in estimate.groupby("filename", sort=False):
        if name in rows:
            truth = reference.iloc[rows[name]].sort_values("onset", kind="stable")
            mates = nearest(truth["onset"].to_numpy(), found["onset"].to_numpy())
            labelled.append(found.assign(event_label=truth["event_label"].to_numpy()[mates]))
    return events.joined(labelled)


def strongest_class(reference: pd.DataFrame) -> str | None:
    """The class that sounds for longest in one recording's events, if it has any."""
    lengths = (reference["offset"] - reference["onset"]).groupby(reference["event_label"]).sum()
    return str(lengths.idxmax()) if len(lengths) else None


def oracle_events(boundaries: Boundaries, part: Part, *, kind: Kind = "derivative") -> pd.DataFrame:
    """The boundaries in `part`, where the reference picks each clip's class constants and the labels."""
    found = []
    for recording in part.recordings:
        label = strongest_class(part.events_of(recording))
        spans = boundaries.spans(
            boundaries.curves(recording.path), recording.duration, kind=kind, label=label
        )
        found.append(unnamed_events(spans, recording.name))
    return oracle_labels(part.events, events.joined(found))
