"""A slider over generations or frames, which stays smooth however slow the answers are."""

from collections.abc import Callable
from typing import Any, ClassVar

import param
from panel.custom import JSComponent

from sedlab.views.html import Html


class Scrubber(JSComponent):
    """Calls `on_seek` with a step from 1, or with None for the live edge. That should set the parameters."""

    step = param.Integer(default=1)
    last = param.Integer(default=1)
    live = param.Boolean(default=True)
    caption = param.String()
    follows = param.String(
        doc="A player's playhead. The slider then moves with the sound, and has no buttons."
    )
    hop = param.Number(default=1.0, doc="Seconds of sound in a step.")

    _esm = "assets/scrubber.js"
    _stylesheets: ClassVar = Html._stylesheets

    def __init__(self, on_seek: Callable[[int | None], Any], **options: Any):
        super().__init__(sizing_mode="stretch_width", height=30, margin=(0, 8), align="center", **options)
        self._on_seek = on_seek

    def _handle_msg(self, data: Any) -> None:
        self._on_seek(data if isinstance(data, int) else None)
        self._send_msg("done")
