"""What drives the inputs in each clock cycle."""

from typing import NamedTuple

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import Array, Function, Layout
from qcacmm.model.signals import VectorTable

_QCADESIGNER_FOUR_PI = 12.56637061
"""It is a little short, so QCADesigner's exhaustive inputs switch one sample into the cycle."""


class Drive(NamedTuple):
    """The driven input cells, and their polarizations shaped (cycles, cells)."""

    cells: Array
    levels: Array
    exhaustive: bool

    @property
    def cycles(self) -> int:
        return len(self.levels)

    def rows_at(self, sample: Array, cycles: int, samples: int) -> Array:
        """Return the row of `levels` for each sample, where `cycles` take `samples`."""
        if not self.exhaustive:
            return sample * cycles // samples
        rows_a_sample = cycles / 4 * _QCADESIGNER_FOUR_PI / np.pi / samples
        return (sample * rows_a_sample).astype(np.int64)


def significance(layout: Layout) -> list[int]:
    """Return the places of the inputs in QCADesigner's counting order: members of buses first."""
    places: list[int] = []
    for bus in layout.buses:
        if bus.function == Function.INPUT:
            places.extend(bus.members)
    places.extend(range(len(layout.inputs)))
    # Each input counts where it first appears.
    return list(dict.fromkeys(places))


def drive_for(layout: Layout, vectors: VectorTable | None) -> Drive:
    """Bind a vector table to the inputs by name. Without one, count through all input values twice."""
    if vectors is None:
        return _exhaustive_drive(layout)
    known = set(layout.input_names)
    for name in vectors.names:
        if name not in known:
            inputs = ", ".join(layout.input_names)
            raise QcacmmError(f"there is no input {name!r}; the inputs are {inputs}", layout.source)
    cells = np.array([layout.pins[name] for name in vectors.names], np.int64)
    return Drive(cells, _levels_of(vectors.bits), exhaustive=False)


def _exhaustive_drive(layout: Layout) -> Drive:
    width = len(layout.inputs)
    limits.check("inputs in an exhaustive run", width, limits.EXHAUSTIVE_INPUTS, "give vectors", layout.source)
    counts = np.arange(2 * 2**width, dtype=np.int32)
    shifts = np.arange(width, dtype=np.int32)[::-1]
    bits = (counts[:, None] >> shifts) & 1
    return Drive(layout.inputs[significance(layout)], _levels_of(bits), exhaustive=True)


def _levels_of(bits: Array) -> Array:
    """Return the polarizations of bits, as the one type of array that kernels are compiled for."""
    return 2 * np.ascontiguousarray(bits, np.int8) - 1


def free_zones(layout: Layout, driven: Array) -> Array:
    """Return each cell's clock zone, or -1 for a fixed or driven cell."""
    zones = np.where(layout.cells["function"] == Function.FIXED, np.int8(-1), layout.cells["zone"])
    zones[driven] = -1
    return zones
