"""The state that a cell relaxes towards, which the coherence and energy kernels share."""

from qcacmm.engines.kernels.compiling import helper
from qcacmm.engines.kernels.simd import Lanes, largest, smaller, spread, sqrt

_SATURATED = 9.0
"""From here on, tanh differs from 1 by 3e-8 or less, which single precision cannot show."""

_DOUBLINGS = 5
"""Halving 2 * _SATURATED this often brings it to 0.56, where six terms of the exponential series suffice."""

_SERIES_SCALE = -2 / 2**_DOUBLINGS


@helper
def thermal_state(field: Lanes, clock: float, coldness: float) -> tuple[Lanes, Lanes]:
    """Return 1 / E and tanh(E * coldness), where E = hypot(2 clock, field).

    The steady coherence vector is (-2 clock, 0, field) times their product.
    """
    energy = sqrt(field * field + 4 * clock * clock)
    if largest(_SATURATED - energy * coldness) <= 0:
        return 1 / energy, spread(1)
    # There is no vector instruction for tanh. With m = exp(-2t) - 1, tanh(t) is m / (-2 - m).
    x = smaller(energy * coldness, _SATURATED) * _SERIES_SCALE
    expm1 = x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120 + x * (1 / 720))))))
    for _ in range(_DOUBLINGS):
        expm1 = expm1 * (2 + expm1)
    return 1 / energy, expm1 / (-2 - expm1)
