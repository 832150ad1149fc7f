"""A run's history, checkpoints, frame scores and status, in one SQLite file.

Each call is one transaction on a connection of its own, so any thread or process may make it. The file
keeps a rollback journal: unlike a write-ahead log, that works on network and read-only file systems.
"""

import sqlite3
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from sedlab import archive
from sedlab.errors import SedlabError
from sedlab.runs import layout, lock
from sedlab.runs.records import Checkpoint, Order, Packed, Row, State, Status, inflate, unpack

SCHEMA = {
    "status": "(json TEXT NOT NULL)",
    "orders": "(id INTEGER PRIMARY KEY, verb TEXT NOT NULL, steps INTEGER NOT NULL)",
    "snapshots": "(id INTEGER PRIMARY KEY, fold INTEGER NOT NULL, track TEXT NOT NULL, "
    "step INTEGER NOT NULL, summary TEXT NOT NULL, detail BLOB NOT NULL, UNIQUE (fold, track, step))",
    "checkpoints": "(fold INTEGER NOT NULL, track TEXT NOT NULL, slot INTEGER NOT NULL, "
    "step INTEGER NOT NULL, state BLOB NOT NULL, UNIQUE (fold, track, slot))",
    "frames": "(fold INTEGER NOT NULL, name TEXT NOT NULL, scores BLOB NOT NULL, UNIQUE (name, fold))",
}
_STATEMENTS = [f"CREATE TABLE {name} {columns}" for name, columns in SCHEMA.items()]
_JOURNAL_MAGIC = bytes.fromhex("d9d505f920a163d7")
_PATIENCE = 60.0  # seconds to wait for another connection


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder, self.path = folder, folder / layout.HISTORY

    def create(self) -> None:
        self.path.touch(exist_ok=False)
        with self._transaction(write=True) as db:
            for statement in _STATEMENTS:
                db.execute(statement)
            db.execute("INSERT INTO status VALUES (?)", [_text(Status())])

    def verify(self) -> None:
        """Refuse a file that would make SQLite do more than store: views, triggers, a super-journal."""
        for journal in self.folder.glob("*-journal"):
            if _names_another_file(journal):
                raise SedlabError(f"{journal}: not written by sedlab")
        with self._transaction() as db:
            found = {sql for (sql,) in db.execute("SELECT sql FROM sqlite_master WHERE sql NOT NULL")}
        if found != set(_STATEMENTS):
            raise SedlabError(f"{self.path}: damaged, or not written by sedlab (its tables differ)")

    @contextmanager
    def _transaction(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        address = f"{self.path.absolute().as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, _PATIENCE, uri=True)) as db, db:
                db.executescript(f"PRAGMA trusted_schema = OFF; BEGIN {'IMMEDIATE' if write else ''}")
                yield db
        except sqlite3.DatabaseError as error:
            raise SedlabError(f"{self.path}: {error}") from error
        except SedlabError:
            raise
        except (ValueError, TypeError, zlib.error, RecursionError) as error:
            raise SedlabError(f"{self.path}: damaged ({error})") from error

    def status(self) -> Status:
        """As it was stored, but interrupted if it says that it is live and has no writer."""
        with lock.looking(self.folder) as held, self._transaction() as db:
            (text,) = db.execute("SELECT json FROM status").fetchone()
            status = msgspec.json.decode(text, type=Status)
        return replace(status, state=State.INTERRUPTED) if status.state.live and not held else status

    def commit(
        self,
        status: Status,
        *,
        snapshots: Iterable[tuple[int, Packed]] = (),
        checkpoints: Iterable[Checkpoint] = (),
        obeyed: Iterable[int] = (),
    ) -> None:
        """Store all of this or none of it, so the history is never behind a checkpoint.

        A resumed engine repeats the steps since its checkpoint; the history keeps those that it has.
        """
        with self._transaction(write=True) as db:
            db.executemany(
                "INSERT OR IGNORE INTO snapshots VALUES (NULL, ?, ?, ?, ?, ?)",
                ((fold, *packed) for fold, packed in snapshots),
            )
            db.executemany("INSERT OR REPLACE INTO checkpoints VALUES (?, ?, ?, ?, ?)", checkpoints)
            db.executemany("DELETE FROM orders WHERE id = ?", ([number] for number in obeyed))
            db.execute("UPDATE status SET json = ?", [_text(status)])

    def send(self, order: Order) -> None:
        with self._transaction(write=True) as db:
            db.execute("INSERT INTO orders VALUES (NULL, ?, ?)", order)

    def orders(self) -> dict[int, Order]:
        """Those whose effect the status does not show yet, oldest first."""
        with self._transaction() as db:
            return {
                number: Order(*order) for number, *order in db.execute("SELECT * FROM orders ORDER BY id")
            }

    def history(
        self, after: int, fold: int | None, track: str | None, limit: int | None
    ) -> tuple[list[Row], int]:
        with self._transaction() as db:
            found = db.execute(
                "SELECT id, fold, track, step, summary FROM snapshots WHERE id > ? "
                "AND fold = coalesce(?, fold) AND track = coalesce(?, track) ORDER BY id LIMIT ?",
                [after, fold, track, limit or -1],
            ).fetchall()
            (last,) = db.execute("SELECT coalesce(max(id), 0) FROM snapshots").fetchone()
            db.commit()  # the writer need not wait for the unpacking
            cursor = found[-1][0] if limit and len(found) == limit else last
            return [unpack(*row[1:]) for row in found], cursor

    def snapshot(self, fold: int, track: str, step: int | None) -> Row | None:
        """With its detail. No step means the latest."""
        with self._transaction() as db:
            row = db.execute(
                "SELECT fold, track, step, summary, detail FROM snapshots "
                "WHERE fold = ? AND track = ? AND step BETWEEN ? AND ? ORDER BY step DESC LIMIT 1",
                [fold, track, *((0, 2**62) if step is None else (step, step))],
            ).fetchone()
            return row and unpack(*row)

    def checkpoint(self, fold: int, track: str, *, until: int = 2**62) -> bytes | None:
        """The last state of an engine that is not beyond step `until`."""
        with self._transaction() as db:
            row = db.execute(
                "SELECT state FROM checkpoints WHERE fold = ? AND track = ? AND step <= ? "
                "ORDER BY step DESC LIMIT 1",
                [fold, track, until],
            ).fetchone()
            return row and inflate(row[0])

    def put_frame_scores(self, fold: int, scores: Iterable[tuple[str, np.ndarray]]) -> None:
        with self._transaction(write=True) as db:
            rows = ((fold, name, archive.dumps(array)) for name, array in scores)
            db.executemany("INSERT OR REPLACE INTO frames VALUES (?, ?, ?)", rows)

    def frame_scores(self, name: str, fold: int | None) -> np.ndarray:
        with self._transaction() as db:
            query = "SELECT scores FROM frames WHERE name = ? AND fold = coalesce(?, fold)"
            if not (row := db.execute(query, [name, fold]).fetchone()):
                raise SedlabError(f"{self.folder}: no frame scores are stored for {name!r}")
            return archive.loads(row[0], np.ndarray, source=self.path)


def _text(status: Status) -> str:
    return msgspec.json.encode(status).decode()


def _names_another_file(journal: Path) -> bool:
    """A journal that ends with the magic number names a super-journal, which recovery would delete."""
    try:
        return journal.read_bytes().endswith(_JOURNAL_MAGIC)
    except FileNotFoundError:  # a live writer's, and gone already
        return False
