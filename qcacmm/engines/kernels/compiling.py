"""How kernels are compiled.

They create no arrays. So they count no references in their inner loops, and start without numba's memory runtime.
"""

import contextlib
import logging
from typing import Any

from numba import njit
from numba.core import event

from qcacmm.engines.kernels.cache import KernelCache

_FLAGS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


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


def kernel(function: Any) -> Any:
    """Compile an entry point when it is first called, and keep the code on disk."""
    dispatcher = njit(**_FLAGS)(function)
    # With no folder to write to, neither in the install nor the user's, each run compiles afresh.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = KernelCache(function)
    return dispatcher


helper = njit(no_cpython_wrapper=True, forceinline=True, **_FLAGS)
"""A small function that only kernels call."""

routine = njit(no_cpython_wrapper=True, **_FLAGS)
"""A larger function that only kernels call."""
