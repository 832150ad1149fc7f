"""Correcting labels while listening to errors, and training again from them."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import panel as pn
from markupsafe import Markup

from sedlab.datasets import Correction, Corrections, Event
from sedlab.errors import SedlabError
from sedlab.runs import WHOLE, Run, Spec
from sedlab.scoring import Scorer
from sedlab.views import theme
from sedlab.views.html import message, table
from sedlab.views.review.editor import Editor
from sedlab.views.review.errors import Errors
from sedlab.views.review.layouts import sheet
from sedlab.views.review.selection import FALSE_ALARM, SUBSTITUTION, partner
from sedlab.views.review.tables import footnote, score_tiles
from sedlab.views.review.trial import Side, Trial
from sedlab.views.workspace import Workspace

FLATTERING = "Test labels were corrected with this detector's output in sight, which can flatter it."
_EFFECTS = {
    FALSE_ALARM: "Accept adds it to the labels. Reject leaves it out.",
    SUBSTITUTION: "Accept takes the detector's class. Reject removes the label.",
}
_OF_A_LABEL = "Accept keeps the label. Reject removes it."
_OF_A_MISTIMED = "Accept gives its times to the label above it. Reject keeps that label."
_SAFE = "The original files are never changed."
_SHOWN = 200  # decisions in the list


class Correcting(Errors):
    """The run's detections are held against the labels as they now stand."""

    def __init__(self, workspace: Workspace, run: Run | None = None):
        super().__init__(workspace, run)
        self.corrections: Corrections | None = None
        self._shown: tuple[Correction, ...] = ()
        self._saved: tuple[tuple[Correction, ...], Path] | None = None
        self.outcome, self.log = sheet(), sheet(tallest=160)
        self.editor = Editor(self.listener.timeline.picture, self.guarded(self._decide))
        self.stage.insert(1, theme.card(self.editor.html))
        buttons = [self._button("Undo", self.undo), self._button("Save as new labels", self.save)]
        buttons.append(self._button("Train again", self.train_again, color="primary"))
        self.numbers.insert(
            0, theme.card(theme.row(*buttons), self.outcome, self.log, title="Corrections", hint=_SAFE)
        )

    def _button(self, label: str, action: Callable[[], Any], **options: Any) -> pn.widgets.Button:
        button = pn.widgets.Button(label=label, margin=(5, 3), **options)
        button.on_click(self.guarded(lambda event: action()))
        return button

    def key_actions(self) -> dict[str, Callable[[], Any]]:
        return super().key_actions() | {"a": self.accept, "r": self.reject, "u": self.undo}

    def first_side(self, run: Run) -> Side:
        """The one with the labels that training reads: a cross-validation tests on them."""
        return "test" if len(run.spec.folds) > 1 else "training"

    def present(self, trial: Trial, *, same_run: bool) -> None:
        if self.corrections is not (corrections := self.workspace.corrections(trial.run)):
            self.corrections, self._saved = corrections, None
            self.outcome.show("")
        super().present(trial, same_run=same_run)

    def scorer(self) -> Scorer:
        assert self.trial and self.corrections
        known = self.trial.scorer
        return Scorer(self.corrections.events, known.recordings, known.rule, missing=known.missing)

    def rematch(self) -> None:
        assert self.corrections
        self._shown = self.corrections.history
        super().rematch()
        self.log.show(_log(self._shown))
        self.editor.clear()

    def poll(self) -> None:
        super().poll()
        if self.body.visible and self.corrections and self.corrections.history != self._shown:
            self.rematch()  # another page has decided something

    def show_headline(self) -> None:
        assert self.trial and self.scores
        trial = self.trial
        changed = any(
            (one.added or one.removed) and one.event.filename in trial.recordings for one in self._shown
        )
        caveat = FLATTERING * changed if trial.side == "test" else ""
        figures = score_tiles(self.scores, self.intervals, before=trial.scores)
        self.headline.show(figures + footnote(trial, caveat))

    def choose(self, row: int, *, play: bool = True) -> None:
        assert self.scores
        super().choose(row, play=play)
        match = self.matches.loc[row]
        effect = (
            _EFFECTS.get(match["outcome"], _OF_A_LABEL) if self._mistimed(match) is None else _OF_A_MISTIMED
        )
        self.editor.show(match, effect, self.scores.classes)

    def accept(self) -> None:
        corrections, match = self._chosen()
        if match["outcome"] == SUBSTITUTION:
            corrections.relabel(_event(match), match["estimate_label"])
        elif (label := self._mistimed(match)) is not None:
            corrections.resize(_event(label), match["onset"], match["offset"])
        else:
            corrections.accept(_event(match))
        self._go_on()

    def reject(self) -> None:
        corrections, match = self._chosen()
        corrections.reject(_event(match))
        self._go_on()

    def relabel(self) -> None:
        corrections, match = self._chosen()
        corrections.relabel(_event(match), self.editor.typed["label"])
        self._return_to(corrections.history[-1].added or _event(match))

    def resize(self) -> None:
        corrections, match = self._chosen()
        corrections.resize(_event(match), *self.editor.times)
        self._return_to(corrections.history[-1].added or _event(match))

    def undo(self) -> None:
        if self.corrections and (last := self.corrections.undo()):
            self._return_to(last.event)

    def save(self) -> Path:
        """Writes the labels as a new data set, unless they are saved as they stand."""
        assert self.trial and self.corrections
        history = self.corrections.history
        if not any(one.added or one.removed for one in history):
            raise SedlabError("no label has changed yet: accept, reject, relabel or resize an event first")
        if not self._saved or self._saved[0] != history:
            stem = Path(self.trial.run.spec.data).stem.partition("-corrected")[0]
            folder = self.workspace.new_path(f"{stem}-corrected", under="labels")
            self._saved = history, self.corrections.save(folder)
        where = Markup("<code>{}</code> is a data set like any other.").format(self._saved[1])
        self.outcome.show(message("done", "Saved.", where))
        return self._saved[1]

    def train_again(self) -> None:
        """Starts a run like this one on the saved labels, and goes over to it."""
        assert self.trial
        source, options = str(self.save()), _options(self.trial.run.spec)
        self.background(lambda: self.workspace.start(source, **options), self._started, title="Starting…")

    def _started(self, run: Run) -> None:
        self.picker.choose(name := self.workspace.name_of(run))
        advice = f"Its labels are saved in {run.spec.data}. Compare holds it against the last run."
        self.notice.show(message("done", f"Started {name}.", advice))

    def _chosen(self) -> tuple[Corrections, pd.Series]:
        if self.corrections is None or self.current is None:
            raise SedlabError("choose an event first: click a card or a bar, or press an arrow key")
        self.notice.show("")
        return self.corrections, self.matches.loc[self.current]

    def _mistimed(self, match: pd.Series) -> pd.Series | None:
        """The label of a false alarm's sound, where it has one."""
        return partner(self.matches, match) if match["outcome"] == FALSE_ALARM else None

    def _go_on(self) -> None:
        """To the next listed event, whose row may have changed."""
        later = self.listed[self.listed.index > self.current]
        if len(later):
            self._return_to(_event(later.iloc[0]), play=True)
        else:
            self.rematch()

    def _return_to(self, event: Event, *, play: bool = False) -> None:
        self.rematch()
        near = self.matches[self.matches["filename"] == event.filename]
        if len(near):
            distance = (near["onset"] - event.onset).abs() + (near["offset"] - event.offset).abs()
            self.choose((distance + 1e-3 * (near["event_label"] != event.event_label)).idxmin(), play=play)

    def _decide(self, action: str) -> None:
        if action in ("accept", "reject", "relabel", "resize"):
            getattr(self, action)()


def _options(spec: Spec) -> dict[str, Any]:
    """What `Workspace.start` takes to repeat a run."""
    rule = {name: getattr(spec.rule, name) for name in ("segment", "collar", "onset_only")}
    options = {"system": spec.system, "preset": spec.preset, "seed": spec.seed, **rule, **spec.settings}
    if len(spec.folds) > 1:
        return options | {"crossval": True}
    return options | {"fold": None if WHOLE in spec.folds else spec.folds[0]}


def _event(match: pd.Series) -> Event:
    return Event(*match[list(Event._fields)])


def _log(history: tuple[Correction, ...]) -> Markup:
    """The decisions, the latest first."""

    def effect(one: Correction) -> str:
        if one.added and one.action == "relabel":
            return f"now {one.added.event_label}"
        if one.added and one.action == "resize":
            return f"now {one.added.onset:.2f} to {one.added.offset:.2f} s"
        return "added" if one.added else "removed" if one.removed else "no change"

    rows = [
        (
            one.event.event_label,
            f"{Path(one.event.filename).name}, {one.event.onset:.2f} s",
            one.action,
            effect(one),
        )
        for one in history[: -_SHOWN - 1 : -1]
    ]
    header = ["Event", "Where", f"Decision ({len(history)})", "Label"]
    return Markup('<div class="worded">{}</div>').format(table(header, rows)) if rows else Markup()
