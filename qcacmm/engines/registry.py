"""Finds the engine that some options select."""

from pkgutil import resolve_name
from typing import Any

from qcacmm.engines.engine import Engine
from qcacmm.model.options import CosineOptions

# By name, so that a command which simulates nothing starts without numba, and any other loads one engine only.
_ENGINES = {
    "bistable": "qcacmm.engines.bistable:BistableEngine",
    "qcadesigner": "qcacmm.engines.replay:ReplayEngine",
    "qcadesigner-windows": "qcacmm.engines.replay:ReplayEngine",
    "coherence": "qcacmm.engines.coherence:CoherenceEngine",
}


def engine_for(options: CosineOptions) -> type[Engine[Any]]:
    return resolve_name(_ENGINES[options.engine])
