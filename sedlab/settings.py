"""Settings are frozen dataclasses, declared once; the command line and the forms are derived from them."""

import dataclasses
import difflib
import functools
import math
from collections.abc import Callable, Mapping
from typing import Any, Self, get_args, get_type_hints

import msgspec
import numpy as np

from sedlab.errors import SedlabError


def setting(default: Any, help: str, *, low: float | None = None, high: float | None = None) -> Any:
    """A field of `Settings`, with one line of help and inclusive bounds."""
    return dataclasses.field(default=default, metadata={"help": help, "low": low, "high": high})


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """Fields are bool, int, float or a `Literal` of words; one typed `X | None` is chosen from the data.

    Values may be given as text, as on a command line. They are converted and checked on construction.
    """

    def __post_init__(self) -> None:
        hints = _hints(type(self))
        for field in dataclasses.fields(self):
            value = _converted(field.name, getattr(self, field.name), hints[field.name])
            if isinstance(value, int | float):
                _check_bounds(field, value)
            object.__setattr__(self, field.name, value)

    def updated(self, changes: Mapping[str, Any]) -> Self:
        """A copy with some values changed."""
        names = [field.name for field in dataclasses.fields(self)]
        for name in changes:
            if name not in names:
                close = difflib.get_close_matches(name, names, n=1)
                hint = f"did you mean {close[0]}?" if close else f"choose from {', '.join(names)}"
                raise SedlabError(f"there is no setting {name!r}: {hint}")
        return dataclasses.replace(self, **changes)


_hints: Callable[[type], dict[str, Any]] = functools.cache(get_type_hints)


def _converted(name: str, value: Any, kind: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value == "auto" and type(None) in get_args(kind):
        return None
    try:
        return msgspec.convert(value, kind, strict=False)
    except msgspec.ValidationError:
        words = {int: "a whole number", float: "a number", bool: "true or false", type(None): "auto"}
        expected = " or ".join(words.get(option, str(option)) for option in get_args(kind) or [kind])
        raise SedlabError(f"setting {name} must be {expected}, not {value!r}") from None


def _check_bounds(field: dataclasses.Field[Any], value: float) -> None:
    low, high = field.metadata.get("low"), field.metadata.get("high")
    if not math.isfinite(value):
        raise SedlabError(f"setting {field.name} must be finite, not {value}")
    if low is not None and value < low:
        raise SedlabError(f"setting {field.name} must be at least {low}, not {value}")
    if high is not None and value > high:
        raise SedlabError(f"setting {field.name} must be at most {high}, not {value}")
