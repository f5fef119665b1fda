"""Reading layouts: QCADesigner's versions 1.4 and 2.0 here, and text grids through `grid_reader`."""

from itertools import chain

import numpy as np

from qcacmm import limits
from qcacmm.formats import buses
from qcacmm.formats.cell_checks import LARGEST_CHARGE_C, SMALLEST_SIZE_NM, find_coincident
from qcacmm.formats.files import PathLike, read_chunks
from qcacmm.formats.grid_lines import is_grid
from qcacmm.formats.layer_types import LayerType
from qcacmm.formats.sections import BARE, Document
from qcacmm.model.cells import DOTS, ZONES
from qcacmm.model.layout import CELL, Array, Function, Layout, Mode, Note, charges_for
from qcacmm.model.readonly import freeze

_STANDARD_CELL_NM = 18
_STANDARD_DOT_NM = 5

_KEYS = (
    *("type", "pszDescription", "psz", "label", "x", "y", "bounding_box.xWorld", "bounding_box.yWorld"),
    *("cell_function", "number_of_dots", "charge", "diameter", "pszName", "bus_function", BARE),
    *(f"cell_options.{key}" for key in ("cxCell", "cyCell", "dot_diameter", "clock", "mode", "ignore_energy")),
    *("total_number_of_cells", "cell_width", "cell_height", "clock", "is_input", "is_output", "is_fixed"),
)
_SIMULATED_KEYS = "x", "y", "charge"
_SECTIONS = (
    *("VERSION", "TYPE:DESIGN", "TYPE:QCADLayer", "TYPE:QCADCell", "TYPE:QCADDesignObject", "TYPE:CELL_DOT"),
    *("TYPE:QCADLabel", "TYPE:BUS_LAYOUT", "TYPE:BUS", "BUS_DATA", "DESIGN_OPTIONS", "DESIGN_PROPERTIES"),
    *("QCELL", "QDOT"),
)


def read_layout(path: PathLike) -> Layout:
    """Read a layout. Its content tells whether it is a QCADesigner file, and of which version, or a text grid."""
    # The file is opened once, since it may be a pipe.
    rest = read_chunks(path, limits.LAYOUT_BYTES)
    start = next(rest)
    chunks = chain([start], rest)
    if is_grid(start, path):
        from qcacmm.formats.grid_reader import parse_grid

        return parse_grid(chunks, str(path))
    document = Document(path, _KEYS, _SECTIONS, chunks)
    designs = document.find("TYPE:DESIGN")
    if len(designs) > 1:
        document.fail(document.lines[designs[1]], "a second [TYPE:DESIGN] starts here; a file holds one layout")
    if len(designs):
        return _read_version_2(document)
    if len(document.find("QCELL")) or len(document.find("DESIGN_PROPERTIES")):
        return _read_version_1(document)
    if len(document.find("TYPE:QCADCell")):
        document.fail(0, "this is a fragment of a layout: it has cells but no [TYPE:DESIGN] section")
    if len(document.find("VERSION")):
        document.fail(0, "the file is truncated: no design follows its version")
    document.fail(0, "this is not a QCADesigner layout or a text grid: it has no [TYPE:DESIGN] and no row of cells")


def _read_version_2(document: Document) -> Layout:
    layers = document.find("TYPE:QCADLayer")
    types = document.numbers(document.column(layers, "type"))
    cell_layers = layers[types == LayerType.CELLS]
    sections, layer = document.children(cell_layers, "TYPE:QCADCell")
    objects = document.child(sections, "TYPE:QCADDesignObject")
    if (objects < 0).any():
        document.fail(document.lines[sections[objects.argmin()]], "this cell has no [TYPE:QCADDesignObject]")
    cells = _read_cells(document, sections, objects, "TYPE:CELL_DOT", "cell_options.clock")
    cells["layer"] = layer
    cells["width_nm"] = _read_size(document, sections, "cell_options.cxCell", _STANDARD_CELL_NM)
    cells["height_nm"] = _read_size(document, sections, "cell_options.cyCell", _STANDARD_CELL_NM)
    cells["dot_diameter_nm"] = _read_size(document, sections, "cell_options.dot_diameter", _STANDARD_DOT_NM)
    functions = {f"QCAD_CELL_{function.name}": int(function) for function in Function}
    cells["function"] = document.choices(document.column(sections, "cell_function"), functions)
    modes = {f"QCAD_CELL_MODE_{mode.name}": int(mode) for mode in Mode}
    cells["mode"] = document.choices(document.column(sections, "cell_options.mode"), modes, Mode.NORMAL)
    cells["ignore_energy"] = document.choices(document.column(sections, "cell_options.ignore_energy"), {"TRUE": 1}, 0)
    labels, owners = document.children(sections, "TYPE:QCADLabel")
    cells["label"][owners] = document.texts(document.column(labels, "psz"))
    _check_cells(document, sections, cells, "TYPE:CELL_DOT")
    return Layout(
        freeze(cells),
        tuple(document.texts(document.column(cell_layers, "pszDescription"))),
        buses.read_buses(document, cells["function"]),
        _read_notes(document, layers[types == LayerType.DRAWING]),
        str(document.path),
        document.has_comma(_SIMULATED_KEYS),
    )


def _read_version_1(document: Document) -> Layout:
    sections = document.find("QCELL")
    total = document.column(document.find("DESIGN_PROPERTIES"), "total_number_of_cells")
    document.require(total, document.numbers(total, 0) <= len(sections), f"{len(sections)}, or the file is truncated")
    cells = _read_cells(document, sections, sections, "QDOT", "clock")
    cells["width_nm"] = _read_size(document, sections, "cell_width", _STANDARD_CELL_NM)
    cells["height_nm"] = _read_size(document, sections, "cell_height", _STANDARD_CELL_NM)
    cells["dot_diameter_nm"] = _read_size(document, document.child(sections, "QDOT"), "diameter", _STANDARD_DOT_NM)
    for function in Function.FIXED, Function.OUTPUT, Function.INPUT:
        flags = document.numbers(document.column(sections, f"is_{function.name.lower()}"), 0)
        cells["function"][flags != 0] = function
    # Other cells carry the placeholder NO NAME.
    cells["label"][~np.isin(cells["function"], (Function.INPUT, Function.OUTPUT))] = ""
    _check_cells(document, sections, cells, "QDOT")
    return Layout(
        freeze(cells),
        ("Main Cell Layer",),
        source=str(document.path),
        decimal_commas=document.has_comma(_SIMULATED_KEYS),
    )


def _read_cells(document: Document, sections: Array, objects: Array, dot_tag: str, clock_key: str) -> Array:
    """Read what both versions have: position, clock zone, label and dots."""
    limits.check("cells", len(sections), limits.CELLS, source=str(document.path))
    cells = np.zeros(len(sections), CELL)
    cells["x_nm"] = _read_coordinate(document, objects, "x")
    cells["y_nm"] = _read_coordinate(document, objects, "y")
    labels = document.column(sections, "label")
    cells["label"] = document.texts(labels) if (labels.lines >= 0).any() else ""
    clock = document.column(sections, clock_key)
    zones = document.numbers(clock)
    document.require(clock, np.isin(zones, range(ZONES)), "a clock zone from 0 to 3")
    cells["zone"] = zones

    dots, owners = document.children(sections, dot_tag)
    counts = np.bincount(owners, minlength=len(sections))
    declared = document.column(sections, "number_of_dots")
    document.require(declared, document.numbers(declared) == counts, f"the number of [{dot_tag}] sections in the cell")
    document.require(declared, counts <= DOTS, f"{DOTS} or fewer")
    cells["dot_count"] = counts
    first_dots = np.cumsum(counts) - counts
    numbers = np.arange(len(dots)) - first_dots[owners]
    for axis, key in enumerate("xy"):
        cells["dots_nm"][owners, numbers, axis] = _read_coordinate(document, dots, key)
    cells["charges_c"][owners, numbers] = document.numbers(document.column(dots, "charge"), charges_for(0.0)[0])
    return cells


def _read_coordinate(document: Document, sections: Array, key: str) -> Array:
    column = document.column(sections, key)
    values_nm = document.numbers(column)
    document.require(column, abs(values_nm) <= limits.COORDINATE_NM, f"within {limits.COORDINATE_NM:g} nm")
    return values_nm


def _read_size(document: Document, sections: Array, key: str, default_nm: float) -> Array:
    """Read a size. It is only drawn, so a senseless one gives way to the standard size."""
    sizes = document.numbers(document.column(sections, key), default_nm)
    return np.where((sizes > SMALLEST_SIZE_NM) & (sizes < limits.COORDINATE_NM), sizes, default_nm)


def _check_cells(document: Document, sections: Array, cells: Array, dot_tag: str) -> None:
    """Refuse what cannot be simulated: a fixed cell without a real charge, and two cells in one place."""
    dots, _ = document.children(sections[cells["function"] == Function.FIXED], dot_tag)
    charge = document.column(dots, "charge")
    document.require(charge, abs(document.numbers(charge)) < LARGEST_CHARGE_C, "a charge in coulombs, near 1.6e-19")
    if pair := find_coincident(cells["x_nm"], cells["y_nm"], cells["layer"]):
        first, second = pair
        where = f"x={cells['x_nm'][first]:g}, y={cells['y_nm'][first]:g}"
        other = document.lines[sections[first]] + 1
        document.fail(document.lines[sections[second]], f"this cell coincides with that of line {other}, at {where}")


def _read_notes(document: Document, drawing_layers: Array) -> tuple[Note, ...]:
    labels, _ = document.children(drawing_layers, "TYPE:QCADLabel")
    boxes = document.child(document.child(labels, "TYPE:QCADStretchyObject"), "TYPE:QCADDesignObject")
    texts = document.texts(document.column(labels, "psz"))
    x_nm = document.numbers(document.column(boxes, "bounding_box.xWorld"), 0)
    y_nm = document.numbers(document.column(boxes, "bounding_box.yWorld"), 0)
    return tuple(map(Note, texts, x_nm.tolist(), y_nm.tolist()))
