"""How kernels are compiled.

They create no arrays. So they count no references in their inner loops, and start without numba's memory runtime.
With NUMBA_DISABLE_JIT=1 nothing is compiled, and they run as plain Python.
"""

import contextlib
import logging
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import config, njit
from numba.core import event

from qcacmm.engines.kernels.cache import KernelCache

_FLAGS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


class _Announcer(event.Listener):  # type: ignore[misc]
    """Logs the first compilation, which only a missing cache entry causes."""

    said = False

    def on_start(self, compilation: Any) -> None:
        module = compilation.data["dispatcher"].py_func.__module__
        if module.startswith(str(__package__)) and not self.said:
            self.said = True
            logging.getLogger("qcacmm").info("Compiling for this CPU. It takes some seconds, once for each engine.")

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: Any) -> Any:
    """Compile an entry point when it is first called, and keep the code on disk."""
    if config.DISABLE_JIT:
        # Compiled code lets integers wrap and divides by zero in silence, and some kernels rely on that.
        return np.errstate(all="ignore")(function)
    dispatcher = njit(**_FLAGS)(function)
    # With no folder to write to, neither in the install nor the user's, each run compiles afresh.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = KernelCache(function)
    return dispatcher


def compiled_as(intrinsic: Any) -> Callable[[Any], Any]:
    """Mark a function as the plain Python meaning of `intrinsic`, which takes its place in compiled code."""
    return lambda function: function if config.DISABLE_JIT else intrinsic


helper = njit(no_cpython_wrapper=True, forceinline=True, **_FLAGS)
"""A small function that only kernels call. Its code is copied into each caller."""

routine = njit(no_cpython_wrapper=True, **_FLAGS)
"""A larger function that only kernels call."""
