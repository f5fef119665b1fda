"""The order in which QCADesigner visits cells, and the random numbers that shuffle it."""

from typing import NamedTuple

import numpy as np

from qcacmm.model.layout import Array, Layout

LAG = 31
"""glibc's `rand` is r[i] = r[i - 31] + r[i - 3] modulo 2^32, without its last bit."""


class SweepOrder(NamedTuple):
    """`cells` is cut into layers at `layers`. `random` has 31 numbers of state, then room for a shuffle's.

    glibc's state is its last 31 numbers. On `windows` it is the first of them alone.
    """

    cells: Array
    layers: Array
    random: Array
    windows: bool


def first_order(layout: Layout, seed: int, windows: bool = False) -> SweepOrder:
    """Return the order before any shuffle, with the generator as `srand(seed)` leaves it."""
    random = np.zeros(LAG + 2 * len(layout.cells), np.uint32)
    random[:LAG] = seed if windows else _glibc_state(seed)
    # QCADesigner holds the layers, and the cells in each, in reverse file order.
    layer = layout.cells["layer"]
    cells = np.argsort(layer, kind="stable")[::-1].astype(np.uint32)
    return SweepOrder(cells, np.append(0, np.bincount(layer)[::-1].cumsum()), random, windows)


def _glibc_state(seed: int) -> list[int]:
    numbers = [seed or 1]
    for _ in range(LAG - 1):
        signed = numbers[-1] - (numbers[-1] >> 31 << 32)
        numbers.append(16807 * signed % 2147483647)
    numbers += numbers[:3]
    for _ in range(310):
        numbers.append((numbers[-LAG] + numbers[-3]) % 2**32)
    return numbers[-LAG:]
