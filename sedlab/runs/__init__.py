"""Runs: folders that hold a training's settings, history and results, and the runner that fills them."""

from sedlab.runs.detecting import detect
from sedlab.runs.detectors import load_detector, save_detector
from sedlab.runs.launch import crossval, resume, train
from sedlab.runs.layout import WHOLE
from sedlab.runs.records import Progress, Row, State, Status
from sedlab.runs.run import Run, list_runs, open_run
from sedlab.runs.spec import Spec
from sedlab.runs.sweeping import sweep

__all__ = [
    "WHOLE",
    "Progress",
    "Row",
    "Run",
    "Spec",
    "State",
    "Status",
    "crossval",
    "detect",
    "list_runs",
    "load_detector",
    "open_run",
    "resume",
    "save_detector",
    "sweep",
    "train",
]
