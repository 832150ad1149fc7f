"""The colours of every view. Categories stay apart under the common kinds of colour blindness."""

from collections.abc import Iterable
from itertools import cycle

INK, MUTED, LINE, ACCENT = "#1c2430", "#5f6b7a", "#e2e6ec", "#2456c7"
REFERENCE = "#8b96a5"  # of reference events, beside detected ones in their classes' colours
FONT = "Helvetica, Arial, sans-serif"

# Okabe and Ito's set, less its yellow and black, then part of Paul Tol's "muted" set.
CATEGORIES = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#332288", "#999933", "#882255", "#44aa99"),
)


def class_colours(classes: Iterable[str]) -> dict[str, str]:
    """A colour for each class, in order. They repeat after ten, so a view must also name the class."""
    return dict(zip(classes, cycle(CATEGORIES)))
