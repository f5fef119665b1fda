"""The order in which a pass of QCADesigner visits cells, and the random numbers that shuffle it."""

from typing import NamedTuple

import numpy as np

from qcacmm.model.layout import Array, Layout

LAG = 31
"""glibc's `rand` is r[i] = r[i - 31] + r[i - 3] modulo 2^32, without its last bit."""

_SHORT_LAG = 3

# glibc's `srand` fills the state from Park and Miller's generator, and then drops some numbers.
_SEED_FACTOR = 16807
_SEED_MODULUS = 2**31 - 1
_DROPPED = 10 * LAG


class PassOrder(NamedTuple):
    """`cells` is cut into layers at `layer_starts`. `random` has 31 numbers of state, then room for a shuffle's.

    glibc's state is its last 31 numbers. On `windows` it is the first of them alone.
    """

    cells: Array
    layer_starts: Array
    random: Array
    windows: bool


def first_order(layout: Layout, seed: int, windows: bool = False) -> PassOrder:
    """Return the order before any shuffle, with the generator as `srand(seed)` leaves it."""
    random = np.zeros(LAG + 2 * len(layout.cells), np.uint32)
    random[:LAG] = seed if windows else _glibc_state(seed)
    # QCADesigner holds the layers, and the cells in each, in reverse file order.
    layers = layout.cells["layer"]
    cells = np.argsort(layers, kind="stable")[::-1].astype(np.uint32)
    layer_sizes = np.bincount(layers)[::-1]
    return PassOrder(cells, np.append(0, layer_sizes.cumsum()), random, windows)


def _glibc_state(seed: int) -> list[int]:
    numbers = [seed or 1]
    for _ in range(LAG - 1):
        # glibc reads the number as a signed 32-bit one.
        signed = numbers[-1] if numbers[-1] < 2**31 else numbers[-1] - 2**32
        numbers.append(_SEED_FACTOR * signed % _SEED_MODULUS)
    numbers += numbers[:_SHORT_LAG]
    for _ in range(_DROPPED):
        numbers.append((numbers[-LAG] + numbers[-_SHORT_LAG]) % 2**32)
    return numbers[-LAG:]
