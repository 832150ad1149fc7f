"""Markup that can be clicked, and that changes without laying the page out again.

Text is escaped unless it is a `Markup`, whose `format` and `join` escape what goes into them.
"""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal

import param
from markupsafe import Markup, escape
from panel.custom import JSComponent


class Html(JSComponent):
    """A click on an element with a `data-key` attribute passes that key to `on_click`.

    An `input` or `select` passes its name and value to `on_change`.
    The classes in `assets/html.css` are at hand.
    """

    content = param.String()

    _esm = "assets/html.js"
    _stylesheets: ClassVar = [(Path(__file__).parent / "assets/html.css").read_text(encoding="utf-8")]

    def __init__(
        self,
        content: str = "",
        *,
        on_click: Callable[[str], Any] | None = None,
        on_change: Callable[[str, str], Any] | None = None,
        **options: Any,
    ):
        sizing = {} if "width" in options else {"sizing_mode": "stretch_width"}
        super().__init__(content=str(escape(content)), **{"margin": 0, **sizing, **options})
        self._on_click, self._on_change = on_click, on_change

    def show(self, content: str) -> None:  # type: ignore[override]
        self.content = str(escape(content))

    def _handle_msg(self, data: Any) -> None:
        match data:
            case str(key) if self._on_click:
                self._on_click(key)
            case [str(name), str(value)] if self._on_change:
                self._on_change(name, value)


def joined(parts: Iterable[str]) -> Markup:
    return Markup("").join(parts)


def message(kind: Literal["empty", "loading", "failed", "done"], title: str, advice: str = "") -> Markup:
    """A state of the page, and what to do next."""
    role = "alert" if kind == "failed" else "status"
    return Markup('<div class="message {}" role="{}"><b>{}</b> <span>{}</span></div>').format(
        kind, role, title, advice
    )


def swatch(colour: str, text: str) -> Markup:
    return Markup('<span class="key"><i style="background:{}"></i>{}</span>').format(colour, text)


def select(name: str, choices: Iterable[str], chosen: str) -> Markup:
    option = Markup('<option value="{0}" {1}>{0}</option>')
    options = joined(option.format(choice, "selected" * (choice == chosen)) for choice in choices)
    return Markup('<select name="{}">{}</select>').format(name, options)


def table(
    header: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    keys: Sequence[str] = (),
    chosen: str | None = None,
) -> Markup:
    """With `keys`, each row can be clicked, and the `chosen` one stands out."""

    def line(index: int, cells: Sequence[Any]) -> Markup:
        inner = joined(Markup("<td>{}</td>").format(cell) for cell in cells)
        if not keys:
            return Markup("<tr>{}</tr>").format(inner)
        mark = "chosen" if keys[index] == chosen else ""
        return Markup('<tr data-key="{}" class="{}" tabindex="0">{}</tr>').format(keys[index], mark, inner)

    head = joined(Markup("<th>{}</th>").format(title) for title in header)
    body = joined(line(index, cells) for index, cells in enumerate(rows))
    return Markup("<table><thead><tr>{}</tr></thead><tbody>{}</tbody></table>").format(head, body)
