"""The bath's constants, in the units of the block layout."""

from typing import NamedTuple

from qcacmm.model.options import BathOptions

_HBAR_JS = 1.054571817e-34
_BOLTZMANN_JK = 1.380649e-23


class Bath(NamedTuple):
    """Relaxation and precession per unit of time, and 1 / 2kT. Energies are in units of the clock's high level."""

    relaxation: float
    precession: float
    coldness: float


def bath_for(options: BathOptions, time_unit_s: float, temperature_k: float) -> Bath:
    coldness = options.clock_high_j / (2 * _BOLTZMANN_JK * max(temperature_k, 1e-9))
    return Bath(time_unit_s / options.relaxation_s, time_unit_s * options.clock_high_j / _HBAR_JS, coldness)
