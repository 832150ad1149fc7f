"""One look for every page: cards, widgets and plots."""

from pathlib import Path
from typing import Any, TypeVar

import panel as pn
from bokeh.plotting import figure
from markupsafe import Markup

from sedlab.views.colours import FONT, INK, LINE, MUTED
from sedlab.views.html import Html

ASSETS = Path(__file__).with_name("assets")
_WIDGETS = (ASSETS / "widgets.css").read_text(encoding="utf-8")
_CARD = {
    "background": "white",
    "border": f"1px solid {LINE}",
    "border-radius": "10px",
    "padding": "10px 12px",
    "box-sizing": "border-box",
}
_AXIS = {
    "axis_line_color": LINE,
    "major_tick_line_color": None,
    "minor_tick_line_color": None,
    "major_tick_out": 0,
    "axis_label_text_font_style": "normal",
    **{
        f"{part}_label_text_{name}": value
        for part in ("major", "axis")
        for name, value in {"color": MUTED, "font": FONT, "font_size": "11px"}.items()
    },
}

Layout = TypeVar("Layout", bound=pn.viewable.Viewable)


def styled(layout: Layout) -> Layout:
    """Gives the widgets in `layout` the look. A view need only call it for widgets that it adds later."""
    for widget in layout.select(pn.widgets.Widget):
        if _WIDGETS not in widget.stylesheets:
            widget.stylesheets = [*widget.stylesheets, _WIDGETS]
    return layout


def heading(title: str, hint: str = "") -> Markup:
    return Markup("<h2>{}<small>{}</small></h2>").format(title, hint)


def card(*items: Any, title: str = "", hint: str = "", **options: Any) -> pn.Column:
    """A white box, as wide as it may be unless given a `width`."""
    top = [Html(heading(title, hint))] if title else []
    sizing = {} if "width" in options else {"sizing_mode": "stretch_width"}
    return pn.Column(*top, *items, **{"styles": _CARD, "margin": 5, **sizing, **options})


def row(*items: Any, **options: Any) -> pn.Row:
    return pn.Row(*items, **{"sizing_mode": "stretch_width", **options})


def column(*items: Any, **options: Any) -> pn.Column:
    return pn.Column(*items, **{"sizing_mode": "stretch_width", **options})


def plot(*, height: int, **options: Any) -> figure:
    """A quiet Bokeh figure that fills its width. It has no tools unless some are named."""
    defaults = {"tools": "", "toolbar_location": None, "sizing_mode": "stretch_width"}
    made = figure(
        height=height,
        outline_line_color=None,
        css_variables={"--outline-width": "0"},
        **{**defaults, **options},
    )
    for grid in made.grid:
        grid.update(grid_line_color=LINE, grid_line_alpha=0.7)
    for axis in made.axis:
        axis.update(**_AXIS)
    if made.title is not None:
        made.title.update(text_color=INK, text_font=FONT, text_font_size="12px")  # type: ignore[union-attr]
    return made


def pane(model: Any) -> pn.pane.Bokeh:
    """A Bokeh model in a layout."""
    return pn.pane.Bokeh(model, sizing_mode="stretch_width", margin=0)
