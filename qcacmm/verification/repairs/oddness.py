"""How unlike a sound layout's the view of a cell is: by habits that most designs keep, and beside its own layout.

The weights are logarithms of odds. They were fitted to single faults in published layouts, so that the edit which
undoes a fault takes the most oddness away. benchmarks/suspects.py measures the outcome.
"""

import numpy as np

from qcacmm.model.cells import ZONES, Array, Function
from qcacmm.verification.repairs.surroundings import CORNERS, EMPTY, SIDES, STACKED, STEPS, is_clocked

_DEAD_END = 2.4
_LOOSE_END = 1.1
_UNTOUCHED = 1.3
_BEND = 1.1
_CROSS = -1.4
_OTHER_TILT = 1.0
_ZONE_BORDER = 0.7
_SKIPPED_ZONE = 2.4
_ONE_CELL_ZONE = 0.7
_SINK = 1.4
_UNIQUE = 2.1


class Oddness:
    """Scores views, given those of all the cells in a layout. `of_cells` has their own scores, and a 0 for NO_CELL."""

    def __init__(self, views: Array) -> None:
        self._patterns, kinds, self._counts = np.unique(_patterns(views), return_inverse=True, return_counts=True)
        others_alike = self._counts[kinds] - 1
        self.of_cells = np.append(_score(views, others_alike), 0)

    def of_views(self, views: Array) -> Array:
        """Return the scores of views that an edit would bring about."""
        patterns = _patterns(views)
        places = self._patterns.searchsorted(patterns).clip(max=len(self._patterns) - 1)
        alike = np.where(self._patterns[places] == patterns, self._counts[places], 0)
        return _score(views, alike)


def _score(views: Array, alike: Array) -> Array:
    """`alike` counts the other cells of the layout that have each view."""
    own = views[:, -1]
    around = views[:, :-1]
    touches = around["function"] != EMPTY
    links = touches.copy()
    touches[:, CORNERS] = False
    # A cell at a corner matters only if none at a side joins the two.
    sides = touches[:, SIDES]
    links[:, CORNERS] &= ~sides & ~np.roll(sides, -1, axis=1)
    oddness = _of_shape(own, around, touches, links) + _of_zones(own, around, links) + _UNIQUE / (1 + alike)
    return np.where(own["function"] == EMPTY, 0, oddness)


def _of_shape(own: Array, around: Array, touches: Array, links: Array) -> Array:
    """`touches` marks the neighbours at a side, above or below. `links` has those across a corner as well."""
    is_normal = own["function"] == Function.NORMAL
    touching = touches.sum(axis=1)
    east, south, west, north = touches[:, SIDES].T
    return (
        _DEAD_END * (is_normal & (links.sum(axis=1) <= 1))
        + _LOOSE_END * (is_normal & (touching <= 1))
        + _UNTOUCHED * (touching == 0)
        + _BEND * ((east != west) & (south != north))
        + _CROSS * (touching >= len(SIDES))
        + _OTHER_TILT * (touches & (around["tilt"] != own["tilt"][:, None])).sum(axis=1)
    )


def _of_zones(own: Array, around: Array, links: Array) -> Array:
    is_normal = own["function"] == Function.NORMAL
    timed = links & is_clocked(own)[:, None] & is_clocked(around)
    steps = (around["zone"] - own["zone"][:, None]) % ZONES
    same, later, skipping, earlier = ((timed & (steps == step)).sum(axis=1) for step in range(ZONES))
    return (
        _ZONE_BORDER * (later + earlier)
        + _SKIPPED_ZONE * skipping
        + _ONE_CELL_ZONE * (is_normal & (same == 0))
        + _SINK * (is_normal & (same == 0) & (later == 0))
    )


def _symmetries() -> list[list[int]]:
    """Return the order of a view's places under each of the eight turns and mirror images of a square."""
    flat = STEPS[SIDES + CORNERS].tolist()
    images = [[step * turn for step in flat] for turn in flat[: len(SIDES)]]
    images += [[step.conjugate() for step in image] for image in images]
    return [[*map(flat.index, image), *STACKED, len(STEPS)] for image in images]


_SYMMETRIES = _symmetries()
_KINDS = 49
"""No cell, or one of 4 functions, 4 zones and 3 tilts. A view's 11 digits of this base fit into 63 bits."""


def _patterns(views: Array) -> Array:
    """Return a number for each view, which is the same for one that is turned, mirrored or some zones later."""
    zones = np.where(is_clocked(views), (views["zone"] - views["zone"][:, -1:]) % ZONES, 0)
    digits = 1 + (views["tilt"].astype(np.int64) * len(Function) + views["function"]) * ZONES + zones
    digits[views["function"] == EMPTY] = 0
    powers = _KINDS ** np.arange(views.shape[1], dtype=np.int64)
    return (digits @ powers[_SYMMETRIES].T).min(axis=1)
