"""The lines of a text grid that name pins: the order of the inputs and the outputs, and the buses."""

from collections.abc import Iterator, Sequence

import numpy as np

from qcacmm.errors import listing, quote
from qcacmm.formats.grid_lines import Statement
from qcacmm.formats.grid_text import Line, format_text, format_texts
from qcacmm.model.layout import Array, Bus, Function, Layout

PIN_KEYWORDS = {Function.INPUT: "inputs", Function.OUTPUT: "outputs"}
_NAMES_IN_MESSAGE = 20


def format_pins(layout: Layout) -> Iterator[str]:
    names = {Function.INPUT: layout.input_names, Function.OUTPUT: layout.output_names}
    for function, keyword in PIN_KEYWORDS.items():
        if names[function]:
            yield f"{keyword}: {format_texts(names[function])}"
    for bus in layout.buses:
        members = [names[bus.function][member] for member in bus.members]
        yield f"bus {format_text(bus.name)}: {format_texts(members)}"


def order_pins(
    order: Array, cells: Array, pins: dict[str, int], function: Function, statements: Sequence[Statement]
) -> None:
    """Swap the inputs or the outputs among their places in `order`, so that the listed ones come first, as listed."""
    noun = function.name.lower()
    listed: dict[int, Line] = {}
    for _, line in statements:
        for name in line.as_texts():
            cell = _find_pin(name, pins, line)
            if cells["function"][cell] != function:
                line.fail(f"{quote(name)} is no {noun} in the map; write NAME>0 for an input and 0>NAME for an output")
            if cell in listed:
                line.fail(f"the {noun} {quote(name)} is listed twice")
            if listed and cells["layer"][cell] < cells["layer"][next(reversed(listed))]:
                line.fail(f"{quote(name)} must come before the {noun}s on higher layers, as QCADesigner lists them")
            listed[cell] = line
    places = np.flatnonzero(cells["function"][order] == function)
    wanted = [*listed, *(cell for cell in order[places].tolist() if cell not in listed)]
    order[places] = sorted(wanted, key=cells["layer"].__getitem__)


def parse_buses(order: Array, cells: Array, pins: dict[str, int], statements: Sequence[Statement]) -> tuple[Bus, ...]:
    """Return the buses, for cells that will stand in `order`."""
    functions = cells["function"]
    members = np.zeros(len(cells), int)
    for function in PIN_KEYWORDS:
        in_order = order[functions[order] == function]
        members[in_order] = np.arange(len(in_order))
    buses = []
    for subject, line in statements:
        names = subject.as_texts()
        if len(names) != 1:
            line.fail("a bus has one name; put it in quotes if it holds a space")
        bus_cells = [_find_pin(name, pins, line) for name in line.as_texts()]
        kinds = set(functions[bus_cells].tolist())
        if len(kinds) != 1:
            line.fail(f"the bus {quote(names[0])} must list some inputs or some outputs, and not both")
        buses.append(Bus(names[0], Function(kinds.pop()), tuple(members[bus_cells].tolist())))
    return tuple(buses)


def _find_pin(name: str, pins: dict[str, int], line: Line) -> int:
    if name not in pins:
        placed = listing(pins, _NAMES_IN_MESSAGE) or "none"
        line.fail(f"the pin {quote(name)} is not in the map; place it, or take it off this line. The map has {placed}")
    return pins[name]
