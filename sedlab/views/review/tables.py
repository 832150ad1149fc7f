"""Scores as markup, for the pages and the report. Each count carries the key of its `Selection`."""

import math
from collections import Counter
from collections.abc import Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

from sedlab.scoring import NOTHING, OUTCOMES, Scores, confusion
from sedlab.views.html import joined, swatch, table
from sedlab.views.review.selection import (
    COLOURS,
    ERRORS,
    FALSE_ALARM,
    HIT,
    LABELLED,
    MISS,
    PLURALS,
    SUBSTITUTION,
    Selection,
    named,
)
from sedlab.views.review.trial import Trial

MATRIX_CLASSES = 10  # beyond these, the least confused share one row and column
FEW_RECORDINGS = 10
FIGURES = {
    "segment_er": "Segment ER",
    "segment_f1": "Segment F1",
    "event_er": "Event ER",
    "event_f1": "Event F1",
    "event_macro_f1": "Event macro F1",
}
LEGEND = joined(swatch(colour, outcome) for outcome, colour in COLOURS.items())


def figure_of(scores: Scores, name: str) -> float:
    measure, _, kind = name.partition("_")
    return getattr(getattr(scores, measure), kind)


def formatted(name: str, value: float | None) -> str:
    """An error rate as a fraction, and any other figure as a percentage."""
    if value is None or math.isnan(value):
        return "\N{EN DASH}"
    return f"{value:.2f}" if name.endswith("_er") else f"{value:.1%}"


def change(name: str, value: float | None, before: float | None) -> Markup:
    """A signed difference, marked as better or worse. Nothing where it rounds to zero."""
    rate = name.endswith("_er")
    if value is None or before is None or not abs(step := value - before) >= (0.005 if rate else 0.0005):
        return Markup()
    verdict = "better" if (step < 0) == rate else "worse"
    return Markup('<em class="{}">{}</em>').format(verdict, f"{step:+.2f}" if rate else f"{100 * step:+.1f}")


def tile(title: str, value: str, note: str = "") -> Markup:
    return Markup('<div class="tile"><span>{}</span><b>{}</b><span>{}</span></div>').format(
        title, value, note
    )


def tiles(*items: str) -> Markup:
    return Markup('<div class="tiles">{}</div>').format(joined(items))


def score_tiles(
    scores: Scores,
    intervals: pd.DataFrame | None = None,
    *,
    before: Scores | None = None,
    more: Mapping[str, float | None] = {},
) -> Markup:
    """The overall figures, with their bootstrap `intervals` and their changes since `before`."""
    made = []
    for name, title in FIGURES.items():
        value = figure_of(scores, name)
        step = change(name, value, figure_of(before, name)) if before else ""
        bounds = () if intervals is None else intervals.loc[name, ["low", "high"]].dropna()
        spread = " to ".join(formatted(name, bound) for bound in bounds) or "\N{NO-BREAK SPACE}"
        made.append(tile(title, joined([formatted(name, value), step]), spread))
    extra = (tile(title, "\N{HORIZONTAL ELLIPSIS}" if v is None else f"{v:.3f}") for title, v in more.items())
    return tiles(*made, *extra)


def caveats(*texts: str) -> Markup:
    return joined(Markup('<p class="caveat">{}</p>').format(text) for text in texts if text)


def footnote(trial: Trial, *warnings: str) -> Markup:
    """What a trial's scores are of, and why they may mislead."""
    scores, part, labels = trial.scores, trial.side.capitalize(), trial.part.events
    facts = f"{part} part, {scores.coverage}. Rule: {scores.rule}. Detector: {trial.detector.size}."
    ranges = "Ranges are 95% bootstrap intervals over recordings"
    ranges += ", and too narrow with so few." if scores.recordings < FEW_RECORDINGS else "."
    fitted = "The detector was fitted to these labels, wrong ones too, so these scores flatter it."
    usual = (labels["offset"] - labels["onset"]).median()
    lax = f"The rule is lax for events of about {usual:.2f} s: start a run with a shorter collar and segment."
    doubts = trial.caveat, fitted * (trial.side == "training"), lax * bool(0 < usual < scores.rule.collar)
    banner = Markup(" ").join(filter(None, (*warnings, *doubts)))
    return Markup('<p class="muted">{} {}</p>').format(facts, ranges) + caveats(banner)


def class_table(scores: Scores, matches: pd.DataFrame, chosen: Selection | None = None) -> Markup:
    """Each class's outcomes and F1 scores, below the totals."""
    counts = Counter(zip(matches["event_label"].tolist(), matches["outcome"].tolist(), strict=True))
    totals = Counter(matches["outcome"].tolist())

    def line(name: str, labels: tuple[str, ...], figures: Mapping[str, Any]) -> list[str]:
        of = {outcome: counts[name, outcome] if labels else totals[outcome] for outcome in OUTCOMES}
        kinds = [LABELLED, *((outcome,) for outcome in OUTCOMES)]
        return [
            _link(name, Selection(ERRORS, labels), chosen),
            *(_link(sum(of[one] for one in kind), Selection(kind, labels), chosen) for kind in kinds),
            *(formatted(figure, figures[figure]) for figure in ("event_f1", "segment_f1")),
        ]

    overall = line("All", (), {"event_f1": scores.event.f1, "segment_f1": scores.segment.f1})
    rows = [line(label, (label,), figures) for label, figures in scores.classes.items()]
    short = PLURALS | {SUBSTITUTION: "Subst."}
    header = ["Class", "Labels", *short.values(), "Event F1", "Segment F1"]
    return Markup('<div class="totalled">{}</div>').format(table(header, [overall, *rows]))


def confusion_matrix(matches: pd.DataFrame, chosen: Selection | None = None) -> Markup:
    """A row for what was labelled, and a column for what was detected."""
    counts = confusion(matches)
    classes = _matrix_classes(counts)
    groups = [*classes, (NOTHING,)]
    place = {label: index for index, group in enumerate(groups) for label in group}
    cells = counts.groupby(place).sum().T.groupby(place).sum().T
    most = max(cells.to_numpy().max(initial=0), 1)

    def cell(row: int, column: int) -> Markup:
        if not (count := cells.get(column, {}).get(row, 0)):
            return Markup("<td></td>")
        if row == len(classes):
            outcome, selection = FALSE_ALARM, Selection((FALSE_ALARM,), groups[column])
        elif column == len(classes):
            outcome, selection = MISS, Selection((MISS,), groups[row])
        else:
            outcome = HIT if row == column else SUBSTITUTION
            selection = Selection((HIT, SUBSTITUTION), groups[row], groups[column])
        tint = f"{COLOURS[outcome]}{round(30 + 120 * (count / most) ** 0.5):02x}"
        return Markup('<td style="background:{}">{}</td>').format(tint, _link(count, selection, chosen))

    names = [*map(named, classes), Markup("<i>nothing</i>")]
    head = joined(Markup("<th><span>{}</span></th>").format(name) for name in names)
    body = joined(
        Markup("<tr><th>{}</th>{}</tr>").format(name, joined(cell(row, k) for k in range(len(groups))))
        for row, name in enumerate(names)
    )
    corner = "labelled \N{DOWNWARDS ARROW} detected \N{RIGHTWARDS ARROW}"
    return Markup('<table class="matrix"><tr><th>{}</th>{}</tr>{}</table>').format(corner, head, body)


def _matrix_classes(counts: pd.DataFrame) -> list[tuple[str, ...]]:
    labels = sorted({*counts.index, *counts.columns} - {NOTHING})
    if len(labels) <= MATRIX_CLASSES + 1:
        return [(label,) for label in labels]
    square = counts.reindex(index=labels, columns=labels, fill_value=0).to_numpy()
    confused = square.sum(axis=0) + square.sum(axis=1) - 2 * square.diagonal()
    ranked = [labels[k] for k in sorted(range(len(labels)), key=lambda k: (-confused[k], -square[k, k]))]
    return [*((label,) for label in sorted(ranked[:MATRIX_CLASSES])), tuple(ranked[MATRIX_CLASSES:])]


def _link(text: str | int, selection: Selection, chosen: Selection | None) -> Markup:
    if text == 0:
        return Markup('<span class="muted">0</span>')
    mark = "chosen" if selection == chosen else ""
    return Markup('<a data-key="{}" class="{}" tabindex="0">{}</a>').format(selection.key, mark, text)
