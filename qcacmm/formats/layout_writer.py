"""Writing layouts as QCADesigner 2.0 saves them."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from qcacmm.formats.buses import format_buses
from qcacmm.formats.files import PathLike, write_text
from qcacmm.model.layout import Array, Function, HasLayout, Layout, Mode, layout_of

_BLUE, _WHITE = (0, 0, 65535), (65535, 65535, 65535)
_ZONE_COLOURS = (0, 65535, 0), (65535, 0, 65535), (0, 65535, 65535), _WHITE
_FUNCTION_COLOURS = {Function.INPUT: _BLUE, Function.OUTPUT: (65535, 65535, 0), Function.FIXED: (65535, 32768, 0)}
_LETTER_NM, _LINE_NM = 10, 23
_BATCH = 4096


def write_layout(layout: Layout | HasLayout, path: PathLike, *, stamp: bool = False) -> None:
    """Write a layout atomically. With `stamp`, a checksum shows later whether someone has edited it."""
    write_text(path, format_layout(layout_of(layout)), stamp=stamp)


def format_layout(layout: Layout) -> Iterator[str]:
    yield "[VERSION]\nqcadesigner_version=2.000000\n[#VERSION]\n[TYPE:DESIGN]\n"
    yield _open_layer(3, 1, "Drawing Layer")
    for note in layout.notes:
        yield _label(note.text, note.x_nm, note.y_nm, _BLUE)
    yield "[#TYPE:QCADLayer]\n" + _open_layer(0, 1, "Substrate") + _substrate(layout) + "[#TYPE:QCADLayer]\n"
    order = np.argsort(layout.cells["layer"], kind="stable")
    bounds = np.searchsorted(layout.cells["layer"][order], np.arange(len(layout.layers) + 1))
    for name, start, stop in zip(layout.layers, bounds, bounds[1:]):
        yield _open_layer(1, 0, name)
        for first in range(start, stop, _BATCH):
            yield _format_cells(layout.cells[order[first : min(first + _BATCH, stop)]])
        yield "[#TYPE:QCADLayer]\n"
    yield (format_buses(layout.buses) if layout.buses else "") + "[#TYPE:DESIGN]\n"


def _exact(value: float, style: str = "f") -> str:
    """Format a number as QCADesigner does, with more digits where six would change it."""
    text = format(value, style)
    return text if float(text) == value else repr(float(value))


def _colour(rgb: tuple[int, int, int]) -> str:
    return "bSelected=FALSE\nclr.red={}\nclr.green={}\nclr.blue={}\n".format(*rgb)


def _open_layer(kind: int, status: int, name: str) -> str:
    return f"[TYPE:QCADLayer]\ntype={kind}\nstatus={status}\npszDescription={name}\n"


def _box(left: float, top: float, width: float, height: float, rgb: tuple[int, int, int]) -> str:
    return (
        f"[TYPE:QCADStretchyObject]\n[TYPE:QCADDesignObject]\nx={left + width / 2:f}\ny={top + height / 2:f}\n"
        f"{_colour(rgb)}bounding_box.xWorld={left:f}\nbounding_box.yWorld={top:f}\n"
        f"bounding_box.cxWorld={width:f}\nbounding_box.cyWorld={height:f}\n"
        "[#TYPE:QCADDesignObject]\n[#TYPE:QCADStretchyObject]\n"
    )


def _label(text: str, left: float, top: float, rgb: tuple[int, int, int]) -> str:
    # QCADesigner drops a label whose box is 10 nm or less either way, so the box does not shrink with the cells.
    box = _box(left, top, _LETTER_NM * max(len(text), 1) + 2, _LINE_NM, rgb)
    return f"[TYPE:QCADLabel]\n{box}psz={' '.join(text.splitlines())}\n[#TYPE:QCADLabel]\n"


def _substrate(layout: Layout) -> str:
    _, _, right, bottom = layout.box_nm
    pitch = layout.cell_pitch_nm
    box = _box(0, 0, max(right + 10 * pitch, 300 * pitch), max(bottom + 10 * pitch, 150 * pitch), _WHITE)
    return f"[TYPE:QCADSubstrate]\n{box}grid_spacing={pitch:f}\n[#TYPE:QCADSubstrate]\n"


def _cell_colour(function: int, zone: int) -> tuple[int, int, int]:
    return _FUNCTION_COLOURS.get(Function(function), _ZONE_COLOURS[zone])


def _each(values: Array, render: Callable[[Any], str]) -> Array:
    """Return the text of each value. A layout repeats few values, so each is rendered once."""
    distinct, places = np.unique(values, return_inverse=True)
    return np.array([render(value) for value in distinct.tolist()], object)[places]


def _format_cells(cells: Array) -> str:
    x, y, width, height = cells["x_nm"], cells["y_nm"], cells["width_nm"], cells["height_nm"]
    left, top = x - width / 2, y - height / 2
    style = cells["function"] * 4 + cells["zone"]
    columns = [
        _each(x, lambda v: f"[TYPE:QCADCell]\n[TYPE:QCADDesignObject]\nx={_exact(v)}\n"),
        _each(y, lambda v: f"y={_exact(v)}\n"),
        _each(style, lambda v: _colour(_cell_colour(*divmod(v, 4)))),
        _each(left, lambda v: f"bounding_box.xWorld={v:f}\n"),
        _each(top, lambda v: f"bounding_box.yWorld={v:f}\n"),
        _each(width + 1j * height, _format_size),
        _each(cells["dot_diameter_nm"], lambda v: f"cell_options.dot_diameter={_exact(v)}\n"),
        _each(cells["zone"], lambda v: f"cell_options.clock={v}\n"),
        _each(cells["ignore_energy"], lambda v: "cell_options.ignore_energy=TRUE\n" if v else ""),
        _each(cells["mode"], lambda v: f"cell_options.mode=QCAD_CELL_MODE_{Mode(v).name}\n"),
        _each(cells["function"], lambda v: f"cell_function=QCAD_CELL_{Function(v).name}\n"),
        _each(cells["dot_count"], lambda v: f"number_of_dots={v}\n"),
    ]
    dots = (
        _each(cells["dots_nm"][..., 0], lambda v: f"[TYPE:CELL_DOT]\nx={_exact(v)}\n"),
        _each(cells["dots_nm"][..., 1], lambda v: f"y={_exact(v)}\n"),
        _each(cells["dot_diameter_nm"], lambda v: f"diameter={_exact(v)}\n")[:, None].repeat(4, 1),
        _each(cells["charges_c"], lambda v: f"charge={_exact(v, 'e')}\n{_DOT_END}"),
    )
    for part in dots:
        part[np.arange(4) >= cells["dot_count"][:, None]] = ""
    columns += [part[:, dot] for dot in range(4) for part in dots]
    ends = np.full(len(cells), "[#TYPE:QCADCell]\n", object)
    for index in np.flatnonzero(cells["label"] != ""):
        colour = _cell_colour(*divmod(style[index], 4))
        ends[index] = _label(cells["label"][index], left[index], top[index] - _LINE_NM, colour) + ends[index]
    return "".join(np.stack([*columns, ends], axis=1).ravel().tolist())


_DOT_END = "spin=0.000000\npotential=0.000000\n[#TYPE:CELL_DOT]\n"


def _format_size(size: complex) -> str:
    return (
        f"bounding_box.cxWorld={size.real:f}\nbounding_box.cyWorld={size.imag:f}\n[#TYPE:QCADDesignObject]\n"
        f"cell_options.cxCell={_exact(size.real)}\ncell_options.cyCell={_exact(size.imag)}\n"
    )
