"""Places the labels of pins and parts where they hide neither cells nor each other.

A panel is divided into small squares, called grains, each of which records what covers it. Every label tries a few
spots around its cell, and takes the one that hides the least.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.text import Text

from qcacmm.drawing.canvas import INK, POINTS_PER_INCH, shorten, text_width_in
from qcacmm.model.layout import Array

POINTS = 7.5
ZONE_IN = 0.14
"""The room that a pin's zone takes after its name."""

_ZONE_POINTS = 5.5
_GRAIN_IN = 0.02
_HEIGHT = 1.25 * POINTS / POINTS_PER_INCH / _GRAIN_IN
"""A label's height, in grains."""

_SIDES = (-1, 0), (1, 0), (0, -1), (0, 1), (-1, -1), (1, -1), (-1, 1), (1, 1)
_GAPS_IN = 0.02, 0.12, 0.25, 0.45
"""How far from its pin a label may stand. Beyond the first gap, a leader line joins the two."""

_LEADER_STEPS = 50

# What it costs to hide a grain. A spot's cost is the mean over its grains, so one that touches a pin is out.
_CELL = 1
_PIN_OR_LABEL = 1000

# Further costs, chosen by eye, in shares of a label's area that would hide cells.
_CROSSING_COST = 2
_GAP_COST = 0.12
_CORNER_COST = 0.03

_FEW_PINS = 32
"""Up to this many, even a crowded panel has all its labels."""

_MOST_HIDDEN_IF_THINNED = 0.08
_NEAREST_IF_THINNED = 0.6
"""The distance to the next labelled pin, in widths of the label."""


class Label(NamedTuple):
    """`cell` indexes the cells of a panel. A pin has a `zone`, which is shown in a ring after its name."""

    name: str
    cell: int
    zone: int | None = None
    colour: str = INK


class _Spot(NamedTuple):
    """A place for a label, in grains. `box` indexes the grains under it, and `leader` those on the way to its pin."""

    x: float
    y: float
    box: tuple[slice, slice]
    leader: tuple[Array, Array]
    is_far: bool
    hidden: float
    cost: float


def place_labels(axes: Axes, cells: Array, pins: Sequence[Label], inches_per_nm: float, crowded: bool) -> int:
    """Label `pins`, the first with the best spots, and return how many found no room.

    A label may cover cells if it must. On a `crowded` panel with many pins, labels are thinned out instead.
    """
    if not pins:
        return 0
    grid = _Grid(axes, cells, pins, inches_per_nm)
    thinned = crowded and len(pins) > _FEW_PINS
    most_hidden = _MOST_HIDDEN_IF_THINNED if thinned else _CELL
    labelled: list[int] = []
    for pin in pins:
        width = (text_width_in(shorten(pin.name), POINTS) + _zone_in(pin)) / _GRAIN_IN
        if thinned and (grid.distances(labelled, pin.cell) < _NEAREST_IF_THINNED * width).any():
            continue
        best = min(grid.spots(pin.cell, width), key=lambda spot: spot.cost, default=None)
        if best and best.hidden <= most_hidden:
            grid.label(pin, best)
            labelled.append(pin.cell)
    return len(pins) - len(labelled)


def _zone_in(label: Label) -> float:
    return 0 if label.zone is None else ZONE_IN


class _Grid:
    """The grains of a panel, counted from its top left corner."""

    def __init__(self, axes: Axes, cells: Array, pins: Sequence[Label], inches_per_nm: float) -> None:
        self._axes = axes
        self._cells = cells
        self._left_nm, right_nm = axes.get_xlim()
        bottom_nm, self._top_nm = axes.get_ylim()
        self._per_nm = inches_per_nm / _GRAIN_IN
        self._x = (cells["x_nm"] - self._left_nm) * self._per_nm
        self._y = (cells["y_nm"] - self._top_nm) * self._per_nm
        self._half_widths = cells["width_nm"] * self._per_nm / 2
        self._reach = int(np.median(self._half_widths))
        self._height = int((bottom_nm - self._top_nm) * self._per_nm) + 1
        self._width = int((right_nm - self._left_nm) * self._per_nm) + 1
        self._covered = np.zeros((self._height, self._width), np.int32)
        self._cover_cells()
        for pin in pins:
            self._covered[self._around(self._y[pin.cell]), self._around(self._x[pin.cell])] = _PIN_OR_LABEL

    def _cover_cells(self) -> None:
        offsets = range(-self._reach, self._reach + 1)
        for across in offsets:
            columns = (self._x + across).astype(int).clip(0, self._width - 1)
            for down in offsets:
                rows = (self._y + down).astype(int).clip(0, self._height - 1)
                self._covered[rows, columns] = _CELL

    def _around(self, centre: float) -> slice:
        return slice(int(centre) - self._reach, int(centre) + self._reach + 1)

    def distances(self, cells: list[int], cell: int) -> Array:
        return np.hypot(self._x[cells] - self._x[cell], self._y[cells] - self._y[cell])

    def spots(self, cell: int, width: float) -> Iterator[_Spot]:
        """Yield each spot around `cell` at which a label of this width lies within the panel."""
        pin_x = self._x[cell]
        pin_y = self._y[cell]
        for rank, gap_in in enumerate(_GAPS_IN):
            away = self._half_widths[cell] + gap_in / _GRAIN_IN
            for across, down in _SIDES:
                x = pin_x + across * (away + width / 2)
                y = pin_y + down * (away + _HEIGHT / 2)
                rows = slice(round(y - _HEIGHT / 2), round(y + _HEIGHT / 2))
                columns = slice(round(x - width / 2), round(x + width / 2))
                if rows.start < 0 or columns.start < 0 or rows.stop > self._height or columns.stop > self._width:
                    continue
                leader = _grains_between(pin_y, y), _grains_between(pin_x, x)
                hidden = self._covered[rows, columns].mean()
                if self._crosses_another(leader, np.hypot(x - pin_x, y - pin_y)):
                    hidden += _CROSSING_COST
                cost = hidden + _GAP_COST * rank
                if across and down:
                    cost += _CORNER_COST
                yield _Spot(x, y, (rows, columns), leader, is_far=rank > 0, hidden=hidden, cost=cost)

    def _crosses_another(self, leader: tuple[Array, Array], length: float) -> bool:
        """Tell whether a leader meets a pin or a label, once it has left its own pin."""
        has_left = np.linspace(0, length, _LEADER_STEPS) > 1.5 * (self._reach + 1)
        return bool((self._covered[leader][has_left] == _PIN_OR_LABEL).any())

    def label(self, label: Label, spot: _Spot) -> None:
        cell = label.cell
        self._covered[spot.box] = _PIN_OR_LABEL
        self._covered[spot.leader] = _PIN_OR_LABEL
        half_width_pt = self._half_widths[cell] * _GRAIN_IN * POINTS_PER_INCH
        leader = {"arrowstyle": "-", "linewidth": 0.6, "shrinkA": 0, "shrinkB": half_width_pt, "color": label.colour}
        x = spot.x - _zone_in(label) / _GRAIN_IN / 2
        name = self._axes.annotate(
            shorten(label.name),
            (self._cells["x_nm"][cell], self._cells["y_nm"][cell]),
            (self._left_nm + x / self._per_nm, self._top_nm + spot.y / self._per_nm),
            ha="center",
            va="center",
            fontsize=POINTS,
            color=label.colour,
            zorder=5,
            bbox={"facecolor": "white", "edgecolor": "none", "alpha": 0.9, "pad": 0.6},
            arrowprops=leader if spot.is_far else None,
        )
        if label.zone is not None:
            self._axes.annotate(
                str(label.zone),
                (1, 0.5),
                (ZONE_IN * POINTS_PER_INCH / 2 + 1, 0),
                xycoords=partial(Text.get_window_extent, name),
                textcoords="offset points",
                ha="center",
                va="center",
                fontsize=_ZONE_POINTS,
                color=INK,
                zorder=6,
                bbox={"boxstyle": "circle,pad=0.15", "facecolor": "white", "edgecolor": INK, "linewidth": 0.4},
            )


def _grains_between(start: float, end: float) -> Array:
    return np.linspace(start, end, _LEADER_STEPS).astype(int)
