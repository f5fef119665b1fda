"""The couplings as the `qcadesigner` engine reads them: a row for each cell, in QCADesigner's order."""

from typing import Any, NamedTuple

import numpy as np

from qcacmm.engines.coupling import Network
from qcacmm.model.layout import Array

_ROW = np.dtype([(name, "u4") for name in ("neighbours", "energies", "length", "spot", "zone")], align=True)
_SPOTS_A_RADIUS = 14


class Rows(NamedTuple):
    """A record of `cells` says where its row starts in `neighbours` and in `energies_j`.

    Rows of energies are filled up with zeros to a multiple of 4, and the first four energies are zeros too. Equal rows
    are stored once, which keeps them in the cache. `spot` is the cell's place on a grid, as x + 65,536 y.
    """

    cells: Array
    neighbours: Array
    energies_j: Array


def may_interact(a: Any, b: Any) -> bool:
    """Tell whether two records of `Rows.cells` are within 16 spots of each other in both directions."""
    return (a.spot - b.spot + 0x0010_0010) & 0xFFE0_FFE0 == 0


def make_rows(cells: Array, network: Network, radius_nm: float) -> Rows:
    records, lengths = np.zeros(len(cells), _ROW), np.diff(network.starts)
    data, offsets = network.energies_j.tobytes(), (8 * network.starts).tolist()
    starts, stored, energies = dict[bytes, int](), bytearray(32), []
    for row in map(data.__getitem__, map(slice, offsets, offsets[1:])):
        if row not in starts:
            starts[row] = len(stored) // 8
            stored += row + bytes(-len(row) % 32)
        energies.append(starts[row])
    x, y = (np.floor(cells[axis] * _SPOTS_A_RADIUS / radius_nm).astype(np.int64) for axis in ("x_nm", "y_nm"))
    records["neighbours"], records["energies"], records["length"] = network.starts[:-1], energies, lengths
    records["spot"], records["zone"] = x + (y << 16), cells["zone"]
    # A short row is read as far as the longest beside it.
    neighbours = np.pad(network.neighbours, (0, lengths.max(initial=0) + 4))
    return Rows(records, neighbours, np.frombuffer(stored))
