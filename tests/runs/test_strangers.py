"""Runs and detectors that someone else made."""

import contextlib
import io
import json
import shutil
import sqlite3
import zipfile
from pathlib import Path

import numpy as np
import pytest

import sedlab
from sedlab import SedlabError, archive
from sedlab.runs import State


@pytest.fixture
def copy(finished, tmp_path):
    return shutil.copytree(finished.path, tmp_path / "run")


def edit_spec(run, **changes):
    (run / "run.json").write_text(json.dumps(json.loads((run / "run.json").read_text()) | changes))


def execute(run, script):
    with contextlib.closing(sqlite3.connect(run / "history.sqlite")) as db:
        db.executescript(script)


def repacked(file, changes, compression=zipfile.ZIP_STORED):
    with zipfile.ZipFile(file) as original:
        members = {name: original.read(name) for name in original.namelist()}
    with zipfile.ZipFile(file, "w", compression) as changed:
        for name, content in members.items():
            changed.writestr(name, changes.get(name, lambda same: same)(content))
    return file


def test_a_newer_format_is_refused_by_name(copy):
    file = repacked(copy / "detector.sedlab", {"value.json": lambda _: b'{"format": 7, "model": []}'})
    with pytest.raises(SedlabError, match=r"detector.sedlab: needs a newer sedlab: its format is 7"):
        sedlab.load_detector(file)
    (copy / "run.json").write_text('{"format": 7}')
    with pytest.raises(SedlabError, match=r"run: needs a newer sedlab: its format is 7"):
        sedlab.open_run(copy)


class Trap:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_pickle_in_a_detector_is_not_run(copy, tmp_path):
    np.save(pickled := io.BytesIO(), np.array([Trap(tmp_path / "sprung")]), allow_pickle=True)
    repacked(copy / "detector.sedlab", {"0.npy": lambda _: pickled.getvalue()})
    with pytest.raises(SedlabError, match="not written by sedlab"):
        sedlab.load_detector(copy)
    assert not (tmp_path / "sprung").exists()


def test_a_detector_cannot_name_a_module_to_import(copy):
    repacked(copy / "detector.sedlab", {"value.json": lambda text: text.replace(b'"toy"', b'"parts.front"')})
    with pytest.raises(SedlabError, match="does not have"):
        sedlab.load_detector(copy)


def test_a_small_file_cannot_fill_the_memory(copy):
    with pytest.raises(SedlabError, match="compressed"):
        sedlab.load_detector(repacked(copy / "detector.sedlab", {}, zipfile.ZIP_DEFLATED))
    repeated = repacked(
        io.BytesIO(archive.dumps([np.ones(3)])), {"value.json": lambda _: b'["0.npy","0.npy"]'}
    )
    with pytest.raises(SedlabError, match="damaged"):
        archive.loads(repeated.getvalue(), list[np.ndarray])


@pytest.mark.parametrize(
    "name", ["history.sqlite", "history.sqlite-journal", "writer.lock", "detector.sedlab"]
)
def test_links_are_refused(copy, tmp_path, name):
    (copy / name).unlink(missing_ok=True)
    (copy / name).symlink_to(tmp_path / "elsewhere")
    for opening in (sedlab.open_run, sedlab.load_detector, sedlab.resume):
        with pytest.raises(SedlabError, match="no links"):
            opening(copy)
    assert not (tmp_path / "elsewhere").exists()


def test_a_journal_cannot_name_a_file_for_sqlite_to_delete(copy, tmp_path):
    (victim := tmp_path / "victim").write_text("mine")
    name, magic = bytes(victim), bytes.fromhex("d9d505f920a163d7")
    trailer = name + len(name).to_bytes(4) + sum(name).to_bytes(4) + magic
    (copy / "history.sqlite-journal").write_bytes(magic + bytes(600) + trailer)
    with pytest.raises(SedlabError, match="journal: not written by sedlab"):
        sedlab.open_run(copy)
    assert victim.exists()


@pytest.mark.parametrize(
    "script",
    [
        "CREATE TRIGGER t AFTER UPDATE ON status BEGIN DELETE FROM snapshots; END",
        "DROP TABLE status; CREATE VIEW status AS "
        "WITH RECURSIVE n(x) AS (VALUES (1) UNION SELECT x + 1 FROM n) SELECT max(x) AS json FROM n",
    ],
)
def test_a_history_with_code_in_it_is_refused(copy, script):
    execute(copy, script)
    with pytest.raises(SedlabError, match="its tables differ"):
        sedlab.open_run(copy)


@pytest.mark.parametrize("change", ["summary = '['", "step = '<b>' || step", "detail = x'0102'"])
def test_a_damaged_history_is_a_clear_error(copy, change):
    execute(copy, f"UPDATE snapshots SET {change}")
    run = sedlab.open_run(copy)
    with pytest.raises(SedlabError, match="sqlite: damaged"):
        run.history(), run.snapshot("tone")


@pytest.mark.parametrize(
    "changes", [{"folds": ["../x"]}, {"folds": []}, {"seed": -1}, {"rule": {"segment": 0}}]
)
def test_a_damaged_spec_is_a_clear_error(copy, changes):
    edit_spec(copy, **changes)
    with pytest.raises(SedlabError, match="json: damaged"):
        sedlab.open_run(copy)


def test_opening_needs_no_data_and_writes_nothing(copy, finished):
    edit_spec(copy, data="/no/such/folder")
    (copy / "writer.lock").unlink()
    before = {path: path.stat().st_mtime_ns for path in copy.iterdir()}
    run = sedlab.open_run(copy)
    assert (run.state, run.scores, run.history()) == (State.FINISHED, finished.scores, finished.history())
    assert run.frame_scores("audio/test0.wav").shape == (80, len(run.detector.classes))
    assert {path: path.stat().st_mtime_ns for path in copy.iterdir()} == before


def test_a_run_cannot_train_on_or_replay_other_data(copy, folded):
    edit_spec(copy, data=str(folded))
    execute(copy, """UPDATE status SET json = '{"state": "stopped"}'""")
    for reading in (lambda: sedlab.resume(copy), lambda: sedlab.open_run(copy).replay("tone", 1)):
        with pytest.raises(SedlabError, match="changed since"):
            reading()
