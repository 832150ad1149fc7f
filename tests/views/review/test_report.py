import dataclasses

import pytest
from support.planted import BOLD
from support.tiny import write_tiny

import sedlab
from sedlab.views.report import write_report


@pytest.mark.browser
def test_the_report_opens_offline_and_plays(page, run, tmp_path):
    write_report(run, tmp_path / "report.html")
    page.context.set_offline(True)
    asked = []
    page.on("request", lambda request: request.url.startswith("data:") or asked.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    page.locator("canvas").first.wait_for()
    text = page.inner_text("body")
    assert f"{run.scores.segment.f1:.1%}" in text
    assert BOLD in text
    assert page.locator("audio").count() == run.scores.event.total.reference + run.scores.event.false_alarms
    sound = page.locator("audio").last.element_handle()
    sound.evaluate("(audio) => audio.play()")
    page.wait_for_function("(audio) => audio.currentTime > 0", arg=sound)
    assert asked == [page.url]


@pytest.mark.parametrize("data", ["gone", "other"])
def test_without_its_own_data_a_run_has_a_report_with_no_audio(run, tmp_path, data):
    write_tiny(tmp_path / "other", seed=1)
    dataclasses.replace(run.spec, data=str(tmp_path / data)).write(run.path)
    write_report(sedlab.open_run(run.path), tmp_path / "report.html")
    text = (tmp_path / "report.html").read_text()
    assert "There are no examples" in text
    assert f"{run.scores.segment.f1:.1%}" in text
    assert BOLD not in text
    assert "<audio" not in text


def test_a_report_overwrites_no_other_kind_of_file(run, planted):
    for path in (run.path / "scores.json", planted / "train.tsv"):
        with pytest.raises(sedlab.SedlabError, match="replaces only an HTML file"):
            write_report(run, path)
