"""Served pages, and one Chromium for all tests."""

import atexit
import contextlib
import functools
import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from support.servers import PATIENCE, free_port, listening

ROOT = Path(__file__).parents[2]
SIZE = {"width": 1440, "height": 1200}
_SERVE = """
import sys, sedlab.views
sedlab.views.serve(sys.argv[2], data=sys.argv[3:], port=int(sys.argv[1]), show=False)
"""

expect.set_options(timeout=1000 * PATIENCE)


def served(folder, *data, app=None, **options):
    """Every page (at `url`/monitor and so on) or, through `panel serve`, one file of apps/."""
    port = free_port()
    if app is None:
        return listening(["-c", _SERVE, port, folder, *data], port, **options)
    place = ["--address", "127.0.0.1", "--port", port, "--allow-websocket-origin", f"127.0.0.1:{port}"]
    arguments = ["--args", folder, *(["--data", *data] if data else [])]
    return listening(["-m", "panel", "serve", ROOT / "apps" / app, *place, *arguments], port, **options)


_running = contextlib.ExitStack()
atexit.register(_running.close)


@functools.cache
def chromium():
    """The one browser of this process."""
    playwright = _running.enter_context(sync_playwright())
    _running.callback(chromium.cache_clear)
    flags = ["--autoplay-policy=no-user-gesture-required", "--disable-gpu"]
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


def close_chromium():
    """Playwright holds this thread's event loop, which other tests may need."""
    _running.close()


@contextlib.contextmanager
def tab(size=SIZE):
    """A page with no way out of this machine. `faults` holds its script errors and its attempts to leave."""
    with chromium().new_context(viewport=size) as context:
        context.set_default_timeout(1000 * PATIENCE)
        page = context.new_page()
        page.faults = []
        page.on("pageerror", lambda error: page.faults.append(f"{error}\n{error.stack}"))

        def refuse(route):
            page.faults.append(f"asked for {route.request.url}")
            route.abort()

        context.route(re.compile(r"^https?://(?!127\.0\.0\.1[:/])"), refuse)
        yield page


@pytest.fixture
def page():
    with tab() as page:
        yield page
        assert not page.faults, page.faults


def model(page, name, expression="model"):
    """The value of a JavaScript `expression` about the Bokeh `model` of this name."""
    find = "Bokeh.documents.map((document) => document.get_model_by_name(name)).findLast(Boolean)"
    return page.evaluate(f"(name) => {{ const model = {find}; return {expression} }}", name)


def click_plot(page, name, x, y, *, drag=0):
    """Clicks at data coordinates in the Bokeh figure of this name, or drags so many pixels to the right."""
    script = """([name, x, y]) => {
        const view = [...Bokeh.index.all_views()].findLast((view) => view.model.name == name)
        if (!view?.has_finished() || !view.frame.bbox.width) return null  // data comes before drawing
        view.el.scrollIntoView({block: "nearest"})
        const box = view.el.getBoundingClientRect()
        return [box.left + view.frame.x_scale.compute(x), box.top + view.frame.y_scale.compute(y)]
    }"""
    left, top = page.wait_for_function(script, arg=[name, x, y]).json_value()
    page.mouse.move(left, top)
    page.mouse.down()
    if drag:
        page.mouse.move(left + drag, top, steps=4)
    page.mouse.up()


def expect_sound(page):
    """Waits until the browser has played some of an excerpt."""
    excerpt = page.locator("audio").last
    page.wait_for_function("(audio) => audio.currentTime > 0", arg=excerpt.element_handle())


def first_paint(page, url, content):
    """Milliseconds from asking for a page to the painting of `content`."""
    page.goto(url, wait_until="commit")
    page.locator(content).first.wait_for()
    return page.evaluate("new Promise((done) => requestAnimationFrame(() => done(performance.now())))")


# Collects in `taken` the milliseconds from each press to sound, or to the painting of a watched element.
STOPWATCH = """
window.taken = []
let began = null
const stop = () => { if (began) taken.push(performance.now() - began); began = null }
for (const press of ["pointerdown", "keydown"]) addEventListener(press, (e) => began = e.timeStamp, true)
const play = HTMLMediaElement.prototype.play
HTMLMediaElement.prototype.play = function () { return play.call(this).then(stop) }
window.watch = (element) => {
    const watcher = new MutationObserver(() => requestAnimationFrame(() => setTimeout(stop)))
    watcher.observe(element, { childList: true })
    return watcher
}
"""
