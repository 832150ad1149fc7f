"""A workbench for sound event detection.

Each name is imported when it is first used, so `import sedlab` is instant.
"""

import importlib
from typing import TYPE_CHECKING, Any

from sedlab.errors import SedlabError as SedlabError

if TYPE_CHECKING:
    from sedlab.datasets import Dataset as Dataset
    from sedlab.datasets import load_dataset as load_dataset
    from sedlab.datasets import read_labels as read_labels
    from sedlab.datasets import write_labels as write_labels
    from sedlab.jneat.classifier import JNEATClassifier as JNEATClassifier
    from sedlab.reproduction import reproduce as reproduce
    from sedlab.runs import Run as Run
    from sedlab.runs import crossval as crossval
    from sedlab.runs import detect as detect
    from sedlab.runs import list_runs as list_runs
    from sedlab.runs import load_detector as load_detector
    from sedlab.runs import open_run as open_run
    from sedlab.runs import resume as resume
    from sedlab.runs import save_detector as save_detector
    from sedlab.runs import sweep as sweep
    from sedlab.runs import train as train
    from sedlab.scoring import score as score
    from sedlab.systems.parts.refining import refine as refine
    from sedlab.views.shell import serve as serve

__version__ = "0.2.0"

_EXPORTS = {
    "datasets": "Dataset load_dataset read_labels write_labels",
    "jneat.classifier": "JNEATClassifier",
    "reproduction": "reproduce",
    "runs": "Run crossval detect list_runs load_detector open_run resume save_detector sweep train",
    "scoring": "score",
    "systems.parts.refining": "refine",
    "views.shell": "serve",
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names.split()}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted([*_HOMES, "SedlabError", "__version__"])
