"""The state that a cell relaxes towards, which the coherence and energy kernels share."""

from typing import Any

from qcacmm.engines.kernels.compiling import helper
from qcacmm.engines.kernels.simd import largest, smaller, spread, sqrt

_SATURATED = 9.0


@helper
def thermal_state(field: Any, clock: float, coldness: float) -> tuple[Any, Any]:
    """Return 1 / E and tanh(E * coldness), where E = hypot(2 clock, field).

    The steady coherence vector is (-2 clock, 0, field) times their product.
    """
    energy = sqrt(field * field + 4 * clock * clock)
    if largest(_SATURATED - energy * coldness) <= 0:
        return 1 / energy, spread(1)
    # expm1(-2x) from a short series at x / 32, doubled five times.
    x = smaller(energy * coldness, _SATURATED) * (-2 / 32)
    less = x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(5):
        less = less * (2 + less)
    return 1 / energy, less / (-2 - less)
