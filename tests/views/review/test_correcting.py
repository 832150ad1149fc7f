import pytest
from support.planted import BOLD, FORMULA, opened

import sedlab
from sedlab.views.review.correcting import Correcting
from sedlab.views.workspace import Workspace


def on_test_part(workspace, run):
    view = opened(Correcting(workspace, run))
    view.side.value = "test"
    return opened(view)


@pytest.fixture
def view(workspace, run):
    return on_test_part(workspace, run)


def press(view, *keys):
    for key in keys:
        view.keys._handle_msg(key)


def mend_all(view):
    press(view, "ArrowRight")
    for _ in range(3):
        press(view, "r" if view.matches.loc[view.current, "outcome"] == "miss" else "a")


def test_deciding_each_error_leaves_none_and_undo_brings_them_back(view, run):
    mend_all(view)
    assert view.listed.empty
    assert view.scores.event.f1 == 1
    assert "can flatter it" in view.headline.content
    assert BOLD not in view.log.content
    press(view, "u", "u", "u", "u")
    assert view.scores.to_dict() == run.scores.to_dict()


def test_the_page_opens_on_the_labels_that_training_reads(workspace, run):
    training = {recording.name for recording in run.dataset().train.recordings}
    for name in ("long", "folds"):
        assert set(opened(Correcting(workspace, workspace.run(name))).trial.recordings) == training


def test_relabelling_and_resizing_stay_on_the_event(view):
    view.choose(view.listed.index[view.listed["outcome"] == "miss"][0])
    view.editor.type("label", "Möwe, juvenile")
    view.relabel()
    view.editor.box.update(start=7.5, end=99)
    view.resize()
    assert view.corrections.history[-1].added == ("audio/test1.wav", 7.5, 8, "Möwe, juvenile")
    assert view.matches.loc[view.current, "event_label"] == "Möwe, juvenile"


def test_bad_edits_get_a_message_and_change_nothing(view):
    press(view, "a")
    assert "choose an event first" in view.notice.content
    press(view, "ArrowRight")
    view.editor.type("onset", "")
    view.guarded(view.resize)()
    assert "needs an onset" in view.notice.content
    view.editor.type("onset", "7.99")
    view.guarded(view.resize)()
    assert "cannot run from" in view.notice.content
    view.guarded(view.save)()
    assert "no label has changed" in view.notice.content
    assert not view.corrections.history


def test_decisions_outlive_the_page(view, workspace, run):
    mend_all(view)
    other = on_test_part(workspace, run)
    assert other.listed.empty
    other.undo()
    assert len(opened(view).listed) == 1


def test_training_again_uses_new_labels_and_leaves_the_old(view, workspace, run, planted):
    before = {path: path.read_bytes() for path in planted.glob("*.*")}
    mend_all(view)
    saved = view.save()
    view.train_again()
    view.settle()
    again = view.picker.run.wait()
    assert (again.spec.data, again.spec.settings, again.spec.rule) == (
        str(saved),
        run.spec.settings,
        run.spec.rule,
    )
    assert again.scores.event.f1 == 1 > run.scores.event.f1
    assert {path: path.read_bytes() for path in planted.glob("*.*")} == before
    assert f"\t{FORMULA}" not in (saved / "test.tsv").read_text()
    assert FORMULA in set(sedlab.read_labels(saved / "test.tsv")["event_label"])


def test_accepting_a_mistimed_detection_moves_its_label_and_adds_none(view):
    row = view.matches.index[view.matches["outcome"] == "hit"][0]
    hit, count = view.matches.loc[row], len(view.corrections.events)
    view.choose(row)
    view.editor.box.end = hit["estimate_offset"] + 0.75
    view.resize()
    assert view.gallery.content.count("ends 0.75 s early") == 2
    view.choose(view.listed.index[view.listed["onset"] == hit["estimate_onset"]][-1])
    view.accept()
    assert len(view.corrections.events) == count
    assert len(view.listed) == 3


def test_unsaved_decisions_outlive_the_server(view, workspace, planted):
    mend_all(view)
    restarted = Workspace(workspace.folder, [planted])
    assert on_test_part(restarted, restarted.run("long")).scores.event.f1 == 1
