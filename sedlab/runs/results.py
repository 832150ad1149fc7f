"""A finished run's events and scores on its test part, with all folds pooled."""

import dataclasses
from pathlib import Path

import msgspec
import pandas as pd

from sedlab import archive, events
from sedlab.datasets import Dataset, read_labels, write_labels
from sedlab.errors import SedlabError
from sedlab.runs import layout
from sedlab.runs.detectors import read_detector
from sedlab.runs.spec import Spec, fold_of
from sedlab.runs.store import Store
from sedlab.scoring import Scores, score


def write(folder: Path, spec: Spec, dataset: Dataset) -> None:
    """Decode the stored frame scores. A run without a test part has nothing to write."""
    store, tables, scores = Store(folder), [], []
    for fold in spec.folds:
        if not (test := fold_of(dataset, fold).test):
            continue
        detector = read_detector(layout.detector_file(folder, fold))
        found = events.joined(
            detector.decode(store.frame_scores(one.name, fold), name=one.name, duration=one.duration)
            for one in test.recordings
        )
        tables.append(found)
        scores.append(score(test, found, **dataclasses.asdict(spec.rule)))
    if scores:
        write_labels(events.joined(tables), folder / layout.EVENTS)
        archive.write_json(folder / layout.SCORES, Scores.pooled(scores).to_dict())


def read_scores(folder: Path) -> Scores | None:
    if not (path := folder / layout.SCORES).exists():
        return None
    try:
        return Scores.from_dict(msgspec.json.decode(path.read_bytes()))
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise SedlabError(f"{path}: damaged, or not written by sedlab ({error})") from error


def read_events(folder: Path) -> pd.DataFrame | None:
    return events.joined([read_labels(path)]) if (path := folder / layout.EVENTS).exists() else None
