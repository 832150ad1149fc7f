"""The runner and the command line: start-up times, the store's cost, and two cores against one."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import soundfile
from common import cores, find_set, print_table, seconds

import sedlab
from sedlab.runs.records import Status, pack
from sedlab.runs.store import Store
from sedlab.runs.workers import hire
from sedlab.systems.parts.front import FrontEnd

GENERATIONS = 100


def start_up(run: sedlab.Run, scratch: Path) -> Iterator[tuple[str, str]]:
    recording = run.dataset().test.recordings[0]
    soundfile.write(clip := scratch / "clip.wav", *soundfile.read(recording.path, frames=10 * recording.rate))
    commands = {
        "`import sedlab`": ["-c", "import sedlab"],
        "`sedlab --help`": ["-m", "sedlab", "--help"],
        "`sedlab detect`, 10 s clip": [
            "-m",
            "sedlab",
            "detect",
            run.path,
            clip,
            "--out",
            scratch / "found.tsv",
        ],
    }
    for title, arguments in commands.items():
        command = [sys.executable, *arguments]
        took = seconds(lambda command=command: subprocess.run(command, check=True, capture_output=True))
        yield f"{title}, in a new process", f"{took:.2f} s"


def storing(run: sedlab.Run, scratch: Path) -> Iterator[tuple[str, str]]:
    track = run.spec.classes[0]
    snapshots = [run.snapshot(track, step) for step in range(1, run.snapshot(track).step + 1)]
    (store := Store(scratch)).create()
    start = time.process_time()
    for first in range(0, len(snapshots), 80):  # what two cores make between two commits
        store.commit(Status(), snapshots=[(0, pack(one)) for one in snapshots[first : first + 80]])
    yield "Storing a generation (CPU time)", f"{(time.process_time() - start) / len(snapshots) * 1e3:.2f} ms"
    size = sum(path.stat().st_size for path in run.path.iterdir())
    yield f"The run on disk, {len(run.history()[0]):,} generations", f"{size / 1e6:.1f} MB"
    steps = range(len(snapshots), 0, -len(snapshots) // 5)
    run.replay(track, 1)
    slowest = max(seconds(lambda step=step: run.replay(track, step), repeats=1) for step in steps)
    yield f"Replaying a generation, slowest of {len(steps)}", f"{slowest:.2f} s"


def train(data: Path, out: Path, count: int, generations: int) -> sedlab.Run:
    with cores(count):
        return sedlab.train(data, out=out, preset="paper", fold=1, generations=generations)


def features(data: Path, scratch: Path, front: FrontEnd, count: int) -> float:
    """Seconds for a run's workers to take every training recording from its file into an empty cache."""
    paths = [recording.path for recording in sedlab.load_dataset(data).train.recordings]
    os.environ["SEDLAB_CACHE"] = tempfile.mkdtemp(dir=scratch)
    with cores(count), hire() as workers:
        return seconds(lambda: [one.result() for one in workers.map(front.inputs, paths)], repeats=1)


def rows(data: Path, scratch: Path) -> Iterator[tuple[str, str]]:
    paper = train(data, scratch / "compiling", 2, 1).detector.front
    default = sedlab.train(data, out=scratch / "default", fold=1, updates=1, generations=1).detector.front
    for name, front in {"The paper's": paper, "The default": default}.items():
        times = (min(features(data, scratch, front, count) for _ in range(2)) for count in (1, 2))
        yield f"{name} features, cold cache: one core, two", _speed_up(*times)
    cold = {}
    for count in (1, 2):
        os.environ["SEDLAB_CACHE"] = str(scratch / f"cache-{count}")
        cold[count] = train(data, scratch / f"cold-{count}", count, 1).status.seconds
    yield "Features and one generation, cold cache: one core, two", _speed_up(cold[1], cold[2])
    one, two = (train(data, scratch / f"warm-{count}", count, GENERATIONS) for count in (1, 2))
    title = f"6 classes x {GENERATIONS} generations, warm cache: one core, two"
    yield title, _speed_up(one.status.seconds, two.status.seconds)
    yield from storing(two, scratch)
    yield from start_up(two, scratch)


def _speed_up(one: float, two: float) -> str:
    return f"{one:.1f} s, {two:.1f} s: {one / two:.2f}x"


if __name__ == "__main__":
    data = find_set("outdoor")
    with tempfile.TemporaryDirectory() as folder:
        print_table(["`jneat --preset paper` on `outdoor`, fold 1", "Measured"], rows(data, Path(folder)))
