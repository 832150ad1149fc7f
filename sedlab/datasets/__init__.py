"""Data sets and label files: reading, splitting, inspecting, correcting and writing them."""

from sedlab.datasets.dataset import Dataset, Part, Recording
from sedlab.datasets.labels import read_labels
from sedlab.datasets.loading import load_dataset
from sedlab.datasets.splits import inner_folds
from sedlab.datasets.writing import label_file_name, spreadsheet_safe, write_labels

__all__ = [
    "Dataset",
    "Part",
    "Recording",
    "inner_folds",
    "label_file_name",
    "load_dataset",
    "read_labels",
    "spreadsheet_safe",
    "write_labels",
]
