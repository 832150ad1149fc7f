"""Where and how PyTorch computes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import numpy as np
import torch


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def tensor(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(array).to(device())


@contextmanager
def one_thread() -> Iterator[None]:
    """The order of PyTorch's sums depends on its thread count, so cores go to separate networks instead."""
    if (threads := torch.get_num_threads()) == 1:  # setting it would empty the cache of compiled kernels
        yield
        return
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def reduced_precision(*, wanted: bool = True) -> torch.autocast:
    """Bfloat16 where the hardware has it; emulated, it is slower than float32."""
    if device().type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device().type, torch.bfloat16, enabled=wanted and native)
