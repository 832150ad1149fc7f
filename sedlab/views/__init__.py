"""Pages and components, for `sedlab serve`, `panel serve` and notebooks. Importing this imports no Panel."""

import importlib
from typing import Any

_HOMES = {
    "serve": "shell",
    "save_network": "graph.files",
    "Workspace": "workspace",
    "Monitor": "monitor.page",
    "Inside": "inside.page",
    "DataView": "data",
    "Errors": "review.errors",
    "Tuning": "review.tuning",
    "Correcting": "review.correcting",
    "Salience": "salience.page",
    "Compare": "compare.page",
    "write_report": "report",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
