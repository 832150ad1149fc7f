import threading
from dataclasses import dataclass
from typing import Literal

from sedlab.errors import SedlabError
from sedlab.settings import Settings, setting
from sedlab.views.base import View
from sedlab.views.form import SettingsForm
from sedlab.views.html import Html, message, select, swatch, table


def test_text_stays_text():
    text = '<b x="1">'
    pieces = (table([text], [[text]], keys=[text]), message("failed", text, text), swatch("red", text))
    for content in (text, select("a", [text], text), *pieces):
        assert text not in Html(content).content and "&lt;b x=&#34;1&#34;&gt;" in Html(content).content


@dataclass(frozen=True, kw_only=True)
class Example(Settings):
    count: int = setting(3, "How many.")
    window: float | None = setting(None, "How long.")
    reward: Literal["hits", "smooth"] | None = setting("hits", "Which.")
    mix: bool = setting(False, "Whether.")


def test_a_form_follows_its_settings():
    form = SettingsForm(Example())
    content = form.__panel__().content
    assert 'name="window" value="auto"' in content and "How many." in content
    assert all(f'<option value="{word}"' in content for word in ("auto", "smooth", "true"))
    for name, value in {"count": " 7", "mix": "true", "reward": "auto", "out": "elsewhere"}.items():
        form.change(name, value)
    assert Example().updated(form.changes) == Example(count=7, mix=True, reward=None)


class Counter(View):
    period, polls = 0, 0

    def poll(self):
        self.polls += 1


def test_a_closed_view_polls_no_more():
    view = Counter()
    view.beat()
    view.close()
    view.beat()
    assert view.polls == 1 and not view._heartbeat.beating


def test_only_the_latest_background_work_is_delivered_and_bad_input_becomes_the_notice():
    view, results, gate = Counter(), [], threading.Event()
    view.background(gate.wait, results.append, title="Waiting")
    view.background(lambda: "latest", results.append)
    assert "Waiting" in view.notice.content
    gate.set()
    view.settle()
    assert results == ["latest"] and not view.notice.content

    def fail():
        raise SedlabError("a.wav: no such file")

    view.background(fail, results.append)
    view.settle()
    assert "a.wav: no such file" in view.notice.content
