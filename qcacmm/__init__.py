"""Generate, simulate and verify quantum-dot cellular automata. docs/api.md describes these names."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qcacmm.api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that each command imports only what it needs. Python also asks here for submodules.
    if name == "__all__" or not (name.startswith("_") or find_spec(f"qcacmm.{name}")):
        api = import_module("qcacmm.api")
        if name == "__all__" or name in api.__all__:
            return getattr(api, name)
    raise AttributeError(f"module 'qcacmm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __getattr__("__all__")
