"""Runs that earlier versions wrote (see write_saved.py), and what damage to their detectors leads to."""

import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
import soundfile
from support.fuzz import damaged

import sedlab
from sedlab import SedlabError, events, systems
from sedlab.runs import layout
from sedlab.runs.spec import fingerprint

SAVED = Path(__file__).with_name("saved")
each_run = pytest.mark.parametrize(
    "path", sorted(SAVED.glob("*/*")), ids=lambda path: f"{path.parent.name}-{path.name}"
)


def test_every_system_has_a_run_in_todays_format():
    saved = {path.name for path in (SAVED / f"format-{layout.FORMAT}").iterdir()}
    assert saved == set(systems.names()) - {"toy"}


@each_run
def test_a_saved_run_opens_and_detects_as_it_did(path, plain):
    run = sedlab.open_run(path)
    last = run.history()[0][-1]
    assert (run.state, run.spec.system) == ("finished", path.name)
    assert run.snapshot(last.track).step == last.step
    assert run.spec.typed_settings()
    assert sedlab.score(sedlab.load_dataset(plain).test, run.events) == run.scores
    scores = sedlab.load_detector(path).frame_scores(plain / "audio/test0.wav")
    np.testing.assert_allclose(scores, run.frame_scores("audio/test0.wav"), rtol=0.01, atol=0.01)


@pytest.mark.parametrize(
    ("format", "times"), [(1, [[0.46, 1.96], [5.66, 7.04]]), (2, [[0.44, 1.98], [5.68, 7.02]])]
)
def test_a_refined_detector_detects_as_it_did(plain, format, times):
    detector, path = sedlab.load_detector(SAVED / f"refined-{format}.sedlab"), plain / "audio/test0.wav"
    stream = detector.stream(16_000)
    streamed = events.joined([stream.push(soundfile.read(path)[0]), stream.close()])
    for found in (detector.detect(path), streamed):
        assert found[["onset", "offset"]].values.tolist() == times


def test_a_detector_that_weighs_up_whole_recordings_is_not_refined_again(plain):
    with pytest.raises(SedlabError, match="already"):
        sedlab.refine(sedlab.load_detector(SAVED / "refined-1.sedlab"), sedlab.load_dataset(plain).train)


def test_a_stopped_run_of_format_1_goes_on_with_the_front_end_that_it_had(plain, tmp_path):
    path = shutil.copytree(SAVED.with_name("stopped") / "format-1", tmp_path / "run")
    stored = json.loads((path / layout.SPEC).read_text())
    stored["fingerprint"] = fingerprint(sedlab.load_dataset(plain))  # the audio may round differently here
    (path / layout.SPEC).write_text(json.dumps(stored))
    before, draft = sedlab.open_run(path).history()[0], sedlab.load_detector(path)
    run = sedlab.resume(path, data=plain)
    assert (run.state, run.history()[0][: len(before)]) == ("finished", before)
    assert np.array_equal(run.detector.front.projection.parameters, draft.front.projection.parameters)
    assert run.replay("tone", 3).taken == 3


@pytest.mark.parametrize(
    "path", sorted(SAVED.rglob("*.sedlab")), ids=lambda path: str(path.relative_to(SAVED))
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_damaged_detector_gives_events_or_a_clear_error(path, tmp_path):
    data, rng, file = path.read_bytes(), random.Random(0), tmp_path / "fuzzed.sedlab"
    soundfile.write(clip := tmp_path / "clip.wav", np.random.default_rng(0).normal(0, 0.1, 8000), 16_000)
    refused = 0
    for _ in range(25):
        at = rng.randrange(len(data))
        for content in (damaged(data, rng)[0], data[:at], data[:at] + rng.randbytes(4) + data[at + 4 :]):
            file.write_bytes(content)
            try:
                assert "onset" in sedlab.load_detector(file).detect(clip)
            except SedlabError as error:
                assert str(error).startswith(str(file))
                refused += 1
    assert 25 <= refused < 75
