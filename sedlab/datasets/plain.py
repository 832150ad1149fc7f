"""A user's own folder: tables such as `train.tsv`, or audio files with a label file beside each."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from sedlab import audio
from sedlab.datasets import labels
from sedlab.datasets.dataset import Dataset, Part
from sedlab.datasets.gathering import Gatherer, Listing
from sedlab.datasets.sheets import key, read_text
from sedlab.datasets.splits import fold_names
from sedlab.errors import SedlabError

FOLDS = 4  # where sedlab makes the split: one share for testing, and this many for training
TITLE = "title.txt"


def read(source: Path, group: str | None) -> Dataset:
    """A folder, or one table of events."""
    folder = source if source.is_dir() else source.parent
    gatherer = Gatherer()
    tables = _tables(folder) if source.is_dir() else {"labels": source}
    if table := tables.get("train") or tables.get("labels"):
        train = [Listing.of_events(table, folder)]
        test = [Listing.of_events(tables["test"], folder)] if "test" in tables else []
        clips = [Listing.of_clips(tables["unlabelled"], folder)] if "unlabelled" in tables else []
    else:
        train, test, clips = _beside(folder, gatherer)
    classes = {label for listing in train for label in listing.rows["event_label"].unique()}
    weak = [Listing.of_clips(tables["weak"], folder, classes)] if "weak" in tables else []
    folds = _given_folds(train)
    parts = [gatherer.part(part) for part in ([_grouped(each, group) for each in train], test, weak, clips)]
    title = read_text(folder / TITLE).strip() if (folder / TITLE).is_file() else source.name
    dataset = Dataset(str(source), title, parts[0], parts[1], parts[2], parts[3], folds=folds)
    if not test and not folds and (group or "train" not in tables):
        dataset = _with_test(dataset, gatherer)
    if not folds and (group or "train" not in tables):
        dataset = replace(dataset, folds=dict(enumerate(fold_names(dataset.train, FOLDS), 1)))
    return replace(dataset, problems=tuple(gatherer.problems))


def _tables(folder: Path) -> dict[str, Path]:
    tables: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        role = path.stem.lower().replace("unlabeled", "unlabelled")
        if role in ("train", "test", "weak", "unlabelled", "labels") and path.suffix.lower() in (
            ".tsv",
            ".csv",
        ):
            if role in tables:
                raise SedlabError(f"{folder}: both {tables[role].name} and {path.name} are there; keep one")
            tables[role] = path
    return tables


def _beside(folder: Path, gatherer: Gatherer) -> tuple[list[Listing], list[Listing], list[Listing]]:
    """Training, test and unlabelled recordings. Those below a folder called `test` are for testing."""
    recordings = audio.find([folder])
    files = _label_files(recordings)
    if not files:
        raise SedlabError(
            f"{folder}: no labels found; add a train.tsv, or a label file beside each recording and named like it"
        )
    train: list[Listing] = []
    test: list[Listing] = []
    for path, table in files.items():
        name = path.relative_to(folder)
        listing = Listing.beside(table, labels.read_rows(table), name.as_posix(), folder)
        (test if name.parts[0].lower() == "test" else train).append(listing)
    bare = [path.relative_to(folder).as_posix() for path in recordings if path not in files]
    if bare:
        gatherer.problems.append(f"{len(bare)} recordings, such as {bare[0]}, have no label file: unlabelled")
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


def _given_folds(listings: list[Listing]) -> dict[int, tuple[str, ...]]:
    """The folds that a `fold` column gives."""
    fold_of: dict[str, int] = {}
    for listing in listings:
        if "fold" not in listing.rows:
            continue
        for line, name, fold in listing.rows[["filename", "fold"]].drop_duplicates().itertuples():
            if not re.fullmatch(r"[0-9]{1,6}", fold):
                raise SedlabError(f"{listing.table}, line {line}: the fold {fold!r} is not a whole number")
            if fold_of.setdefault(name, int(fold)) != int(fold):
                raise SedlabError(f"{listing.table}, line {line}: {name} is in two folds")
    numbers = sorted(set(fold_of.values()))
    return {number: tuple(name for name in fold_of if fold_of[name] == number) for number in numbers}


def _grouped(listing: Listing, group: str | None) -> Listing:
    """With a `group` column: the one that the user names, or else the table's own groups or folds."""
    rows = listing.rows
    if group is None:
        return (
            listing.with_columns(group="fold " + rows["fold"])
            if "fold" in rows and "group" not in rows
            else listing
        )
    if group not in ("recording", "folder") and "(" not in group and key(group) in rows:
        groups = rows[key(group)].astype(str)
        if len(odd := rows[groups != groups.groupby(rows["filename"]).transform("first")]):
            raise SedlabError(
                f"{listing.table}, line {odd.index[0]}: the recording had another {group} before"
            )
        return listing.with_columns(group=groups)
    return listing.with_columns(group=rows["filename"].map(_group_of_name(group, listing.table)))


def _group_of_name(group: str, table: Path) -> Callable[[str], str]:
    if group == "recording":
        return str
    if group == "folder":
        return lambda name: str(PurePosixPath(name).parent)
    try:
        pattern = re.compile(group)
    except re.error as error:
        raise SedlabError(f"the group {group!r} is not a regular expression: {error}") from None
    if not pattern.groups:
        raise SedlabError(
            f"{table}: there is no column {group!r}; group by a column, by recording, by folder, "
            "or by a part of the name, in brackets, as in '^(.*?)_'"
        )

    def part_of(name: str) -> str:
        if not (match := pattern.search(name)):
            raise SedlabError(f"{table}: the group {group!r} does not match {name}")
        return match[1]

    return part_of


def _with_test(dataset: Dataset, gatherer: Gatherer) -> Dataset:
    """Hold out the last fold, which has least of the rare classes."""
    if not (folds := fold_names(dataset.train, FOLDS + 1)):
        gatherer.problems.append("nothing is held out for testing, as that takes two recordings or groups")
        return dataset
    whole: Part = dataset.train
    kept = {*whole.missing, *(name for fold in folds[:-1] for name in fold)}
    return replace(dataset, train=whole.only(kept), test=whole.only(folds[-1]))
