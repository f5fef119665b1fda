"""Marks a layout's parts on a panel: an outline and a name for each, and arrows for the flow."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D

from qcacmm.drawing.canvas import INK
from qcacmm.drawing.cells import CORNERS, OUTLINE_IN, SYMBOL_IN
from qcacmm.drawing.labels import Label
from qcacmm.model.cells import centres_nm
from qcacmm.model.layout import Array, Layout
from qcacmm.model.parts import Part, Parts


class _Pen(NamedTuple):
    """How the parts in one `field` of `Parts` are marked. The `margin` around their cells is in cell widths."""

    field: str
    title: str
    colour: str
    dashes: Literal["-", "--", "-.", ":"]
    margin: float
    label: str = "{}"


# Each kind has its own margin, so that outlines around the same cells stay apart.
_PENS = (
    _Pen("majority_gates", "majority gate", "#c00000", "-", 0.12),
    _Pen("other_gates", "other gate", "#6a1b9a", "-.", 0.2),
    _Pen("inverters", "inverter", "#0050b0", "--", 0.06, "NOT"),
    _Pen("crossings", "crossing", "#00695c", ":", 0.26, "{} crossing"),
    _Pen("loops", "loop", "#a05a00", "-", 0.36),
)
_LOOP_OPACITY = 0.3
_LINE_PT = 1.4
_THINNEST_PT = 0.3
_MOST_NAMED_CROSSINGS = 12
"""Beyond this, only their outlines tell them, since their long names would hide the gates."""

_MOST_SHAPES = 3000
"""More are stored as pixels, which keeps a file small."""

_ARROW = np.array([0.26, -0.2 + 0.22j, -0.2 - 0.22j])
"""The corners of an arrowhead that points along x, in cell widths."""

_LEAST_ARROW_IN = 0.11
_BELOW_CELLS = 1
_ABOVE_CELLS = 4


class Annotations:
    """The marks of a layout whose usual cell is `cell_in` wide."""

    def __init__(self, layout: Layout, parts: Parts, cell_in: float, grey: bool) -> None:
        self._layout = layout
        self._parts = parts
        self._cell_in = cell_in
        self._places_nm = centres_nm(layout.cells)
        self._pens = [pen._replace(colour=INK) if grey else pen for pen in _PENS if getattr(parts, pen.field)]
        self._has_arrows = cell_in >= OUTLINE_IN
        self._has_names = cell_in >= SYMBOL_IN

    @property
    def remark(self) -> str:
        if self._has_names:
            return ""
        return "too small for the parts' names" + ("" if self._has_arrows else " and for arrows")

    def key(self) -> list[Artist]:
        """Return an entry of a legend for each kind of part, with its count."""
        handles: list[Artist] = []
        for pen in self._pens:
            label = f"{pen.title} ({len(getattr(self._parts, pen.field)):,})"
            handle = Line2D([], [], color=pen.colour, linestyle=pen.dashes, linewidth=_LINE_PT, label=label)
            if pen.field == "loops":
                handle.set(linewidth=6, alpha=_LOOP_OPACITY, solid_capstyle="butt")
            handles.append(handle)
        if self._has_arrows and len(self._parts.flow):
            handles.append(Line2D([], [], marker=">", markersize=5, linestyle="", color=INK, label="flow"))
        return handles

    def draw(self, axes: Axes, members: Array) -> list[Label]:
        """Mark the parts that have cells among a panel's `members`, and return the labels that they want."""
        is_member = np.zeros(len(self._places_nm), bool)
        is_member[members] = True
        labels = []
        for pen in self._pens:
            parts = list(_within(getattr(self._parts, pen.field), is_member))
            if pen.field == "loops":
                self._shade(axes, parts, pen)
            else:
                self._outline(axes, parts, pen)
            if self._has_names and (pen.field != "crossings" or len(self._parts.crossings) <= _MOST_NAMED_CROSSINGS):
                # A part that spans layers is named on the lowest.
                lowest = [part for part in getattr(self._parts, pen.field) if is_member[part.cells[0]]]
                labels += [self._label(part, pen, members) for part in _within(lowest, is_member)]
        if self._has_arrows:
            self._draw_arrows(axes, self._parts.flow[is_member[self._parts.flow].any(axis=1)])
        return labels

    def _label(self, part: Part, pen: _Pen, members: Array) -> Label:
        places_nm = self._places_nm[list(part.cells)]
        middle = part.cells[abs(places_nm - places_nm.mean()).argmin()]
        text = pen.label.format(part.name.removesuffix(" coplanar"))
        return Label(text, int(members.searchsorted(middle)), colour=pen.colour)

    def _box(self, cells: list[int], pen: _Pen) -> Array:
        """Return the corners of a rectangle around some cells."""
        places_nm = self._places_nm[cells]
        points_nm = np.stack([places_nm.real, places_nm.imag], axis=1)
        edges_nm = np.where(CORNERS < 0, points_nm.min(axis=0), points_nm.max(axis=0))
        return edges_nm + CORNERS * (1 + 2 * pen.margin) * self._layout.cell_size_nm

    def _outline(self, axes: Axes, parts: list[Part], pen: _Pen) -> None:
        line_pt = max(_LINE_PT * min(self._cell_in / SYMBOL_IN, 1), _THINNEST_PT)
        boxes = PolyCollection([self._box(list(part.cells), pen) for part in parts], zorder=_ABOVE_CELLS)
        boxes.set(facecolor="none", edgecolor=pen.colour, linewidth=line_pt, linestyle=pen.dashes)
        if not self._has_arrows:
            boxes.set(facecolor=pen.colour, linestyle="-")
        _add(axes, boxes)

    def _shade(self, axes: Axes, loops: list[Part], pen: _Pen) -> None:
        """Lay a band under the cells of each loop. Among pixels it would be hidden, so there it is an outline."""
        if not self._has_arrows:
            self._outline(axes, loops, pen)
            return
        squares = [self._box([cell], pen) for loop in loops for cell in loop.cells]
        pale = 1 - _LOOP_OPACITY * (1 - np.array(to_rgb(pen.colour)))
        _add(axes, PolyCollection(squares, facecolor=pale, edgecolor="none", zorder=_BELOW_CELLS))

    def _draw_arrows(self, axes: Axes, flow: Array) -> None:
        """Put an arrowhead between each cell and the next or, if cells are small, only where the zone changes."""
        size_nm = self._layout.cell_size_nm
        if not self._has_names:
            zones = self._layout.cells["zone"][flow]
            flow = flow[zones[:, 0] != zones[:, 1]]
        starts_nm, ends_nm = self._places_nm[flow].T
        is_level = abs(ends_nm - starts_nm) > size_nm / 4
        directions = np.sign((ends_nm - starts_nm)[is_level])
        middles_nm = (starts_nm + ends_nm)[is_level] / 2
        heads_nm = middles_nm[:, None] + directions[:, None] * _ARROW * size_nm * max(
            _LEAST_ARROW_IN / self._cell_in, 1
        )
        corners_nm = np.stack([heads_nm.real, heads_nm.imag], axis=-1)
        arrows = PolyCollection(list(corners_nm), facecolor="black", edgecolor="white", zorder=_ABOVE_CELLS)
        arrows.set_linewidth(min(self._cell_in * 3, 0.5))
        _add(axes, arrows)


def _within(parts: list[Part], is_member: Array) -> Iterator[Part]:
    for name, cells in parts:
        if shown := tuple(cell for cell in cells if is_member[cell]):
            yield Part(name, shown)


def _add(axes: Axes, shapes: PolyCollection) -> None:
    shapes.set_rasterized(len(shapes.get_paths()) > _MOST_SHAPES)
    axes.add_collection(shapes, autolim=False)
