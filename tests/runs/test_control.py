import pytest
from support.runs import outcome, steps, until
from support.tiny import CLASSES
from support.with_toy import spawn

import sedlab
from sedlab import SedlabError
from sedlab.runs import State


def test_stepping_takes_exactly_the_steps_asked_for(start, finished):
    run = start(paused=True).wait()
    assert (run.state, steps(run), run.detector) == (State.PAUSED, {}, None)
    assert steps(run.step()) == dict.fromkeys(CLASSES, 1)
    assert steps(run.step(3)) == dict.fromkeys(CLASSES, 4)
    assert (run.state, run.progress.done, run.progress.total) == (State.PAUSED, 12, 36)
    assert run.detector.thresholds[1] == pytest.approx(run.snapshot("hiss", 4).detail["threshold"])
    assert steps(run.step(8).step(2))["hiss again"] == 2
    assert outcome(run.resume(wait=True)) == outcome(finished)


def test_a_step_asked_for_while_preparing_reaches_every_fold(start, folded):
    run = start(folded, begin=sedlab.crossval, paused=True).step(2)
    assert sorted(row.fold for row in run.history(track="tone")[0]) == [1, 1, 2, 2, 3, 3]


def test_a_stopped_run_has_its_draft_and_resumes_exactly(start, finished, plain):
    run = start(paused=True).step(5).stop()
    assert (run.state, run.scores) == (State.STOPPED, None)
    assert sedlab.load_detector(run.path).detect(plain / "audio/test0.wav") is not None
    assert run.detector is run.detector
    assert steps(run.step()) == dict.fromkeys(CLASSES, 6)
    assert outcome(sedlab.resume(run.stop().path)) == outcome(finished)
    assert not list(run.path.glob("draft*"))


def test_a_run_in_another_process_is_paused_stepped_and_stopped(plain, tmp_path):
    out, log = tmp_path / "run", tmp_path / "log"
    settings = ("--set", "generations=100000", "--set", "delay=0.01")
    process = spawn("train", plain, "--out", out, "--system", "toy", *settings, log=log)
    until(out.exists)
    run = sedlab.open_run(out)
    until(lambda: len(steps(run)) == 3)
    before = steps(run.pause())
    assert run.state is State.PAUSED
    assert steps(run.step(2)) == {track: step + 2 for track, step in before.items()}
    with pytest.raises(SedlabError, match="another process is writing"):
        sedlab.resume(out)
    run.resume()
    until(lambda: steps(run)["tone"] > before["tone"] + 2)
    assert run.stop().state is State.STOPPED
    process.join()
    assert process.exitcode == 1
    assert "sedlab resume" in log.read_text()


def test_a_failed_run_keeps_its_history_and_names_the_cause(start):
    run = start(fail_at=4)
    with pytest.raises(SedlabError, match="ZeroDivisionError: a bug"):
        run.wait()
    run = sedlab.open_run(run.path)
    assert (run.state, max(steps(run).values())) == (State.FAILED, 3)
    assert "in step" in (run.path / "traceback.txt").read_text()
