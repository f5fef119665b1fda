"""Draws cells on one panel: as QCADesigner's symbols where they are large enough, and as pixels where not."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import EllipseCollection, LineCollection, PolyCollection

from qcacmm.drawing.canvas import DPI, INK
from qcacmm.model.layout import CELL_SHARE, Array, Function, Mode, polarization_of

SYMBOL_IN = 0.085
"""The smallest cell, in inches, on which dots can be told apart."""

_OUTLINE_IN = 0.03
_CORNERS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)]) / 2

Painter = Callable[[Array, Array | None], None]
"""Sets the RGBA colour of each cell of a panel, and the polarization that its dots show."""


def draw_cells(axes: Axes, cells: Array, size_nm: float, inches_per_nm: float, overlaid: bool) -> Painter:
    """Add cells, from the lowest layer up. Overlaid layers are drawn ever smaller, so that each stays visible."""
    if size_nm * inches_per_nm < _OUTLINE_IN:
        return _draw_pixels(axes, cells, size_nm, inches_per_nm)
    layers = np.unique(cells["layer"])
    parts = [np.flatnonzero(cells["layer"] == layer) for layer in layers]
    painters = [
        _draw_symbols(
            axes, cells[part], size_nm * inches_per_nm, max(1 - 0.2 * rank * overlaid, 0.4), 2 + rank / len(parts)
        )
        for rank, part in enumerate(parts)
    ]

    def paint(colours: Array, polarizations: Array | None) -> None:
        for part, painter in zip(parts, painters):
            painter(colours[part], None if polarizations is None else polarizations[part])

    return paint


def _draw_symbols(axes: Axes, cells: Array, size_in: float, shrink: float, depth: float) -> Painter:
    centres = np.stack([cells["x_nm"], cells["y_nm"]], axis=1)
    corners = centres[:, None] + np.stack([cells["width_nm"], cells["height_nm"]], axis=1)[:, None] * _CORNERS * shrink
    line = min(size_in * 4, 0.7)
    is_pin = np.isin(cells["function"], (Function.INPUT, Function.OUTPUT))
    boxes = PolyCollection(
        list(corners), edgecolors=INK, linewidths=np.where(is_pin, 2.4 * line, line).tolist(), zorder=depth
    )
    axes.add_collection(boxes, autolim=False)
    if size_in < SYMBOL_IN:
        return lambda colours, _: boxes.set_facecolor(colours)  # type: ignore[arg-type]

    def circles(places: Array, widths: Array) -> EllipseCollection:
        shapes = EllipseCollection(widths, widths, 0, units="xy", offsets=places, offset_transform=axes.transData)
        shapes.set(facecolor="none", linewidth=0.8 * line, zorder=depth)
        axes.add_collection(shapes, autolim=False)
        return shapes

    crossing, via = cells["mode"] == Mode.CROSSOVER, cells["mode"] == Mode.VERTICAL
    crosses = LineCollection(
        list(corners[crossing][:, [0, 2, 1, 3]].reshape(-1, 2, 2)), linewidths=0.8 * line, zorder=depth
    )
    axes.add_collection(crosses, autolim=False)
    rings = circles(centres[via], 0.85 * shrink * cells["width_nm"][via])
    owner, dot = np.nonzero((np.arange(4) < cells["dot_count"][:, None]) & ~(crossing | via)[:, None])
    dots = circles(
        centres[owner] + (cells["dots_nm"][owner, dot] - centres[owner]) * shrink,
        cells["dot_diameter_nm"][owner] * shrink,
    )
    saved = np.where(cells["function"] == Function.FIXED, polarization_of(cells), 0)

    def paint(colours: Array, polarizations: Array | None) -> None:
        boxes.set_facecolor(colours)  # type: ignore[arg-type]
        ink = np.where((colours[:, :3] @ [0.3, 0.59, 0.11] < 0.4)[:, None], 1.0, [0.13, 0.13, 0.13, 1])
        filled = ink[owner]
        filled[:, 3] = ((saved if polarizations is None else polarizations)[owner] * (1 - 2 * (dot % 2))).clip(0, 1)
        crosses.set(edgecolor=ink[crossing].repeat(2, axis=0))
        rings.set(edgecolor=ink[via])
        dots.set(edgecolor=ink[owner], facecolor=filled)

    return paint


def _draw_pixels(axes: Axes, cells: Array, size_nm: float, inches_per_nm: float) -> Painter:
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    pixel_nm = max(size_nm / CELL_SHARE, 0.5 / (inches_per_nm * DPI))
    origin = [
        edge - (edge - cells[axis].min(initial=np.inf) + pixel_nm / 2) % pixel_nm if len(cells) else edge
        for edge, axis in ((left, "x_nm"), (top, "y_nm"))
    ]
    shape = int((bottom - origin[1]) / pixel_nm) + 2, int((right - origin[0]) / pixel_nm) + 2
    at = ((cells["y_nm"] - origin[1]) / pixel_nm).astype(int), ((cells["x_nm"] - origin[0]) / pixel_nm).astype(int)
    # Without outlines a white zone would vanish on white paper.
    pixels = np.full((*shape, 4), (0.72, 0.72, 0.72, 1), np.float32)
    extent = origin[0], origin[0] + shape[1] * pixel_nm, origin[1] + shape[0] * pixel_nm, origin[1]
    image = axes.imshow(pixels, extent=extent, aspect="auto", interpolation="antialiased", zorder=2)
    axes.set(xlim=(left, right), ylim=(bottom, top))

    def paint(colours: Array, _: Array | None) -> None:
        pixels[at] = colours
        image.set_data(pixels)

    return paint
