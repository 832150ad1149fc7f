"""A form for any `Settings`, derived from its fields."""

import dataclasses
from collections.abc import Sequence
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import panel as pn
from markupsafe import Markup

from sedlab.settings import Settings
from sedlab.views.html import Html, joined, select


class SettingsForm(pn.viewable.Viewer):
    """Values are typed as text, and checked by the settings themselves, as on the command line."""

    def __init__(self, settings: Settings | None = None):
        super().__init__()
        self.changes: dict[str, str] = {}  # what was typed, for `Settings.updated`
        self._names: list[str] = []
        self._html = Html(on_change=self.change, margin=5)
        if settings is not None:
            self.show(settings)

    def show(self, settings: Settings, *, without: Sequence[str] = ()) -> None:  # type: ignore[override]
        hints = get_type_hints(type(settings))
        fields = [field for field in dataclasses.fields(settings) if field.name not in without]
        entries = (_entry(field, hints[field.name], getattr(settings, field.name)) for field in fields)
        form = Markup('<div class="form">{}</div>').format(joined(entries))
        if form != self._html.content:
            self._names, self.changes = [field.name for field in fields], {}
            self._html.show(form)

    def change(self, name: str, value: str) -> None:
        if name in self._names:
            self.changes[name] = value.strip()

    def __panel__(self) -> Html:
        return self._html


def _entry(field: dataclasses.Field[Any], kind: Any, value: Any) -> Markup:
    text = "auto" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    if choices := _choices(kind):
        control = select(field.name, choices, text)
    else:
        control = Markup('<input name="{}" value="{}" spellcheck="false">').format(field.name, text)
    help = field.metadata.get("help", "")
    return Markup('<label><b>{}</b>{}<span class="muted">{}</span></label>').format(field.name, control, help)


def _choices(kind: Any) -> list[str]:
    """Every value of a type that has few; otherwise none."""
    if kind is bool:
        return ["true", "false"]
    if get_origin(kind) is Literal:
        return list(map(str, get_args(kind)))
    if get_origin(kind) in (Union, type(int | None)):
        words = _choices(get_args(kind)[0])
        return words and ["auto", *words]
    return []
