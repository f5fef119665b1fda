"""Pictures of a layout: by clock zone, by a value for each cell, or moving."""

from collections.abc import Collection, Sequence
from typing import IO, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from qcacmm.drawing.canvas import ALARM, CREATOR, DPI, INK, shorten, styled
from qcacmm.drawing.sheet import Sheet, Style
from qcacmm.model.layout import Array, Function, Layout, Mode
from qcacmm.model.parts import Parts

_KINDS = "clock 0", "clock 1", "clock 2", "clock 3", "input", "output", "fixed"
_COLOURS = to_rgba_array(["#00ff00", "#ff00ff", "#00ffff", "#ffffff", "#0000ff", "#ffff00", "#ff8000"])
"""QCADesigner's, for each of the kinds."""

_GREYS = to_rgba_array(["0.45", "0.65", "0.85", "1", "0.25", "0.93", "0"])
_SYMBOLS = (Mode.CROSSOVER, "x", "crossover"), (Mode.VERTICAL, "o", "via")

_FRAME_MS = 120
_FRAME_DPI = 100
_MOST_FRAME_PIXELS = 1800
"""Along the longer side. All frames are in memory at once."""

_FRAME_COLOURS = 128
_MEV_PER_EV = 1e3


@styled()
def draw_layout(layout: Layout, style: Style, parts: Parts | None = None) -> Figure:
    """Draw a layout in QCADesigner's colours and symbols, and mark its `parts`."""
    cells = layout.cells
    kinds = cells["zone"].copy()
    for function in Function.INPUT, Function.OUTPUT, Function.FIXED:
        kinds[cells["function"] == function] = _KINDS.index(function.name.lower())
    palette = _GREYS if style.grey else _COLOURS
    sheet = Sheet(layout, style, parts)
    sheet.paint(palette[kinds])

    handles: list[Artist] = []
    for kind in np.unique(kinds):
        handles.append(_swatch(palette[kind], _KINDS[kind], bold=_KINDS[kind] in ("input", "output")))
    for mode, marker, label in _SYMBOLS:
        if sheet.shows_symbols and (cells["mode"] == mode).any():
            handles.append(Line2D([], [], marker=marker, linestyle="", color=INK, markerfacecolor="none", label=label))
    if handles:
        sheet.add_legend(handles)
    return sheet.figure


@styled()
def draw_polarizations(layout: Layout, polarizations: Array, style: Style, parts: Parts | None = None) -> Figure:
    """Draw each cell's polarization, from -1 to +1."""
    sheet = Sheet(layout, style, parts)
    colours = _add_polarization_bar(sheet, style)
    sheet.paint(colours.to_rgba(polarizations), polarizations)
    return sheet.figure


@styled()
def animate(
    layout: Layout, frames: Array, moments: Sequence[float], style: Style, file: IO[bytes], parts: Parts | None = None
) -> Figure:
    """Write a GIF of polarizations shaped (moments, cells), and return the figure of its last frame.

    `moments` are in clock cycles.
    """
    from PIL import Image

    sheet = Sheet(layout, style, parts)
    colours = _add_polarization_bar(sheet, style)
    sheet.figure.set_dpi(min(_FRAME_DPI, _MOST_FRAME_PIXELS / max(sheet.figure.get_size_inches())))
    canvas: Any = sheet.figure.canvas
    images = []
    for polarizations, moment in zip(frames, moments):
        sheet.paint(colours.to_rgba(polarizations), polarizations)
        sheet.title.set_text(f"{shorten(style.title, 40)}  cycle {moment:.2f}")
        canvas.draw()
        image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        images.append(image.quantize(_FRAME_COLOURS, Image.Quantize.FASTOCTREE))
    first, *others = images
    first.save(file, "GIF", save_all=True, append_images=others, duration=_FRAME_MS, loop=0, comment=CREATOR)
    sheet.figure.set_dpi(DPI)
    return sheet.figure


@styled()
def draw_heat(layout: Layout, energies_ev: Array, style: Style) -> Figure:
    """Draw what each cell loses to the bath in a cycle."""
    energies_mev = energies_ev * _MEV_PER_EV
    # The scale needs some length, even where no cell loses anything.
    scale = Normalize(energies_mev.min(initial=0), energies_mev.max(initial=1e-9))
    colours = ScalarMappable(scale, colormaps["Greys" if style.grey else "YlOrRd"])
    sheet = Sheet(layout, style)
    sheet.paint(colours.to_rgba(energies_mev))
    sheet.add_colour_bar(colours, "energy to the bath, meV a cycle")
    return sheet.figure


@styled()
def draw_critical(layout: Layout, removed: Collection[int], critical: Collection[int], style: Style) -> Figure:
    """Draw which of the cells that were `removed`, one at a time, the circuit cannot lose. Both hold indices."""
    pin_colour, spare_colour, critical_colour = to_rgba_array(
        ["white", "0.8", "0.2"] if style.grey else ["white", "#9ecae1", ALARM]
    )
    colours = np.tile(pin_colour, (len(layout.cells), 1))
    colours[list(removed)] = spare_colour
    colours[list(critical)] = critical_colour
    sheet = Sheet(layout, style)
    sheet.paint(colours)
    handles = [
        _swatch(critical_colour, f"critical ({len(critical)})"),
        _swatch(spare_colour, f"spare ({len(removed) - len(critical)})"),
        _swatch(pin_colour, "pin, not removed"),
    ]
    sheet.add_legend(handles)
    return sheet.figure


def _add_polarization_bar(sheet: Sheet, style: Style) -> ScalarMappable:
    colours = ScalarMappable(Normalize(-1, 1), colormaps["Greys" if style.grey else "RdBu_r"])
    sheet.add_colour_bar(colours, "polarization (-1 is logic 0, +1 is logic 1)")
    return colours


def _swatch(colour: Any, label: str, bold: bool = False) -> Patch:
    return Patch(facecolor=colour, edgecolor=INK, linewidth=1.6 if bold else 0.7, label=label)
