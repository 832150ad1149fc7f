"""Writes a tiny run of each system, in today's format, for test_saved.py.

    PYTHONPATH=tests python tests/runs/write_saved.py [SYSTEM ...]

Once a format is released, its runs stay as they are: a change that breaks them needs a new format.
"""

import contextlib
import dataclasses
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from support.runs import small
from support.tiny import write_tiny

import sedlab
from sedlab import systems
from sedlab.runs import layout


def write(name, data, out):
    shutil.rmtree(out, ignore_errors=True)
    run = sedlab.train(data, out=out, system=name, **small(name))
    dataclasses.replace(run.spec, data="tiny").write(out)
    (out / layout.LOCK).unlink()
    with contextlib.closing(sqlite3.connect(out / layout.HISTORY)) as db:
        db.executescript(
            "DELETE FROM checkpoints; VACUUM"
        )  # most of the size, and of no use without the data
    print(f"{name}: {sum(path.stat().st_size for path in out.iterdir()) // 1000} kB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        tiny = write_tiny(Path(scratch, "tiny"))
        for name in sys.argv[1:] or systems.names():
            write(name, tiny, Path(__file__).with_name("saved") / f"format-{layout.FORMAT}" / name)
