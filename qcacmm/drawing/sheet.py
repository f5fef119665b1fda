"""The page on which a layout is drawn: a panel with axes for each layer, labels, a scale bar and a key."""

import math
import re
from collections.abc import Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator

from qcacmm.drawing import labels
from qcacmm.drawing.annotations import Annotations
from qcacmm.drawing.canvas import INK, fit_title, new_figure, place_axes, shorten, text_width_in
from qcacmm.drawing.cells import SYMBOL_IN, Painter, draw_cells
from qcacmm.model.layout import Array, Layout
from qcacmm.model.parts import Parts

_LARGEST_CELL_IN = 0.24
_VISIBLE_CELL_IN = 0.05
"""The page grows beyond its usual width to give a cell this much."""

_ANNOTATED_CELL_IN = 0.14
"""The same, where the names of parts must fit between the cells."""

_PAGE_IN = 11.0
_LARGEST_PAGE_IN = 22.0
_NARROWEST_PAGE_IN = 6.4
_PAGE_SHAPE = 0.8
"""The most that a page's height may be, as a share of its width."""

_HEAD_IN = 0.35
_FOOT_IN = 1.0
_PANEL_TITLE_IN = 0.22
_Y_AXIS_IN = 0.6
_X_AXIS_IN = 0.38
_TICK_POINTS = 7
_TICK_GAP_IN = 0.2
"""The least room between the numbers of two ticks."""

_PARTS_KEY_IN = 0.25
_NARROWEST_PANEL_IN = 2.0
_SMALLEST_DRAWING_IN = 0.5
_LONGEST_LABEL_IN = 1.6
_MOST_ACROSS = 8
_FULL_ROWS_BONUS = 1.25
"""Rows that are all full look better, and are worth a scale that is smaller by this factor."""

_STRAY_WIDTHS = 100
"""A cell is a stray if it lies this many cell widths from the middle, for each cell that the layout has."""

_MOST_LABELS = 600
_MEMORY_PIN = re.compile(r"M\d+_\d+")
_FAINT = "0.35"
_ALL_LAYERS = "all layers"


class Style(NamedTuple):
    """`overlay` puts all layers on one panel, and `grey` suits print."""

    overlay: bool = False
    grey: bool = False
    title: str = ""


class _Panel(NamedTuple):
    """`members` index the cells of the layout. The panel's axes go by its `name`."""

    title: str
    members: Array
    name: str = _ALL_LAYERS


def layer_axes(figure: Figure, layer: int) -> Axes:
    """Return the panel of a layout's figure that shows a layer. It counts in nm, with y downwards.

    A layer without cells has no panel of its own, and gets the first.
    """
    return next((axes for axes in figure.axes if axes.get_label() == f"layer {layer}"), figure.axes[0])


class Sheet:
    """A figure of a layout, whose cells are yet to be painted. Places are in inches from its top left corner."""

    def __init__(self, layout: Layout, style: Style, parts: Parts | None = None) -> None:
        self._layout = layout
        is_stray = _find_strays(layout)
        panels = _divide(layout, style.overlay, is_stray)
        self._view = _View.around(layout, is_stray)
        margin_in = _label_margin_in(layout)
        wanted_in = _ANNOTATED_CELL_IN if parts else _VISIBLE_CELL_IN
        across, self._inches_per_nm = _arrange(len(panels), self._view, layout.cell_size_nm, margin_in, wanted_in)
        cell_in = layout.cell_size_nm * self._inches_per_nm
        self.shows_symbols = cell_in >= SYMBOL_IN
        self._annotations = Annotations(layout, parts, cell_in, style.grey) if parts else None

        # The page grows by the room for the axes and the pins' zones, so that those cost the cells nothing.
        drawing_in = self._view.width_nm * self._inches_per_nm
        self._panel_width_in = max(drawing_in + 2 * (margin_in + labels.ZONE_IN), _NARROWEST_PANEL_IN)
        self._panel_height_in = self._view.height_nm * self._inches_per_nm + 0.6
        row_in = self._panel_height_in + _PANEL_TITLE_IN + _X_AXIS_IN
        column_in = self._panel_width_in + _Y_AXIS_IN
        width_in = max(across * column_in + 0.1, _NARROWEST_PAGE_IN)
        self._foot_in = _HEAD_IN + math.ceil(len(panels) / across) * row_in
        self._parts_key_top_in = self._foot_in
        if parts:
            self._foot_in += _PARTS_KEY_IN
        self.figure = new_figure(width_in, self._foot_in + _FOOT_IN)
        self.title = self._add_text(0.1, 0.2, fit_title(style.title, width_in), fontweight="bold")

        indent_in = (width_in - across * column_in) / 2 + _Y_AXIS_IN
        self._painters: list[tuple[Array, Painter]] = []
        unlabelled = 0
        for place, panel in enumerate(panels):
            row, column = divmod(place, across)
            axes = self._add_panel(panel.title, indent_in + column * column_in, _HEAD_IN + row * row_in)
            axes.set_label(panel.name)
            cells = layout.cells[panel.members]
            painter = draw_cells(axes, cells, layout.cell_size_nm, self._inches_per_nm, style.overlay)
            self._painters.append((panel.members, painter))
            names = self._annotations.draw(axes, panel.members) if self._annotations else []
            unlabelled += self._add_labels(axes, cells, panel.members, names)
        if self._annotations:
            self._add_parts_key(self._annotations.key())
        self._add_scale_bar()
        self._add_remarks(unlabelled, strays=int(is_stray.sum()))

    def paint(self, colours: Array, polarizations: Array | None = None) -> None:
        """Give each cell of the layout an RGBA colour, and the polarization that its dots show."""
        for members, painter in self._painters:
            painter.paint(colours[members], None if polarizations is None else polarizations[members])

    def add_legend(self, handles: Sequence[Artist]) -> None:
        holder = place_axes(self.figure, left_in=1.4, top_in=self._foot_in, width_in=4.9, height_in=_FOOT_IN - 0.2)
        holder.set_axis_off()
        holder.legend(
            handles=handles, loc="center left", ncols=5, fontsize=8, handlelength=1, handleheight=1, columnspacing=1.2
        )

    def _add_parts_key(self, handles: Sequence[Artist]) -> None:
        holder = place_axes(self.figure, 0.1, self._parts_key_top_in + 0.1, width_in=6.2, height_in=_PARTS_KEY_IN)
        holder.set_axis_off()
        holder.legend(handles=handles, loc="center left", ncols=6, fontsize=8, handletextpad=0.4, columnspacing=1)

    def add_colour_bar(self, colours: ScalarMappable, label: str) -> None:
        axes = place_axes(self.figure, left_in=1.8, top_in=self._foot_in + 0.15, width_in=3.4, height_in=0.12)
        self.figure.colorbar(colours, axes, orientation="horizontal").set_label(label, fontsize=8)
        axes.tick_params(labelsize=8)

    def _add_text(self, x_in: float, y_in: float, text: str, **settings: Any) -> Text:
        width_in, height_in = self.figure.get_size_inches()
        return self.figure.text(x_in / width_in, 1 - y_in / height_in, text, va="center", **settings)

    def _add_panel(self, title: str, left_in: float, top_in: float) -> Axes:
        """Add axes that count in nm, with y downwards as in QCADesigner."""
        middle_in = left_in + self._panel_width_in / 2
        self._add_text(middle_in, top_in + _PANEL_TITLE_IN / 2, title, ha="center", fontsize=8, color=_FAINT)
        axes = place_axes(self.figure, left_in, top_in + _PANEL_TITLE_IN, self._panel_width_in, self._panel_height_in)
        half_width_nm = self._panel_width_in / self._inches_per_nm / 2
        half_height_nm = self._panel_height_in / self._inches_per_nm / 2
        axes.set_xticks(*self._ticks(self._view.x_nm, self._view.width_nm))
        axes.set_yticks(*self._ticks(self._view.y_nm, self._view.height_nm))
        axes.set_xlabel("x (nm)", fontsize=7, color=_FAINT, labelpad=1)
        axes.set_ylabel("y (nm)", fontsize=7, color=_FAINT, labelpad=2)
        axes.tick_params(labelsize=_TICK_POINTS, colors=_FAINT, length=2.5, pad=2)
        axes.spines[:].set_color(_FAINT)
        axes.set_axisbelow(True)
        axes.grid(color="0.92", linewidth=0.5)
        axes.set_xlim(self._view.x_nm - half_width_nm, self._view.x_nm + half_width_nm)
        axes.set_ylim(self._view.y_nm + half_height_nm, self._view.y_nm - half_height_nm)
        return axes

    def _ticks(self, middle_nm: float, length_nm: float) -> tuple[list[float], list[str]]:
        """Return round places beside the cells, and their text. At the usual pitch they are those of sites."""
        reach_nm = length_nm / 2 + self._layout.cell_size_nm
        tick_in = text_width_in(f"{abs(middle_nm) + reach_nm:.0f}", _TICK_POINTS) + _TICK_GAP_IN
        spaces = max(int(2 * reach_nm * self._inches_per_nm / tick_in), 1)
        rounded_nm = MaxNLocator(spaces, steps=[1, 2, 4, 10]).tick_values(middle_nm - reach_nm, middle_nm + reach_nm)
        places_nm = [place_nm for place_nm in rounded_nm if abs(place_nm - middle_nm) <= reach_nm]
        return places_nm, [f"{place_nm:.10g}" for place_nm in places_nm]

    def _add_labels(self, axes: Axes, cells: Array, members: Array, names: list[labels.Label]) -> int:
        """Label the pins among `cells`, which are the layout's `members`, and its parts. Return how many are left."""
        is_member = np.isin(list(self._layout.pins.values()), members)
        # An array's memory cells are many and their names plain, so they yield to the other pins.
        memory_pins: list[labels.Label] = []
        other_pins: list[labels.Label] = []
        for name, cell in compress(self._layout.pins.items(), is_member):
            group = memory_pins if _MEMORY_PIN.fullmatch(name) else other_pins
            group.append(labels.Label(name, int(members.searchsorted(cell)), int(self._layout.cells["zone"][cell])))
        pins = other_pins + memory_pins + names
        wanted = (pins if self.shows_symbols else other_pins)[:_MOST_LABELS]
        unplaced = labels.place_labels(axes, cells, wanted, self._inches_per_nm, crowded=not self.shows_symbols)
        return len(pins) - len(wanted) + unplaced

    def _add_scale_bar(self) -> None:
        """Add a bar of a round length, up to an inch."""
        inch_nm = 1.0 / self._inches_per_nm
        power = 10 ** math.floor(math.log10(inch_nm))
        length_nm = max(step * power for step in (1, 2, 5) if step * power <= inch_nm)
        length_in = length_nm * self._inches_per_nm
        bar = place_axes(self.figure, left_in=0.2, top_in=self._foot_in + 0.3, width_in=length_in, height_in=0.04)
        bar.set(facecolor=INK, xticks=[], yticks=[])
        text = f"{length_nm:g} nm" if length_nm < 1000 else f"{length_nm / 1000:g} \N{MICRO SIGN}m"
        self._add_text(0.2, self._foot_in + 0.48, text, fontsize=8)

    def _add_remarks(self, unlabelled: int, strays: int) -> None:
        remarks = ["in a ring: a pin's clock zone"] if self._layout.pins else []
        if self._annotations and self._annotations.remark:
            remarks.append(self._annotations.remark)
        if unlabelled:
            remarks.append(f"labels with no room: {unlabelled:,}")
        if strays:
            remarks.append(f"cells far outside the picture: {strays}")
        width_in, height_in = self.figure.get_size_inches()
        self._add_text(width_in - 0.1, height_in - 0.1, "; ".join(remarks), ha="right", fontsize=7, color=_FAINT)


class _View(NamedTuple):
    """The part of the plane that every panel shows, by its centre and its size."""

    x_nm: float
    y_nm: float
    width_nm: float
    height_nm: float

    @classmethod
    def around(cls, layout: Layout, is_stray: Array) -> "_View":
        shown = layout.with_cells(layout.cells[~is_stray]) if is_stray.any() else layout
        left, top, right, bottom = shown.box_nm
        # An empty layout gets the room of one cell.
        right = max(right, left + layout.cell_size_nm)
        bottom = max(bottom, top + layout.cell_size_nm)
        return cls(x_nm=(left + right) / 2, y_nm=(top + bottom) / 2, width_nm=right - left, height_nm=bottom - top)


def _find_strays(layout: Layout) -> Array:
    """Mark the cells to leave out. A slip of the mouse can leave a cell metres away."""
    cells = layout.cells
    is_stray = np.zeros(len(cells), bool)
    if not len(cells):
        return is_stray
    farthest_nm = _STRAY_WIDTHS * layout.cell_size_nm * len(cells)
    for axis in "x_nm", "y_nm":
        is_stray |= abs(cells[axis] - np.median(cells[axis])) > farthest_nm
    if is_stray.all():
        is_stray[:] = False
    return is_stray


def _divide(layout: Layout, overlay: bool, is_stray: Array) -> list[_Panel]:
    """Return a panel for each layer that has cells, or one for all."""
    layers = np.unique(layout.cells["layer"]).tolist()
    if len(layers) < 2:
        return [_Panel("", np.flatnonzero(~is_stray))]
    if overlay:
        return [_Panel("higher layers are drawn smaller", np.flatnonzero(~is_stray))]
    panels = []
    for layer in layers:
        members = np.flatnonzero((layout.cells["layer"] == layer) & ~is_stray)
        panels.append(_Panel(f"layer {layer}: {shorten(layout.layers[layer])}", members, f"layer {layer}"))
    return panels


def _label_margin_in(layout: Layout) -> float:
    """Return the room that labels need on either side of the cells."""
    longest = max(layout.pins, key=len, default="")
    return min(text_width_in(shorten(longest), labels.POINTS), _LONGEST_LABEL_IN) + 0.12


def _arrange(panels: int, view: _View, cell_nm: float, margin_in: float, wanted_in: float) -> tuple[int, float]:
    """Return the panels in a row and the inches per nm. The page grows, up to a limit, for cells of `wanted_in`."""

    def scale_on(page_in: float, across: int) -> float:
        down = math.ceil(panels / across)
        width_in = max(page_in / across - 2 * margin_in, _SMALLEST_DRAWING_IN)
        # Each panel also has a title, and room for labels above and below.
        height_in = max(_PAGE_SHAPE * page_in / down - 0.8, _SMALLEST_DRAWING_IN)
        return min(width_in / view.width_nm, height_in / view.height_nm, _LARGEST_CELL_IN / cell_nm)

    def merit(across: int) -> float:
        scale = scale_on(_PAGE_IN, across)
        return scale * _FULL_ROWS_BONUS if panels % across == 0 else scale

    # Of equally good arrangements, the widest comes first and wins.
    across = max(range(min(panels, _MOST_ACROSS), 0, -1), key=merit)
    visible = min(scale_on(_LARGEST_PAGE_IN, across), wanted_in / cell_nm)
    return across, max(scale_on(_PAGE_IN, across), visible)
