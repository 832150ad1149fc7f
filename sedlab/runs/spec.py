"""What a run was asked to do: `run.json`."""

import dataclasses
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import msgspec
import xxhash

from sedlab import archive, cache, systems
from sedlab.datasets import Dataset
from sedlab.datasets.splits import fold_names
from sedlab.errors import SedlabError
from sedlab.runs import layout
from sedlab.runs.layout import WHOLE
from sedlab.scoring.rule import Rule
from sedlab.settings import Settings

MADE_FOLDS = 4  # for cross-validating data that has none of its own

ADDED_IN_FORMAT_2: dict[str, dict[str, Any]] = {
    "jneat": {"filters": 0, "borrowed": 0},
    "jneat-plain": {"filters": 0, "borrowed": 0},
    "single-layer": {"filters": 0},
    "crnn": {"edges": False, "refine": False},
}

Count = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]


@dataclass(frozen=True, kw_only=True)
class Spec:
    """All that decides a run's result. Where it is computed does not, and is not stored."""

    format: int = layout.FORMAT
    created: str  # ISO 8601
    data: str
    group: str | None
    title: str  # of the data
    fingerprint: str  # of the data
    classes: tuple[str, ...]
    system: str
    preset: str | None
    settings: dict[str, Any]  # every one, so that a later change of defaults changes no run
    seed: Count
    folds: Annotated[tuple[Count, ...], msgspec.Meta(min_length=1, max_length=1000)]
    rule: Rule

    @classmethod
    def read(cls, folder: Path) -> "Spec":
        path = folder / layout.SPEC
        try:
            text = path.read_bytes()
            layout.check_format(msgspec.json.decode(text, type=layout.Versioned), folder)
            return _upgraded(msgspec.json.decode(text, type=cls))
        except (msgspec.MsgspecError, UnicodeError, RecursionError) as error:
            raise SedlabError(f"{path}: damaged, or not written by sedlab ({error})") from error

    def write(self, folder: Path) -> None:
        archive.write_json(folder / layout.SPEC, self)

    def typed_settings(self) -> Settings:
        return systems.get(self.system).settings(changes=self.settings)


def _upgraded(spec: Spec) -> Spec:
    """A setting that a run's format lacks gets the value under which the run was made."""
    lacking = ADDED_IN_FORMAT_2.get(spec.system, {}) if spec.format < 2 else {}
    return dataclasses.replace(spec, format=layout.FORMAT, settings=spec.settings | lacking)


def fingerprint(dataset: Dataset) -> str:
    """A hash of the audio, the labels and the splits, but not of where they lie."""
    parts = [
        (
            [(one.name, cache.fingerprint(one.path), one.group, one.tags) for one in part.recordings],
            part.events[["filename", "onset", "offset", "event_label"]].to_numpy().tolist(),
        )
        for part in (dataset.train, dataset.test, dataset.weak, dataset.unlabelled)
    ]
    try:
        return xxhash.xxh3_128_hexdigest(msgspec.json.encode([parts, dict(dataset.folds)]))
    except UnicodeEncodeError as error:
        raise SedlabError(f"{error.object}: the name is not valid UTF-8: rename the file") from error


def with_folds(dataset: Dataset) -> Dataset:
    """The data set with its own folds or, if it has none, with folds made of its training part."""
    if dataset.folds:
        folds = {fold_number(dataset, fold): names for fold, names in dataset.folds.items()}
        return dataclasses.replace(dataset, folds=dict(sorted(folds.items())))
    if not (folds := dict(enumerate(fold_names(dataset.train, MADE_FOLDS), start=1))):
        raise SedlabError(f"{dataset.source}: too few recordings or groups to make folds of")
    return dataclasses.replace(dataset, folds=folds)


def fold_number(dataset: Dataset, fold: int) -> int:
    """What a run calls one of the data's folds. To a run 0 means no fold, so the data's fold 0 goes last."""
    dataset.fold(fold)  # refuses one that the data lacks
    return max(dataset.folds) + 1 if fold == WHOLE else int(fold)


def fold_of(dataset: Dataset, fold: int) -> Dataset:
    return dataset if fold == WHOLE else with_folds(dataset).fold(fold)
