import numpy as np
import pandas as pd
import pytest
import soundfile
from support.planted import BOLD, COMMENT, FORMULA, QUICK, links, opened

import sedlab
from sedlab import events
from sedlab.scoring import Rule, Scorer
from sedlab.views.excerpts import COLUMNS
from sedlab.views.html import Html
from sedlab.views.review import tables
from sedlab.views.review.errors import Errors
from sedlab.views.review.selection import Selection
from sedlab.views.review.trial import DRAFT
from sedlab.views.workspace import Workspace


@pytest.fixture
def view(workspace, run):
    return opened(Errors(workspace, run))


def test_the_planted_errors_are_listed(view, run):
    assert sorted(zip(view.listed["outcome"], view.listed["event_label"], strict=True)) == [
        ("false alarm", BOLD),
        ("miss", FORMULA),
        ("substitution", COMMENT),
    ]
    assert view.scores.to_dict() == run.scores.to_dict()


def test_every_count_leads_to_that_many_events(view):
    counts = [
        (key, text) for html in (view.classes, view.matrix) for key, text in links(html) if text.isdigit()
    ]
    assert len(counts) > 15
    for key, text in counts:
        view.classes._handle_msg(key)
        assert len(view.listed) == int(text)
        assert view.current == view.listed.index[0]


def test_a_matrix_of_many_classes_is_small_and_loses_no_event():
    random = np.random.default_rng(0)
    reference, estimate = (
        events.table(("a", k, k + 0.5, f"{random.integers(40):02}") for k in random.permutation(400)[:300])
        for _ in range(2)
    )
    matches = Scorer(reference, ["a"], Rule()).match(estimate)
    matrix = Html(tables.confusion_matrix(matches))
    assert matrix.content.count("<tr>") == tables.MATRIX_CLASSES + 3
    behind = [Selection.from_key(key).of(matches) for key, _ in links(matrix)]
    assert [len(rows) for rows in behind] == [int(text) for _, text in links(matrix)]
    assert sorted(pd.concat(behind).index) == list(matches.index)


def test_keys_step_through_the_errors_and_round(view):
    rows, seen = list(view.listed.index), []
    for key in ["ArrowRight"] * 4 + ["ArrowLeft", " "]:
        view.keys._handle_msg(key)
        seen.append(view.current)
        match = view.matches.loc[view.current]
        start, stop = view.listener.timeline.window
        assert view.listener.recording.value == match["filename"]
        assert start <= match["onset"] <= match["offset"] <= stop
    assert seen == [*rows, rows[0], rows[-1], rows[-1]]


def test_class_names_stay_text(view):
    view.step(1)
    for html in (view.classes, view.matrix, view.gallery):
        assert BOLD not in html.content
        assert "&lt;b&gt;x&lt;/b&gt;" in html.content


def test_the_zoom_survives_a_newer_detector(workspace, planted):
    run = workspace.start(str(planted), generations=4, paused=True, **QUICK).wait()
    view = opened(Errors(workspace, run))
    assert "no detector yet" in view.state.content
    run.step()
    view._again = 0
    assert opened(view).trial.caveat == DRAFT
    view.listener.timeline.zoom(2, 3)
    run.resume(wait=True)
    view._again = 0
    assert opened(view).trial.final
    assert view.listener.timeline.window == (2, 3)


def test_only_what_is_in_sight_of_an_hour_is_sent(view, tmp_path, monkeypatch):
    path, name = tmp_path / "hour.wav", view.listener.recording.value
    soundfile.write(path, np.zeros(3600 * 1000, np.int16), 1000)
    scores = np.zeros((36_000, 3), np.float32)
    scores[20_000] = 1
    monkeypatch.setattr(view.trial, "refined", lambda name: scores)
    view.trial.recordings[name] = sedlab.datasets.Recording(name, path, 3600, 1000, 1)
    view.listener.present(view.trial, view.matches)
    assert len(view.listener.curve.data["start"]) <= COLUMNS
    assert view.listener.curve.data["score"].max() > 0
    view.listener.timeline.zoom(1000, 1010)
    assert view.listener.curve.data["start"][[0, -1]] == pytest.approx([1000, 1010], abs=0.2)


def test_states_without_a_trial_say_what_to_do(tmp_path, workspace):
    assert "no run yet" in opened(Errors(Workspace(tmp_path / "none"))).state.content
    stranger = opened(Errors(Workspace(workspace.folder)))
    assert "serve again with --data" in stranger.state.content
    assert not stranger.body.visible


def test_a_collar_that_is_longer_than_the_events_is_pointed_out(view, workspace, planted):
    assert "lax" not in view.headline.content
    lax = workspace.start(str(planted), generations=1, **QUICK | {"collar": 2}).wait()
    assert "The rule is lax" in opened(Errors(workspace, lax)).headline.content
