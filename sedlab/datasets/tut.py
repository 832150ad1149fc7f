"""The layout of TUT Sound Events 2017: folds in `evaluation_setup/`, and an evaluation set next door."""

import re
from pathlib import Path

from sedlab.datasets.dataset import Dataset, Part
from sedlab.datasets.gathering import Gatherer, Listing
from sedlab.datasets.labels import read_clips
from sedlab.errors import SedlabError

DEVELOPMENT = "TUT-sound-events-2017-development"


def find(folder: Path) -> Path | None:
    """The development set: the folder itself, or the one in it that a download unpacks to."""
    return next((root for root in (folder, folder / DEVELOPMENT) if _fold_tables(root)), None)


def read(root: Path) -> Dataset:
    """The labels are those of the folds: the development set's `.ann` files are an earlier release."""
    gatherer = Gatherer()
    listings: list[Listing] = []
    folds: dict[int, dict[str, None]] = {}
    for table, number in _fold_tables(root).items():
        clips = table.with_name(table.name.replace("_evaluate", "_test"))  # also lists those without events
        fold = [Listing.of_events(table, root)]
        if clips.is_file():
            fold.append(Listing.of_names(read_clips(clips)["filename"].tolist(), root))
        for listing in fold:
            listings.append(listing.with_columns(group=f"fold {number}"))
            folds.setdefault(number, {}).update(dict.fromkeys(listing.rows["filename"]))
    train, test = gatherer.part(listings), _evaluation(root, gatherer)
    held = {number: tuple(folds[number]) for number in sorted(folds)}
    return Dataset(str(root), root.name, train, test, folds=held, problems=tuple(gatherer.problems))


def _fold_tables(root: Path) -> dict[Path, int]:
    tables = sorted((root / "evaluation_setup").glob("[!.]*_evaluate.txt"))
    return {table: int(fold[1]) for table in tables if (fold := re.search(r"fold(\d+)_evaluate", table.name))}


def _evaluation(root: Path, gatherer: Gatherer) -> Part:
    folder = root.with_name(f"{root.name.removesuffix('-development')}-evaluation")
    listings = []
    for table in sorted(folder.glob("meta/*/[!.]*.ann")):
        name = f"audio/{table.parent.name}/{table.stem}.wav"
        if (root / name).exists():
            raise SedlabError(f"{folder / name}: the development set has a recording of the same name")
        listings.append(Listing.beside(table, name, folder))
    return gatherer.part(listings)
