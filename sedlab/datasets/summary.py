"""What a data set holds, and what is wrong with it."""

import html
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from sedlab import audio, events
from sedlab.datasets.dataset import Dataset, Part
from sedlab.errors import SedlabError

FEW = 5  # training events, below which a class is pointed out
_FORMS = {"hours": "{:.3f}", "seconds": "{:,.1f}", "covered": "{:.0%}", "overlap": "{:.0%}"}
_FORMS |= dict.fromkeys(("shortest", "median", "longest"), "{:.3f}")


@dataclass(frozen=True, eq=False, repr=False)
class Summary:
    """Events count even where their audio is missing. `overlap` is the share of them that meet another."""

    title: str
    parts: pd.DataFrame  # by part: recordings, missing, hours, events, covered (share of the time), overlap
    classes: pd.DataFrame  # by class: train, test, weak (counts), seconds, shortest, median, longest, overlap
    lengths: pd.DataFrame  # of each event: event_label, length in seconds
    facts: tuple[str, ...]  # the audio's formats, and the folds
    problems: tuple[str, ...]

    def __repr__(self) -> str:
        tables = (table.to_string() for table in self._shown())
        problems = "\n".join(f"- {problem}" for problem in self.problems)
        ending = f"Problems:\n{problems}" if problems else "No problems found."
        return "\n\n".join(["\n".join([self.title, *self.facts]), *tables, ending])

    def _repr_html_(self) -> str:
        lines = "".join(f"<li>{html.escape(line)}</li>" for line in (*self.facts, *self.problems))
        tables = "".join(table.to_html(border=0) for table in self._shown())
        return f"<b>{html.escape(self.title)}</b>{tables}<ul>{lines}</ul>"

    @property
    def shown_parts(self) -> pd.DataFrame:
        return _as_text(self.parts)

    @property
    def shown_classes(self) -> pd.DataFrame:
        return _as_text(self.classes)

    def _shown(self) -> list[pd.DataFrame]:
        return [table for table in (self.shown_parts, self.shown_classes) if len(table)]


def _as_text(table: pd.DataFrame) -> pd.DataFrame:
    cells = {
        name: ["-" if pd.isna(value) else _FORMS.get(name, "{:,}").format(value) for value in column]
        for name, column in table.items()
    }
    return pd.DataFrame(cells, table.index)


def summarise(dataset: Dataset) -> Summary:
    """Hours, classes, event lengths, overlap and problems. Floating-point and MP3 audio is read through."""
    named = {name: getattr(dataset, name) for name in ("train", "test", "weak", "unlabelled")}
    parts = {name: part for name, part in named.items() if part.recordings or part.missing}
    placed = {name: _placed(part) for name, part in named.items()}
    strong = pd.concat([placed["train"], placed["test"]], ignore_index=True)
    classes = _classes(dataset, strong)
    problems = (*dataset.problems, *_label_problems(dataset, classes), *_audio_problems(list(parts.values())))
    rows = {name: _part_row(part, placed[name]) for name, part in parts.items()}
    table = pd.DataFrame.from_dict(rows, orient="index")
    facts = _facts(dataset, list(parts.values()))
    return Summary(dataset.title, table, classes, strong[["event_label", "length"]], facts, problems)


def _placed(part: Part) -> pd.DataFrame:
    """The events of all recordings on one time axis, with their lengths and whether another overlaps."""
    table = part.labels.sort_values(["filename", "onset"])
    reach = table.groupby("filename")["offset"].max() + 1
    origin = table["filename"].map(reach.cumsum() - reach).to_numpy(float)
    onset, offset = table["onset"].to_numpy() + origin, table["offset"].to_numpy() + origin
    overlap = np.zeros(len(table), bool)
    overlap[1:] = onset[1:] < np.maximum.accumulate(offset)[:-1]
    overlap[:-1] |= offset[:-1] > onset[1:]
    return table.assign(onset=onset, offset=offset, length=table["offset"] - table["onset"], overlap=overlap)


def _part_row(part: Part, placed: pd.DataFrame) -> dict[str, float]:
    heard = placed[~placed["filename"].isin(part.missing)]
    covered = np.diff(events.united(heard[["onset", "offset"]].to_numpy())).sum()
    return {
        "recordings": len(part),
        "missing": len(part.missing),
        "hours": part.duration / 3600,
        "events": len(placed),
        "covered": covered / part.duration if len(heard) else np.nan,
        "overlap": placed["overlap"].mean(),
    }


def _classes(dataset: Dataset, strong: pd.DataFrame) -> pd.DataFrame:
    counts = {
        "train": Counter(dataset.train.labels["event_label"]),
        "test": Counter(dataset.test.labels["event_label"]),
        "weak": Counter(tag for recording in dataset.weak.recordings for tag in recording.tags),
    }
    labels = sorted({label for counter in counts.values() for label in counter})
    table = pd.DataFrame(
        {part: [counter[label] for label in labels] for part, counter in counts.items()}, labels
    )
    groups = strong.groupby("event_label")
    lengths = groups["length"].agg(seconds="sum", shortest="min", median="median", longest="max")
    return table.join(lengths).assign(overlap=groups["overlap"].mean())


def _facts(dataset: Dataset, parts: list[Part]) -> tuple[str, ...]:
    kinds = Counter((recording.rate, recording.channels) for part in parts for recording in part.recordings)
    layouts = {1: "mono", 2: "stereo"}
    facts = [
        f"{count:,} at {rate / 1000:g} kHz, {layouts.get(channels, f'{channels} channels')}"
        for (rate, channels), count in kinds.most_common()
    ]
    sizes = ", ".join(str(len(names)) for names in dataset.folds.values())
    folds = [f"Folds of {sizes} recordings"] if sizes else []
    return (f"Recordings: {'; '.join(facts) or 'none'}", *folds)


def _label_problems(dataset: Dataset, classes: pd.DataFrame) -> list[str]:
    table = events.joined([dataset.train.events, dataset.test.events], columns=events.REFERENCE)
    table = table.sort_values(["filename", "event_label", "onset", "offset"])
    by = [table["filename"], table["event_label"]]
    reached = table["offset"].groupby(by).cummax().groupby(by).shift()
    kinds = {
        "have no length, and are kept as points": table["onset"] == table["offset"],
        "are listed twice, and are scored twice": table.duplicated(),
        "overlap another of their class; training joins them": (table["onset"] < reached)
        & ~table.duplicated(),
    }
    problems = [] if dataset.classes else ["there are no events with audio to learn from"]
    for kind, rows in kinds.items():
        if rows.any():
            name, onset, _, label = table[rows].iloc[0]
            problems.append(f"events that {kind}: {rows.sum():,}, such as {label} at {onset:g} s in {name}")
    if rare := list(classes.index[(classes["train"] + classes["weak"]).between(1, FEW - 1)]):
        problems.append(f"classes with fewer than {FEW} training events: {', '.join(rare)}")
    return problems


def _audio_problems(parts: list[Part]) -> list[str]:
    problems = []
    for recording in (recording for part in parts for recording in part.recordings):
        try:
            audio.check_samples(recording.path)
        except SedlabError as error:
            problems.append(str(error))
    return problems
