"""A user's own folder: tables such as `train.tsv`, or audio files with a label file beside each."""

from dataclasses import replace
from pathlib import Path

from sedlab import audio
from sedlab.datasets import labels
from sedlab.datasets.dataset import Dataset
from sedlab.datasets.gathering import Gatherer, Listing
from sedlab.datasets.groups import given_folds, grouped
from sedlab.datasets.sheets import read_text
from sedlab.datasets.splits import fold_names
from sedlab.errors import SedlabError

FOLDS = 4  # where sedlab makes the split: one share for testing, and this many folds for training
ROLES = ("train", "test", "weak", "unlabelled", "labels")
TITLE = "title.txt"


def read(source: Path, group: str | None) -> Dataset:
    """A folder, or one table of events. Where it gives no split, or `group` is named, one is made."""
    folder = source if source.is_dir() else source.parent
    gatherer = Gatherer()
    tables = _tables(folder) if source.is_dir() else {"labels": source}
    if table := tables.get("train") or tables.get("labels"):
        train = [Listing.of_events(table, folder)]
        test = [Listing.of_events(tables["test"], folder)] if "test" in tables else []
        bare = [Listing.of_clips(tables["unlabelled"], folder)] if "unlabelled" in tables else []
    else:
        train, test, bare = _beside(folder, gatherer)
    classes = {label for listing in train for label in listing.rows["event_label"].unique()}
    weak = [Listing.of_clips(tables["weak"], folder, classes)] if "weak" in tables else []
    dataset = Dataset(
        str(source),
        read_text(folder / TITLE).strip() if (folder / TITLE).is_file() else source.name,
        train=gatherer.part([grouped(listing, group) for listing in train]),
        test=gatherer.part(test),
        weak=gatherer.part(weak),
        unlabelled=gatherer.part(bare),
        folds=given_folds(train),
    )
    if not dataset.folds and (group or "train" not in tables):
        dataset = dataset if test else _with_test(dataset, gatherer)
        dataset = replace(dataset, folds=dict(enumerate(fold_names(dataset.train, FOLDS), 1)))
    return replace(dataset, problems=tuple(gatherer.problems))


def _tables(folder: Path) -> dict[str, Path]:
    tables: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        role = path.stem.lower().replace("unlabeled", "unlabelled")
        if (
            role in ROLES
            and path.suffix.lower() in (".tsv", ".csv")
            and tables.setdefault(role, path) != path
        ):
            raise SedlabError(f"{folder}: both {tables[role].name} and {path.name} are there; keep one")
    return tables


def _beside(folder: Path, gatherer: Gatherer) -> tuple[list[Listing], list[Listing], list[Listing]]:
    """Training, test and unlabelled recordings. Those below a folder called `test` are for testing."""
    recordings = audio.find([folder])
    if not (files := _label_files(recordings)):
        raise SedlabError(
            f"{folder}: no labels found; add train.tsv or labels.tsv, or a label file beside each recording"
        )
    train: list[Listing] = []
    test: list[Listing] = []
    for path, table in files.items():
        name = path.relative_to(folder)
        (test if name.parts[0].lower() == "test" else train).append(
            Listing.beside(table, name.as_posix(), folder)
        )
    bare = [path.relative_to(folder).as_posix() for path in recordings if path not in files]
    if bare:
        gatherer.problems.append(
            f"recordings with no label file are unlabelled: {len(bare):,}, such as {bare[0]}"
        )
    return train, test, [Listing.of_names(bare, folder)]


def _label_files(recordings: list[Path]) -> dict[Path, Path]:
    """The label file of `a.wav` is `a.txt`, `a.wav.txt`, `a.Table.1.selections.txt` or the like."""
    owners = {path.with_suffix(""): path for path in recordings} | {path: path for path in recordings}
    files: dict[Path, Path] = {}
    for table in sorted(path for parent in {path.parent for path in recordings} for path in parent.iterdir()):
        if table.suffix.lower() not in labels.SUFFIXES or table.name.startswith("."):
            continue
        stem = table.with_suffix("")
        while stem.suffix and stem not in owners:
            stem = stem.with_suffix("")
        if owner := owners.get(stem):
            if owner in files and files[owner].suffix != ".jams" and table.suffix != ".jams":
                raise SedlabError(f"{owner}: both {files[owner].name} and {table.name} label it; keep one")
            if owner not in files or table.suffix == ".jams":  # Scaper writes a summary beside its JAMS file
                files[owner] = table
    return {path: files[path] for path in recordings if path in files}


def _with_test(dataset: Dataset, gatherer: Gatherer) -> Dataset:
    """Hold out the last fold, which has least of the rare classes."""
    if not (folds := fold_names(dataset.train, FOLDS + 1)):
        gatherer.problems.append("nothing is held out for testing, as that takes two recordings or groups")
        return dataset
    whole = dataset.train
    kept = {*whole.missing, *(name for fold in folds[:-1] for name in fold)}
    return replace(dataset, train=whole.only(kept), test=whole.only(folds[-1]))
