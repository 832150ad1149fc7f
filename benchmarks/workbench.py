"""The workbench's pages in Chromium, on a 500-generation run of the demo and on `birds/species`."""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from common import find_set, print_table
from playwright.sync_api import Page
from support.browser import STOPWATCH, first_paint, served, tab

import sedlab

LOADS, CLICKS = 3, 12
PAGES = {"errors": "figure img", "tuning": "tr.chosen", "compare": ".runs tr", "data": ".bars"}


def clicks(page: Page, click: Callable[[int], None]) -> list[float]:
    page.wait_for_timeout(3000)
    page.evaluate("taken.length = 0")
    for number in range(CLICKS):
        click(number)
        page.wait_for_function(f"taken.length > {number}")
        page.wait_for_timeout(700)
    return page.evaluate("taken")


def timings(page: Page, url: str, run: str) -> Iterator[tuple[str, list[float]]]:
    for slug, content in PAGES.items():
        yield (
            f"First paint: {slug}",
            [first_paint(page, f"{url}/{slug}?run={run}", content) for _ in range(LOADS)],
        )
        if slug == "errors":
            cards, counts = page.locator("figure"), page.locator(".totalled td:nth-child(2) a")
            yield "A card to its sound", clicks(page, lambda n, cards=cards: cards.nth(n % 6).click())
            yield "A count to its sound", clicks(page, lambda n, counts=counts: counts.nth(n % 6).click())
        if slug == "tuning":
            page.locator("tr.chosen").evaluate("(row) => watch(row.closest('table').parentNode)")
            slider = page.locator(".noUi-base").first
            yield (
                "A threshold to new scores",
                clicks(page, lambda n, slider=slider: slider.click(position={"x": (40, 140)[n % 2], "y": 2})),
            )


def measure(data: str | Path, **options: object) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as runs:
        sedlab.train(data, out=Path(runs, "run"), **options)
        with served(runs, data) as server, tab() as page:
            page.add_init_script(STOPWATCH)
            measured = timings(page, server.url, "run")
            return {name: f"{np.median(taken):,.0f} ({max(taken):,.0f})" for name, taken in measured}


def main() -> None:
    """The runs are cheap ones: a page's work depends on their classes, recordings and generations."""
    demo = measure("demo", preset="paper", population=30, frame_rate=10)
    species = measure(
        find_set("birds/species"),
        system="single-layer",
        front="paper",
        generations=4,
        segment=0.1,
        collar=0.05,
    )
    header = ["Median ms (slowest)", "Demo, 500 generations", "birds/species"]
    print_table(header, ([name, demo[name], species[name]] for name in demo))


if __name__ == "__main__":
    main()
