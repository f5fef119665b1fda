"""The couplings as the `qcadesigner` engine reads them: a row for each cell, in QCADesigner's order."""

import itertools
from typing import Any, NamedTuple

import numpy as np

from qcacmm.engines.coupling import Network
from qcacmm.engines.packing.memory import record_type
from qcacmm.model.layout import Array

TERMS_AT_ONCE = 4
"""A field is summed this many terms at a time."""

_ROW = record_type(neighbours="u4", energies="u4", length="u4", spot="u4", zone="u4")

_SPOTS_A_RADIUS = 14
"""Neighbours are then at most 15 spots apart, however they round, which `may_interact` covers."""

# A spot has x in its low 16 bits and y in its high 16. Adding 16 to a difference from -16 to 15 leaves five bits.
_Y_SHIFT = 16
_SIXTEEN_EACH = 0x0010_0010
_ABOVE_FIVE_BITS_EACH = 0xFFE0_FFE0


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
    return (a.spot - b.spot + _SIXTEEN_EACH) & _ABOVE_FIVE_BITS_EACH == 0


def make_rows(cells: Array, network: Network, radius_nm: float) -> Rows:
    lengths = np.diff(network.starts)
    energy_starts, energies_j = _store_once(network)
    x = np.floor(cells["x_nm"] * _SPOTS_A_RADIUS / radius_nm).astype(np.int64)
    y = np.floor(cells["y_nm"] * _SPOTS_A_RADIUS / radius_nm).astype(np.int64)
    records = np.zeros(len(cells), _ROW)
    records["neighbours"] = network.starts[:-1]
    records["energies"] = energy_starts
    records["length"] = lengths
    records["spot"] = x + (y << _Y_SHIFT)
    records["zone"] = cells["zone"]
    # A short row is read as far as the longest beside it.
    neighbours = np.pad(network.neighbours, (0, lengths.max(initial=0) + TERMS_AT_ONCE))
    return Rows(records, neighbours, energies_j)


def _store_once(network: Network) -> tuple[list[int], Array]:
    """Return where each cell's row of energies starts, and the different rows. They are compared as bytes."""
    energy_bytes = network.energies_j.itemsize
    group_bytes = TERMS_AT_ONCE * energy_bytes
    data = network.energies_j.tobytes()
    stored = bytearray(group_bytes)
    start_of: dict[bytes, int] = {}
    starts = []
    for begin, end in itertools.pairwise((energy_bytes * network.starts).tolist()):
        row = data[begin:end]
        if row not in start_of:
            start_of[row] = len(stored) // energy_bytes
            stored += row + bytes(-len(row) % group_bytes)
        starts.append(start_of[row])
    return starts, np.frombuffer(stored)
