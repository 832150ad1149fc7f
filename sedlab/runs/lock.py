"""One writer for each run. The system drops the lock when its process dies, however it dies.

It is SQLite's lock on an empty file: that is portable, holds between threads as between processes,
and can be looked at by many readers at once.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sedlab.errors import SedlabError
from sedlab.runs import layout

PATIENCE = 2.0  # seconds: readers, and a writer that is leaving, hold the file for a moment


def claim(folder: Path) -> sqlite3.Connection:
    """Become the run's writer, until the result is closed."""
    if not (folder / layout.LOCK).exists():  # opening it would drop a lock that this process holds
        (folder / layout.LOCK).touch()
    holder = sqlite3.connect(_address(folder), PATIENCE, check_same_thread=False, uri=True)
    try:
        holder.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.DatabaseError as error:
        holder.close()
        cause = "another process is writing this run" if _is_busy(error) else f"cannot be locked ({error})"
        raise SedlabError(f"{folder}: {cause}") from error
    return holder


@contextmanager
def looking(folder: Path) -> Iterator[bool]:
    """Whether the run has a writer. If it has none, it gains none inside the block."""
    if not (folder / layout.LOCK).exists():
        yield False
        return
    with closing(sqlite3.connect(_address(folder), 0, uri=True)) as reader:
        try:
            reader.executescript("BEGIN; SELECT 1 FROM sqlite_master")
            held = False
        except sqlite3.DatabaseError as error:
            held = _is_busy(error)
        yield held


def _address(folder: Path) -> str:
    # Read-write mode falls back to reading where the file is write-protected.
    return f"{(folder / layout.LOCK).absolute().as_uri()}?mode=rw"


def _is_busy(error: sqlite3.DatabaseError) -> bool:
    return error.sqlite_errorcode == sqlite3.SQLITE_BUSY
