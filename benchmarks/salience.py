"""The bottom-up system: the auditory spectrogram beside naplib, speed and memory, and oracle scores.

naplib needs NumPy 1, so it is installed into an environment of its own, in the cache, on first use.
"""

import subprocess
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np
import soundfile
from common import cores, find_set, print_table, seconds
from support.training import completed

from sedlab import audio, cache, streams
from sedlab.datasets import Dataset, Part, load_dataset
from sedlab.salience import cochlea
from sedlab.salience.analysis import KINDS
from sedlab.scoring import score
from sedlab.systems.parts.boundaries import Boundaries
from sedlab.systems.parts.boundaries_oracle import oracle_events
from sedlab.systems.parts.boundaries_settings import PAPER_SALIENCE, SalienceSettings
from sedlab.systems.parts.boundaries_training import train_boundaries
from sedlab.systems.system import Task

CLIPS = 20
# 10 ms frames, 8 ms of integration, and a sigmoid that is nearly linear below full scale, as ours is.
NAPLIB = """
import sys, time, numpy as np
from naplib.features import auditory_spectrogram
clips, began = np.load(sys.argv[1]).astype(float), time.process_time()
spectrograms = [auditory_spectrogram(clip, 16000, frame_len=10, tc=8, factor=1.0) for clip in clips]
print(time.process_time() - began)
np.save(sys.argv[1], spectrograms)
"""


def naplib_python() -> Path:
    home = cache.folder() / "naplib"
    python = home / "bin" / "python"
    if not list(home.glob("lib/*/site-packages/naplib")):
        subprocess.run([sys.executable, "-m", "venv", home], check=True)
        subprocess.run([python, "-m", "pip", "install", "naplib", "numpy<2"], check=True, stdout=sys.stderr)
    return python


def beside_naplib(part: Part, scratch: Path) -> None:
    clips = [audio.read(recording.path) for recording in part.recordings[:CLIPS]]
    duration, file = sum(map(len, clips)) / cochlea.RATE, scratch / "clips.npy"
    np.save(file, clips)
    theirs = float(subprocess.check_output([naplib_python(), "-c", NAPLIB, file]))

    def spectrograms() -> list[np.ndarray]:
        return [streams.drain(cochlea.stage(cochlea.RATE, 1), [clip]) for clip in clips]

    pairs = zip(spectrograms(), np.load(file), strict=True)
    correlations = [np.corrcoef(a.ravel(), b.ravel())[0, 1] for a, b in pairs]
    ours = seconds(spectrograms, clock=time.process_time)
    speeds = f"{duration / ours:.0f}x", f"{duration / theirs:.0f}x", f"{theirs / ours:.1f}x"
    print_table(
        ["Auditory spectrogram", "sedlab, real time", "naplib", "Ratio", "Correlation: lowest", "median"],
        [[f"{CLIPS} clips", *speeds, f"{min(correlations):.3f}", f"{np.median(correlations):.3f}"]],
    )


def train(data: Dataset, settings: SalienceSettings) -> Boundaries:
    return completed(train_boundaries(Task(data.for_learning()), settings))[0]


def to_onsets(boundaries: Boundaries, source: Path, minutes: int, scratch: Path) -> list[str]:
    """From a file to its events, past the cache. The file is `source` over and over."""
    info, samples, path = audio.info(source), audio.read(source), scratch / "long.wav"
    with soundfile.SoundFile(path, "w", info.rate, info.channels) as file:
        for start in range(0, count := minutes * 60 * info.rate, len(samples)):
            file.write(samples[: count - start])

    def work() -> None:
        curves = streams.drain(boundaries.stage(info.rate, info.channels), audio.blocks(path))
        boundaries.spans(curves, minutes * 60)

    tracemalloc.start()
    taken = seconds(work, repeats=1, clock=time.process_time)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    title = f"{minutes} min, {info.rate / 1000:g} kHz, {info.channels} channels"
    return [title, f"{minutes * 60 / taken:.0f}x", f"{peak / 1e6:.0f} MB"]


def oracle_f1(boundaries: Boundaries, part: Part) -> list[str]:
    found = (oracle_events(boundaries, part, kind=kind) for kind in KINDS)
    return [f"{100 * score(part, events).event.macro_f1:.1f}" for events in found]


def main() -> None:
    data = load_dataset(find_set("clips"))
    street = load_dataset(find_set("outdoor")).train.recordings[0].path
    with cores(1), tempfile.TemporaryDirectory() as scratch:
        beside_naplib(data.test, Path(scratch))
        trained = train(data, SalienceSettings())
        print_table(
            ["Audio to onsets, trained stack", "Real time", "Peak allocation"],
            (to_onsets(trained, street, minutes, Path(scratch)) for minutes in (3, 30)),
        )
        systems = {
            "No training": Boundaries(),
            "No RBMs, fitted constants": train(data, SalienceSettings(rbm=False)),
            "RBMs, the paper's constants per class": train(data, SalienceSettings().updated(PAPER_SALIENCE)),
            "RBMs, all constants per class (default)": trained,
        }
        print_table(
            ["Macro event F1 with oracle labels, `clips` validation (mixed audio)", "Derivative", "Kalman"],
            ([name, *oracle_f1(boundaries, data.test)] for name, boundaries in systems.items()),
        )


if __name__ == "__main__":
    main()
