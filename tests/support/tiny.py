"""A very small, easy, seeded data set: tones, hisses and chirps over faint noise, at 16 kHz."""

from pathlib import Path

import numpy as np
import soundfile

RATE = 16_000
CLASSES = ("chirp", "hiss", "tone")
HEADER = "filename\tonset\toffset\tevent_label"


def write_tiny(folder, *, layout="plain", channels=1, seed=0):
    """Write it in the "plain", "tut" or "desed" layout, and return the folder.

    Strongly labelled recordings last 8 s and hold each class once. The plain and DESED layouts have four for
    training, two for testing, and four weak and two unlabelled clips of 3 s. TUT has three folds of two.
    """
    folder, rng = Path(folder), np.random.default_rng(seed)

    def record(names, seconds=8, classes=CLASSES, within=""):
        return [
            (name, *event)
            for name in names
            for event in _record(folder / within / name, seconds, classes, channels, rng)
        ]

    if layout == "tut":
        for fold in (1, 2, 3):
            rows = record(f"audio/street/a{fold}{take}.wav" for take in range(2))
            rows = [(name, "street", *event) for name, *event in rows]
            _table(folder / f"evaluation_setup/street_fold{fold}_evaluate.txt", None, rows)
        return folder

    desed = {"train": "train/synthetic", "test": "validation", "weak": "train/weak"}
    desed["unlabelled"] = "train/unlabel_in_domain"
    for part, count in (("train", 4), ("test", 2), ("weak", 4), ("unlabelled", 2)):
        if layout == "desed":
            table = f"metadata/{desed[part].replace('validation', 'validation/validation')}.tsv"
            names, within = [f"{part}{take}.wav" for take in range(count)], f"audio/{desed[part]}"
        else:
            table, names, within = f"{part}.tsv", [f"audio/{part}{take}.wav" for take in range(count)], ""
        if part in ("train", "test"):
            _table(folder / table, HEADER, record(names, within=within))
            continue
        rows = [record([name], 3, [CLASSES[take % 3]], within)[0] for take, name in enumerate(names)]
        if part == "weak":
            _table(folder / table, "filename\tevent_labels", [(row[0], row[-1]) for row in rows])
        else:
            _table(folder / table, "filename", [row[:1] for row in rows])
    return folder


def _record(path, seconds, classes, channels, rng):
    samples = rng.normal(0, 0.003, (seconds * RATE, channels))
    events = []
    for slot, label in enumerate(rng.permutation(classes)):
        onset = round(slot * seconds / len(classes) + rng.uniform(0.3, 0.7), 2)
        offset = round(onset + rng.uniform(1.0, 1.6), 2)
        time = np.arange(round((offset - onset) * RATE)) / RATE
        sound = {
            "chirp": np.sin(2 * np.pi * 2000 * time + 50 * np.sin(2 * np.pi * 8 * time)),
            "hiss": np.diff(rng.normal(0, 0.4, len(time) + 2), 2),
            "tone": np.sin(2 * np.pi * rng.uniform(420, 460) * time),
        }[label]
        fade = np.minimum(np.minimum(time, time[::-1]) / 0.01, 1)
        samples[round(onset * RATE) :][: len(time)] += rng.uniform(0.1, 0.2) * (sound * fade)[:, None]
        events.append((onset, offset, str(label)))
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples, RATE)
    return events


def _table(path, header, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = ["\t".join(map(str, row)) for row in rows]
    path.write_text("\n".join([header, *lines] if header else lines) + "\n")
