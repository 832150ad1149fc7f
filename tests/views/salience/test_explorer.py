import base64

import numpy as np
import pytest
import soundfile

from sedlab.views import Salience, Workspace
from sedlab.views.salience import clips, upload
from sedlab.views.salience.page import SALIENT


@pytest.fixture
def view(tmp_path, tiny_data):
    view = Salience(Workspace(tmp_path / "runs", [tiny_data]))
    view.settle()
    yield view
    view.close()


def salient(view):
    marks = view.timeline.marks
    return marks[marks["lane"] == SALIENT][["onset", "offset"]].to_numpy()


def send(view, name, content):
    view.upload._handle_msg({"name": name, "size": len(content)})
    for start in range(0, len(content), 50_000):
        view.upload._handle_msg({"start": start, "data": base64.b64encode(content[start:][:50_000]).decode()})
    view.settle()


def test_without_a_run_it_shows_the_untrained_boundaries(view):
    reference = view.heard.clip.reference[["onset", "offset"]]
    np.testing.assert_allclose(salient(view), reference, atol=0.15)
    assert view.plots.salience["derivative"].marks.data["x"].tolist() == salient(view)[:, 0].tolist()
    assert view.plots.energy.marks.data["x"].tolist() == salient(view)[:, 1].tolist()
    assert "Untrained" in view.source.content


def test_a_moved_slider_holds_for_other_clips_until_reset(view):
    view.knobs.sliders["hold"].value = 2
    assert len(salient(view)) < 3
    view.select.value = view.select.options[1]
    view.settle()
    assert view.pickings["kalman"].constants.hold == 2
    view.knobs.reset.clicks += 1
    assert (view.knobs.sliders["hold"].value, len(salient(view))) == (0.25, 3)


def test_of_a_long_clip_only_what_is_in_sight_is_sent(view, tmp_path):
    soundfile.write(tmp_path / "long.flac", np.random.default_rng(0).normal(0, 0.1, 8000 * 60), 8000)
    send(view, "long.flac", (tmp_path / "long.flac").read_bytes())
    assert len(view.plots.energy.curve.data["x"]) == view.timeline.image.data["image"][0].shape[1] == 1000
    view.timeline.zoom(30, 31)
    np.testing.assert_allclose(view.plots.energy.curve.data["x"], np.arange(3000, 3100) / 100)


def test_an_upload_is_shown_and_later_removed(view, tiny_data):
    send(view, "../../mine.wav", (tiny_data / "audio/weak0.wav").read_bytes())
    path = view.heard.clip.path
    assert (view.heard.clip.duration, len(salient(view))) == (3, 1)
    assert path.parent == view.workspace.folder / ".uploads"
    view.close()
    assert not path.exists()


def test_a_bad_upload_is_refused_by_its_name(view, tiny_data, monkeypatch):
    shown = view.heard
    send(view, "<b>notes</b>.wav", b"not audio")
    assert "&lt;b&gt;notes&lt;/b&gt;.wav: cannot be read as audio" in view.notice.content
    view.upload._handle_msg({"name": "huge.wav", "size": upload.LIMIT + 1})
    assert "huge.wav" in view.notice.content and "100 MB" in view.notice.content
    monkeypatch.setattr(clips, "LONGEST", 1)
    send(view, "long.wav", (tiny_data / "audio/weak0.wav").read_bytes())
    assert "long.wav: the explorer takes" in view.notice.content
    assert view.heard is shown


def test_it_follows_a_training_run(integrate, tmp_path):
    run = integrate(tmp_path / "run", paused=True, wait=False).step()
    view = Salience(Workspace.around(run), run)
    view.settle()
    early = view.pickings["derivative"].salience
    assert "Still training" in view.source.content
    assert len(view.learning.charts["RBM"].source.data["y"]) == 2
    assert view.learning.filters.data["image"][0].shape == (128, 8 * 4)

    run.resume(wait=True)
    view._rested = 0
    view.settle()
    assert not np.allclose(view.pickings["derivative"].salience, early)
    assert sorted(view.plots.posteriors.data["name"]) == list(run.spec.classes)
    assert view.learning.charts["CRNN"].source.data["y"]
    assert "chirp" in view.learning.errors.content
    detected = view.timeline.marks.query("text == 'detected'")[["onset", "offset", "lane"]]
    expected = run.detector.detect(view.heard.clip.path)[["onset", "offset", "event_label"]]
    assert detected.to_numpy().tolist() == expected.to_numpy().tolist() != []
    view.close()
