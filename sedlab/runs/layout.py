"""The files of a run's folder. Their names never come from a run's content."""

from dataclasses import dataclass
from pathlib import Path

from sedlab.errors import SedlabError

FORMAT = 2  # of runs and of detector files

WHOLE = 0  # stands for the fold of a run that holds none out

SPEC = "run.json"
HISTORY = "history.sqlite"
LOCK = "writer.lock"
SCORES = "scores.json"
EVENTS = "events.tsv"
TRACEBACK = "traceback.txt"


@dataclass(frozen=True)
class Versioned:
    """What every format, past or future, has in common."""

    format: int


def check_format(stored: Versioned, source: Path) -> None:
    if stored.format > FORMAT:
        raise SedlabError(f"{source}: needs a newer sedlab: its format is {stored.format}, not {FORMAT}")


def check_folder(folder: Path) -> None:
    """Refuse what is not a run, and a run whose files lead elsewhere."""
    if not (folder / SPEC).exists():
        cause = f"not a run: it has no {SPEC}" if folder.exists() else "no such run"
        raise SedlabError(f"{folder}: {cause}")
    for path in folder.iterdir():
        if path.is_symlink() or path.is_fifo() or path.is_char_device() or path.is_block_device():
            raise SedlabError(f"{path}: a run may hold plain files only, and no links")


def tidy(folder: Path) -> None:
    """Remove what an earlier writer's failure or death left."""
    for path in (folder / TRACEBACK, *folder.glob(f".{'?' * 32}.part")):
        path.unlink(missing_ok=True)


def owns(path: Path) -> bool:
    """Whether `path` is, or would be, a file that a run needs."""
    named = path.name in (SPEC, HISTORY, LOCK, SCORES, EVENTS) or path.suffix == ".sedlab"
    return named and path.with_name(SPEC).exists()


def detector_file(folder: Path, fold: int, *, draft: bool = False) -> Path:
    return folder / f"{'draft' if draft else 'detector'}{f'-fold{fold}' if fold else ''}.sedlab"


def best_detector_file(folder: Path, fold: int) -> Path | None:
    """A fold's final detector or, failing that, its draft."""
    files = (detector_file(folder, fold, draft=draft) for draft in (False, True))
    return next(filter(Path.exists, files), None)
