"""Components that the workbench's pages share."""

from typing import Any

import panel as pn

from sedlab.views import theme
from sedlab.views.html import Html

_STYLE = (theme.ASSETS / "review.css").read_text(encoding="utf-8")


def sheet(content: str = "", *, tallest: int | None = None, **options: Any) -> Html:
    """Markup with the classes of `review.css` at hand, which scrolls beyond `tallest` pixels."""
    styles = {"--tallest": f"{tallest}px"} if tallest else {}
    return Html(content, stylesheets=[_STYLE], styles=styles, **options)


def wrapping(*columns: pn.Column) -> pn.Row:
    """A row that breaks where it has no room, as in a notebook."""
    return theme.row(*columns, styles={"flex-wrap": "wrap"})


def at_least(width: int, *items: Any, grow: int = 1) -> pn.Column:
    """A column for `wrapping`. Panel would add up `min_width`s, and so keep the row from breaking."""
    return theme.column(*items, styles={"flex": f"{grow} 1 {width}px", "min-width": "0"})
