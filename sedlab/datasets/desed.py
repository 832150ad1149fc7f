"""The layout of DESED, as in DCASE 2019: tables in `metadata/`, and their clips in `audio/`."""

from pathlib import Path

from sedlab.datasets.dataset import Dataset
from sedlab.datasets.gathering import Gatherer, Listing
from sedlab.datasets.labels import read_labels

SUBSETS = ("eval_dcase2018", "test_dcase2018")  # of the validation clips


def find(folder: Path) -> Path | None:
    return next((root for root in (folder, folder / "dataset") if _tables(root, "train/synthetic")), None)


def read(root: Path) -> Dataset:
    """Synthetic clips are the training part and validation clips the test part.

    Recordings are named by their path from `root`, since two tables may use one name.
    """
    gatherer = Gatherer()

    def events(name: str, folder: str) -> list[Listing]:
        return [_within(Listing.of_events(table, root), folder) for table in _tables(root, name)]

    def clips(name: str) -> list[Listing]:
        return [_within(Listing.of_clips(table, root), name) for table in _tables(root, name)]

    train = gatherer.part(events("train/synthetic", "train/synthetic"))
    test = gatherer.part(events("validation/validation", "validation"))
    weak, unlabelled = gatherer.part(clips("train/weak")), gatherer.part(clips("train/unlabel_in_domain"))
    subsets = {
        subset: tuple(f"audio/validation/{name}" for name in read_labels(table)["filename"].unique())
        for subset in SUBSETS
        for table in _tables(root, f"validation/{subset}")
    }
    problems = tuple(gatherer.problems)
    return Dataset(str(root), root.name, train, test, weak, unlabelled, subsets=subsets, problems=problems)


def _tables(root: Path, name: str) -> list[Path]:
    """The table of this name, if there is one."""
    paths = (root / "metadata" / f"{name}{suffix}" for suffix in (".tsv", ".csv"))
    return [path for path in paths if path.is_file()][:1]


def _within(listing: Listing, folder: str) -> Listing:
    return listing.with_columns(filename=[f"audio/{folder}/{name}" for name in listing.rows["filename"]])
