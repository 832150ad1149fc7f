"""Tuning each class's decoding by hand."""

import dataclasses
import shlex
from typing import Any

import pandas as pd
import panel as pn
from bokeh import events as gestures
from bokeh import models
from markupsafe import Markup

from sedlab.export.c import obstacle
from sedlab.runs import Run, save_detector
from sedlab.scoring import Scores
from sedlab.views import theme
from sedlab.views.colours import CATEGORIES
from sedlab.views.html import Html, joined, message, swatch, table
from sedlab.views.review.layouts import at_least, sheet, wrapping
from sedlab.views.review.listener import Listener
from sedlab.views.review.page import ReviewPage
from sedlab.views.review.tables import change, footnote, formatted, score_tiles
from sedlab.views.review.trial import Trial
from sedlab.views.review.tuner import Tuner
from sedlab.views.workspace import Workspace

STILL_A_TEST = "Moving a slider here spends the test part. To keep a test score, tune on the training part."
TUNED_ON_TEST = Markup(
    "<b>These are no longer test scores:</b> the settings were chosen on these very recordings."
)
_EXPORT = Markup("<code>sedlab export</code> writes it as C.")
_LEVELS = {"threshold": "Threshold", "peak": "Lowest peak"}
_LENGTHS = {
    "min_length": "Minimum length (s)",
    "gap": "Join gaps under (s)",
    "smoothing": "Smoothing (s)",
    "median": "Median filter (s)",
}
_MEASURES = {"segment": CATEGORIES[0], "event": CATEGORIES[1]}
_CURVE = [
    "threshold",
    *(f"{measure}_{kind}" for measure in _MEASURES for kind in ("precision", "recall", "f1")),
]


class Tuning(ReviewPage):
    """The sliders hold the decoding of the class `label`. Changes are kept when the part changes."""

    def __init__(self, workspace: Workspace, run: Run | None = None):
        super().__init__(workspace, run)
        self.tuner: Tuner | None = None
        self.label = ""
        self.polyphonic: dict[str, float | None] = {}
        self._saw_test = False  # whether a setting was changed with test scores in sight
        self._curve_of: tuple | None = None
        self.classes = sheet(on_click=self.guarded(self.choose), tallest=290)
        self.listener = Listener()
        controls, plot = self._build_controls(), self._build_plot()
        legend = Html(
            joined(swatch(colour, f"{name}s") for name, colour in _MEASURES.items()), margin=(0, 44)
        )
        cards = (
            theme.card(self.classes, title="Classes", hint="Click one to tune it.", min_height=340),
            theme.card(*controls, min_height=340),
            theme.card(plot, legend, title="Precision and recall", hint="Click a threshold.", min_height=340),
        )
        top = wrapping(*map(at_least, (440, 450, 340), cards))
        self.body.objects = [top, theme.card(self.listener)]

    def _build_controls(self) -> list[Any]:
        self.title, self.saved = Html(), Html()
        self.sliders = {
            name: pn.widgets.FloatSlider(label=label, step=0.01, format="0.00[0]", width=185, margin=(8, 10))
            for name, label in (_LEVELS | _LENGTHS).items()
        }
        for name, slider in self.sliders.items():
            slider.param.watch(self.guarded(lambda event, name=name: self.set(name, event.new)), "value")
        buttons: list[pn.widgets.Button] = []
        for label, action in {"Save as a detector": self.save, "Reset this class": self.reset}.items():
            buttons.append(
                pn.widgets.Button(label=label, color="default" if buttons else "primary", margin=5)
            )
            buttons[-1].on_click(self.guarded(lambda event, action=action: action()))
        sliders = pn.GridBox(*self.sliders.values(), ncols=2)
        return [self.title, sliders, theme.row(*buttons, margin=(6, 0)), self.saved]

    def _build_plot(self) -> Any:
        ranges = {f"{axis}_range": models.Range1d(-0.03, 1.03) for axis in "xy"}
        plot = theme.plot(
            height=270, x_axis_label="recall", y_axis_label="precision", name="curves", **ranges
        )
        self.curves = models.ColumnDataSource({name: [] for name in _CURVE}, syncable=False)
        self._now = models.ColumnDataSource({"recall": [], "precision": [], "colour": []}, syncable=False)
        for measure, colour in _MEASURES.items():
            axes = f"{measure}_recall", f"{measure}_precision"
            plot.line(*axes, source=self.curves, color=colour, line_width=1.5)
            dots = plot.scatter(*axes, source=self.curves, color=colour, size=5)
            tip = f"threshold @threshold{{0.00}}: {measure} F1 @{measure}_f1{{0.0%}}"
            plot.add_tools(models.HoverTool(renderers=[dots], tooltips=tip, limit=1))
        plot.scatter(
            "recall", "precision", source=self._now, color="colour", fill_color="white", size=11, line_width=3
        )
        plot.on_event(gestures.Tap, self.guarded(lambda event: self.tap(event.x, event.y)))
        return theme.pane(plot)

    def present(self, trial: Trial, *, same_run: bool) -> None:
        self.tuner = Tuner(trial, self.tuner.changes if self.tuner and same_run else {})
        self._saw_test &= same_run
        self.polyphonic = dict.fromkeys(("PSDS1", "PSDS2"))
        self.saved.show("")
        if self.label not in trial.classes:
            counts = trial.part.events["event_label"].value_counts()
            self.label = max(trial.classes, key=lambda label: counts.get(label, 0))
        self._rescore()
        self.choose(self.label)
        self.background(lambda: trial.polyphonic, self._show_polyphonic)

    def show_headline(self) -> None:
        assert self.tuner and self.scores
        trial = self.tuner.trial
        on_test = TUNED_ON_TEST if self._saw_test and self.tuner.changes else STILL_A_TEST
        figures = score_tiles(self.scores, self.intervals, before=trial.scores, more=self.polyphonic)
        self.headline.show(figures + footnote(trial, on_test if trial.side == "test" else ""))

    def choose(self, label: str) -> None:
        """Gives the sliders to this class."""
        assert self.tuner
        trial = self.tuner.trial
        if label not in trial.classes:
            return
        self.label, decoding, hop = label, self.tuner.decoding(label), trial.detector.hop
        own = trial.part.events[trial.part.events["event_label"] == label]
        usual = (own["offset"] - own["onset"]).median() if len(own) else 0
        for name, slider in self.sliders.items():
            value = getattr(decoding, name)
            end = min(max(round(1.5 * usual / hop), 10) * hop, 60)
            scale = {"end": max(end, value), "step": hop} if name in _LENGTHS else {}
            slider.param.update(value=value, **scale)
        self.title.show(theme.heading(f"Decoding of {label}"))
        self.listener.follow(label)
        self._show_class()

    def set(self, name: str, value: float) -> None:
        """Changes one setting of the class."""
        assert self.tuner
        decoding = self.tuner.decoding(self.label)
        if abs(value - getattr(decoding, name)) > 1e-9:
            self.tuner.tune(self.label, decoding.updated({name: round(value, 6)}))
            self._saw_test |= self.tuner.trial.side == "test"
            self._rescore()
            self._show_class()

    def reset(self) -> None:
        assert self.tuner
        self.tuner.tune(self.label, self.tuner.trained[self.label])
        self._rescore()
        self.choose(self.label)

    def tap(self, recall: float, precision: float) -> None:
        """Takes the threshold of the nearest point of either curve."""
        curves = pd.DataFrame(self.curves.data)
        distances = pd.concat(
            (curves[f"{measure}_recall"] - recall) ** 2 + (curves[f"{measure}_precision"] - precision) ** 2
            for measure in _MEASURES
        ).dropna()
        if len(distances):
            self.sliders["threshold"].value = float(curves["threshold"][distances.idxmin()])

    def save(self) -> None:
        """Writes a new detector file. The run stays as it is."""
        assert self.tuner
        trial = self.tuner.trial
        path = self.workspace.new_path(f"{trial.run.path.name}-tuned", ".sedlab", under="detectors")
        save_detector(self.tuner.detector, path)
        title = "Saved the first fold's detector." if len(trial.detectors) > 1 else "Saved."
        use = Markup("<code>sedlab detect {} AUDIO --out events.tsv</code> uses it. {}")
        export = "" if obstacle(trial.detector) else _EXPORT
        self.saved.show(message("done", title, use.format(shlex.quote(str(path)), export)))

    def _rescore(self) -> None:
        assert self.tuner
        trial, events = self.tuner.trial, self.tuner.events
        self.rescored(trial.scorer, events)
        self.listener.present(trial, trial.scorer.match(events), self.tuner.changes)

    def _show_class(self) -> None:
        assert self.tuner and self.scores
        tuner, label = self.tuner, self.label
        self.classes.show(_class_table(tuner, self.scores, label))
        counts = [getattr(self.scores, measure).classes.get(label) for measure in _MEASURES]
        points = [
            (one.recall, one.precision, c) for one, c in zip(counts, _MEASURES.values(), strict=True) if one
        ]
        self._now.data = pd.DataFrame(points, columns=list(self._now.data)).to_dict("list")
        others = dataclasses.replace(tuner.decoding(label), threshold=0)
        if self._curve_of != (tuner, label, others):
            self._curve_of = tuner, label, others
            self.background(lambda: tuner.curve(label, others), self._show_curve)

    def _show_curve(self, curve: pd.DataFrame) -> None:
        detecting = curve[curve["segment_recall"] > 0]
        self.curves.data = {name: detecting[name].to_numpy() for name in _CURVE}

    def _show_polyphonic(self, scores: dict[str, float]) -> None:
        self.polyphonic = {**scores}
        if self.body.visible:
            self.show_headline()


def _class_table(tuner: Tuner, scores: Scores, chosen: str) -> Markup:
    now, before = scores.classes, tuner.trial.scores.classes

    def cell(label: str, name: str) -> Markup:
        value, old = (figures.get(label, {}).get(name) for figures in (now, before))
        return joined([change(name, value, old), " ", formatted(name, value)])

    rows = (
        [
            Markup("<b>{}</b>").format(label) if label in tuner.changes else label,
            now.get(label, {}).get("reference", 0),
            f"{tuner.decoding(label).threshold:.2f}",
            *(cell(label, name) for name in ("segment_f1", "event_f1")),
        ]
        for label in tuner.trial.classes
    )
    header = ["Class", "Labels", "Threshold", "Segment F1", "Event F1"]
    return table(header, rows, keys=tuner.trial.classes, chosen=chosen)
