"""The `[TYPE:BUS_LAYOUT]` section, which layouts and saved results share."""

from collections.abc import Sequence

from qcacmm.errors import quote
from qcacmm.formats.sections import BARE, Document
from qcacmm.model.layout import Bus, Function


def read_buses(document: Document, pins: dict[Function, int]) -> tuple[Bus, ...]:
    """Read the buses, given the number of inputs and of outputs."""
    sections = document.find("TYPE:BUS")
    kinds = {str(int(function)): int(function) for function in pins}
    functions = document.choices(document.column(sections, "bus_function"), kinds)
    data = document.child(sections, "BUS_DATA").tolist()
    lines: dict[int, list[int]] = {section: [] for section in data if section >= 0}
    for owner, line in zip(*(values.tolist() for values in document.owners(BARE))):
        lines.get(owner, []).append(line)
    buses = []
    for name, function, section in zip(document.texts(document.column(sections, "pszName")), functions, data):
        kind, members = Function(function), []
        for line in lines.get(section, []):
            for word in document.text_at(line).split():
                if not (word.isdecimal() and len(word) < 10 and int(word) < pins[kind]):
                    count = f"{pins[kind]} {kind.name.lower()}s, counted from 0"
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
