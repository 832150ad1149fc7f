"""The audio player."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from sedlab.views.excerpts import LONGEST, MOST_GAIN, excerpt
from sedlab.views.html import Html


class Player(JSComponent):
    """Plays any stretch of a recording, a short excerpt at a time. Its button calls `on_listen`, or stops."""

    playhead = param.String(doc="The name of a Bokeh `Span` that follows the sound.")

    _esm = "assets/player.js"
    _stylesheets: ClassVar = Html._stylesheets

    def __init__(self, *, on_listen: Callable[[], Any] | None = None, **options: Any):
        super().__init__(**{"width": 280, "height": 30, "margin": 5, **options})
        self._on_listen = on_listen
        self._asked: tuple[Path, float, float, str] | None = None
        self._rest: tuple[Path, float, float, str, float] | None = None

    def play(self, path: Path, start: float, stop: float, *, title: str = "") -> None:
        self._asked = (path, start, stop, title)
        self._send(path, start, stop, title, MOST_GAIN, first=True)

    def stop(self) -> None:
        self._rest = None
        self._send_msg({})

    def _send(self, path: Path, start: float, stop: float, title: str, gain: float, *, first: bool) -> None:
        part = excerpt(path, start, stop, most_gain=gain)  # the gain only falls, so that it does not pump
        more = part.stop < stop and part.stop - part.start >= LONGEST - 1e-6
        self._rest = (path, part.stop, stop, title, part.gain) if more else None
        flac = base64.b64encode(part.flac).decode()
        self._send_msg({"flac": flac, "start": part.start, "title": title, "first": first, "more": more})

    def _handle_msg(self, data: Any) -> None:
        if data == "more" and self._rest:
            self._send(*self._rest, first=False)
        elif data == "listen" and self._on_listen:
            self._on_listen()
        elif data == "listen" and self._asked:
            self._send(*self._asked, MOST_GAIN, first=True)
