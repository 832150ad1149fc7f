import json
import shutil

import numpy as np
import pandas as pd
import pytest
import threadpoolctl
from support.runs import outcome
from support.tiny import CLASSES

import sedlab
from sedlab import SedlabError
from sedlab.runs import State
from sedlab.runs.records import pack, unpack
from sedlab.runs.workers import hire
from sedlab.systems.system import Snapshot


def test_a_finished_run_holds_every_step_and_its_results(finished):
    run = sedlab.open_run(finished.path)
    rows, _ = run.history()
    tracks = [*CLASSES, *(f"{label} again" for label in CLASSES)]
    assert {(row.track, row.step) for row in rows} == {(one, step) for one in tracks for step in range(1, 13)}
    assert (run.state, run.error, run.notes) == (State.FINISHED, None, ("Frames of 0.1 s.",))
    assert rows[0].detail is None
    assert run.snapshot("tone again").detail["threshold"] == pytest.approx(run.detector.thresholds[2])
    saved = json.loads((run.path / "scores.json").read_text())
    assert saved["segment"]["f1"] == run.scores.segment.f1 > 0
    assert set(saved["classes"]) == set(CLASSES)


def test_stored_frame_scores_and_events_are_the_detectors(finished):
    recordings = finished.dataset().test.recordings
    for one in recordings:
        assert np.array_equal(finished.frame_scores(one.name), finished.detector.frame_scores(one.path))
    found = sedlab.detect(finished.path, *(one.path for one in recordings))
    pd.testing.assert_frame_equal(found.drop(columns="filename"), finished.events.drop(columns="filename"))


def test_a_cursor_gives_each_row_once(start):
    run, seen, cursor = start(delay=0.01), [], 0
    while True:
        live = run.state.live
        rows, cursor = run.history(cursor)
        seen += rows
        if not live:
            break
        run.wait(timeout=0.05)
    assert seen == run.history()[0]
    first, cursor = run.history(limit=50)
    assert (first, run.history(cursor, limit=50)[0]) == (seen[:50], seen[50:])
    assert [row.step for row in run.history(track="hiss")[0]] == list(range(1, 13))


def test_one_seed_gives_one_result_whatever_the_threads(start, finished):
    assert outcome(start(workers=1).wait()) == outcome(start(workers=5).wait()) == outcome(finished)
    assert outcome(start(seed=1).wait())["history"] != outcome(finished)["history"]


def test_blas_has_one_thread_until_the_last_user_leaves():
    def threads():
        return {one["num_threads"] for one in threadpoolctl.threadpool_info() if one["user_api"] == "blas"}

    with hire():
        pass  # loads every BLAS
    with threadpoolctl.threadpool_limits(2, "blas"):
        with hire():
            with hire():
                pass
            assert threads() == {1}
        assert threads() == {2}


def test_crossval_pools_what_the_folds_give_alone(start, folded):
    pooled = start(folded, begin=sedlab.crossval).wait()
    alone = [start(folded, fold=fold).wait() for fold in (1, 2, 3)]
    assert pooled.spec.folds == (1, 2, 3)
    assert pooled.scores == type(pooled.scores).pooled(run.scores for run in alone)
    assert np.array_equal(pooled.detector_of(2).thresholds, alone[1].detector.thresholds)
    assert pooled.scores.recordings == 6


def test_crossval_makes_folds_for_data_without_any(start):
    run = start(begin=sedlab.crossval, preset="short").wait()
    held = [one.name for fold in run.spec.folds for one in run.dataset(fold).test.recordings]
    assert sorted(held) == [f"audio/train{take}.wav" for take in range(4)]
    assert "no folds" in run.notes[0]


def test_data_without_a_test_part_gives_a_detector_and_no_scores(start, folded):
    run = start(folded, preset="short").wait()
    assert (run.scores, run.events, run.detector.classes) == (None, None, CLASSES)


def test_missing_audio_and_an_unseen_class_are_stated_and_the_run_goes_on(start, plain, tmp_path):
    data = shutil.copytree(plain, tmp_path / "data")
    with (data / "test.tsv").open("a") as table:
        table.write("audio/gone.wav\t0\t1\ttone\naudio/test0.wav\t1\t2\towl\n")
    run = start(data, preset="short").wait()
    assert "2 of 3 recordings" in str(run.scores)
    assert run.scores.classes["owl"]["event_f1"] == 0
    assert any("owl" in note for note in run.notes)


def test_any_step_is_replayed_from_few_checkpoints(start, monkeypatch):
    monkeypatch.setattr("sedlab.runs.track.SAVE_EVERY", 0.0)
    monkeypatch.setattr("sedlab.runs.track.OVERHEAD", 1e9)
    monkeypatch.setattr("sedlab.runs.workers.Workers.slice", 0.0)
    run = sedlab.open_run(start(generations=20).wait().path)
    states = {run._store.checkpoint(0, "hiss", until=step) for step in range(21)}
    assert len(states - {None}) == 4
    for track, step in [("hiss", 17), ("hiss", 1), ("tone again", 3), ("tone again", 20), ("hiss", 5)]:
        engine = run.replay(track, step)
        assert (engine.taken, engine.threshold) == (step, run.snapshot(track, step).detail["threshold"])
    with pytest.raises(SedlabError, match="no step 21"):
        run.replay("hiss", 21)


def test_a_snapshot_may_hold_numpy_numbers_and_nan():
    snapshot = Snapshot(
        "a", np.int64(1), {"loss": np.float32("nan"), "size": np.int32(3)}, detail=np.arange(2)
    )
    row = unpack(0, *pack(snapshot))
    assert np.isnan(row.metrics["loss"])
    assert (row.metrics["size"], row.detail) == (3, [0, 1])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"generation": 3}, "did you mean generations"),
        ({"generations": 0}, "at least 1"),
        ({"preset": "long"}, "no preset 'long'"),
        ({"fold": 0}, "no fold 0"),
        ({"seed": -1}, "seed"),
        ({"seed": 0.5}, "seed"),
        ({"segment": 0}, "segment"),
        ({"workers": 0}, "workers"),
    ],
)
def test_bad_input_leaves_no_folder(start, tmp_path, options, message):
    with pytest.raises(SedlabError, match=message):
        start(**options)
    assert not list(tmp_path.iterdir())


def test_runs_are_listed_with_those_of_subfolders(finished, tmp_path):
    for name in ("a", "sweep/b", ".half-made"):
        shutil.copytree(finished.path, tmp_path / name)
    (tmp_path / "other").mkdir()
    assert set(sedlab.list_runs(tmp_path)) == {tmp_path / "a", tmp_path / "sweep/b"}


def test_a_fold_numbered_zero_is_held_out_like_any_other(start, plain, tmp_path):
    data = shutil.copytree(plain, tmp_path / "data")
    table = pd.read_csv(data / "train.tsv", sep="\t")
    table.assign(fold=table["filename"].str[-5]).to_csv(data / "train.tsv", sep="\t", index=False)
    crossed, one = start(data, begin=sedlab.crossval).wait(), start(data, fold=0).wait()
    assert crossed.spec.folds == (1, 2, 3, 4)
    assert set(crossed.events["filename"]) == set(table["filename"])
    assert set(one.events["filename"]) == {"audio/train0.wav"}
    assert "A run counts folds from 1, so the data's fold 0 is its fold 4." in one.notes


def test_a_tested_recording_is_not_learned_from(start, plain, finished, tmp_path):
    data = shutil.copytree(plain, tmp_path / "data")
    with (data / "train.tsv").open("a") as table:
        table.writelines((data / "test.tsv").read_text().splitlines(keepends=True)[1:4])
    run = start(data).wait()
    assert outcome(run)["history"] == outcome(finished)["history"]
    assert "also tested are not learned from: 1" in run.notes[0]
    shutil.copy(data / "train.tsv", data / "test.tsv")
    assert "flatter the scores" in start(data).wait().notes[0]
