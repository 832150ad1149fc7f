import gc
import json
import os
import re
import time

import panel as pn
import psutil
import pytest
from playwright.sync_api import expect
from support.browser import click_plot, expect_sound, model, served
from support.runs import until
from support.servers import PATIENCE, answers, free_port, listening

import sedlab
from sedlab.views import Monitor, Workspace, shell

pytestmark = pytest.mark.browser


def caption(page):
    return page.locator("output").last


def drag_while(page, busy):
    """Drags the slider to and fro for as long as `busy()`, then returns to the live edge."""
    slider = page.get_by_label("Position").last
    slider.scroll_into_view_if_needed()
    box = slider.bounding_box()
    left, middle = box["x"], box["y"] + box["height"] / 2
    page.mouse.move(left + box["width"] / 2, middle)
    page.mouse.down()
    while True:
        for share in (0.9, 0.05):
            page.mouse.move(left + share * box["width"], middle, steps=6)
        if not busy():
            break
    page.mouse.up()
    expect(caption(page)).to_have_text(re.compile(r"Generation \d of"))
    page.get_by_role("button", name="Live").last.click()


def wait_for_picture(page, condition):
    page.wait_for_function(f"model = Bokeh.documents[0].get_model_by_name('image'), {condition}")


def messages(page):
    sent = []
    page.on("websocket", lambda connection: connection.on("framesent", sent.append))
    return sent


def beating(sent):
    """The ids of the heartbeats among the messages."""
    return set(re.findall(r'"id":"([\w-]+)"}\],\["data","beat"\]', "".join(map(str, sent))))


@pytest.fixture(scope="module")
def server(tmp_path_factory, tiny_data):
    folder = tmp_path_factory.mktemp("served")
    with served(folder, tiny_data) as server:
        server.folder = folder
        yield server
        assert "Traceback" not in server.log(), server.log()


def test_start_watch_inspect_and_listen(page, server):
    page.goto(server.url)
    page.get_by_label("Preset").select_option("paper")
    page.get_by_role("button", name="Settings").click()
    for name, value in {"population": "30", "generations": "100000", "frame_rate": "5"}.items():
        page.locator(f"input[name={name}]").fill(value)
    page.get_by_role("button", name="Start").click()
    expect(caption(page)).to_have_text(re.compile(r"Generation \d+"))
    expect(caption(page)).not_to_have_text(caption(page).inner_text())
    page.get_by_role("button", name="Pause").click()
    expect(page.locator(".badge.paused")).to_be_visible()
    run = sedlab.open_run(server.folder / "tiny-jneat-1")
    last = run.snapshot("chirp").step
    page.get_by_role("button", name="Step").click()
    expect(caption(page)).to_have_text(f"Generation {last + 1} of {last + 1}")

    page.locator("[data-key='node:1:0']").click()
    expect(page.locator(".inspector")).to_contain_text("Activation: sigmoid")
    page.locator(".networks [data-key^='synapse:0']").last.locator("polygon").click(force=True)
    expect(page.locator(".inspector")).to_contain_text("History of the weight")

    onset, offset, low = (model(page, "bars", f"model.data.{name}[0]") for name in ("onset", "offset", "low"))
    click_plot(page, "lanes", (onset + offset) / 2, low + 0.1)
    expect_sound(page)
    assert page.locator("audio").evaluate("(audio) => audio.duration") == pytest.approx(
        offset - onset, abs=0.01
    )

    page.get_by_role("button", name="Zoom in").click()
    wait_for_picture(page, "model.data.dw[0] < 4")
    shown = model(page, "image", "model.data.x[0]")
    click_plot(page, "lanes", shown + 1, 0.5, drag=200)
    wait_for_picture(page, f"model.data.x[0] < {shown}")

    assert page.url.endswith("/monitor?run=tiny-jneat-1")
    page.reload()
    expect(caption(page)).to_have_text(f"Generation {last + 1} of {last + 1}")
    page.get_by_role("button", name="Play").click()
    expect(caption(page)).not_to_have_text(re.compile(f"Generation (1|{last + 1}) of"))
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".badge.stopped")).to_be_visible()

    page.get_by_role("link", name="Inside a network").click()
    expect(caption(page)).to_have_text(re.compile("Frame 1,"))
    page.get_by_role("button", name="Listen").click()
    expect(caption(page)).not_to_have_text(re.compile("Frame 1,"))
    with page.expect_download() as download:
        page.get_by_text("SVG", exact=True).click()
    assert download.value.path().read_text().startswith("<svg")


def test_fast_generations_while_the_slider_is_dragged(page, server, evolve):
    run = evolve(server.folder / "dragged", generations=55, paused=True).step(5)
    page.goto(f"{server.url}/monitor?run=dragged")
    expect(caption(page)).to_have_text("Generation 5 of 5")
    run.resume()
    drag_while(page, lambda: run.state.live)
    expect(caption(page)).to_have_text("Generation 55 of 55")


def test_ten_tabs_leave_nothing_behind(page, evolve, tmp_path):
    run = evolve(tmp_path / "run", paused=True).step(2)
    workspace, port, before = Workspace.around(run), free_port(), monitors()
    quick = {"unused_session_lifetime_milliseconds": 3000, "check_unused_sessions_milliseconds": 100}
    place = {"address": "127.0.0.1", "port": port, "websocket_origin": f"127.0.0.1:{port}"}
    server = pn.serve(lambda: shell.page("monitor", workspace), threaded=True, show=False, **place, **quick)
    try:
        until(lambda: answers(port))
        page.goto(f"http://127.0.0.1:{port}")
        expect(caption(page)).to_have_text("Generation 2 of 2")
        for _ in range(9):  # each request makes a page on the server; a browser need not paint them all
            assert page.request.get(page.url).ok
            run.step()
        expect(caption(page)).to_have_text("Generation 11 of 11")
        assert monitors() > before
        page.close()
        deadline = time.monotonic() + PATIENCE
        while monitors() > before and time.monotonic() < deadline:
            time.sleep(1)
        assert monitors() <= before
    finally:
        server.stop()
    assert run.step().snapshot("tone").step == 12
    run.stop()


def monitors():
    gc.collect()
    return sum(type(thing) is Monitor for thing in gc.get_objects())


def test_the_server_listens_on_loopback_only(server):
    listeners = [one for one in psutil.Process(server.pid).net_connections() if one.status == "LISTEN"]
    assert [one.laddr.ip for one in listeners] == ["127.0.0.1"]


def test_panel_serve_is_confined_too(page, evolved):
    with served(evolved.path.parent, app="evolution_monitor.py") as server:
        page.goto(server.url)
        expect(caption(page)).to_have_text("Generation 30 of 30")
        expect(page.get_by_role("alert")).to_contain_text("was not named at start-up")


CELLS = """
import sedlab, time, pathlib
run = sedlab.open_run("run")
---
run
---
while not pathlib.Path("enough").exists():
    time.sleep(0.05)
print("done", "waiting")
"""


@pytest.fixture
def lab(tmp_path):
    cells = [
        {
            "cell_type": "code",
            "source": source.strip(),
            "metadata": {},
            "outputs": [],
            "execution_count": None,
        }
        for source in CELLS.split("---")
    ]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "live.ipynb").write_text(json.dumps(notebook))
    port = free_port()
    homes = ("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR")
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        "--IdentityProvider.token=test",
    ]
    offline = [
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
        "--LabApp.expose_app_in_browser=1",
    ]
    environment = os.environ | {name: str(tmp_path / ".jupyter") for name in homes}
    with listening(["-m", "jupyterlab", *options, *offline], port, cwd=tmp_path, env=environment) as server:
        yield f"{server.url}/lab/tree/live.ipynb?token=test"


def test_a_view_in_jupyterlab_stays_live_while_another_cell_runs(page, lab, evolve, tmp_path):
    def execute(cell):
        script = """async (cell) => {
            const notebook = jupyterapp.shell.currentWidget
            await notebook.sessionContext.ready
            notebook.content.activeCellIndex = cell
            const done = jupyterapp.commands.execute("notebook:run-cell")
            if (cell < 2) await done
        }"""
        page.evaluate(script, cell)

    run = evolve(tmp_path / "run", generations=58, paused=True).step(5)
    page.set_viewport_size({"width": 1600, "height": 2000})
    sent = messages(page)
    page.goto(lab)
    expect(page.get_by_text("| Idle")).to_be_visible()
    execute(0)
    execute(1)
    run.step()
    expect(caption(page)).to_have_text("Generation 6 of 6")
    execute(2)
    expect(page.get_by_text("| Busy")).to_be_visible()
    run.step(2)
    expect(caption(page)).to_have_text("Generation 8 of 8")
    until(lambda: model(page, "Fitness", "model.renderers[0].data_source.data.x[0].length") == 8)
    expect(page.get_by_text("done waiting")).to_have_count(0)
    (tmp_path / "enough").touch()
    expect(page.get_by_text("done waiting")).to_be_visible()

    run.resume()
    drag_while(page, lambda: run.state.live)
    expect(caption(page)).to_have_text("Generation 58 of 58")

    for _ in range(10):
        execute(1)
    expect(caption(page)).to_have_text("Generation 58 of 58")
    expect(page.locator("audio, [data-state]")).to_have_count(1)
    page.wait_for_timeout(1000)
    sent.clear()
    page.wait_for_timeout(1500)
    assert len(beating(sent)) <= 2  # the monitor, and perhaps its recording
