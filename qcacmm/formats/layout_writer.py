"""Writing layouts as QCADesigner 2.0 saves them, or as text grids through `grid_writer`."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from qcacmm.formats.buses import format_buses
from qcacmm.formats.files import PathLike, write_text
from qcacmm.formats.grid_lines import has_grid_name
from qcacmm.formats.layer_types import LayerType
from qcacmm.model.cells import DOTS, ZONES, present_dots
from qcacmm.model.layout import Array, Function, HasLayout, Layout, Mode, layout_of


class _Colour(NamedTuple):
    red: int
    green: int
    blue: int


# QCADesigner's own colours, and the size of a letter in its labels.
_FULL = 65535
_BLUE = _Colour(0, 0, _FULL)
_WHITE = _Colour(_FULL, _FULL, _FULL)
_GREEN = _Colour(0, _FULL, 0)
_MAGENTA = _Colour(_FULL, 0, _FULL)
_CYAN = _Colour(0, _FULL, _FULL)
_YELLOW = _Colour(_FULL, _FULL, 0)
_ORANGE = _Colour(_FULL, 32768, 0)
_ZONE_COLOURS = _GREEN, _MAGENTA, _CYAN, _WHITE
_FUNCTION_COLOURS = {Function.INPUT: _BLUE, Function.OUTPUT: _YELLOW, Function.FIXED: _ORANGE}
_LETTER_NM = 10
_LINE_NM = 23

# The substrate reaches some way past the cells, and leaves room to draw around a small layout.
_MARGIN_SITES = 10
_LEAST_WIDTH_SITES = 300
_LEAST_HEIGHT_SITES = 150

# A layer's status.
_ACTIVE = 0
_VISIBLE = 1

_CLOSE_LAYER = "[#TYPE:QCADLayer]\n"
_DOT_END = "spin=0.000000\npotential=0.000000\n[#TYPE:CELL_DOT]\n"
_BATCH_CELLS = 4096


def write_layout(layout: Layout | HasLayout, path: PathLike, *, stamp: bool = False) -> None:
    """Write a layout atomically: as a text grid if `path` ends in .grid or .txt, and otherwise for QCADesigner.

    With `stamp`, a checksum shows later whether someone has edited it.
    """
    layout = layout_of(layout)
    if has_grid_name(path):
        from qcacmm.formats.grid_writer import format_grid

        write_text(path, [format_grid(layout)], stamp=stamp)
    else:
        write_text(path, format_layout(layout), stamp=stamp)


def format_layout(layout: Layout) -> Iterator[str]:
    yield "[VERSION]\nqcadesigner_version=2.000000\n[#VERSION]\n[TYPE:DESIGN]\n"
    yield _open_layer(LayerType.DRAWING, _VISIBLE, "Drawing Layer")
    for note in layout.notes:
        yield _label(note.text, note.x_nm, note.y_nm, _BLUE)
    yield _CLOSE_LAYER
    yield _open_layer(LayerType.SUBSTRATE, _VISIBLE, "Substrate") + _substrate(layout) + _CLOSE_LAYER
    for layer, name in enumerate(layout.layers):
        yield _open_layer(LayerType.CELLS, _ACTIVE, name)
        indices = np.flatnonzero(layout.cells["layer"] == layer)
        for first in range(0, len(indices), _BATCH_CELLS):
            yield _format_cells(layout.cells[indices[first : first + _BATCH_CELLS]])
        yield _CLOSE_LAYER
    if layout.buses:
        yield format_buses(layout.buses)
    yield "[#TYPE:DESIGN]\n"


def _exact(value: float, style: str = "f") -> str:
    """Format a number as QCADesigner does, with more digits where six would change it."""
    text = format(value, style)
    return text if float(text) == value else repr(float(value))


def _colour(rgb: _Colour) -> str:
    return f"bSelected=FALSE\nclr.red={rgb.red}\nclr.green={rgb.green}\nclr.blue={rgb.blue}\n"


def _open_layer(kind: LayerType, status: int, name: str) -> str:
    return f"[TYPE:QCADLayer]\ntype={int(kind)}\nstatus={status}\npszDescription={name}\n"


def _box(left: float, top: float, width: float, height: float, rgb: _Colour) -> str:
    return (
        f"[TYPE:QCADStretchyObject]\n[TYPE:QCADDesignObject]\nx={left + width / 2:f}\ny={top + height / 2:f}\n"
        f"{_colour(rgb)}bounding_box.xWorld={left:f}\nbounding_box.yWorld={top:f}\n"
        f"bounding_box.cxWorld={width:f}\nbounding_box.cyWorld={height:f}\n"
        "[#TYPE:QCADDesignObject]\n[#TYPE:QCADStretchyObject]\n"
    )


def _label(text: str, left: float, top: float, rgb: _Colour) -> str:
    # QCADesigner drops a label whose box is 10 nm or less either way, so the box does not shrink with the cells.
    box = _box(left, top, _LETTER_NM * max(len(text), 1) + 2, _LINE_NM, rgb)
    return f"[TYPE:QCADLabel]\n{box}psz={' '.join(text.splitlines())}\n[#TYPE:QCADLabel]\n"


def _substrate(layout: Layout) -> str:
    _, _, right, bottom = layout.box_nm
    pitch = layout.cell_pitch_nm
    width = max(right + _MARGIN_SITES * pitch, _LEAST_WIDTH_SITES * pitch)
    height = max(bottom + _MARGIN_SITES * pitch, _LEAST_HEIGHT_SITES * pitch)
    box = _box(0, 0, width, height, _WHITE)
    return f"[TYPE:QCADSubstrate]\n{box}grid_spacing={pitch:f}\n[#TYPE:QCADSubstrate]\n"


def _cell_colour(style: int) -> _Colour:
    function, zone = divmod(style, ZONES)
    return _FUNCTION_COLOURS.get(Function(function), _ZONE_COLOURS[zone])


def _each(values: Array, render: Callable[[Any], str]) -> Array:
    """Return the text of each value. A layout repeats few values, so each is rendered once."""
    distinct, places = np.unique(values, return_inverse=True)
    return np.array([render(value) for value in distinct.tolist()], object)[places]


def _format_cells(cells: Array) -> str:
    left = cells["x_nm"] - cells["width_nm"] / 2
    top = cells["y_nm"] - cells["height_nm"] / 2
    # `_each` takes one number for each cell, so these two hold a pair of values in one.
    style = cells["function"] * ZONES + cells["zone"]
    size = cells["width_nm"] + 1j * cells["height_nm"]
    columns = [
        _each(cells["x_nm"], lambda v: f"[TYPE:QCADCell]\n[TYPE:QCADDesignObject]\nx={_exact(v)}\n"),
        _each(cells["y_nm"], lambda v: f"y={_exact(v)}\n"),
        _each(style, lambda v: _colour(_cell_colour(v))),
        _each(left, lambda v: f"bounding_box.xWorld={v:f}\n"),
        _each(top, lambda v: f"bounding_box.yWorld={v:f}\n"),
        _each(size, _format_size),
        _each(cells["dot_diameter_nm"], lambda v: f"cell_options.dot_diameter={_exact(v)}\n"),
        _each(cells["zone"], lambda v: f"cell_options.clock={v}\n"),
        _each(cells["ignore_energy"], lambda v: "cell_options.ignore_energy=TRUE\n" if v else ""),
        _each(cells["mode"], lambda v: f"cell_options.mode=QCAD_CELL_MODE_{Mode(v).name}\n"),
        _each(cells["function"], lambda v: f"cell_function=QCAD_CELL_{Function(v).name}\n"),
        _each(cells["dot_count"], lambda v: f"number_of_dots={v}\n"),
    ]
    columns += _dot_columns(cells)
    ends = np.full(len(cells), "[#TYPE:QCADCell]\n", object)
    for index in np.flatnonzero(cells["label"] != ""):
        label = _label(cells["label"][index], left[index], top[index] - _LINE_NM, _cell_colour(style[index]))
        ends[index] = label + ends[index]
    return "".join(np.stack([*columns, ends], axis=1).ravel().tolist())


def _dot_columns(cells: Array) -> list[Array]:
    """Return the texts of the dots in file order, each with an entry for every cell."""
    diameters = _each(cells["dot_diameter_nm"], lambda v: f"diameter={_exact(v)}\n")
    parts = (
        _each(cells["dots_nm"][..., 0], lambda v: f"[TYPE:CELL_DOT]\nx={_exact(v)}\n"),
        _each(cells["dots_nm"][..., 1], lambda v: f"y={_exact(v)}\n"),
        diameters[:, None].repeat(DOTS, axis=1),
        _each(cells["charges_c"], lambda v: f"charge={_exact(v, 'e')}\n{_DOT_END}"),
    )
    absent = ~present_dots(cells)
    for part in parts:
        part[absent] = ""
    columns = []
    for dot in range(DOTS):
        columns += [part[:, dot] for part in parts]
    return columns


def _format_size(size: complex) -> str:
    return (
        f"bounding_box.cxWorld={size.real:f}\nbounding_box.cyWorld={size.imag:f}\n[#TYPE:QCADDesignObject]\n"
        f"cell_options.cxCell={_exact(size.real)}\ncell_options.cyCell={_exact(size.imag)}\n"
    )
