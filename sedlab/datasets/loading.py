"""From a path, or the word "demo", to a data set."""

from dataclasses import replace
from pathlib import Path

from sedlab.datasets import demo, desed, plain, tut
from sedlab.datasets.dataset import Dataset
from sedlab.errors import SedlabError

DEMO = "demo"


def load_dataset(source: str | Path = DEMO, *, group: str | None = None) -> Dataset:
    """The synthetic demo, a TUT 2017, DESED or plain folder, or one table of events.

    `group` says which recordings of a plain folder no split may part: "recording", "folder", a column
    of the table, or a regular expression whose brackets take the group from a recording's name.
    """
    if source == DEMO:
        return replace(plain.read(demo.folder(), group), source=DEMO, group=group)
    try:
        dataset = _read(Path(source).expanduser().resolve(), group)
    except OSError as error:
        raise SedlabError(f"{error.filename or source}: {error.strerror}") from None
    return replace(dataset, problems=(*dataset.problems, *_doubts(dataset)), group=group)


def _read(path: Path, group: str | None) -> Dataset:
    if not path.exists():
        raise SedlabError(f"{path}: no such folder")
    for layout in (tut, desed):
        if root := layout.find(path):
            if group is not None:
                raise SedlabError(f"{path}: this layout has its own split, so it takes no group")
            return replace(layout.read(root), source=str(path))
    return plain.read(path, group)


def _doubts(dataset: Dataset) -> list[str]:
    """What would make a score mislead."""
    doubts = []
    if dataset.classes and (unseen := sorted(set(dataset.test.events["event_label"]) - set(dataset.classes))):
        doubts.append(
            f"classes seen only in the test part cannot be learned, and score 0: {', '.join(unseen)}"
        )
    tested = {recording.path for recording in dataset.test.recordings}
    listed = (*dataset.train.recordings, *dataset.weak.recordings, *dataset.unlabelled.recordings)
    if both := [recording.name for recording in listed if recording.path in tested]:
        kept = any(recording.path in tested for recording in dataset.for_learning().train.recordings)
        effect = "flatter the scores, as there are no others" if kept else "are not learned from"
        doubts.append(f"training recordings that are also tested {effect}: {len(both):,}, such as {both[0]}")
    spellings: dict[str, list[str]] = {}
    for label in dataset.classes:
        spellings.setdefault(label.casefold(), []).append(label)
    alike = (" and ".join(labels) for labels in spellings.values() if len(labels) > 1)
    return doubts + [f"the classes {labels} differ only in case, and are kept apart" for labels in alike]
