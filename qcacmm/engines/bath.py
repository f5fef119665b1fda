"""The bath's constants, in the units of the block layout."""

from typing import NamedTuple

from qcacmm.model.layout import Array
from qcacmm.model.options import BathOptions

_HBAR_JS = 1.054571817e-34
_BOLTZMANN_JK = 1.380649e-23

_COLDEST_K = 1e-9
"""Stands for 0 K, by which nothing can be divided."""

_LONGEST_VECTOR = 1.05
"""A coherence vector is never longer than 1. The rest allows for the error of a step."""


class Bath(NamedTuple):
    """Relaxation and precession per unit of time, and 1 / 2kT. Energies are in units of the clock's high level."""

    relaxation: float
    precession: float
    coldness: float


def bath_for(options: BathOptions, time_unit_s: float, temperature_k: float) -> Bath:
    return Bath(
        relaxation=time_unit_s / options.relaxation_s,
        precession=time_unit_s * options.clock_high_j / _HBAR_JS,
        coldness=options.clock_high_j / (2 * _BOLTZMANN_JK * max(temperature_k, _COLDEST_K)),
    )


def has_diverged(polarizations: Array) -> bool:
    """Tell whether any polarization is impossibly large, or is not a number."""
    return not abs(polarizations).max() < _LONGEST_VECTOR
