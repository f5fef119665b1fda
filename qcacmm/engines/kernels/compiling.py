"""How kernels are compiled.

numba's cache notices edits to a kernel's own file only. After editing a module that kernels import, delete
`__pycache__` here (`make clean`).
"""

from collections.abc import Callable
from typing import Any

from numba import njit

_FLAGS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def _cached(**flags: bool) -> Callable[[Any], Any]:
    def compile_(function: Any) -> Any:
        try:
            return njit(cache=True, **_FLAGS, **flags)(function)
        except RuntimeError:  # Neither the install nor the user's cache folder can be written.
            return njit(**_FLAGS, **flags)(function)

    return compile_


allocating_kernel = _cached()
"""An entry point that creates arrays."""

kernel = _cached(_nrt=False)
"""An entry point that creates none, and so need not count references to arrays in its inner loops."""

helper = njit(_nrt=False, no_cpython_wrapper=True, forceinline=True, **_FLAGS)
"""A small function that only kernels call."""

routine = njit(_nrt=False, no_cpython_wrapper=True, **_FLAGS)
"""A larger function that only kernels call."""
