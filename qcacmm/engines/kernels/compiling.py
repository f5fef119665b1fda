"""How kernels are compiled.

numba's cache notices edits to a kernel's own file only. After editing a module that kernels import, delete
`__pycache__` here (`make clean`).
"""

import logging
from collections.abc import Callable
from typing import Any

from numba import njit
from numba.core import event

_FLAGS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Announcer(event.Listener):  # type: ignore[misc]
    """Logs the first compilation, which only a missing cache entry causes."""

    said = False

    def on_start(self, compilation: Any) -> None:
        if not self.said and compilation.data["dispatcher"].py_func.__module__.startswith(str(__package__)):
            self.said = True
            logging.getLogger("qcacmm").info("Compiling for this CPU. It takes some seconds, once for each engine.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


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
