"""A data set as `sedlab inspect` shows it, and its recordings with their labels."""

from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from markupsafe import Markup

from sedlab.datasets import Dataset, Summary, load_dataset, summarise
from sedlab.views import theme
from sedlab.views.base import View
from sedlab.views.colours import class_colours
from sedlab.views.html import message, swatch, table
from sedlab.views.review.layouts import at_least, sheet, wrapping
from sedlab.views.review.tables import caveats, tile, tiles
from sedlab.views.timeline import Timeline, lanes_for
from sedlab.views.workspace import Workspace, recordings

BINS = 24  # of a class's lengths
_HINT = "folder, a column, or a pattern"
_OWN = Markup('<p class="muted">To add a folder of your own: <code>sedlab serve --data FOLDER</code></p>')


class DataView(View):
    """Offers the data sets that the workspace was given, and no others."""

    def __init__(self, workspace: Workspace):
        super().__init__()
        self.dataset: Dataset | None = None
        self.summary: Summary | None = None
        self.source = pn.widgets.Select(label="Data", options=workspace.titles, width=220, margin=5)
        self.group = pn.widgets.TextInput(label="Split by group", placeholder=_HINT, width=220, margin=5)
        self.headline, self.parts, self.problems = sheet(margin=(0, 5)), sheet(), sheet(tallest=200)
        self.classes = sheet(on_click=self.guarded(self.hear), tallest=330)
        self.recording = pn.widgets.Select(width=360, margin=5)
        self.timeline = Timeline()
        self._heard: tuple[str, int] = ("", 0)  # a class, and which of its events
        self._events = pd.DataFrame()
        left = [theme.card(self.parts, title="Parts"), theme.card(self.problems)]
        classes = theme.card(
            self.classes, title="Classes", hint="Click one to hear it; again for its next event."
        )
        top = wrapping(at_least(470, *left), at_least(760, classes, grow=100))
        self.body = theme.column(top, theme.card(self.recording, self.timeline), visible=False)
        for widget in (self.source, self.group):
            widget.param.watch(self.guarded(lambda event: self._ask()), "value")
        self.recording.param.watch(self.guarded(lambda event: self._open()), "value")
        self._ask()

    def layout(self) -> Any:
        return theme.column(
            theme.card(
                theme.row(self.source, self.group, sheet(_OWN, align="end", margin=10)), self.headline
            ),
            self.body,
        )

    def hear(self, label: str) -> None:
        """Plays the class's next event."""
        own = self._events[self._events["event_label"] == label]
        if len(own):
            self._heard = label, (self._heard[1] + 1) % len(own) if label == self._heard[0] else 0
            event = own.iloc[self._heard[1]]
            self.recording.value = event["filename"]
            self.timeline.play(event["onset"], event["offset"], title=label)
            self._open(around=(event["onset"], event["offset"]))
            self.timeline.select(event.name)

    def _ask(self) -> None:
        source, group = self.source.value, (self.group.value or "").strip() or None

        def load() -> tuple[Dataset, Summary]:
            dataset = load_dataset(source, group=group)  # afresh: a problem may just have been mended
            return dataset, summarise(dataset)

        self.body.visible = False
        self.headline.show("")
        self.background(load, self._show, title="Reading the data\N{HORIZONTAL ELLIPSIS}")

    def _show(self, loaded: tuple[Dataset, Summary]) -> None:
        self.dataset, self.summary = dataset, summary = loaded
        self._events = pd.concat([dataset.train.events, dataset.test.events], ignore_index=True)
        self.headline.show(_headline(summary))
        self.parts.show(_frame(summary.shown_parts, "Part"))
        self.classes.show(_classes(summary))
        self.problems.show(_problems(summary.problems))
        self.body.visible = True
        names = list(dict.fromkeys(recording.name for recording in recordings(dataset)))
        self.recording.param.update(options=names, value=next(iter(names), None))
        self._open()

    def _open(self, around: tuple[float, float] | None = None) -> None:
        assert self.dataset and self.summary
        if recording := next((r for r in recordings(self.dataset) if r.name == self.recording.value), None):
            own = self._events[self._events["filename"] == recording.name]
            classes, labels = list(self.summary.classes.index), own["event_label"]
            marks = own.assign(lane=labels, text=labels, colour=labels.map(class_colours(classes)))
            self.timeline.show(recording.path, around=around)
            self.timeline.mark(marks, lanes_for(classes, labels))


def _headline(summary: Summary) -> Markup:
    total = summary.parts.sum()
    hours = total.get("hours", 0)
    figures = {
        "Audio": f"{hours:.1f} h" if hours >= 1 else f"{60 * hours:.1f} min",
        "Recordings": f"{total.get('recordings', 0):,.0f}",
        "Classes": len(summary.classes),
        "Events": f"{len(summary.lengths):,}",
        "Median event": f"{summary.lengths['length'].median():.2f} s" if len(summary.lengths) else "none",
        "Problems": len(summary.problems),
    }
    facts = Markup('<p class="muted">{}.</p>').format(". ".join([summary.title, *summary.facts]))
    return tiles(*(tile(title, str(value)) for title, value in figures.items())) + facts


def _frame(frame: pd.DataFrame, title: str) -> Markup:
    return table([title, *map(str.capitalize, frame.columns)], frame.itertuples())


def _classes(summary: Summary) -> Markup:
    """The table of classes, with a histogram of each one's lengths on one logarithmic scale."""
    shown, lengths = summary.shown_classes, summary.lengths["length"].clip(lower=1e-3)
    low, high = (lengths.min(), lengths.max()) if len(lengths) else (1, 1)
    edges, colours = np.geomspace(low / 1.01, high * 1.01, BINS + 1), class_colours(shown.index)
    own = dict(list(lengths.groupby(summary.lengths["event_label"])))

    def histogram(label: str) -> Markup:
        counts = np.histogram(own.get(label, []), edges)[0]
        bars = "".join(f'<i style="height:{share:.0%}"></i>' for share in counts / max(counts.max(), 1))
        return Markup('<div class="bars" style="--colour:{}">{}</div>').format(colours[label], Markup(bars))

    rows = ([swatch(colours[label], label), *cells, histogram(label)] for label, *cells in shown.itertuples())
    header = ["Class", *map(str.capitalize, shown.columns), f"Lengths, {low:.3g} to {high:.3g} s (log)"]
    return table(header, rows, keys=list(shown.index))


def _problems(problems: tuple[str, ...]) -> Markup:
    return theme.heading("Problems") + (caveats(*problems) or message("done", "None was found."))
