"""Scattering beside kymatio's NumPy front end (in processor time), and the way from file to inputs."""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import soundfile
from common import cores, find_set, print_table, seconds
from kymatio import Scattering1D

from sedlab import audio
from sedlab.datasets import load_dataset
from sedlab.datasets.dataset import Dataset, Part
from sedlab.features.scattering import Scattering
from sedlab.streams import drain
from sedlab.systems.parts.paper_front import PAPER_FEATURES, FeatureSettings, PaperFront, fit_paper_front
from sedlab.systems.system import Task

CASES = [
    ("outdoor", FeatureSettings(**PAPER_FEATURES)),
    ("birds", FeatureSettings(window=0.05, frame_rate=20)),
    ("birds", FeatureSettings(window=0.005, frame_rate=200)),
    ("finch", FeatureSettings(window=0.005, frame_rate=200)),
]


def excerpt(name: str, duration: float) -> Part:
    """The first recordings of a set that last `duration` seconds together."""
    train = load_dataset(str(find_set(name))).train
    count = np.searchsorted(np.cumsum([recording.duration for recording in train.recordings]), duration) + 1
    return train.only(recording.name for recording in train.recordings[:count])


def against_kymatio(scattering: Scattering, part: Part) -> list[str]:
    # With its padding this fills one of kymatio's FFT sizes, and as an odd number of windows it puts
    # kymatio's frames where ours are.
    length = 2**20 - 33 * scattering.stride
    samples = np.concatenate([audio.read(recording.path)[:, :1] for recording in part.recordings])[:length]
    octaves = scattering.stride.bit_length() - 3
    peer = Scattering1D(J=octaves, Q=(8, 1), T=scattering.stride, shape=length, frontend="numpy")
    start = time.process_time()
    theirs = np.abs(peer(samples[:, 0])).T
    their_time = time.process_time() - start
    our_time = seconds(
        lambda: drain(scattering.coefficients(), [samples]), repeats=5, clock=time.process_time
    )

    ours, firsts = np.abs(drain(scattering.coefficients(), [samples])), 1 + len(scattering.first)
    theirs[:, firsts + np.lexsort(scattering.pairs.T[::-1])] = theirs[:, firsts:].copy()
    gains = 2 ** np.median(np.log2(ours / theirs), axis=0).round()
    close = np.abs(scattering.logs(theirs * gains) - scattering.logs(ours)) < 0.02
    speeds = [f"{length / scattering.rate / taken:.0f}x" for taken in (their_time, our_time)]
    return [*speeds, f"{their_time / our_time:.0f}x", f"{close.mean():.2%}"]


def inputs(front: PaperFront, path: Path) -> np.ndarray:
    info = audio.info(path)
    return drain(front.stage(info.rate, info.channels), audio.blocks(path))


def from_files(front: PaperFront, part: Part) -> list[str]:
    def work(threads: int) -> None:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda recording: inputs(front, recording.path), part.recordings * 2))

    with cores(1):
        one = seconds(lambda: work(1))
    with cores(2):
        two = seconds(lambda: work(2))
    return [f"{2 * part.duration / one:.0f}x", f"{one / two:.2f}x"]


def peak_memory(front: PaperFront, path: Path) -> float:
    inputs(front, path)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def an_hour(front: PaperFront, part: Part) -> float:
    """The peak memory, in MB, of a new process that takes an hour of stereo audio from file to inputs."""
    recording = part.recordings[0]
    with tempfile.TemporaryDirectory() as folder:
        path, minute = Path(folder) / "hour.wav", audio.read(recording.path, stop=60)
        with soundfile.SoundFile(path, "w", recording.rate, recording.channels) as file:
            for _ in range(60):
                file.write(minute)
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(peak_memory, front, path).result()


def main() -> None:
    parts = [excerpt(name, 200) for name, _ in CASES]
    fronts = [
        fit_paper_front(Task(Dataset(name, name, part)), settings)
        for (name, settings), part in zip(CASES, parts, strict=True)
    ]
    # First, because a new process starts with the peak of the one that made it.
    memory = an_hour(fronts[0], parts[0])

    def row(name: str, front: PaperFront, part: Part) -> list[object]:
        with cores(1):
            compared = against_kymatio(front.scattering, part)
        window = f"{front.scattering.hop * 1000:.3g} ms"
        return [
            name,
            window,
            f"{1 / front.hop:g} Hz",
            front.scattering.width,
            *compared,
            *from_files(front, part),
        ]

    header = ["Audio", "Window", "Frame rate", "Paths", "kymatio, real time", "sedlab, real time", "Speed-up"]
    header += ["Within 0.02", "File to inputs, real time", "Two threads"]
    print_table(header, map(row, (name for name, _ in CASES), fronts, parts))
    print(f"Peak memory for an hour of stereo audio at 44.1 kHz, with the paper's settings: {memory:.0f} MB.")


if __name__ == "__main__":
    main()
