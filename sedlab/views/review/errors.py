"""Listening to errors: from a number in a table to the events behind it."""

import io
from collections.abc import Callable
from typing import Any

import pandas as pd
import panel as pn
from markupsafe import Markup

from sedlab.runs import Run
from sedlab.scoring import Scorer
from sedlab.views import theme
from sedlab.views.html import joined
from sedlab.views.report import report
from sedlab.views.review.cards import card
from sedlab.views.review.keys import Keys
from sedlab.views.review.layouts import at_least, sheet, wrapping
from sedlab.views.review.listener import Listener
from sedlab.views.review.page import ReviewPage
from sedlab.views.review.selection import Selection
from sedlab.views.review.tables import class_table, confusion_matrix, footnote, score_tiles
from sedlab.views.review.trial import Trial
from sedlab.views.workspace import Workspace

CARDS = 6  # on a page
_PLAY = Markup('<button aria-label="Play" tabindex="-1">\N{BLACK RIGHT-POINTING TRIANGLE}</button>')
_GALLERY = Markup(
    '<div class="spread"><h2>{title}<small>{count}</small></h2><span class="muted">'
    "<kbd>&larr;</kbd> <kbd>&rarr;</kbd> step &nbsp;<kbd>space</kbd> play again &nbsp;"
    '<button data-key="back">Earlier</button> <button data-key="on">Later</button></span></div>'
    '<div class="events">{cards}</div>'
)


class Errors(ReviewPage):
    """`listed` holds the matches of the `selection`, and `current` is the row that was last chosen."""

    def __init__(self, workspace: Workspace, run: Run | None = None):
        super().__init__(workspace, run)
        self.matches = self.listed = pd.DataFrame()
        self.selection = Selection()
        self.current: int | None = None
        self._first = 0  # the place in `listed` of the first card
        choose = self.guarded(lambda key: self.select(Selection.from_key(key)))
        self.classes, self.matrix = sheet(on_click=choose, tallest=330), sheet(on_click=choose)
        self.gallery = sheet(on_click=self.guarded(self._click))
        self.listener = Listener(on_select=lambda row: self.choose(row, play=False))
        self.keys = Keys({name: self.guarded(action) for name, action in self.key_actions().items()})
        self.stage = at_least(790, theme.card(self.gallery), theme.card(self.listener), grow=100)
        self.numbers = at_least(
            470,
            theme.card(self.classes, title="Classes", hint="Click a number to hear its events."),
            theme.card(self.matrix, title="Confusion"),
        )
        self.download = pn.widgets.FileDownload(
            label="Report",
            filename="report.html",
            callback=self._report,
            visible=False,
            margin=5,
            align="end",
        )
        self.body.link(self.download, visible="visible")
        self.bar.insert(1, self.download)
        self.body.objects = [self.keys, wrapping(self.numbers, self.stage)]

    def key_actions(self) -> dict[str, Callable[[], Any]]:
        return {
            "ArrowRight": lambda: self.step(1),
            "ArrowLeft": lambda: self.step(-1),
            " ": lambda: self.step(0),
        }

    def present(self, trial: Trial, *, same_run: bool) -> None:
        if not same_run:
            self.selection, self.listener.label = Selection(), ""
        self.rematch()

    def show_headline(self) -> None:
        assert self.trial and self.scores
        self.headline.show(score_tiles(self.scores, self.intervals) + footnote(self.trial))

    def scorer(self) -> Scorer:
        """Of the labels that the detections are held against."""
        assert self.trial
        return self.trial.scorer

    def rematch(self) -> None:
        assert self.trial
        scorer, events = self.scorer(), self.trial.events
        self.matches, self.current = scorer.match(events), None
        self.rescored(scorer, events)
        self.listener.present(self.trial, self.matches)
        self.listed = self.selection.of(self.matches)
        self._show_cards()
        self._tabulate()

    def select(self, selection: Selection) -> None:
        """Lists the events behind a number, and plays the first."""
        self.selection, self.listed = selection, selection.of(self.matches)
        if len(self.listed):
            self.choose(self.listed.index[0])
        else:
            self._show_cards()
        self._tabulate()

    def step(self, steps: int) -> None:
        """Plays the next listed event, the one before, or with 0 the current one."""
        rows = self.listed.index
        if self.current is not None and not steps:
            self.choose(self.current)
        elif len(rows) and self.current is None:
            self.choose(rows[self._first])
        elif len(rows):
            place = rows.searchsorted(self.current, "right" if steps > 0 else "left") - (steps < 0)
            self.choose(rows[place % len(rows)])

    def choose(self, row: int, *, play: bool = True) -> None:
        self.current = row
        self.listener.focus(row, play=play)
        if row in self.listed.index:
            self._first = self.listed.index.searchsorted(row) // CARDS * CARDS
        self._show_cards()

    def _report(self) -> io.StringIO:
        assert self.trial
        return io.StringIO(report(self.trial.run))

    def _click(self, key: str) -> None:
        if key in ("back", "on"):
            self._first += CARDS if key == "on" else -CARDS
            self._show_cards()
        elif key.isdecimal() and int(key) in self.matches.index:
            self.choose(int(key))

    def _tabulate(self) -> None:
        """In the background, so that the sound does not wait for tables of many classes."""
        assert self.scores
        scores, matches, chosen = self.scores, self.matches, self.selection
        self.background(
            lambda: (class_table(scores, matches, chosen), confusion_matrix(matches, chosen)),
            self._show_tables,
        )

    def _show_tables(self, tables: tuple[Markup, Markup]) -> None:
        self.classes.show(tables[0])
        self.matrix.show(tables[1])

    def _show_cards(self) -> None:
        assert self.trial
        self._first = max(min(self._first, (len(self.listed) - 1) // CARDS * CARDS), 0)
        shown = self.listed.index[self._first : self._first + CARDS]
        cards = (card(self.trial, self.matches, row, _PLAY, chosen=row == self.current) for row in shown)
        count = f"{self._first + 1} to {self._first + len(shown)} of {len(self.listed):,}"
        count = count if len(shown) else "There are none. Click another number."
        self.gallery.show(_GALLERY.format(title=self.selection.title, count=count, cards=joined(cards)))
