import shutil

from markupsafe import Markup
from support.planted import BOLD, opened

from sedlab.views.data import DataView
from sedlab.views.workspace import Workspace


def test_the_page_shows_what_inspect_prints_now(tmp_path, planted):
    data = shutil.copytree(planted, tmp_path / "data")
    workspace = Workspace(tmp_path / "runs", [data])
    assert "train3.wav" not in opened(DataView(workspace)).problems.content
    (data / "audio/train3.wav").write_bytes(b"")
    view = opened(DataView(workspace))
    parts = (view.headline, view.parts, view.classes, view.problems)
    shown = Markup(" ".join(html.content.replace("<", " <") for html in parts)).striptags()
    assert "train3.wav" in shown
    assert {word.strip(":.").lower() for word in str(view.summary).split()} - {"-"} <= {
        word.strip(":.").lower() for word in shown.split()
    }
    assert BOLD not in view.classes.content


def test_clicks_on_a_class_go_through_its_events(workspace):
    view, heard = opened(DataView(workspace)), []
    for _ in range(2):
        view.hear(BOLD)
        heard.append(view.timeline.path.name)
    assert heard == ["train0.wav", "train1.wav"]


def test_a_bad_group_gets_a_message(workspace):
    view = opened(DataView(workspace))
    view.group.value = "site"
    view.settle()
    assert "there is no column" in view.notice.content
    view.group.value = ""
    assert opened(view).body.visible
