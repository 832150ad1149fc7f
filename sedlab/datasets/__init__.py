"""Data sets and label files: reading, splitting, inspecting, correcting and writing them."""

from sedlab.datasets.corrections import Correction, Corrections, Event
from sedlab.datasets.dataset import Dataset, Part, Recording
from sedlab.datasets.downloading import download
from sedlab.datasets.labels import read_labels
from sedlab.datasets.loading import load_dataset
from sedlab.datasets.splits import inner_folds
from sedlab.datasets.summary import Summary, summarise
from sedlab.datasets.writing import label_file_name, spreadsheet_safe, write_labels

__all__ = [
    "Correction",
    "Corrections",
    "Dataset",
    "Event",
    "Part",
    "Recording",
    "Summary",
    "download",
    "inner_folds",
    "label_file_name",
    "load_dataset",
    "read_labels",
    "spreadsheet_safe",
    "summarise",
    "write_labels",
]
