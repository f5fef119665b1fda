"""The `[TYPE:BUS_LAYOUT]` section, which layouts and saved results share."""

from collections import defaultdict
from collections.abc import Sequence

from qcacmm.errors import quote
from qcacmm.formats.sections import BARE, Document
from qcacmm.model.layout import Array, Bus, Function

PIN_FUNCTIONS = {str(int(function)): int(function) for function in (Function.INPUT, Function.OUTPUT)}
"""How a file says whether a bus or a trace is of inputs or of outputs."""

_MOST_DIGITS = 9


def read_buses(document: Document, functions: Array) -> tuple[Bus, ...]:
    """Read the buses, given the function of every cell or signal."""
    sections = document.find("TYPE:BUS")
    names = document.texts(document.column(sections, "pszName"))
    kinds = document.choices(document.column(sections, "bus_function"), PIN_FUNCTIONS)
    data_sections = document.child(sections, "BUS_DATA").tolist()
    pin_counts = {kind: int((functions == kind).sum()) for kind in PIN_FUNCTIONS.values()}

    lines_in = defaultdict(list)
    owners, lines = document.owners(BARE)
    for owner, line in zip(owners.tolist(), lines.tolist()):
        if owner >= 0:
            lines_in[owner].append(line)

    buses = []
    for name, kind, section in zip(names, map(Function, kinds.tolist()), data_sections):
        members = []
        for line in lines_in[section]:
            for word in document.text_at(line).split():
                if not (word.isdecimal() and len(word) <= _MOST_DIGITS and int(word) < pin_counts[kind]):
                    count = f"{pin_counts[kind]} {kind.name.lower()}s, counted from 0"
                    document.fail(line, f"bus {quote(name)} lists pin {quote(word)}, but there are {count}")
                members.append(int(word))
        if members:
            buses.append(Bus(name, kind, tuple(members)))
    return tuple(buses)


def format_buses(buses: Sequence[Bus]) -> str:
    parts = [
        f"[TYPE:BUS]\npszName={bus.name}\nbus_function={int(bus.function)}\n"
        f"[BUS_DATA]\n{' '.join(map(str, bus.members))}\n[#BUS_DATA]\n[#TYPE:BUS]\n"
        for bus in buses
    ]
    return f"[TYPE:BUS_LAYOUT]\n{''.join(parts)}[#TYPE:BUS_LAYOUT]\n"
