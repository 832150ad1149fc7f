"""Runs side by side, as data and as tables."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from sedlab.runs import WHOLE, Run, State
from sedlab.runs.spec import Spec
from sedlab.scoring import Scores
from sedlab.systems.detector import Size
from sedlab.views.html import message, swatch, table
from sedlab.views.review.tables import FIGURES, change, figure_of, formatted

_SHOWN = ("segment_er", "segment_f1", "event_f1", "event_macro_f1")
_NAMED = 5  # settings in a row; the rest show under the pointer


@dataclass(frozen=True)
class Entry:
    """What is compared of a run. Only a finished one has a size, and only a tested one scores."""

    name: str
    spec: Spec
    state: State
    scores: Scores | None
    size: Size | None

    @classmethod
    def of(cls, name: str, run: Run) -> "Entry":
        state = run.state
        detector = run.detector if state is State.FINISHED else None
        return cls(name, run.spec, state, run.scores, detector.size if detector else None)

    @property
    def choices(self) -> dict[str, object]:
        """All that was chosen, but for the data and the system."""
        spec = self.spec
        folds = "none" if WHOLE in spec.folds else "+".join(map(str, spec.folds))
        chosen = {
            "preset": spec.preset or "none",
            "seed": spec.seed,
            "folds": folds,
            "group": spec.group or "none",
        }
        settings = {name: "auto" if value is None else value for name, value in spec.settings.items()}
        return chosen | dataclasses.asdict(spec.rule) | settings


def differing(entries: Sequence[Entry]) -> set[str]:
    """The choices on which any two runs that have them disagree."""
    pairs = {(name, str(value)) for entry in entries for name, value in entry.choices.items()}
    names = [name for name, _ in pairs]
    return {name for name in names if names.count(name) > 1}


def unlike(first: Entry, second: Entry) -> str:
    """Why two runs' scores cannot be held against each other; empty where they can."""
    if first.spec.rule != second.spec.rule:
        return "scored by different rules"
    same_data = (first.spec.fingerprint, first.spec.folds) == (second.spec.fingerprint, second.spec.folds)
    same_test = first.scores and second.scores and _reference(first.scores) == _reference(second.scores)
    return "" if same_data or same_test else "tested on different recordings or labels"


def _reference(scores: Scores) -> tuple[int, list[dict[str, int]]]:
    """What scores tell of their test part. Correcting training labels alone leaves it as it was."""
    tallies = (scores.segment.classes, scores.event.classes)
    counts = [{label: one.reference for label, one in tally.items() if one.reference} for tally in tallies]
    return scores.recordings, counts


def runs_table(entries: Sequence[Entry], colours: Mapping[str, str]) -> Markup:
    """Those in `colours` are chosen, and each row has the settings that differ from theirs."""
    chosen = [entry for entry in entries if entry.name in colours]

    def line(entry: Entry) -> list[str]:
        varied = differing([entry, *chosen])
        differences = [f"{name}={value}" for name, value in entry.choices.items() if name in varied]
        rest = f" and {len(differences) - _NAMED} more" * (len(differences) > _NAMED)
        badge = Markup(' <span class="badge {0}">{0}</span>').format(entry.state.value)
        size = entry.size
        return [
            swatch(colours.get(entry.name, "#e2e6ec"), entry.name)
            + badge * (entry.state is not State.FINISHED),
            entry.spec.system,
            entry.spec.title,
            Markup('<span title="{}">{}</span>').format(
                "\n".join(differences), ", ".join(differences[:_NAMED]) + rest
            ),
            *(formatted(name, figure_of(entry.scores, name) if entry.scores else None) for name in _SHOWN),
            f"{size.parameters:,}" if size else "",
            f"{size.synapses:,}" if size and size.synapses is not None else "",
        ]

    header = ["Run", "System", "Data", "Settings that differ", *map(FIGURES.__getitem__, _SHOWN)]
    made = table(
        [*header, "Parameters", "Synapses"], map(line, entries), keys=[entry.name for entry in entries]
    )
    return Markup('<div class="runs">{}</div>').format(made)


def differences_table(first: Scores, second: Scores, figure: str, colours: Sequence[str]) -> Markup:
    """One figure of each class in runs A and B, the largest gain first. A bar has the better run's colour."""
    sign = -1 if figure.endswith("_er") else 1
    ours, theirs = first.classes, second.classes
    pairs = {
        label: (ours[label][figure], theirs[label][figure])
        for label in ours
        if label in theirs and None not in (ours[label][figure], theirs[label][figure])
    }
    gains = {label: sign * (new - old) for label, (old, new) in pairs.items()}
    if not gains:
        return message("empty", "These runs share no class", "Choose another two.")
    widest = max(map(abs, gains.values()), default=0) or 1

    def line(label: str) -> list[str]:
        share, (old, new) = gains[label] / widest / 2, pairs[label]
        bar = Markup('<div class="diverging"><i style="left:{:.1%};width:{:.1%};background:{}"></i></div>')
        cells = (formatted(figure, old), formatted(figure, new), change(figure, new, old))
        return [label, *cells, bar.format(0.5 + min(share, 0), abs(share), colours[share > 0])]

    ranked = sorted(gains, key=gains.__getitem__, reverse=True)
    return table(["Class", "A", "B", "B \N{MINUS SIGN} A", "better in A or B"], map(line, ranked))
