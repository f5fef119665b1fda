"""What drives the inputs in each clock cycle."""

from typing import NamedTuple

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import Array, Function, Layout
from qcacmm.model.signals import VectorTable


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
        # QCADesigner's 4 pi is a little short, so exhaustive inputs switch one sample into the cycle.
        return (sample * (cycles / 4 * 12.56637061 / np.pi / samples)).astype(np.int64)


def significance(layout: Layout) -> list[int]:
    """Return the places of the inputs in QCADesigner's counting order: members of buses first."""
    members = [member for bus in layout.buses if bus.function == Function.INPUT for member in bus.members]
    return list(dict.fromkeys([*members, *range(len(layout.inputs))]))


def drive_for(layout: Layout, vectors: VectorTable | None) -> Drive:
    """Bind a vector table to the inputs by name. Without one, count through all input values twice."""
    if vectors is None:
        width = len(layout.inputs)
        limits.check("inputs in an exhaustive run", width, limits.EXHAUSTIVE_INPUTS, "give vectors", layout.source)
        bits = (np.arange(2 << width, dtype=np.int32)[:, None] >> np.arange(width, dtype=np.int32)[::-1]) & 1
        return Drive(layout.inputs[significance(layout)], 2 * bits.astype(np.int8) - 1, True)
    known = set(layout.input_names)
    if missing := [name for name in vectors.names if name not in known]:
        raise QcacmmError(
            f"there is no input {missing[0]!r}; the inputs are {', '.join(layout.input_names)}", layout.source
        )
    cells = np.array([layout.pins[name] for name in vectors.names], np.int64)
    return Drive(cells, 2 * np.ascontiguousarray(vectors.bits, np.int8) - 1, False)


def free_zones(layout: Layout, driven: Array) -> Array:
    """Return each cell's clock zone, or -1 for a fixed or driven cell."""
    zones = np.where(layout.cells["function"] == Function.FIXED, np.int8(-1), layout.cells["zone"])
    zones[driven] = -1
    return zones
