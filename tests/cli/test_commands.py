import inspect
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support import with_toy
from support.tiny import write_tiny

import sedlab
from sedlab import cli

HEADER = "filename\tonset\toffset\tevent_label\tconfidence"


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    with_toy.install()
    folder = tmp_path_factory.mktemp("template")
    sedlab.train(write_tiny(folder / "data"), out=folder / "run", system="toy")
    yield folder
    with_toy.uninstall()


@pytest.fixture
def call(template, tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds `data` and a finished `run`. Gives its status and outputs."""
    monkeypatch.chdir(shutil.copytree(template, tmp_path / "here"))

    def call(command):
        with pytest.raises(SystemExit) as end:
            cli.main(command.split())
        return (end.value.code, *capsys.readouterr())

    return call


def test_train_prints_scores_with_their_rule_and_the_size(call):
    status, out, _ = call(
        "train data --out new --system toy --set generations=2 --seed 3 --segment 0.5 --onset-only"
    )
    spec = sedlab.open_run("new").spec
    assert (status, spec.seed, spec.settings["generations"]) == (0, 3, 2)
    assert "0.5 s segments; 0.2 s collar, onset only; 2 recordings" in out
    assert "3 parameters" in out
    assert call("resume new")[:2] == (0, out)


def test_crossval_prints_the_row_of_table_1(call):
    status, out, _ = call("crossval data --out new --system toy")
    scores = sedlab.open_run("new").scores
    figures = [scores.segment.er, 100 * scores.segment.f1, scores.event.er, 100 * scores.event.f1]
    method, *row = out.splitlines()[-1].split()
    assert (status, method) == (0, "toy")
    assert [float(cell) for cell in row] == pytest.approx(figures, abs=0.05)


def test_detections_scored_against_the_data_give_the_runs_scores(call):
    assert call("detect run ./data/audio/test0.wav data/audio/test1.wav --out events.tsv")[0] == 0
    header, first, *_ = Path("events.tsv").read_text().splitlines()
    assert header == HEADER
    assert first.startswith("./data/audio/test0.wav\t")
    status, out, _ = call("score data/test.tsv events.tsv --json")
    assert (status, json.loads(out)) == (0, json.loads(Path("run/scores.json").read_text()))


def test_one_bad_file_costs_the_others_nothing(call):
    Path("empty.wav").touch()
    status, _, err = call("detect run data/audio/test0.wav empty.wav data/audio/test1.wav --out events.tsv")
    assert (status, len(err.splitlines())) == (1, 1)
    assert "empty.wav" in err
    assert sedlab.read_labels("events.tsv")["filename"].nunique() == 2


def test_odd_file_names_fail_alone_and_cannot_steer_the_terminal(call):
    shutil.copy("data/audio/test0.wav", os.fsdecode(b"data/audio/M\xf6we.wav"))
    Path("data/audio/\x1b[2J.wav").touch()
    status, out, err = call("detect run data --out events.tsv")
    assert (status, len(err.splitlines())) == (1, 2)
    assert "12 of 14 files" in out
    assert "M?we.wav: the name is not valid UTF-8" in err
    assert "\x1b" not in err


@pytest.mark.parametrize(("format", "suffix"), [("audacity", ".txt"), ("raven", ".Table.1.selections.txt")])
def test_label_files_keep_recordings_of_one_name_apart(call, format, suffix):
    for take, site in enumerate(["north", "south"]):
        Path("field", site).mkdir(parents=True)
        shutil.copy(f"data/audio/test{take}.wav", f"field/{site}/dawn.wav")
    assert call(f"detect run/detector.sedlab field --out labels --format {format}")[0] == 0
    for site in ("north", "south"):
        written, found = (
            sedlab.read_labels(f"labels/{site}/dawn{suffix}"),
            sedlab.detect("run", f"field/{site}"),
        )
        assert written["onset"].tolist() == found["onset"].tolist() != []
    assert call(f"detect run field/north/dawn.wav --out one.txt --format {format}")[0] == 0
    assert Path("one.txt").read_text() == Path(f"labels/north/dawn{suffix}").read_text()


def test_detect_replaces_its_own_table_but_not_labels(call):
    assert (
        call("detect run data/audio --out events.tsv")[0] == call("detect run data --out events.tsv")[0] == 0
    )
    labels = Path("data/test.tsv").read_text()
    assert "--force" in call("detect run data --out data/test.tsv")[2]
    assert Path("data/test.tsv").read_text() == labels
    assert call("detect run data --out data/test.tsv --force")[0] == 0
    assert Path("data/test.tsv").read_text().startswith(HEADER)


def test_sweep_prints_a_row_for_each_run(call):
    status, out, err = call(
        "sweep data --out grid --system toy --preset short --grid fail_at=0,1 --seeds 4,5"
    )
    assert (status, len(sedlab.list_runs("grid"))) == (1, 4)
    assert [line.split()[:2] for line in out.splitlines()[1:5]] == [
        [at, seed] for at in "01" for seed in "45"
    ]
    assert err.count("a bug") == 2


def test_settings_inspect_and_salience(call):
    assert "generations=2 " in call("settings toy --preset short")[1]
    assert "chirp" in call("inspect data")[1]
    assert call("salience data/audio/test0.wav --out found.tsv")[0] == 0
    assert len(sedlab.read_labels("found.tsv")) >= 3


def test_export_and_report_of_an_evolved_run(call):
    shutil.copytree(Path(__file__).parents[1] / "runs/saved/format-1/jneat", "evolved")
    status, out, _ = call("export evolved --to c --out device")
    assert (status, bool(list(Path("device").glob("*.c")))) == (0, True)
    assert "bytes" in out
    assert call("report run")[:2] == (0, "run/report.html\n")
    assert "<audio" in Path("run/report.html").read_text()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("train nowhere --out new --system toy", "nowhere: no such folder"),
        ("train data --out run --system toy", "never overwritten"),
        ("train data --out data/test.tsv/new --system toy", "cannot be made"),
        ("train data --out new --system neat", "no system 'neat'"),
        ("train data --out new --system toy --set generations", "KEY=VALUE"),
        ("train data --out new --system toy --set generations=many", "a whole number"),
        ("train data --out new --system toy --set delay=0 --set delay=1", "twice"),
        ("train data --out new --system toy --set seed=1", "give it as --seed"),
        ("train data --out new --system toy --set paused=1", "no setting 'paused'"),
        ("train data --out new --system toy --fold 2", "no fold 2"),
        ("train data --out new --system toy --collar nan", "finite"),
        ("sweep data --out new --system toy --seeds 1-3", "whole numbers"),
        ("sweep data --out new --system toy --grid seed=1,2", "seeds"),
        ("reproduce kroos2018 data --out new", "kroos2017"),
        ("reproduce kroos2017 data --out new --set follow=1", "no setting 'follow'"),
        ("resume data", "not a run"),
        ("resume nowhere", "no such run"),
        ("report nowhere", "no such run"),
        ("export run --to c --out new", "toy"),
        ("download tut2018 --out new", "tut2017"),
        ("serve --data nowhere", "nowhere"),
        ("detect data/test.tsv data --out new", "not written by sedlab"),
        ("detect run nowhere.wav --out new", "nowhere.wav: no such file"),
        ("detect run run --out new", "holds no audio"),
        ("detect run data --out run/events.tsv", "a run's own files"),
        ("detect run data --out data/audio/test0.wav --force", "a label file"),
        ("detect run data --out data/test.tsv/new", "not a folder"),
        ("detect run data --out new.txt --format raven", "names a folder"),
        ("score data/test.tsv nowhere.tsv", "nowhere.tsv"),
        ("score data/test.tsv data/train.tsv", "no recording in common"),
    ],
)
def test_bad_input_is_one_line(call, command, cause):
    status, out, err = call(command)
    assert (status, out, len(err.splitlines())) == (1, "", 1)
    assert err.startswith("sedlab: ")
    assert cause in err
    assert not Path("new").exists()


@pytest.mark.parametrize("name", ["train", "crossval", "sweep", "score"])
def test_commands_have_the_defaults_of_the_functions_that_they_mirror(name):
    (command,) = (one.callback for one in cli.app.registered_commands if one.callback.__name__ == name)
    ours, theirs = (inspect.signature(function).parameters for function in (command, getattr(sedlab, name)))
    shared = (ours.keys() & theirs.keys()) - {"seeds"}
    assert {key: ours[key].default for key in shared} == {key: theirs[key].default for key in shared}


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "sedlab", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "pandas", "rich.console"}


def test_every_public_name_can_be_imported():
    assert all(callable(getattr(sedlab, name)) for name in dir(sedlab) if name != "__version__")
