"""Views in a notebook.

A kernel hears nothing from the browser while a cell runs, so a view's heartbeat would pause. For as long
as the cell runs, a thread beats instead, for the views that were on screen when it began.
"""

import functools
import threading
import time
import weakref
from typing import TYPE_CHECKING, Any

import panel as pn

if TYPE_CHECKING:
    from sedlab.views.base import View

_RECENT = 30.0  # seconds since its last beat within which a view counts as on screen
_PERIOD = 0.25


class StandIn:
    def __init__(self) -> None:
        self.views: weakref.WeakSet[View] = weakref.WeakSet()
        self._over = threading.Event()
        self._thread: threading.Thread | None = None

    def begin(self, _: Any) -> None:
        self.end(None)
        if views := [view for view in self.views if _on_screen(view)]:
            self._over.clear()
            self._thread = threading.Thread(target=self._beat, args=[views], daemon=True)
            self._thread.start()

    def end(self, _: Any) -> None:
        self._over.set()
        if self._thread:
            self._thread.join()

    def _beat(self, views: list["View"]) -> None:
        while not self._over.wait(_PERIOD):
            for view in views:
                for part in view.family():
                    part.beat()


def _on_screen(view: "View") -> bool:
    """Panel drops a component's models when its output is cleared."""
    return bool(view.notice._models) and time.monotonic() - view.last_beat < _RECENT


@functools.cache
def stand_in() -> StandIn:
    """The kernel's one, made when the first view is displayed. Panel's scripts are sent inline."""
    from IPython.core.getipython import get_ipython

    made = StandIn()
    if shell := get_ipython():
        if not pn.extension._loaded:
            pn.extension(inline=True)
        shell.events.register("pre_run_cell", made.begin)
        shell.events.register("post_run_cell", made.end)
    return made
