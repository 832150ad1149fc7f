"""The server's memory while it trains without end, and pages open and close."""

import argparse
import itertools
import tempfile
import time
from collections.abc import Iterator

import psutil
from browser import NETWORKS, start
from common import print_table
from support.browser import served, tab

import sedlab

READINGS = 6


def readings(minutes: float) -> Iterator[tuple[str, int, str, str]]:
    with tempfile.TemporaryDirectory() as runs, served(runs) as server:
        with tab() as page:
            start(page, server.url, generations=1_000_000)
        run, process = sedlab.open_run(*sedlab.list_runs(runs)), psutil.Process(server.pid)
        began, pages, opened = time.monotonic(), itertools.cycle(["monitor", "inside"]), 0
        for reading in range(1, READINGS + 1):
            while time.monotonic() < began + 60 * minutes * reading / READINGS:
                with tab() as page:
                    page.goto(f"{server.url}/{next(pages)}")
                    page.locator(NETWORKS).wait_for()
                    page.wait_for_timeout(4000)
                opened += 1
            elapsed, megabytes = (time.monotonic() - began) / 60, process.memory_info().rss / 1e6
            yield f"{elapsed:.1f}", opened, f"{run.progress.done:,}", f"{megabytes:.0f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=2)
    print_table(
        ["Minutes", "Pages opened", "Generations", "Server MB"], readings(parser.parse_args().minutes)
    )
