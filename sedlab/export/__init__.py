"""Evolved detectors as C99, with no dependency and no allocation."""

from sedlab.export.c import Footprint, supplied_features, write_c

__all__ = ["Footprint", "supplied_features", "write_c"]
