"""The systems. Each is one file here that defines `SYSTEM`; its name is the file's, with hyphens."""

import importlib
import pkgutil
from typing import TYPE_CHECKING

from sedlab.errors import SedlabError

if TYPE_CHECKING:
    from sedlab.systems.system import System

DEFAULT = "jneat"
_INTERFACE = {"detector", "system"}


def names() -> list[str]:
    """Every system, the default first. Listing them imports none."""
    files = (module.name for module in pkgutil.iter_modules(__path__) if not module.ispkg)
    found = (file.replace("_", "-") for file in files if file not in _INTERFACE)
    return sorted(found, key=lambda name: (not name.startswith(DEFAULT), name))


def get(name: str) -> "System":
    if name not in names():
        raise SedlabError(f"there is no system {name!r}: choose from {', '.join(names())}")
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}").SYSTEM
