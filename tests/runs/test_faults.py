import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
import soundfile
from support import with_toy
from support.runs import outcome, steps, until
from support.with_toy import spawn

import sedlab
from sedlab import SedlabError
from sedlab.runs import State


def test_twenty_kills_change_nothing(folded, start, tmp_path):
    """Each kill comes up to 0.4 s into a process's work: in preparing, stepping, saving or between folds."""
    moments, kills, log = random.Random(0), 0, tmp_path / "log"
    unbroken = outcome(start(folded, begin=sedlab.crossval, generations=40).wait())
    while kills < 20:
        out = tmp_path / f"killed-{kills}"
        command = ("crossval", folded, "--out", out, "--system", "toy", "--set", "generations=40")
        command += ("--set", "delay=0.002")
        stored = []
        for _ in range(5):
            process = spawn(*command, log=log)
            until(out.exists)
            run = sedlab.open_run(out)
            until(lambda run=run: run.state is not State.INTERRUPTED)
            time.sleep(moments.uniform(0, 0.4))
            process.kill()
            process.join()
            if (run := sedlab.open_run(out)).state is State.FINISHED:
                break
            assert run.state is State.INTERRUPTED
            assert run.history()[0][: len(stored)] == stored
            stored, command, kills = run.history()[0], ("resume", out), kills + 1
        assert outcome(sedlab.resume(out)) == unbroken


def test_ctrl_c_stops_the_run_and_loses_nothing(plain, finished, tmp_path):
    out, log = tmp_path / "run", tmp_path / "log"
    process = spawn("train", plain, "--out", out, "--system", "toy", "--set", "delay=0.04", log=log)
    until(out.exists)
    run = sedlab.open_run(out)
    until(lambda: len(steps(run)) >= 3)
    os.kill(process.pid, signal.SIGINT)
    process.join()
    assert (process.exitcode, run.state) == (130, State.STOPPED)
    assert "sedlab resume" in log.read_text()
    assert run.detector
    assert outcome(sedlab.resume(out, workers=3)) == outcome(finished)


def test_a_full_disk_is_one_line_and_the_run_resumes(plain, start, tmp_path):
    out, log = tmp_path / "run", tmp_path / "log"
    command = ("train", plain, "--out", out, "--system", "toy", "--set", "generations=150")
    process = spawn(*command, "--set", "delay=0.001", log=log, largest_file=90_000)
    process.join()
    assert process.exitcode == 1
    assert log.read_text().splitlines()[-1].startswith(f"sedlab: {out / 'history.sqlite'}: ")
    run = sedlab.open_run(out)
    assert run.state in (State.INTERRUPTED, State.FAILED)
    assert outcome(run.resume(wait=True)) == outcome(start(generations=150).wait())


def test_a_script_that_ends_leaves_its_runs_ready_to_resume(plain, tmp_path):
    script = f"""
import sedlab, support.with_toy
support.with_toy.install()
options = dict(system="toy", generations=10**6, delay=0.01, wait=False)
sedlab.train({str(plain)!r}, out="paused", paused=True, **options).wait()
sedlab.train({str(plain)!r}, out="busy", **options).wait(timeout=0.3)
"""
    environment = os.environ | {"PYTHONPATH": str(Path(with_toy.__file__).parents[1])}
    ended = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True)
    assert (ended.returncode, ended.stderr) == (0, b"")
    for name in ("paused", "busy"):
        assert sedlab.open_run(tmp_path / name).state in (State.STOPPED, State.INTERRUPTED)


def test_out_never_overwrites(plain, finished, tmp_path):
    (tmp_path / "notes").write_text("mine")
    before = {path: path.read_bytes() for path in finished.path.iterdir()}
    for out in (finished.path, tmp_path, tmp_path / "notes"):
        with pytest.raises(SedlabError, match="never overwritten"):
            sedlab.train(plain, out=out, system="toy")
    assert {path: path.read_bytes() for path in finished.path.iterdir()} == before
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_out_may_be_an_empty_folder_or_the_working_one(plain, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert sedlab.train(plain, out=".", system="toy", preset="short").state is State.FINISHED
    assert Path("scores.json").exists()


def relabel(data):
    (data / "train.tsv").write_text((data / "train.tsv").read_text().replace("hiss", "tone", 1))


def rerecord(data):
    samples, rate = soundfile.read(data / "audio/train0.wav")
    soundfile.write(data / "audio/train0.wav", samples / 2, rate)


@pytest.mark.parametrize("change", [relabel, rerecord])
def test_changed_data_is_not_resumed(change, plain, start, finished, tmp_path):
    data = shutil.copytree(plain, tmp_path / "data")
    run = start(data, paused=True).step().stop()
    change(data)
    with pytest.raises(SedlabError, match="changed since the run started"):
        sedlab.resume(run.path)
    shutil.copytree(plain, data, dirs_exist_ok=True)
    assert outcome(sedlab.resume(run.path)) == outcome(finished)


def test_data_that_has_moved_is_resumed_from_its_new_place(plain, start, finished, tmp_path):
    run = start(shutil.copytree(plain, tmp_path / "data"), paused=True).step().stop()
    moved = (tmp_path / "data").rename(tmp_path / "moved")
    with pytest.raises(SedlabError, match="no such folder"):
        sedlab.resume(run.path)
    assert outcome(sedlab.resume(run.path, data=moved)) == outcome(finished)
    assert sedlab.open_run(run.path).dataset().source == str(moved)
