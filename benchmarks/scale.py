"""Every feature from Python, from the command line and in the dashboard, on small and large inputs.

The audio is mixed: the strongly labelled recordings of `clips` and of `outdoor`, repeated at changing gains.
"""

import itertools
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import browser
import numpy as np
import soundfile
from common import cores, find_set, print_table, seconds
from support.browser import first_paint, served, tab

import sedlab
from sedlab import audio, events
from sedlab.datasets import Part, summarise
from sedlab.export import write_c
from sedlab.systems.parts.boundaries import find_events
from sedlab.views.report import write_report

# What a page shows once it has done its work.
PAGES = {
    "data": ".bars",
    "monitor": browser.NETWORKS,
    "inside": browser.NETWORKS,
    "errors": "table",
    "tuning": "tr.chosen",
    "corrections": "table",
    "salience": ".smoothing .noUi-base",
    "compare": ".runs tr",
}
RECORDING = 270  # seconds
# A process starts with the peak memory of the one that made it, so a small one stands in between.
GAUGE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def write_long(path: Path, source: Part, duration: float, rng: np.random.Generator) -> list:
    """One mono recording, made of `source`'s in random order, and its events."""
    tables, start = [], 0.0
    with soundfile.SoundFile(path, "w", source.recordings[0].rate, 1, "PCM_16") as file:
        while start < duration:
            recording = source.recordings[rng.integers(len(source))]
            file.write(audio.read(recording.path)[:, 0] * rng.uniform(0.3, 1))
            own = source.events_of(recording)
            tables.append(
                own.assign(filename=path.name, onset=own["onset"] + start, offset=own["offset"] + start)
            )
            start += recording.duration
    return tables


def write_set(folder: Path, hours: float) -> Path:
    """So many hours to train on, and a tenth as much to test on."""
    clips, rng = sedlab.load_dataset(find_set("clips")), np.random.default_rng(0)
    folder.mkdir()
    for name, source, share in (("train", clips.train, 1), ("test", clips.test, 0.1)):
        paths = (
            folder / f"{name}{take}.wav" for take in range(max(round(hours * share * 3600 / RECORDING), 1))
        )
        tables = itertools.chain.from_iterable(write_long(path, source, RECORDING, rng) for path in paths)
        sedlab.write_labels(events.joined(tables), folder / f"{name}.tsv")
    return folder


def command(*arguments: object) -> tuple[float, float]:
    """Seconds and peak gigabytes of `sedlab ARGUMENTS`."""
    start = time.perf_counter()
    line = [sys.executable, "-c", GAUGE, sys.executable, "-m", "sedlab", *map(str, arguments)]
    done = subprocess.run(line, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, int(done.stdout.split()[-1]) / 1e6


def features(data: Path, out: Path) -> Iterator[tuple[str, object, tuple[object, ...]]]:
    """Each feature's name, its call in Python, and its command."""
    run, tested = out / "run", sorted(data.glob("test*.wav"))
    yield "inspect", lambda: summarise(sedlab.load_dataset(data)), ("inspect", data)
    yield "train", lambda: sedlab.train(data, out=out / "again"), ("train", data, "--out", run)
    found = out / "found.tsv"
    yield (
        "detect",
        lambda: sedlab.detect(sedlab.load_detector(run), *tested),
        ("detect", run, *tested, "--out", found),
    )
    yield (
        "salience",
        lambda: list(map(find_events, tested)),
        ("salience", *tested, "--out", out / "salient.tsv"),
    )
    yield "score", lambda: sedlab.score(data / "test.tsv", found), ("score", data / "test.tsv", found)
    yield (
        "export",
        lambda: write_c(sedlab.load_detector(run), out / "c"),
        ("export", run, "--to", "c", "--out", out / "c"),
    )
    yield (
        "report",
        lambda: write_report(sedlab.open_run(run), out / "a.html"),
        ("report", run, "--out", out / "b.html"),
    )


def interfaces(scratch: Path) -> Iterator[list[str]]:
    for hours in (0.15, 1.5, 15):
        data, out = write_set(scratch / f"{hours}", hours), scratch / f"{hours}-out"
        out.mkdir()
        for name, call, arguments in features(data, out):
            took, peak = command(*arguments)
            yield [
                f"`{name}`",
                f"{hours:g}",
                f"{seconds(call, repeats=1):.2f} s",
                f"{took:.1f} s",
                f"{peak:.2f} GB",
                "",
            ]
        for title, took in dashboard(data, out):
            yield [title, f"{hours:g}", "", "", "", f"{took:.1f} s"]


def dashboard(data: Path, runs: Path) -> Iterator[tuple[str, float]]:
    """Each page's first visit in a new server, and a training that finds its front end in the cache."""
    with served(runs, data) as server, tab() as page:
        page.set_default_timeout(600_000)
        for slug, content in PAGES.items():
            yield f"The page `{slug}`", first_paint(page, f"{server.url}/{slug}?run=run", content) / 1000
        waited, began = browser.start(page, server.url), time.perf_counter()
        page.locator(".badge.finished", has_text="finished").wait_for()
        yield "Start, to the finished run", waited + time.perf_counter() - began


def many_classes(scratch: Path) -> Iterator[list[str]]:
    for name in ("birds", "birds/species"):
        out = scratch / name.replace("/", "-")
        took, peak = command("train", find_set(name), "--out", out, "--segment", 0.1, "--collar", 0.05)
        yield [f"`{name}`", str(len(sedlab.open_run(out).spec.classes)), f"{took:.0f} s", f"{peak:.2f} GB"]


def ten_hours(scratch: Path) -> Iterator[list[str]]:
    outdoor, path = sedlab.load_dataset(find_set("outdoor")), scratch / "ten-hours.wav"
    write_long(path, outdoor.train, 36_000, np.random.default_rng(0))
    for preset in (None, "paper"):
        run = sedlab.train(outdoor, out=scratch / f"long-{preset}", preset=preset, fold=1, generations=100)
        with cores(1):
            took, peak = command("detect", run.path, path, "--out", scratch / "long.tsv")
        yield [
            preset or "default",
            f"{took:.0f} s",
            f"{audio.info(path).duration / took:,.0f}x",
            f"{peak:.2f} GB",
        ]


TABLES = {
    "interfaces": (
        ["Feature", "Hours of training audio", "Python", "Command", "Its peak memory", "Dashboard"],
        interfaces,
    ),
    "classes": (["`train`, cold cache", "Classes", "Time", "Peak memory"], many_classes),
    "detect": (
        ["`detect` in one 10 h file at 44.1 kHz, one core", "Time", "Real time", "Peak memory"],
        ten_hours,
    ),
}

if __name__ == "__main__":
    for header, rows in map(TABLES.__getitem__, sys.argv[1:] or TABLES):
        with tempfile.TemporaryDirectory() as folder:
            os.environ["SEDLAB_BENCHMARK_SETS"] = str(find_set("clips").parent)
            os.environ["SEDLAB_CACHE"] = f"{folder}/cache"
            print_table(header, rows(Path(folder)))
