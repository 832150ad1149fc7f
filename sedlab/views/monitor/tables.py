"""The monitor's tables: each class's errors, and the outcome of the run."""

from collections.abc import Mapping, Sequence

from markupsafe import Markup

from sedlab.runs import Run, State
from sedlab.runs.records import Status
from sedlab.views import theme
from sedlab.views.colours import class_colours
from sedlab.views.html import joined, swatch, table
from sedlab.views.monitor.charts import number
from sedlab.views.monitor.history import Track
from sedlab.views.monitor.inspector import note

PARTS = {"training": "train", "test": "test", "validation": "validation"}
KINDS = ("segment", "event")


def errors_table(
    tracks: Mapping[str, Track], classes: Sequence[str], *, step: int, kind: str, chosen: str
) -> Markup:
    """Each class's ER and F1 at `step`, from the track that `tracks` gives for it."""
    parts = {
        name: part
        for name, part in PARTS.items()
        if any((part, label, f"{kind}_f1") in track.columns for label, track in tracks.items())
    }
    if not parts:
        return note("This part of the training reports no errors, or has not yet.")
    columns = [(name, part, measure) for measure in ("er", "f1") for name, part in parts.items()]
    colours, blank = class_colours(classes), Track()
    rows = [
        [
            swatch(colours[label], label),
            *(
                number(tracks.get(label, blank).at((part, label, f"{kind}_{measure}"), step), ".2f")
                for _, part, measure in columns
            ),
        ]
        for label in classes
    ]
    header = ["Class", *(f"{measure.upper()} {name}" for name, _, measure in columns)]
    return table(header, rows, keys=[f"class:{label}" for label in classes], chosen=f"class:{chosen}")


def errors_header(kind: str, hint: str) -> Markup:
    button = Markup(' <button data-key="kind:{0}" class="{1}" style="padding:1px 8px">{0}</button>')
    buttons = joined(button.format(name, "chosen" * (name == kind)) for name in KINDS)
    return Markup('<div class="spread">{}<span>{}</span></div>').format(
        theme.heading("Classes", hint), buttons
    )


def outcome(run: Run, status: Status) -> Markup:
    """The run's final scores, if it has them, and the choices that it made."""
    parts = [theme.heading("This run")]
    if scores := run.scores:
        levels = {"segment": scores.segment, "event": scores.event}
        rows = [
            (name, *(number(x, ".3f") for x in (at.er, at.f1, at.macro_f1))) for name, at in levels.items()
        ]
        parts += [table(("Test", "ER", "F1", "Macro F1"), rows), note(f"On {scores.coverage}.")]
    parts.append(note(f"Scored with {run.spec.rule}."))
    if status.state is State.FINISHED and (detector := run.detector):
        parts.append(note(f"The detector has {detector.size}."))
    return joined([*parts, *map(note, status.notes)])
