"""Counts of hits and errors, and the figures that follow from them. All figures are fractions."""

import dataclasses
import html
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from sedlab.errors import SedlabError
from sedlab.scoring.rule import Rule


class Counts(NamedTuple):
    """Segments or events: those in both tables, in the reference, and in the estimate.

    As in sed_eval, a figure is NaN without a reference. With one and no estimate, F1 and precision are 0.
    """

    hits: int = 0
    reference: int = 0
    estimate: int = 0

    @classmethod
    def total(cls, counts: Iterable["Counts"]) -> "Counts":
        return cls(*map(sum, zip(*counts, strict=True)))

    @property
    def er(self) -> float:
        return (self.reference + self.estimate - 2 * self.hits) / (self.reference or math.nan)

    @property
    def f1(self) -> float:
        return 2 * self.hits / ((self.reference or math.nan) + self.estimate)

    @property
    def precision(self) -> float:
        return self.hits / (self.estimate or 1)

    @property
    def recall(self) -> float:
        return self.hits / (self.reference or math.nan)


def class_figures(segment: Counts, event: Counts) -> dict[str, float | None]:
    """One class's error rates and F1 scores; None where the reference lacks the class."""
    figures = {"segment_er": segment.er, "segment_f1": segment.f1, "event_er": event.er, "event_f1": event.f1}
    return {name: _or_none(value) for name, value in figures.items()}


@dataclass(frozen=True)
class Tally:
    """The counts of every class under one measure, by segment or by event."""

    classes: Mapping[str, Counts]
    substitutions: int = 0

    @classmethod
    def pooled(cls, tallies: Iterable["Tally"]) -> "Tally":
        counts: dict[str, list[Counts]] = {}
        substitutions = 0
        for tally in tallies:
            substitutions += tally.substitutions
            for label, some in tally.classes.items():
                counts.setdefault(label, []).append(some)
        return cls({label: Counts.total(counts[label]) for label in sorted(counts)}, substitutions)

    @property
    def total(self) -> Counts:
        return Counts.total(self.classes.values())

    @property
    def misses(self) -> int:
        return self.total.reference - self.total.hits - self.substitutions

    @property
    def false_alarms(self) -> int:
        return self.total.estimate - self.total.hits - self.substitutions

    @property
    def er(self) -> float:
        return (self.substitutions + self.misses + self.false_alarms) / (self.total.reference or math.nan)

    @property
    def f1(self) -> float:
        return self.total.f1

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the reference's classes. One that is never detected counts, as 0."""
        scores = [counts.f1 for counts in self.classes.values() if counts.reference]
        return math.fsum(scores) / (len(scores) or math.nan)

    @property
    def precision(self) -> float:
        return self.total.precision

    @property
    def recall(self) -> float:
        return self.total.recall


@dataclass(frozen=True, repr=False)
class Scores:
    """Segment and event scores, with the rule that gave them and the recordings that they cover."""

    segment: Tally
    event: Tally
    rule: Rule
    recordings: int
    missing: int = 0  # listed in the reference, but without readable audio
    unlisted: int = 0  # in the estimate only, and so not scored
    silent: int = 0  # scored, but without any detection

    @classmethod
    def pooled(cls, folds: Iterable["Scores"]) -> "Scores":
        """The scores of all folds' counts together, as the DCASE 2017 challenge reports them."""
        folds = list(folds)
        if len({fold.rule for fold in folds}) != 1:
            raise SedlabError("only scores under one rule can be pooled")
        segment, event = (
            Tally.pooled(fold.segment for fold in folds),
            Tally.pooled(fold.event for fold in folds),
        )
        coverage = {name: sum(getattr(fold, name) for fold in folds) for name in _COVERAGE}
        return cls(segment, event, folds[0].rule, **coverage)

    @property
    def classes(self) -> dict[str, dict[str, Any]]:
        """Each class's figures (None where the reference lacks it), and its counts of events."""
        return {
            label: class_figures(self.segment.classes[label], counts) | counts._asdict()
            for label, counts in self.event.classes.items()
        }

    @property
    def table(self) -> pd.DataFrame:
        """`classes`, with a row for each."""
        columns = dict.fromkeys(class_figures(Counts(), Counts()), float) | dict.fromkeys(Counts._fields, int)
        return pd.DataFrame.from_dict(self.classes, orient="index", columns=list(columns)).astype(columns)

    @property
    def coverage(self) -> str:
        text = f"{self.recordings:,} recording{'' if self.recordings == 1 else 's'}"
        if self.missing:
            text = (
                f"{self.recordings:,} of {self.recordings + self.missing:,} recordings (the rest lack audio)"
            )
        if self.silent:
            text += f", {self.silent:,} with no detection"
        if self.unlisted:
            text += f"; {self.unlisted:,} more in the estimate are not in the reference"
        return text

    def to_dict(self) -> dict[str, Any]:
        """Fit for JSON: None stands for NaN."""
        return {
            "segment": _tally_dict(self.segment),
            "event": _tally_dict(self.event),
            "classes": self.classes,
            "rule": dataclasses.asdict(self.rule),
            **{name: getattr(self, name) for name in _COVERAGE},
        }

    @classmethod
    def from_dict(cls, saved: Mapping[str, Any]) -> "Scores":
        segment, event = (
            Tally(
                {label: Counts(**counts) for label, counts in part["counts"].items()}, part["substitutions"]
            )
            for part in (saved["segment"], saved["event"])
        )
        return cls(
            segment,
            event,
            Rule(**saved["rule"]),
            **{name: saved[name] for name in _COVERAGE if name in saved},
        )

    def __repr__(self) -> str:
        return f"{self._shown().to_string()}\n{self.rule}; {self.coverage}"

    def _repr_html_(self) -> str:
        return f"{self._shown().to_html(border=0)}<p>{html.escape(f'{self.rule}; {self.coverage}')}</p>"

    def _shown(self) -> pd.DataFrame:
        segment, event = self.segment, self.event
        rows = [
            ("overall", segment.er, segment.f1, event.er, event.f1, event.total.reference),
            ("class mean", math.nan, segment.macro_f1, math.nan, event.macro_f1, event.total.reference),
        ]
        for label, counts in event.classes.items():
            segments = segment.classes[label]
            rows.append((f"  {label}", segments.er, segments.f1, counts.er, counts.f1, counts.reference))
        cells = [list(map(_cell, row[1:], (".2f", ".1%", ".2f", ".1%", ","))) for row in rows]
        columns = ["segment ER", "segment F1", "event ER", "event F1", "events"]
        return pd.DataFrame(cells, [row[0] for row in rows], columns)


_COVERAGE = ("recordings", "missing", "unlisted", "silent")


def _or_none(value: float) -> float | None:
    return None if math.isnan(value) else value


def _cell(value: float, form: str) -> str:
    return "-" if math.isnan(value) else format(value, form)


def _tally_dict(tally: Tally) -> dict[str, Any]:
    names = ("er", "f1", "macro_f1", "precision", "recall", "substitutions", "misses", "false_alarms")
    counts = {label: counts._asdict() for label, counts in tally.classes.items()}
    return {name: _or_none(getattr(tally, name)) for name in names} | {"counts": counts}
