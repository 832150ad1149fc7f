"""What every view has: a notice, polling, and an end.

The browser drives the polling. So no timer outlives its tab or cell, and a slow page is sent less.
"""

import functools
import math
import time
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, ClassVar

import panel as pn
import param
from markupsafe import Markup
from panel.custom import JSComponent

from sedlab.errors import SedlabError, one_line
from sedlab.views import theme
from sedlab.views.html import Html, message
from sedlab.views.notebook import stand_in

POLLING_SHARE = 0.05  # of one core, at most: a page shares its interpreter with the runs
_WAITING = 0.03  # seconds between looks at work in the background
_DISMISS = Markup('<button data-key="dismiss" style="float:right;margin:11px 14px">Dismiss</button>')
_THREADS = ThreadPoolExecutor(4, "sedlab-view")


class Heartbeat(JSComponent):
    """Lets its view `beat` whenever the browser asks, and tells the browser when to ask again."""

    beating = param.Boolean()

    _esm = "assets/heartbeat.js"

    def __init__(self, view: "View"):
        super().__init__(beating=view.period is not None, width=0, height=0, margin=0)
        self.view = view

    def _handle_msg(self, data: Any) -> None:
        self._send_msg(self.view.beat())


class View(pn.viewable.Viewer):
    """A subclass builds its widgets, defines `layout`, and wraps its callbacks in `guarded`.

    One with a `period` is polled while it is on screen. It passes that on to the views inside it.
    """

    period: ClassVar[float | None] = None  # seconds between polls

    def __init__(self, **params: Any):
        super().__init__(**params)
        self.notice = Html(on_click=lambda key: self.notice.show(""))
        self.closed = False
        self._heartbeat = Heartbeat(self)
        self._jobs: dict[Callable[[Any], Any], Future] = {}
        self._due, self.last_beat = 0.0, -math.inf

    def layout(self) -> Any:
        """The view's components. Called once."""
        return theme.column()

    def poll(self) -> None:
        """Shows what has changed since the last call."""

    def close(self) -> None:
        """Stops the polling. Runs go on."""
        for view in self.family():
            view.closed, view._heartbeat.beating = True, False

    def guarded(self, action: Callable[..., Any]) -> Callable[..., None]:
        """`action` as a callback: its changes reach the page together, and an error becomes the notice."""

        @functools.wraps(action)
        def callback(*arguments: Any) -> None:
            with pn.io.hold():
                try:
                    action(*arguments)
                except Exception as error:
                    self.notice.show(_DISMISS + message("failed", one_line(error)))
                    if not isinstance(error, SedlabError | OSError):
                        raise
            pn.io.push_notebook(self.notice)

        return callback

    def background(self, work: Callable[[], Any], then: Callable[[Any], Any], *, title: str = "") -> None:
        """Does slow `work` on a thread, where it must touch no widget, and passes its result to `then`.

        Later work for the same `then` replaces earlier work. A `title` is shown meanwhile.
        """
        if then in self._jobs:
            self._jobs[then].cancel()
        self._jobs[then] = _THREADS.submit(work)
        if title:
            self.notice.show(message("loading", title))
        self._heartbeat.beating = not self.closed
        self._heartbeat._send_msg(_WAITING)

    def settle(self, patience: float = 3600) -> None:
        """Does what a browser would have the view do, until no work is left or `patience` seconds pass."""
        deadline = time.monotonic() + patience
        for _ in range(2):  # what is delivered may give the next poll work
            self.guarded(self.poll)()
            while jobs := [job for view in self.family() for job in view._jobs.values()]:
                if not wait(jobs, max(deadline - time.monotonic(), 0), FIRST_COMPLETED).done:
                    return
                for view in self.family():
                    view._deliver()

    def family(self) -> list["View"]:
        """This view, and those inside it."""
        return [heartbeat.view for heartbeat in self._root.select(Heartbeat)]

    def _deliver(self) -> None:
        while then := next((then for then, job in self._jobs.items() if job.done()), None):
            job = self._jobs.pop(then)
            if not self._jobs and "loading" in self.notice.content.partition(">")[0]:
                self.notice.show("")
            self.guarded(lambda then=then, job=job: then(job.result()))()

    def beat(self) -> float:
        """Delivers finished work, and polls if that is due. Returns the seconds until the next beat."""
        self.last_beat = time.monotonic()
        if not self.closed:
            self._deliver()
            if self.period is not None and time.monotonic() >= self._due:
                began = time.thread_time()
                self.guarded(self.poll)()
                rest = min((time.thread_time() - began) / POLLING_SHARE, 2)
                self._due = time.monotonic() + max(self.period, rest)
        self._heartbeat.beating = not self.closed and (self.period is not None or bool(self._jobs))
        return _WAITING if self._jobs else max(self._due - time.monotonic(), _WAITING)

    @functools.cached_property
    def _root(self) -> pn.Column:
        return theme.styled(theme.column(self._heartbeat, self.notice, self.layout()))

    def __panel__(self) -> pn.Column:
        return self._root

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        stand_in().views.add(self)
        self.settle(patience=5)
        return self._root._repr_mimebundle_(include, exclude)
