import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import soundfile
from support.tiny import RATE, write_tiny
from support.training import completed

import sedlab
from sedlab import archive, audio, streams, systems
from sedlab.datasets import Part
from sedlab.scoring import Rule
from sedlab.systems.integrated import as_in_the_paper, majority
from sedlab.systems.parts import refining
from sedlab.systems.parts.boundaries import Boundaries
from sedlab.systems.parts.crnn_data import pseudo_labelled
from sedlab.systems.parts.crnn_settings import excerpt_frames, log_mel, training_length
from sedlab.systems.system import Task

torch = pytest.importorskip("torch")

BRIEF = {"epochs": 2, "batches": 1, "rbm": False, "excerpt": 1.0}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return sedlab.load_dataset(write_tiny(tmp_path_factory.mktemp("tiny")))


@pytest.fixture(scope="module")
def run(data, tmp_path_factory):
    out = tmp_path_factory.mktemp("runs") / "integrated"
    return sedlab.train(data, out=out, system="integrated", epochs=4, batches=10, networks=1, rbm=False)


@pytest.fixture(params=["integrated", "crnn"])
def detector(request, run):
    return run.detector if request.param == "integrated" else run.detector.members[0]


def first_engine(data, **changes):
    system = systems.get("crnn")
    settings = system.settings(changes=BRIEF | {"pseudo_labels": False} | changes)
    return next(system.train(Task(replace(data, test=Part())), settings)).engines[0]


def test_it_finds_the_test_events_and_keeps_a_history(run):
    assert run.scores.event.macro_f1 > 0.8
    rows, _ = run.history(track="CRNN PL+LS")
    assert set(rows[0].metrics) == {"loss", "strong", "weak", "consistency"}
    assert rows[-1].metrics["strong"] < rows[0].metrics["strong"]
    assert set(rows[-1].errors) == {"validation", "test"}


def test_a_saved_and_loaded_detector_gives_the_same_output(detector, data, tmp_path):
    sedlab.save_detector(detector, tmp_path / "saved.sedlab")
    path = data.test.recordings[0].path
    loaded = sedlab.load_detector(tmp_path / "saved.sedlab")
    assert np.array_equal(loaded.frame_scores(path), detector.frame_scores(path))
    assert len(loaded.detect(path)) >= 3


def test_chunks_give_the_scores_of_the_whole_file(detector, data):
    path = data.test.recordings[0].path
    chunked = streams.drain(detector.stage(RATE, 1), np.array_split(audio.read(path), 23))
    assert np.allclose(chunked, detector.frame_scores(path), atol=1e-4)


def test_events_keep_their_times_far_into_a_long_recording(detector, data, tmp_path):
    recording = data.test.recordings[0]
    soundfile.write(tmp_path / "long.wav", np.tile(audio.read(recording.path), (5, 1)), RATE)
    found = detector.detect(tmp_path / "long.wav")
    for onset, label in data.test.events_of(recording)[["onset", "event_label"]].to_numpy():
        assert (found["onset"][found["event_label"] == label] - onset - 32).abs().min() < 0.2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("samples", [1, 700, 5 * RATE])
def test_digital_silence_gives_no_events(detector, tmp_path, samples):
    soundfile.write(tmp_path / "silence.wav", np.zeros(samples), RATE)
    assert not detector.frame_scores(tmp_path / "silence.wav")[:, :3].any()
    assert detector.detect(tmp_path / "silence.wav").empty


@pytest.mark.parametrize("refine", [True, False])
def test_the_crnn_is_refined_where_that_gains_and_still_streams(data, monkeypatch, refine):
    monkeypatch.setattr(refining._Trial, "plain_worth", lambda trial: -100)
    system, recording = systems.get("crnn"), data.test.recordings[0]
    settings = system.settings(changes=BRIEF | {"batches": 10, "pseudo_labels": False, "refine": refine})
    detector, _, _ = completed(system.train(Task(data.for_learning(), Rule(collar=0.1)), settings))
    assert (detector.chooser is not None) == refine
    chunked = streams.drain(detector.listening(RATE, 1), np.array_split(audio.read(recording.path), 23))
    assert np.allclose(chunked, detector.frame_scores(recording.path), atol=1e-4)
    assert chunked.shape == streams.drain(detector.stage(RATE, 1), [audio.read(recording.path)]).shape


def test_weights_of_another_network_are_refused(run, data):
    damaged = replace(run.detector.members[0], network="paper")
    with pytest.raises(sedlab.SedlabError, match="weights do not fit"):
        damaged.detect(data.test.recordings[0].path)


def test_one_seed_gives_one_result_whatever_the_workers_and_stops(data, tmp_path):
    options = BRIEF | {"system": "crnn", "pseudo_labels": False}
    unbroken = sedlab.train(data, out=tmp_path / "unbroken", workers=1, **options)
    sedlab.train(data, out=tmp_path / "broken", workers=2, paused=True, **options).step().stop()
    assert archive.dumps(sedlab.resume(tmp_path / "broken").detector) == archive.dumps(unbroken.detector)
    first, second = unbroken.detector.weights
    assert not np.array_equal(first["dense.weight"], second["dense.weight"])


def test_an_engine_on_another_machine_with_more_threads_takes_the_same_step(data):
    here = first_engine(data)
    there, threads = pickle.loads(pickle.dumps(here)), torch.get_num_threads()
    try:
        for count, engine in enumerate([here, there], start=1):
            torch.set_num_threads(count)
            engine.step()
            assert torch.get_num_threads() == count
    finally:
        torch.set_num_threads(threads)
    assert here.save() == there.save()


def test_a_network_never_learns_from_the_recordings_that_fit_its_decoding(data):
    engine = first_engine(data)
    learned = {id(clip.features) for clip in engine.batches.strong.clips}
    held = {id(frames) for frames in engine.marked["validation"].frames}
    assert (len(learned), len(held), len(learned | held)) == (3, 1, 4)


@pytest.mark.parametrize("system", ["crnn", "integrated"])
@pytest.mark.parametrize("kept", ["train", "weak"])
def test_one_kind_of_label_is_enough(data, tmp_path, system, kept):
    alone = replace(data, **{part: Part() for part in ("train", "weak", "unlabelled") if part != kept})
    finished = sedlab.train(alone, out=tmp_path / "run", system=system, networks=1, **BRIEF)
    assert ("strong" if kept == "train" else "weak") in finished.history()[0][-1].metrics
    assert finished.scores.recordings == 2


def test_the_paper_preset_has_the_sizes_of_the_baseline(data):
    system = systems.get("crnn")
    settings = system.settings("paper", {"pseudo_labels": False})
    (engine,) = next(system.train(Task(data), settings)).engines
    batch = engine.batches.draw(np.random.default_rng(0))
    assert (batch.student.shape, len(batch.active), len(batch.tags)) == ((24, 864, 64), 6, 6)
    assert (engine.total, engine.blank.hop) == (100, pytest.approx(8 * 511 / 44_100))
    assert engine.blank.decodings[0].in_frames(engine.blank.hop) == (0.5, 0, 0, 2, 0, 0)


def test_time_scales_follow_the_events(data):
    settings, labels = systems.get("crnn").defaults, data.train.events
    brief = replace(
        data, weak=Part(), train=replace(data.train, events=labels.assign(offset=labels["onset"] + 0.1))
    )
    assert (log_mel(data, settings).hop, log_mel(brief, settings).hop) == (0.02, 0.005)
    assert excerpt_frames(data, settings, 0.02) == 152  # a whole weak clip
    assert training_length(brief, settings, seconds=0.1, batch=8) == (60, 40)


def test_pseudo_labels_give_single_class_clips_their_class(data):
    mixed, *single = data.weak.recordings
    weak = Part((replace(mixed, tags=("hiss", "tone")), *single))
    found = pseudo_labelled(Task(replace(data, weak=weak)), Boundaries())
    assert found.events[["filename", "event_label"]].to_numpy().tolist() == [
        [one.name, *one.tags] for one in single
    ]
    assert (found.events["offset"] - found.events["onset"]).between(0.2, 2.5).all()


def test_the_majority_outvotes_one_confident_member_and_the_mean_breaks_a_tie():
    assert majority(np.array([[0.4, 0.3, 0], [0.4, 0.3, 0], [0, 1, 0]])) == 0
    assert majority(np.array([[0.4, 0, 0], [0, 0.9, 0], [0, 0, 0.5]])) == 1


def test_in_the_paper_each_span_takes_the_class_with_the_highest_mean_posterior(run, data):
    recording, trained = data.test.recordings[0], run.detector
    detector = as_in_the_paper(trained.classes, Boundaries(), trained.members, "kalman")
    curves = Boundaries().curves(recording.path)
    faint = np.tile(np.float32([0.01, 0.03, 0.02]), (200, 1))
    spans = detector.spans(detector.scores_of([faint], curves), recording.duration)
    assert list(map(len, spans)) == [0, 3, 0]
    assert np.allclose(spans[1][:, :2], Boundaries().spans(curves, recording.duration, kind="kalman")[:, :2])


def test_a_draft_without_crnns_has_curves_and_no_events(data):
    draft, path = as_in_the_paper(data.classes, Boundaries(), [], "derivative"), data.test.recordings[0].path
    assert np.allclose(draft.curves(draft.frame_scores(path)), Boundaries().curves(path))
    assert draft.detect(path).empty


def test_without_pytorch_the_systems_import_and_say_how_to_install_it(run, data):
    script = """
import sys
sys.modules["torch"] = None
import sedlab, sedlab.reproduction, sedlab.systems as systems
trainings = [systems.get(name).train(None, None).__next__ for name in ("crnn", "integrated")]
for attempt in [*trainings, lambda: sedlab.load_detector(sys.argv[1]).detect(sys.argv[2])]:
    try:
        attempt()
    except sedlab.SedlabError as error:
        print(error)
"""
    command = [sys.executable, "-c", script, run.path, data.test.recordings[0].path]
    assert subprocess.check_output(command, text=True).count('pip install ".[crnn]"') == 3
