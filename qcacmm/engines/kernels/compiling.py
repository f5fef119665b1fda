"""How kernels are compiled.

They create no arrays. So they count no references in their inner loops, and start without numba's memory runtime.
"""

import contextlib
import logging
from pathlib import Path
from typing import Any

from numba import njit
from numba.core import event
from numba.core.caching import FunctionCache

_FLAGS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_SOURCES = sorted(path.stat().st_mtime_ns for path in Path(__file__).parents[1].rglob("*.py"))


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


class _LightContext:
    """A compiler's context that skips its set-up, which cached code that creates no arrays does not need."""

    def __init__(self, context: Any) -> None:
        self._context = context

    def refresh(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)


class _Cache(FunctionCache):  # type: ignore[misc]
    """numba's cache, without two drawbacks.

    That first loads everything that it could compile, which takes a quarter of a small run. And it notices a change
    to a kernel's own file only, so after an update in place it would run the old helpers.
    """

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return super()._index_key(signature, codegen), tuple(_SOURCES)

    def load_overload(self, signature: Any, context: Any) -> Any:
        return super().load_overload(signature, _LightContext(context))


def kernel(function: Any) -> Any:
    """Compile an entry point when it is first called, and keep the code on disk."""
    dispatcher = njit(**_FLAGS)(function)
    # With no folder to write to, neither in the install nor the user's, each run compiles afresh.
    with contextlib.suppress(RuntimeError):
        dispatcher._cache = _Cache(function)
    return dispatcher


helper = njit(no_cpython_wrapper=True, forceinline=True, **_FLAGS)
"""A small function that only kernels call."""

routine = njit(no_cpython_wrapper=True, **_FLAGS)
"""A larger function that only kernels call."""
