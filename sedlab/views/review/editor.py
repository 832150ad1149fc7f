"""The form for deciding about one event."""

from collections.abc import Callable, Iterable
from typing import Any

import pandas as pd
from bokeh import models
from bokeh.plotting import figure
from markupsafe import Markup

from sedlab.errors import SedlabError
from sedlab.views import theme
from sedlab.views.html import joined
from sedlab.views.review.layouts import sheet
from sedlab.views.review.selection import described

_NOWHERE = {"start": -2.0, "end": -1.0}
_FORM = Markup("""
<div class="spread">{heading}
<span class="muted"><kbd>a</kbd> accept &nbsp;<kbd>r</kbd> reject &nbsp;<kbd>u</kbd> undo</span></div>
<fieldset class="editor" {disabled}>
<button data-key="accept">Accept</button><button data-key="reject">Reject</button>
<label>Class <input name="label" value="{label}" list="classes" autocomplete="off"></label>
<datalist id="classes">{classes}</datalist><button data-key="relabel">Relabel</button>
<label>From <input name="onset" value="{onset}" type="number" step="any"></label>
<label>to <input name="offset" value="{offset}" type="number" step="any"> s</label>
<button data-key="resize">Resize</button>
</fieldset>""")


class Editor:
    """`typed` holds the label, onset and offset as text. A box in the `picture` also sets the times."""

    def __init__(self, picture: figure, on_decide: Callable[[str], Any]):
        self.html = sheet(on_click=on_decide, on_change=self.type)
        self.box = models.Range1d(name="box", **_NOWHERE)
        tool = models.RangeTool(x_range=self.box, start_gesture="none")
        tool.overlay.update(
            fill_color="white", fill_alpha=0.12, line_color="white", line_dash=[], line_width=1.5
        )
        picture.add_tools(tool)
        self.box.on_change("start", self._dragged)
        self.box.on_change("end", self._dragged)
        self.clear()

    def clear(self) -> None:
        self.typed = dict.fromkeys(("label", "onset", "offset"), "")
        heading = theme.heading("No event is chosen", "Click a card or a bar, or press an arrow key.")
        self._fixed = {"heading": heading, "classes": "", "disabled": "disabled"}
        self.box.update(**_NOWHERE)
        self._draw()

    def show(self, match: pd.Series, effect: str, classes: Iterable[str]) -> None:
        options = joined(Markup('<option value="{}">').format(label) for label in classes)
        heading = theme.heading(described(match), f"{effect} To resize, drag its edges.")
        self._fixed = {"heading": heading, "classes": options, "disabled": ""}
        self.box.update(start=match["onset"], end=match["offset"])
        self.typed = {
            "label": match["event_label"],
            **{edge: str(match[edge]) for edge in ("onset", "offset")},
        }
        self._draw()

    def type(self, name: str, value: str) -> None:
        if name in self.typed:
            self.typed[name] = value

    @property
    def times(self) -> tuple[float, float]:
        try:
            return float(self.typed["onset"]), float(self.typed["offset"])
        except ValueError:
            raise SedlabError("an event needs an onset and an offset, in seconds") from None

    def _dragged(self, attr: str, old: float, new: float) -> None:
        if not self._fixed["disabled"]:
            self.typed["onset" if attr == "start" else "offset"] = f"{max(new, 0):.3f}"
            self._draw()

    def _draw(self) -> None:
        self.html.show(_FORM.format(**self._fixed, **self.typed))
