"""Tables of bits under a header of pin and bus names: truth tables, sequences and CSV stimuli."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qcacmm.errors import QcacmmError, listing, quote
from qcacmm.formats.directives import parse_directives
from qcacmm.formats.files import PathLike, read_text
from qcacmm.formats.numbers import parse_truth
from qcacmm.formats.tables import Table, column_of, parse_table
from qcacmm.model.checks import TruthTable
from qcacmm.model.layout import Array, Bus, Function, HasLayout, Layout, layout_of, name_pins
from qcacmm.model.signals import UNKNOWN, Traces

_DONT_CARE = {"x", "-", "?", "*", "d", "dc", "\N{EN DASH}", "\N{EM DASH}"}
_VALUE = re.compile(r"(0b)?[01x?_ -]+|0x[0-9a-f]+|[0-9]+([.,]0+)?")
_UNIT = re.compile(r"-?|[(\[].*[)\]]")
_ORDER_COLUMNS = {"cycle", "step", "time"}
_INDEX_COLUMNS = {"", "#", "no", "no.", "row", "index", "vector"}


class Pins(NamedTuple):
    inputs: Sequence[str]
    outputs: Sequence[str]
    buses: Sequence[Bus]

    @property
    def columns(self) -> dict[str, list[str]]:
        """The pins behind each name that a header may use. A pin hides a bus of its name."""
        words = {bus.name: self._members(bus) for bus in self.buses if bus.name}
        return words | {name: [name] for name in (*self.inputs, *self.outputs)}

    @property
    def output_buses(self) -> dict[str, list[str]]:
        return {bus.name: self._members(bus) for bus in self.buses if bus.name and bus.function == Function.OUTPUT}

    def _members(self, bus: Bus) -> list[str]:
        names = self.inputs if bus.function == Function.INPUT else self.outputs
        return [names[member] for member in bus.members]


def pins_of(circuit: Layout | HasLayout | Traces) -> Pins:
    if isinstance(circuit, Traces):
        inputs = [signal.name for signal in circuit.signals if signal.function == Function.INPUT]
        outputs = [signal.name for signal in circuit.signals if signal.function == Function.OUTPUT]
        return Pins(inputs, outputs, circuit.buses)
    layout = layout_of(circuit, "a Layout, a Circuit or Traces")
    return Pins(layout.input_names, layout.output_names, layout.buses)


def read_truth_table(
    path: PathLike, circuit: Layout | HasLayout | Traces, *, sequence: bool | None = None
) -> TruthTable:
    """Read the bits expected of a circuit. Every input needs a column; outputs without one are not checked.

    Unless `sequence` says otherwise, a table is a sequence if it has a cycle, step or time column, or if a vector is
    repeated with other outputs.
    """
    text = read_text(path)
    pins = pins_of(circuit)
    table, bits = parse_bits(text, path, pins, loose_inputs=True)
    outputs = tuple(name for name in pins.outputs if name in bits)
    if not any((bits[name] != UNKNOWN).any() for name in outputs):
        raise QcacmmError(f"the table expects nothing of any output ({listing(pins.outputs, 12)})", path, table.line)
    given = np.array([bits[name] for name in pins.inputs], np.int8).reshape(-1, len(table.rows)).T
    wanted = np.array([bits[name] for name in outputs], np.int8).T
    reason = "as asked"
    if sequence is None:
        sequence, reason = _detect_sequence(table, pins, given, wanted)
    directives = parse_directives(text, path)
    return TruthTable(
        tuple(pins.inputs),
        outputs,
        given,
        wanted,
        sequence,
        source=str(path),
        reason=reason,
        lines=tuple(row.line for row in table.rows),
        hold=directives.hold,
        latency=directives.latency,
    )


def _detect_sequence(table: Table, pins: Pins, inputs: Array, outputs: Array) -> tuple[bool, str]:
    """Tell whether the order of the rows matters, and why."""
    columns = pins.columns
    for name in table.header:
        if name.lower() in _ORDER_COLUMNS and name not in columns:
            return True, f"since it has a column {quote(name)}"
    reason = ""
    firsts: dict[bytes, int] = {}
    for row, vector in enumerate(inputs):
        first = firsts.setdefault(vector.tobytes(), row)
        if first == row:
            continue
        repeat = f"line {table.rows[row].line} repeats the inputs of line {table.rows[first].line}"
        if (outputs[row] != outputs[first]).any():
            return True, f"since {repeat} with other outputs"
        reason = reason or f"although {repeat}; use --sequence if the order matters"
    return False, reason


def parse_bits(text: str, path: PathLike, pins: Pins, *, loose_inputs: bool) -> tuple[Table, dict[str, Array]]:
    """Return a table, and the bits of each pin that it has a column for. `loose_inputs` may be don't-cares."""
    columns = pins.columns
    table = parse_table(text, path, columns)
    # A header may repeat a label just as the layout does.
    numbered = name_pins(table.header, 0)
    header = [new if old and new in columns else old for old, new in zip(table.header, numbered)]
    table = table._replace(header=header)
    if len(table.rows) > 1 and all(map(_UNIT.fullmatch, table.rows[0].cells)):
        del table.rows[0]
    bits: dict[str, Array] = {}
    inputs = set(pins.inputs)
    for place, name in enumerate(table.header):
        if name in columns:
            is_input = columns[name][0] in inputs
            values = _parse_column(
                table, name, len(columns[name]), loose=loose_inputs or not is_input, blank=not is_input
            )
            for pin, column in zip(columns[name], values.T):
                if pin in bits and (bits[pin] != column).any():
                    row = table.rows[int((bits[pin] != column).argmax())]
                    raise QcacmmError(f"two columns disagree on {quote(pin)}", path, row.line)
                bits[pin] = column
        elif _looks_like_a_pin(name, [row.cells[place] for row in table.rows]):
            raise QcacmmError(
                f"column {quote(name)} is no pin or bus; the names are {listing(columns, 20)}", path, table.line
            )
    if missing := [name for name in pins.inputs if name not in bits]:
        raise QcacmmError(f"the input {quote(missing[0])} has no column", path, table.line)
    return table, bits


def _looks_like_a_pin(name: str, cells: list[str]) -> bool:
    """Tell a misspelt pin, which must not go unchecked, from a column of remarks or row numbers."""
    if name.lower() in _ORDER_COLUMNS | _INDEX_COLUMNS or name.startswith("Unnamed"):
        return False
    filled = [cell.lower() for cell in cells if cell and cell.lower() not in _DONT_CARE]
    values = [cell for cell in filled if _VALUE.fullmatch(cell) or parse_truth(cell) is not None]
    return any(cells) and len(values) >= len(filled) / 2


def _parse_column(table: Table, name: str, width: int, *, loose: bool, blank: bool) -> Array:
    """Return a column as bits shaped (rows, width). `loose` allows don't-cares, and `blank` an empty cell as one."""
    cells = column_of(table, name)
    all_bits = re.compile(rf"(?!0x)[01x]{{{width}}}")
    binary = width > 1 and any(all_bits.fullmatch(text.lower()) for _, text in cells)
    words: dict[str, list[int]] = {}
    for line, text in cells:
        if text not in words:
            word = _parse_word(text.lower(), width, binary) if text or blank else None
            if binary and 1 < len(text) < width and not text.strip("01"):
                problem = f"among {width}-bit strings: a spreadsheet may have dropped its leading zeros; write 0b{text}"
                raise QcacmmError(f"{name} is {quote(text)} {problem}", table.path, line)
            if word is None or (UNKNOWN in word and not loose):
                wanted = "0 or 1" if width == 1 else f"a number below 2^{width}, such as 2, 0x2 or 0b10"
                if loose:
                    wanted += ", or x for a don't-care"
                raise QcacmmError(f"{name} is {quote(text)}; use {wanted}", table.path, line)
            words[text] = word
    return np.array([words[text] for _, text in cells], np.int8)


def _parse_word(text: str, width: int, binary: bool) -> list[int] | None:
    """Return the bits of a cell, or None. In a `binary` column, 0x1 is three bits and no hexadecimal number."""
    if not text or text in _DONT_CARE:
        return [UNKNOWN] * width
    truth = parse_truth(text)
    if truth is not None and (width == 1 or len(text) != width):
        return [0] * (width - 1) + [int(truth)]
    digits = text.removeprefix("0b")
    is_hexadecimal = not binary and re.fullmatch(r"0x[01]+", text)
    # A number with as many decimal digits as the bus has bits is too large for it, so such a string is binary.
    fits = len(digits) == width or (text.startswith("0b") and len(digits) < width)
    if fits and not is_hexadecimal and re.fullmatch(r"[01x?-]+", digits):
        return [int(digit) if digit in "01" else UNKNOWN for digit in digits.rjust(width, "0")]
    number = re.fullmatch(r"0x(?P<hexadecimal>[0-9a-f]+)|(?P<decimal>[1-9][0-9]{0,1000})(?:[.,]0{1,2})?", text)
    if not number:
        return None
    value = int(number["hexadecimal"], 16) if number["hexadecimal"] else int(number["decimal"])
    if value.bit_length() > width:
        return None
    return [int(digit) for digit in f"{value:0{width}b}"]
