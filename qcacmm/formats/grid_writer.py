"""Writing a layout as a text grid.

Every word is two letters wide, and the names of pins follow their row. So no cell's text depends on another row.
"""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from qcacmm.errors import QcacmmError
from qcacmm.formats import grid_kinds, grid_order
from qcacmm.formats.authorship import GRID_TITLE
from qcacmm.formats.grid_fit import Fit, fit_grid
from qcacmm.formats.grid_kinds import Kind, format_facts
from qcacmm.formats.grid_legend import PLAIN_LETTER, Sorting, choose_letters, sort_cells
from qcacmm.formats.grid_map import ENTRIES_MARK, ODD_MARK, PIN_MARK
from qcacmm.formats.grid_pins import format_pins
from qcacmm.formats.grid_reader import parse_grid, usual_layers
from qcacmm.formats.grid_text import format_numbers, format_text, format_texts
from qcacmm.model.cells import ZONES, present_dots
from qcacmm.model.layout import Array, Function, Layout
from qcacmm.model.maps import EMPTY_SITE, LAYER_BAR

_KEY = "# . is no cell, c2 a cell in zone 2, + and - are fixed. Inputs >0 and outputs 0> are named after their row."
_LISTS_KEY = "# The order of the cells in a .qca file, and any saved charges. No edit needs to touch these."
_WORD_WIDTH = 2


def format_grid(layout: Layout) -> str:
    """Return a layout as a text grid. It is read back first, and refused if anything differs."""
    layout = _as_saved(layout)
    fit = fit_grid(layout)
    sorting = sort_cells(layout.cells, fit)
    letters = choose_letters(sorting)
    paragraphs = [
        [GRID_TITLE, _KEY, *_format_head(layout, fit, sorting.plain), *_format_legend(letters, sorting.plain)],
        list(_format_map(layout, fit, sorting, letters)),
        [*format_pins(layout), *_format_notes(layout)],
        _format_lists(layout, fit, sorting.plain),
    ]
    text = "\n\n".join("\n".join(lines) for lines in paragraphs if lines) + "\n"
    _require_round_trip(layout, text)
    return text


def _as_saved(layout: Layout) -> Layout:
    """Return a layout as any file holds it: layer by layer, and with nothing for a dot that is missing."""
    cells = layout.cells.copy()
    absent = ~present_dots(cells)
    cells["dots_nm"][absent] = 0
    cells["charges_c"][absent] = 0
    return layout.with_cells(cells)


def _format_head(layout: Layout, fit: Fit, plain: Kind) -> Iterator[str]:
    pitch_nm, origin_nm = fit.lattice
    shape = format_facts(plain, grid_kinds.standard_kind(pitch_nm))
    yield f"[layout] pitch={format_numbers(pitch_nm)} origin={format_numbers(*origin_nm)} {shape}".rstrip()
    if layout.layers != usual_layers(len(layout.layers) or 1):
        yield f"layers: {format_texts(layout.layers)}".rstrip()


def _format_legend(letters: dict[Kind, str], plain: Kind) -> Iterator[str]:
    built_in = grid_kinds.built_in_kinds(plain)
    for kind, letter in sorted(letters.items(), key=lambda pair: pair[1]):
        facts = format_facts(kind, plain if letter.isalpha() else built_in[letter])
        if facts and letter != PLAIN_LETTER:
            yield f"{letter}: {facts}"


def _format_word(kind: Kind, letter: str, zone: int) -> str:
    if kind.function == Function.INPUT:
        return f"{PIN_MARK}{zone}"
    if kind.function == Function.OUTPUT:
        return f"{zone}{PIN_MARK}"
    if kind.function == Function.FIXED and letter != ODD_MARK and zone == 0:
        return letter.rjust(_WORD_WIDTH)
    return f"{letter}{zone}"


def _format_map(layout: Layout, fit: Fit, sorting: Sorting, letters: dict[Kind, str]) -> Iterator[str]:
    if not layout.layers:
        return
    cells = layout.cells
    columns, rows = fit.places.T
    words = [_format_word(kind, letters.get(kind, ODD_MARK), zone) for kind in sorting.kinds for zone in range(ZONES)]
    shape = (rows.max(initial=0) + 1, len(layout.layers), columns.max(initial=0) + 1)
    sites = np.full(shape, f"{EMPTY_SITE:>{_WORD_WIDTH}} ".encode())
    spaced = np.array([f"{word} " for word in words], sites.dtype)
    sites[rows, cells["layer"], columns] = spaced[sorting.choices * ZONES + cells["zone"]]
    entries = _format_entries(layout, fit, sorting, letters)
    for row, layers in enumerate(sites):
        text = f"{LAYER_BAR} ".join(layer.tobytes().decode() for layer in layers)
        yield f"{text} {ENTRIES_MARK} {' '.join(entries[row])}" if row in entries else text.rstrip()


def _format_entries(layout: Layout, fit: Fit, sorting: Sorting, letters: dict[Kind, str]) -> dict[int, list[str]]:
    """Return, for each row, the entries of its cells that have no letter."""
    names = {cell: name for name, cell in layout.pins.items()}
    columns, rows = fit.places.T
    lettered = np.array([kind in letters for kind in sorting.kinds], bool)
    marked = np.flatnonzero(~lettered[sorting.choices])
    from_the_left = np.lexsort((columns[marked], layout.cells["layer"][marked]))
    entries = defaultdict(list)
    for cell in marked[from_the_left].tolist():
        kind = sorting.kinds[sorting.choices[cell]]
        if cell in names:
            facts = format_facts(kind, sorting.plain._replace(function=kind.function, label=names[cell]))
            entry = format_text(names[cell]) + (f"({facts})" if facts else "")
        else:
            entry = f"({format_facts(kind, sorting.plain)})"
        entries[int(rows[cell])].append(entry)
    return entries


def _format_notes(layout: Layout) -> Iterator[str]:
    for note in layout.notes:
        yield f"note {format_numbers(note.x_nm, note.y_nm)}: {format_text(note.text)}"


def _format_lists(layout: Layout, fit: Fit, plain: Kind) -> list[str]:
    cells = layout.cells
    sites = fit.lattice.site_numbers(fit.places)
    unusual = ((cells["charges_c"] != plain.charges_c) & present_dots(cells)).any(axis=1)
    charged = unusual & (cells["function"] != Function.FIXED)
    lines = []
    for layer in range(len(layout.layers)):
        in_layer = cells["layer"] == layer
        if order := grid_order.format_order(sites[in_layer]):
            lines.append(f"order {layer}: {order}")
        listed = in_layer & charged
        if saved := grid_order.format_saved(sites[listed].tolist(), cells["charges_c"][listed].tolist()):
            lines.append(f"saved {layer}: {saved}")
    return [_LISTS_KEY, *lines] if lines else []


def _require_round_trip(layout: Layout, text: str) -> None:
    try:
        loss = _first_difference(layout, parse_grid([text], ""))
    except QcacmmError as error:
        loss = str(error)
    if loss:
        raise QcacmmError(f"it cannot be written as a text grid: {loss}; keep it as a .qca file", layout.source)


def _first_difference(layout: Layout, again: Layout) -> str:
    if len(again.cells) != len(layout.cells):
        return "the number of its cells would change"
    for field in layout.cells.dtype.names or ():
        differing: Array = np.argwhere(layout.cells[field] != again.cells[field])
        if len(differing):
            return f"{field} of the cell at {layout.site(differing[0, 0])} would change"
    for name in "layers", "buses", "notes":
        if getattr(layout, name) != getattr(again, name):
            return f"its {name} would change"
    return ""
