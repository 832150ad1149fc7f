from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
import soundfile
from support.chunks import noise, ragged
from support.tiny import RATE, write_tiny
from support.tiny_detectors import fit, fitted

from sedlab import archive, audio, events, score, systems, train
from sedlab.datasets import Part, load_dataset
from sedlab.errors import SedlabError
from sedlab.features import projection, texture
from sedlab.salience import spans
from sedlab.systems.parts import learned_training

KINDS = [("jneat", None), ("jneat", "paper"), ("jneat-plain", None), ("single-layer", None), ("mlp", None)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_tiny(tmp_path_factory.mktemp("tiny"))


def scored(detector, part):
    found = [detector.detect(recording.path).assign(filename=recording.name) for recording in part.recordings]
    return score(part, events.joined(found))


@pytest.mark.parametrize("system", ["jneat", "jneat-plain", "single-layer"])
def test_easy_sounds_are_learned(folder, system):
    assert scored(fitted(folder, system), load_dataset(folder).test).event.f1 > 0.8


@pytest.mark.parametrize("preset", [None, "paper"])
def test_the_test_part_takes_no_part_in_training(folder, preset):
    data = load_dataset(folder)
    blind, _ = fit(replace(data, test=Part()), preset=preset)
    assert archive.dumps(blind) == archive.dumps(fitted(folder, "jneat", preset))


def test_the_champions_live_test_errors_are_the_final_scores(folder):
    data = load_dataset(folder)
    detector, snapshots = fit(data, tune_decoding=False, updates=40)
    final = scored(detector, data.test).classes
    for label in data.classes:
        own = [snapshot for snapshot in snapshots if snapshot.track == label]
        live = own[own[-1].detail.champion - 1].errors["test"][label]
        assert live == pytest.approx({name: final[label][name] for name in live})


@pytest.mark.parametrize(("system", "preset"), KINDS)
def test_a_stream_gives_the_events_of_the_whole_file(folder, tmp_path, system, preset):
    detector, path = fitted(folder, system, preset), tmp_path / "long.wav"
    takes = [audio.read(folder / f"audio/test{take % 2}.wav") for take in range(9)]
    soundfile.write(path, np.concatenate([*takes[:4], np.zeros((3 * RATE, 1)), *takes[4:]]), RATE)
    stream = detector.stream(RATE, name=str(path))
    early = events.joined(stream.push(chunk[:, 0]) for chunk in ragged(audio.read(path), count=60))
    found = events.joined([early, stream.close()]).sort_values(
        ["onset", "offset", "event_label"], ignore_index=True
    )
    pd.testing.assert_frame_equal(found, detector.detect(path))
    assert len(early) > 3


@pytest.mark.parametrize(
    ("chunk", "cause"),
    [(np.zeros(5, "i2"), "floats"), (np.zeros((5, 2)), "channels"), (np.full(5, np.nan), r"0\.500 s")],
)
def test_a_bad_chunk_is_refused_with_its_cause(folder, chunk, cause):
    stream = fitted(folder).stream(RATE)
    stream.push(noise(RATE // 2))
    with pytest.raises(SedlabError, match=cause):
        stream.push(chunk)


@pytest.mark.parametrize(("system", "preset"), KINDS)
def test_silence_gives_no_events_and_a_click_finite_scores(folder, tmp_path, system, preset):
    eager = fitted(folder, system, preset)
    eager = eager.tuned({label: replace(eager.decodings[0], threshold=0, peak=0) for label in eager.classes})
    samples = np.zeros((5 * 44_100, 2))
    soundfile.write(tmp_path / "silence.wav", samples, 44_100)
    assert eager.detect(tmp_path / "silence.wav").empty
    samples[44_100] = 0.9
    for length in (len(samples), 1):
        soundfile.write(tmp_path / "click.wav", samples[-length:] + (length == 1), 44_100)
        assert np.isfinite(eager.frame_scores(tmp_path / "click.wav")).all()


def test_an_event_that_fills_its_clip_is_not_taken_for_background(tmp_path):
    data = load_dataset(write_tiny(tmp_path))
    tone = 0.15 * np.sin(2 * np.pi * 440 * np.arange(3 * RATE) / RATE)
    for take in range(4):
        soundfile.write(tmp_path / f"full{take}.wav", tone + noise(len(tone), seed=take)[:, 0] * 0.03, RATE)
    with (tmp_path / "train.tsv").open("a") as table:
        table.writelines(f"full{take}.wav\t0\t3\ttone\n" for take in range(3))
    detector, _ = fit(load_dataset(data.source), "single-layer", updates=200)
    assert detector.detect(tmp_path / "full3.wav")[["onset", "offset", "event_label"]].values.tolist() == [
        [0, 3, "tone"]
    ]


def test_time_scales_follow_the_events(folder):
    data = load_dataset(folder)
    brief = data.train.events.assign(offset=data.train.events["onset"] + 0.08)
    detector, _ = fit(replace(data, train=replace(data.train, events=brief)), "single-layer", updates=2)
    assert (fitted(folder).hop, detector.hop) == pytest.approx((0.1, 0.01))


def test_one_recording_is_enough_and_long_data_is_sampled(folder, monkeypatch):
    monkeypatch.setattr(learned_training, "PIECE", 10)
    monkeypatch.setattr(learned_training, "MOST_PIECES", 7)
    data = load_dataset(folder)
    one = data.train.only([data.train.recordings[0].name])
    assert scored(fit(replace(data, train=one))[0], one).segment.f1 > 0.7


def test_an_input_is_explained_by_its_frequencies(folder):
    front = fitted(folder).front
    profile = front.profile(front.own_inputs("tone")[1])
    assert profile.title == "Evidence that tone begins"
    assert profile.weights.sum() == pytest.approx(1)
    assert len(profile.weights) == len(profile.frequencies_hz)


def test_the_paper_preset_is_the_papers_recipe():
    paper = asdict(systems.get("jneat").settings("paper"))
    recipe = {
        "generations": 500,
        "populations": 3,
        "population": 400,
        "cursors": 250,
        "steps": 44,
        "features": 18,
    }
    ours = {"front": "paper", "reward": "hits", "gradient_steps": 0, "size_cost": 0, "tune_decoding": False}
    ours |= {"borrowed": 0}
    assert paper.items() >= (recipe | ours).items()


def test_weak_labels_alone_are_refused_before_a_run_begins(folder, tmp_path):
    with pytest.raises(SedlabError, match="only weak labels"):
        train(replace(load_dataset(folder), train=Part()), out=tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize(
    ("classes", "units"), [*learned_training.WIDTHS.items(), (27, learned_training.NARROWEST)]
)
def test_the_largest_default_detector_is_smaller_than_the_mlp(classes, units):
    settings = systems.get("jneat").defaults
    pieces = projection.shapes(texture.CUES, units, settings.context, 3 * classes, settings.filters)
    front = sum(rows * columns for rows, columns in pieces) + 2 * texture.CUES
    assert front + classes * settings.max_synapses + spans.TRAITS + 1 < 13_000
