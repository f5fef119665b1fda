"""Finds the tiles of a regular layout. The answer affects speed only: any answer gives the same couplings.

Coordinates here are whole numbers of grains, so that they compare exactly and two fit in one 64-bit key.
"""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.clocking import ZONES
from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.model.layout import Array

_FEWEST_CELLS = 400
"""A smaller layout is a few tiles at most, which cannot fill aligned blocks."""

_GRAINS_A_CELL = 18_000
"""Makes a grain 0.001 nm for a standard cell, which is 18 nm wide."""

_COORDINATE_BITS = 31
_FAR = 2**_COORDINATE_BITS
"""Beyond every coordinate. As a period, it means that nothing repeats."""

# The search for a period looks from about this many cells to this many that follow each, and weighs the commonest
# shifts. These bound its time.
_SAMPLED_CELLS = 500
_FOLLOWERS = 32
_CANDIDATES = 24

# A period must suit this share of the sampled cells, and nearly as many as the best. Multiples of it suit about as
# many, so the shortest is taken. Tuned.
_LEAST_SHARE_OF_CELLS = 0.4
_LEAST_SHARE_OF_BEST = 0.9

_STRAY_SHARE = 0.1
"""A place where fewer chains begin than this share of the most is not the core's edge. Tuned."""


class Repeats(NamedTuple):
    """For each cell, its tile and its role there. Cells of one role share a zone, lie in different tiles and do not
    interact."""

    roles: Array
    tiles: Array


def find_repeats(cells: Array, radius_nm: float) -> Repeats:
    """Return the cells' roles and tiles. If nothing repeats, each cell has a role of its own."""
    alone = Repeats(np.arange(len(cells)), np.zeros(len(cells), np.int64))
    if len(cells) < _FEWEST_CELLS:
        return alone
    grain_nm = cells["width_nm"][0] / _GRAINS_A_CELL
    places = np.stack([cells[axis] - cells[axis].min() for axis in ("x_nm", "y_nm")]) / grain_nm
    if places.max() >= _FAR:
        return alone
    x, y = places.round().astype(np.int64)
    kinds = cells["layer"].astype(np.int64) * ZONES + cells["zone"]
    horizontal_lines = _rank_with_kind(y, kinds)
    vertical_lines = _rank_with_kind(x, kinds)
    width = _period(x, horizontal_lines, radius_nm / grain_nm)
    height = _period(y, vertical_lines, radius_nm / grain_nm)
    left, columns = _core(x, horizontal_lines, width)
    column, x_in_tile = divmod(x - left, width)
    row, y_in_tile = divmod(y, height)

    # Tiles are numbered row by row. What lies beside the core would leave gaps, and goes column by column on its own.
    beside = (column < 0) | (column >= columns)
    rows = row.max() + 1
    if rows > WIDTH:
        # A block that wrapped from one long column into the next would span the layout, and so could be in no strip.
        rows += -rows % WIDTH
    tiles = np.where(beside, (column - column.min()) * rows + row, row * columns + column)
    spots = _rank(y_in_tile << _COORDINATE_BITS | x_in_tile)
    core_roles = 2 * _rank_with_kind(spots, kinds)
    roles = np.where(beside, core_roles + 1, core_roles)

    # Two cells closer than the grain would claim one slot.
    claims = np.sort(roles * (tiles.max() + 1) + tiles)
    if (np.diff(claims) == 0).any():
        return alone
    return Repeats(roles, tiles)


def _rank(values: Array) -> Array:
    """Number the different values from 0, in order."""
    _, ranks = np.unique(values, return_inverse=True)
    return ranks


def _rank_with_kind(values: Array, kinds: Array) -> Array:
    return _rank(values * (kinds.max() + 1) + kinds)


def _core(x: Array, lines: Array, width: int) -> tuple[int, int]:
    """Return where most chains of cells `width` apart on one line begin, and their length."""
    keys = lines << _COORDINATE_BITS | x % width
    _, chain_of, lengths = np.unique(keys, return_inverse=True, return_counts=True)
    cells_by_length = np.bincount(lengths, weights=lengths)
    usual_length = int(cells_by_length.argmax())
    firsts = np.full(len(lengths), _FAR)
    np.minimum.at(firsts, chain_of, x)
    starts, counts = np.unique(firsts[lengths == usual_length], return_counts=True)
    common = counts >= _STRAY_SHARE * counts.max()
    return int(starts[common].min()), usual_length


def _period(along: Array, lines: Array, least: float) -> int:
    """Return the shift, above `least`, that moves the most cells onto others of their line; _FAR if few would fit."""
    # The spare bit keeps cells of different lines further apart than _FAR.
    keys = np.sort(lines << (_COORDINATE_BITS + 1) | along)
    sampled = np.arange(0, len(keys), max(len(keys) // _SAMPLED_CELLS, 1))
    followers = np.minimum(sampled[:, None] + np.arange(1, _FOLLOWERS + 1), len(keys) - 1)
    gaps = keys[followers] - keys[sampled, None]
    shifts, counts = np.unique(gaps[(gaps > least) & (gaps < _FAR)], return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:_CANDIDATES]
    enough = max(_LEAST_SHARE_OF_BEST * counts.max(initial=0), _LEAST_SHARE_OF_CELLS * len(sampled))
    good = commonest[counts[commonest] >= enough]
    return int(shifts[good].min(initial=_FAR))
