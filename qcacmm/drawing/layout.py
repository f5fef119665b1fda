"""Pictures of a layout: by clock zone, by a value for each cell, or moving."""

import math
import re
from collections.abc import Collection, Sequence
from typing import IO, Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from qcacmm.drawing import labels
from qcacmm.drawing.canvas import ALARM, CREATOR, INK, new_figure, place_axes, shorten, styled, text_width_in
from qcacmm.drawing.cells import SYMBOL_IN, Painter, draw_cells
from qcacmm.model.layout import Array, Function, Layout, Mode

_KINDS = "clock 0", "clock 1", "clock 2", "clock 3", "input", "output", "fixed"
_COLOURS = to_rgba_array(["#00ff00", "#ff00ff", "#00ffff", "#ffffff", "#0000ff", "#ffff00", "#ff8000"])
_GREYS = to_rgba_array(["0.45", "0.65", "0.85", "1", "0.25", "0.93", "0"])
_LARGEST_CELL_IN, _PAGE_IN, _LARGEST_PAGE_IN, _NARROWEST_IN = 0.24, 11.0, 22.0, 6.4
_HEAD_IN, _TITLE_IN, _FOOT_IN = 0.35, 0.22, 1.0
_MOST_LABELS = 600
_MEMORY = re.compile(r"M\d+_\d+")
_FRAME_MS = 120


class Style(NamedTuple):
    """`overlay` puts all layers on one panel, and `grey` suits print."""

    overlay: bool = False
    grey: bool = False
    title: str = ""


_PLAIN = Style()


class _Sheet:
    """A figure with a panel for each layer, labels and a scale bar, whose cells are yet to be painted."""

    def __init__(self, layout: Layout, style: Style) -> None:
        cells = layout.cells
        used = np.unique(cells["layer"]).tolist()
        self._parts = [np.flatnonzero(cells["layer"] == layer) for layer in used]
        titles = [f"layer {layer}: {shorten(layout.layers[layer])}" for layer in used]
        if style.overlay or len(used) < 2:
            self._parts, titles = [np.arange(len(cells))], ["higher layers are drawn smaller" * (len(used) > 1)]
        left, top, right, bottom, strays = _view(layout)
        size = layout.cell_size_nm
        margin = min(max((text_width_in(shorten(name), labels.POINTS) for name in layout.pins), default=0), 1.6) + 0.12
        across, scale = _arrange(len(self._parts), right - left, bottom - top, size, margin)
        self.cell_in = size * scale
        panel = max((right - left) * scale + 2 * margin, 2.0), (bottom - top) * scale + 0.6
        down, width = -(-len(self._parts) // across), max(across * panel[0], _NARROWEST_IN)
        self._foot = _HEAD_IN + down * (panel[1] + _TITLE_IN)
        self.figure = new_figure(width, self._foot + _FOOT_IN)
        self.title = self._text(0.1, 0.2, shorten(style.title, int(width * 11)), fontweight="bold")
        self._painters: list[Painter] = []
        unlabelled = 0
        for place, (part, title) in enumerate(zip(self._parts, titles)):
            x, y = (
                (width - across * panel[0]) / 2 + place % across * panel[0],
                _HEAD_IN + place // across * (panel[1] + _TITLE_IN),
            )
            self._text(x + panel[0] / 2, y + _TITLE_IN / 2, title, ha="center", fontsize=8, color="0.35")
            axes = place_axes(self.figure, x, y + _TITLE_IN, *panel)
            axes.set_axis_off()
            (mid_x, half_x), (mid_y, half_y) = (
                ((left + right) / 2, panel[0] / scale / 2),
                ((top + bottom) / 2, panel[1] / scale / 2),
            )
            axes.set(xlim=(mid_x - half_x, mid_x + half_x), ylim=(mid_y + half_y, mid_y - half_y))
            self._parts[place] = part = part[~strays[part]]
            self._painters.append(draw_cells(axes, cells[part], size, scale, style.overlay))
            # An array's memory cells are many and their names plain, so they yield to the other pins.
            here = np.isin(list(layout.pins.values()), part)
            pins = [
                (name, int(part.searchsorted(cell))) for (name, cell), shown in zip(layout.pins.items(), here) if shown
            ]
            pins.sort(key=lambda pin: bool(_MEMORY.fullmatch(pin[0])))
            crowded = self.cell_in < SYMBOL_IN
            wanted = [pin for pin in pins[:_MOST_LABELS] if not (crowded and _MEMORY.fullmatch(pin[0]))]
            unlabelled += len(pins) - len(wanted) + labels.place_labels(axes, cells[part], wanted, scale, crowded)
        self._scale_bar(scale)
        remarks = [f"pins with no room for a label: {unlabelled:,}"] * bool(unlabelled)
        remarks += [f"cells far outside the picture: {strays.sum()}"] * bool(strays.any())
        self._text(width - 0.1, self._foot + _FOOT_IN - 0.1, "; ".join(remarks), ha="right", fontsize=7, color="0.35")

    def _text(self, x_in: float, y_in: float, text: str, **settings: Any) -> Any:
        width, height = self.figure.get_size_inches()
        return self.figure.text(x_in / width, 1 - y_in / height, text, va="center", **settings)

    def _scale_bar(self, inches_per_nm: float) -> None:
        most = 1.0 / inches_per_nm
        power = 10 ** math.floor(math.log10(most))
        length = max(step * power for step in (1, 2, 5) if step * power <= most)
        bar = place_axes(self.figure, 0.2, self._foot + 0.3, length * inches_per_nm, 0.04)
        bar.set(facecolor=INK, xticks=[], yticks=[])
        self._text(
            0.2,
            self._foot + 0.48,
            f"{length:g} nm" if length < 1000 else f"{length / 1000:g} \N{MICRO SIGN}m",
            fontsize=8,
        )

    def paint(self, colours: Array, polarizations: Array | None = None) -> None:
        for part, painter in zip(self._parts, self._painters):
            painter(colours[part], None if polarizations is None else polarizations[part])

    def legend(self, handles: Sequence[Any]) -> None:
        holder = place_axes(self.figure, 1.4, self._foot, 4.9, _FOOT_IN - 0.2)
        holder.set_axis_off()
        holder.legend(
            handles=handles, loc="center left", ncols=5, fontsize=8, handlelength=1, handleheight=1, columnspacing=1.2
        )

    def colour_bar(self, colours: ScalarMappable, label: str) -> None:
        axes = place_axes(self.figure, 1.8, self._foot + 0.15, 3.4, 0.12)
        self.figure.colorbar(colours, axes, orientation="horizontal").set_label(label, fontsize=8)
        axes.tick_params(labelsize=8)


def _view(layout: Layout) -> tuple[float, float, float, float, Array]:
    """Return the box to show, and which cells it leaves out. A slip of the mouse can leave a cell metres away."""
    cells, strays = layout.cells, np.zeros(len(layout.cells), bool)
    for axis in ("x_nm", "y_nm") if len(cells) else ():
        strays |= abs(cells[axis] - np.median(cells[axis])) > 100 * layout.cell_size_nm * len(cells)
    strays &= not strays.all()
    left, top, right, bottom = (layout.with_cells(cells[~strays]) if strays.any() else layout).box_nm
    return left, top, max(right, left + layout.cell_size_nm), max(bottom, top + layout.cell_size_nm), strays


def _arrange(panels: int, width_nm: float, height_nm: float, size_nm: float, margin_in: float) -> tuple[int, float]:
    """Return the panels in a row and the inches per nm. The page grows, up to a limit, to keep cells visible."""

    def fit(across: int, page_in: float) -> float:
        room = max(page_in / across - 2 * margin_in, 0.5), max(0.8 * page_in / -(-panels // across) - 0.8, 0.5)
        return min(room[0] / width_nm, room[1] / height_nm, _LARGEST_CELL_IN / size_nm)

    across = max(
        range(min(panels, 8), 0, -1), key=lambda across: fit(across, _PAGE_IN) * (1 + 0.25 * (panels % across == 0))
    )
    return across, max(fit(across, _PAGE_IN), min(fit(across, _LARGEST_PAGE_IN), 0.05 / size_nm))


def _swatch(colour: Any, label: str, bold: bool = False) -> Patch:
    return Patch(facecolor=colour, edgecolor=INK, linewidth=1.6 if bold else 0.7, label=label)


@styled()
def draw_layout(layout: Layout, style: Style = _PLAIN) -> Figure:
    """Draw a layout in QCADesigner's colours and symbols."""
    cells, sheet, palette = layout.cells, _Sheet(layout, style), _GREYS if style.grey else _COLOURS
    kinds = np.where(cells["function"] == Function.NORMAL, cells["zone"], 3 + cells["function"])
    sheet.paint(palette[kinds])
    handles: list[Any] = [_swatch(palette[kind], _KINDS[kind], kind in (4, 5)) for kind in np.unique(kinds)]
    for mode, marker, label in (Mode.CROSSOVER, "x", "crossover"), (Mode.VERTICAL, "o", "via"):
        if sheet.cell_in >= SYMBOL_IN and (cells["mode"] == mode).any():
            handles.append(Line2D([], [], marker=marker, linestyle="", color=INK, markerfacecolor="none", label=label))
    if handles:
        sheet.legend(handles)
    return sheet.figure


def _polarized(layout: Layout, style: Style) -> tuple[_Sheet, ScalarMappable]:
    sheet, colours = (
        _Sheet(layout, style),
        ScalarMappable(Normalize(-1, 1), colormaps["Greys" if style.grey else "RdBu_r"]),
    )
    sheet.colour_bar(colours, "polarization (-1 is logic 0, +1 is logic 1)")
    return sheet, colours


@styled()
def draw_polarizations(layout: Layout, polarizations: Array, style: Style = _PLAIN) -> Figure:
    sheet, colours = _polarized(layout, style)
    sheet.paint(colours.to_rgba(polarizations), polarizations)
    return sheet.figure


@styled()
def animate(layout: Layout, frames: Array, moments: Sequence[float], style: Style, file: IO[bytes]) -> None:
    """Write a GIF with a frame for each row of polarizations. `moments` gives their times in clock cycles."""
    from PIL import Image

    sheet, colours = _polarized(layout, style)
    sheet.figure.set_dpi(min(100, 1800 / max(sheet.figure.get_size_inches())))
    canvas: Any = sheet.figure.canvas
    images = []
    for polarizations, moment in zip(frames, moments):
        sheet.paint(colours.to_rgba(polarizations), polarizations)
        sheet.title.set_text(f"{shorten(style.title, 40)}  cycle {moment:.2f}")
        canvas.draw()
        images.append(
            Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
        )
    images[0].save(file, "GIF", save_all=True, append_images=images[1:], duration=_FRAME_MS, loop=0, comment=CREATOR)


@styled()
def draw_heat(layout: Layout, energies_ev: Array, style: Style = _PLAIN) -> Figure:
    """Draw each cell's dissipation a cycle."""
    sheet, values = _Sheet(layout, style), energies_ev * 1e3
    colours = ScalarMappable(
        Normalize(values.min(initial=0), values.max(initial=1e-9)), colormaps["Greys" if style.grey else "YlOrRd"]
    )
    sheet.paint(colours.to_rgba(values))
    sheet.colour_bar(colours, "energy to the bath, meV a cycle")
    return sheet.figure


@styled()
def draw_critical(layout: Layout, removed: Collection[int], critical: Collection[int], style: Style = _PLAIN) -> Figure:
    """Draw which cells the circuit cannot lose."""
    sheet, kinds = _Sheet(layout, style), np.zeros(len(layout.cells), int)
    kinds[list(removed)], kinds[list(critical)] = 1, 2
    palette = to_rgba_array(["white", "0.8" if style.grey else "#9ecae1", "0.2" if style.grey else ALARM])
    sheet.paint(palette[kinds])
    names = "pin, not removed", f"spare ({len(removed) - len(critical)})", f"critical ({len(critical)})"
    sheet.legend([_swatch(colour, name) for colour, name in zip(palette, names)][::-1])
    return sheet.figure
