"""The top-down system of Kothinti et al. (2019): a CRNN, trained with a mean teacher.

A network takes log-mel frames and gives a step of posteriors for every few of them.
This file and `batches` need NumPy alone; the other modules import PyTorch.
"""

import importlib.util
from typing import Literal

from sedlab.errors import SedlabError

Kind = Literal["small", "paper"]
Pooling = Literal["linear-softmax", "attention"]

BANDS = 64
STRIDES: dict[Kind, int] = {"small": 2, "paper": 8}  # frames in a step
GRAIN = 8  # a network takes a multiple of this many frames


def require_torch() -> None:
    if importlib.util.find_spec("torch") is None:
        raise SedlabError('the CRNN needs PyTorch: pip install ".[crnn]" in the checkout')
