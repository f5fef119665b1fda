"""Draws cells on one panel: as QCADesigner's symbols where they are large enough, and as pixels where not."""

from typing import Protocol

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection

from qcacmm.drawing.canvas import DPI, INK
from qcacmm.model.cells import present_dots
from qcacmm.model.layout import CELL_SHARE, Array, Function, Mode, polarization_of

SYMBOL_IN = 0.085
"""The smallest cell, in inches, on which dots can be told apart."""

OUTLINE_IN = 0.03
"""The smallest cell whose outline leaves room for its colour."""

CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2
_DIAGONALS = [0, 2, 1, 3]
"""The corners at the two ends of one diagonal, and of the other."""

_DOT_SIGNS = np.array([1, -1, 1, -1])
"""The polarization that fills each of a cell's dots."""

_SHRINK_A_LAYER = 0.2
_SMALLEST_SHARE = 0.4
_CELL_DEPTH = 2
"""Matplotlib's z-order, which puts cells above the background and below the labels."""

_LUMA = [0.3, 0.59, 0.11]
"""How bright red, green and blue look, by ITU-R BT.601."""

_DARK = 0.4
_DARK_INK = 0.13, 0.13, 0.13, 1.0
_LIGHT_INK = 1.0, 1.0, 1.0, 1.0
_ALPHA = 3
_PIXEL_PAPER = 0.72, 0.72, 0.72, 1.0
"""Grey, since a white zone without outlines would vanish on white paper."""


class Painter(Protocol):
    """Cells on a panel, which can be painted again for each frame of an animation."""

    def paint(self, colours: Array, polarizations: Array | None) -> None:
        """Set the RGBA colours, shaped (cells, 4), and what the dots show. Without that, only fixed cells have any."""


def draw_cells(axes: Axes, cells: Array, size_nm: float, inches_per_nm: float, overlaid: bool) -> Painter:
    """Add cells whose usual width is `size_nm`, and return what paints them."""
    size_in = size_nm * inches_per_nm
    if size_in < OUTLINE_IN:
        return _Pixels(axes, cells, size_nm, inches_per_nm)
    return _Layers(axes, cells, size_in, overlaid)


class _Layers:
    """From the lowest layer up. Overlaid layers are drawn ever smaller, so that each stays visible."""

    def __init__(self, axes: Axes, cells: Array, size_in: float, overlaid: bool) -> None:
        layers = np.unique(cells["layer"])
        kind = _Boxes if size_in < SYMBOL_IN else _Symbols
        self._layers = []
        for rank, layer in enumerate(layers):
            members = np.flatnonzero(cells["layer"] == layer)
            share = max(1 - _SHRINK_A_LAYER * rank, _SMALLEST_SHARE) if overlaid else 1
            depth = _CELL_DEPTH + rank / len(layers)
            self._layers.append((members, kind(axes, cells[members], size_in, share, depth)))

    def paint(self, colours: Array, polarizations: Array | None) -> None:
        for members, painter in self._layers:
            painter.paint(colours[members], None if polarizations is None else polarizations[members])


class _Boxes:
    """An outline for each cell, at `share` of its size. A pin's is bold."""

    def __init__(self, axes: Axes, cells: Array, size_in: float, share: float, depth: float) -> None:
        self.centres_nm = np.stack([cells["x_nm"], cells["y_nm"]], axis=1)
        sizes_nm = np.stack([cells["width_nm"], cells["height_nm"]], axis=1)
        self.corners_nm = self.centres_nm[:, None] + sizes_nm[:, None] * CORNERS * share
        self.line_pt = min(size_in * 4, 0.7)
        is_pin = np.isin(cells["function"], (Function.INPUT, Function.OUTPUT))
        lines_pt = np.where(is_pin, 2.4 * self.line_pt, self.line_pt)
        self._boxes = PolyCollection(list(self.corners_nm), edgecolors=INK, linewidths=lines_pt.tolist(), zorder=depth)
        axes.add_collection(self._boxes, autolim=False)

    def paint(self, colours: Array, polarizations: Array | None) -> None:
        self._boxes.set(facecolor=colours)


class _Symbols(_Boxes):
    """Boxes that hold a cross for a crossover, a ring for a via, and dots for any other cell."""

    def __init__(self, axes: Axes, cells: Array, size_in: float, share: float, depth: float) -> None:
        super().__init__(axes, cells, size_in, share, depth)
        line_pt = 0.8 * self.line_pt

        self._is_crossover = cells["mode"] == Mode.CROSSOVER
        diagonals_nm = self.corners_nm[self._is_crossover][:, _DIAGONALS].reshape(-1, 2, 2)
        self._crosses = LineCollection(list(diagonals_nm), linewidths=line_pt, zorder=depth)
        axes.add_collection(self._crosses, autolim=False)

        self._is_via = cells["mode"] == Mode.VERTICAL
        rings_nm = 0.85 * share * cells["width_nm"][self._is_via]
        self._rings = _add_circles(axes, self.centres_nm[self._is_via], rings_nm, line_pt, depth)

        has_dot = present_dots(cells)
        has_dot[self._is_crossover | self._is_via] = False
        self._owners, self._dot_numbers = np.nonzero(has_dot)
        owners_nm = self.centres_nm[self._owners]
        dots_nm = owners_nm + (cells["dots_nm"][self._owners, self._dot_numbers] - owners_nm) * share
        self._dots = _add_circles(axes, dots_nm, cells["dot_diameter_nm"][self._owners] * share, line_pt, depth)
        self._saved = np.where(cells["function"] == Function.FIXED, polarization_of(cells), 0)

    def paint(self, colours: Array, polarizations: Array | None) -> None:
        super().paint(colours, polarizations)
        if polarizations is None:
            polarizations = self._saved
        is_dark = colours[:, :_ALPHA] @ _LUMA < _DARK
        inks = np.where(is_dark[:, None], _LIGHT_INK, _DARK_INK)
        fills = inks[self._owners]
        fills[:, _ALPHA] = (polarizations[self._owners] * _DOT_SIGNS[self._dot_numbers]).clip(0, 1)
        self._crosses.set(edgecolor=inks[self._is_crossover].repeat(2, axis=0))
        self._rings.set(edgecolor=inks[self._is_via])
        self._dots.set(edgecolor=inks[self._owners], facecolor=fills)


def _add_circles(axes: Axes, centres_nm: Array, diameters_nm: Array, line_pt: float, depth: float) -> EllipseCollection:
    circles = EllipseCollection(
        diameters_nm, diameters_nm, 0, units="xy", offsets=centres_nm, offset_transform=axes.transData
    )
    circles.set(facecolor="none", linewidth=line_pt, zorder=depth)
    axes.add_collection(circles, autolim=False)
    return circles


class _Pixels:
    """One image with a pixel for each site, so that a file stays small however many cells there are."""

    def __init__(self, axes: Axes, cells: Array, size_nm: float, inches_per_nm: float) -> None:
        left, right = axes.get_xlim()
        bottom, top = axes.get_ylim()
        # Pixels below half of the figure's own would cost memory, and show no more.
        pixel_nm = max(size_nm / CELL_SHARE, 0.5 / (inches_per_nm * DPI))
        image_left = _align_edge(left, cells["x_nm"], pixel_nm)
        image_top = _align_edge(top, cells["y_nm"], pixel_nm)
        height = int((bottom - image_top) / pixel_nm) + 2
        width = int((right - image_left) / pixel_nm) + 2
        self._rows = ((cells["y_nm"] - image_top) / pixel_nm).astype(int)
        self._columns = ((cells["x_nm"] - image_left) / pixel_nm).astype(int)
        self._pixels = np.full((height, width, len(_PIXEL_PAPER)), _PIXEL_PAPER, np.float32)
        extent = image_left, image_left + width * pixel_nm, image_top + height * pixel_nm, image_top
        self._image = axes.imshow(
            self._pixels, extent=extent, aspect="auto", interpolation="antialiased", zorder=_CELL_DEPTH
        )
        axes.set(xlim=(left, right), ylim=(bottom, top))

    def paint(self, colours: Array, polarizations: Array | None) -> None:
        self._pixels[self._rows, self._columns] = colours
        self._image.set_data(self._pixels)


def _align_edge(edge_nm: float, centres_nm: Array, pixel_nm: float) -> float:
    """Move an image's edge outwards, until the first cell lies in the middle of a pixel."""
    if not len(centres_nm):
        return edge_nm
    return edge_nm - (edge_nm - centres_nm.min() + pixel_nm / 2) % pixel_nm
