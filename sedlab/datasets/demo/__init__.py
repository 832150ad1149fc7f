"""The demo: seeded, synthetic stereo street scenes, written once into the cache as a plain folder."""

import contextlib
from pathlib import Path

import filelock
import numpy as np
import pandas as pd
import soundfile

from sedlab import cache, events
from sedlab.datasets.demo import scenes
from sedlab.datasets.demo.sounds import RATE, SOUNDS
from sedlab.datasets.plain import TITLE
from sedlab.datasets.writing import write_table
from sedlab.errors import SedlabError

VERSION = 1  # a change to the audio or its labels needs a new one
FOLDS = 4
PARTS = {"train": (16, 30), "test": (4, 30), "weak": (30, 5), "unlabelled": (12, 5)}  # recordings, seconds


def folder() -> Path:
    """Where the demo is. If it is absent, unfinished or damaged, it is written first."""
    root = cache.folder().resolve() / f"demo-{VERSION}"
    seal = root / ".seal"
    try:
        (root / "audio").mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(root / ".lock"):
            with contextlib.suppress(FileNotFoundError):
                if seal.read_bytes() == _fingerprints(root):
                    return root
            _write(root)
            seal.write_bytes(_fingerprints(root))
    except (OSError, soundfile.LibsndfileError) as error:
        raise SedlabError(f"{root}: the demo cannot be written ({error}); set SEDLAB_CACHE") from None
    return root


def _names(part: str) -> list[str]:
    return [f"audio/{part}_{number:02}.wav" for number in range(1, PARTS[part][0] + 1)]


def _fingerprints(root: Path) -> bytes:
    names = [TITLE, *(name for part in PARTS for name in (f"{part}.tsv", *_names(part)))]
    return "\n".join(cache.fingerprint(root / name) for name in names).encode()


def _write(root: Path) -> None:
    (root / TITLE).write_text("Demo: synthetic street scenes\n")
    for seed, (part, (_, seconds)) in enumerate(PARTS.items()):
        rows = []
        for number, name in enumerate(_names(part)):
            rng = np.random.default_rng([seed, number])
            if part in ("train", "test"):
                samples, heard = scenes.street(rng, seconds)
            else:
                samples, heard = scenes.clip(rng, seconds, list(SOUNDS)[number % len(SOUNDS)])
            soundfile.write(root / name, (samples.T * 32767).astype(np.int16), RATE)
            rows += [(name, *event) for event in heard]
        write_table(_table(part, events.table(rows)), root / f"{part}.tsv")


def _table(part: str, heard: pd.DataFrame) -> pd.DataFrame:
    """As much of the truth as the part tells."""
    if part == "train":
        return heard.assign(fold=pd.factorize(heard["filename"])[0] % FOLDS + 1)
    if part == "test":
        return heard
    tags = heard.groupby("filename")["event_label"].agg(lambda labels: ",".join(sorted(set(labels))))
    clips = tags.rename("event_labels").reset_index()
    return clips if part == "weak" else clips[["filename"]]
