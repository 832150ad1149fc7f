"""The monitor in Chromium: how soon it answers, what it costs a run, and how soon a run appears."""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from common import find_set, print_table
from playwright.sync_api import Page
from support.browser import STOPWATCH, click_plot, first_paint, model, served, tab

import sedlab

LOADS, CLICKS, PAIRS = 3, 12, 2
NETWORKS = ".networks svg"
CLASSES = "div:has(> .spread > h2:has-text('Classes'))"  # names the generation, and is sent last
WINDOW = {"width": 1440, "height": 1000}


def timed(page: Page, act: Callable[[int], None], *, until: str | None = None) -> list[float]:
    """Milliseconds from each press to its sound, or to the painting of the element `until`."""
    page.wait_for_timeout(1500)
    page.evaluate("taken.length = 0")
    watcher = page.locator(until).first.evaluate_handle("(element) => watch(element)") if until else None
    for number in range(CLICKS):
        act(number)
        page.wait_for_function(f"taken.length > {number}")
        page.wait_for_timeout(400)
    if watcher:
        watcher.evaluate("(watcher) => watcher.disconnect()")
    return page.evaluate("taken")


def answers(page: Page, url: str) -> Iterator[tuple[str, list[float]]]:
    yield (
        "First paint: inside a network",
        [first_paint(page, f"{url}/inside", NETWORKS) for _ in range(LOADS)],
    )
    yield "First paint: monitor", [first_paint(page, f"{url}/monitor", NETWORKS) for _ in range(LOADS)]
    inspector = ".inspector > div"
    for kind, shape in {"node": "circle", "synapse": "polygon"}.items():
        shapes = page.locator(f".networks [data-key^={kind}] {shape}")
        press = lambda n, shapes=shapes: shapes.nth(n % shapes.count()).dispatch_event("pointerdown")  # noqa: E731
        yield f"A {kind} to its inspector", timed(page, press, until=inspector)
    page.get_by_title("Close").click()
    page.get_by_label("Position").focus()
    yield (
        "A step of the slider",
        timed(page, lambda n: page.keyboard.press("ArrowLeft"), until=CLASSES),
    )
    page.get_by_role("button", name="Live").click()
    page.wait_for_timeout(1500)
    events = model(page, "bars", "model.data.onset.map((onset, k) => [onset, model.data.low[k] + 0.1])")
    yield "An event to its sound", timed(page, lambda n: click_plot(page, "lanes", *events[n % len(events)]))


def responsiveness(data: str | Path, **options: object) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as runs:
        sedlab.train(data, out=Path(runs, "run"), preset="paper", **options)
        with served(runs, data) as server, tab(WINDOW) as page:
            page.add_init_script(STOPWATCH)
            return {name: f"{np.median(ms):,.0f} ({max(ms):,.0f})" for name, ms in answers(page, server.url)}


def start(page: Page, url: str, **settings: object) -> float:
    """Seconds from pressing Start to the new run's first generation on screen."""
    page.goto(url)
    page.get_by_role("button", name="Settings").click()
    for name, value in settings.items():
        page.locator(f"input[name={name}]").fill(str(value))
    page.wait_for_timeout(1500)
    before, began = page.url, time.perf_counter()
    page.get_by_role("button", name="Start").click()
    page.wait_for_url(lambda address: address != before)
    page.locator(NETWORKS).wait_for(timeout=600_000)
    return time.perf_counter() - began


def starts() -> Iterator[tuple[str, str]]:
    """Cold is with no demo, features or compiled code. Warm is a new server that finds them on disk."""
    with tempfile.TemporaryDirectory() as scratch:
        caches = {name: str(Path(scratch, name)) for name in ("SEDLAB_CACHE", "NUMBA_CACHE_DIR")}
        for state in ("cold", "warm"):
            with served(Path(scratch, state), env=os.environ | caches) as server, tab(WINDOW) as page:
                yield f"Start to the first generation, {state}", f"{start(page, server.url):.1f} s"
                page.wait_for_timeout(3000)  # what only the second generation needs is compiled too


def slowing() -> tuple[str, str]:
    """The same run, in the server, with its monitor open and closed. The browser shares the cores."""
    seconds: dict[bool, list[float]] = {True: [], False: []}
    with tempfile.TemporaryDirectory() as runs, served(runs) as server, tab(WINDOW) as page:
        for watched in (False, *(True, False) * PAIRS):
            start(page, server.url)
            run = sedlab.open_run(Path(runs, page.url.split("run=")[1]))
            if not watched:
                page.goto("about:blank")
            while run.state.live:
                time.sleep(1)
            seconds[watched].append(run.status.seconds)
    alone, watched = np.mean(seconds[False][1:]), np.mean(seconds[True])
    return (
        "An open monitor slows a run by",
        f"{watched / alone - 1:.0%} ({watched:.1f} s against {alone:.1f} s)",
    )


def main() -> None:
    demo = responsiveness("demo", population=50)
    species = responsiveness(find_set("birds/species"), generations=20, population=20)
    header = ["Median ms (slowest)", "Demo, 500 generations", "birds/species, 20 generations"]
    print_table(header, ([name, demo[name], species[name]] for name in demo))
    print_table(["On the demo", ""], [slowing(), *starts()])


if __name__ == "__main__":
    main()
