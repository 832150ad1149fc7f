"""How this package compiles its loops."""

import numba

_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

compiled = numba.njit(**_OPTIONS)
# An inner loop over samples. It allocates nothing, so it needs no reference counts; and it may reorder sums.
kernel = numba.njit(
    **_OPTIONS, fastmath={"nnan", "ninf", "nsz", "contract", "reassoc"}, _nrt=False, forceinline=True
)
