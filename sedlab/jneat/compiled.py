"""How this package compiles its loops.

Numba compiles a function anew for each constant that it is called with, so callers wrap those in `np.int64`.
"""

from typing import Any

import numba

_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {
    "fastmath": {"nnan", "ninf", "nsz", "contract", "reassoc"},
    "_nrt": False,
    "forceinline": True,
}

compiled: Any = numba.njit(**_OPTIONS)
# An inner loop over samples. It allocates nothing, so it needs no reference counts; and it may reorder sums.
kernel: Any = numba.njit(**_OPTIONS, **_INNER)
