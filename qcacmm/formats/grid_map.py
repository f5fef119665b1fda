"""The map of a text grid: the word for each site, and the entries that follow a row's colon."""

import re
from array import array
from typing import NamedTuple

import numpy as np

from qcacmm import limits
from qcacmm.errors import counted, quote
from qcacmm.formats.grid_text import BRACKETED, TEXT, Line
from qcacmm.model.cells import ZONES, Array, Function
from qcacmm.model.maps import EMPTY_SITE, LAYER_BAR, split_row

ODD_MARK = "*"
PIN_MARK = ">"
ENTRIES_MARK = ":"

_NAME = r'(?P<name>[^\W\d][^\s>"(),=#]*)?'
_ZONE = r"(?P<zone>[0-9]{1,9})"
_TIMED = re.compile(r"(?P<letter>[A-Za-z])(?P<time>-?[0-9]{1,9})")
_ZONED = (
    (re.compile(rf"(?P<letter>[+-]){_ZONE}?"), Function.FIXED),
    (re.compile(rf"(?P<letter>\*)?{_ZONE}"), Function.NORMAL),
    (re.compile(rf"{_NAME}>{_ZONE}"), Function.INPUT),
    (re.compile(rf"{_ZONE}>{_NAME}"), Function.OUTPUT),
)
_ZONE_DIGITS = [str(zone) for zone in range(ZONES)]
_ENTRY = re.compile(rf"(?P<name>{TEXT})?(?:{BRACKETED})?")
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}", "--")
_WORDS_HELP = "write . for no cell, 2 or c2 for a cell in zone 2, + or -, a>0 for an input or 2>y for an output"


class Word(NamedTuple):
    """What a word says of its cell. `letter` chooses its kind, and `name` is a pin's."""

    zone: int
    function: Function = Function.NORMAL
    letter: str = ""
    name: str = ""

    @property
    def is_pin(self) -> bool:
        return self.function in (Function.INPUT, Function.OUTPUT)

    @property
    def takes_entry(self) -> bool:
        return self.letter == ODD_MARK or (self.is_pin and not self.name)


class Entry(NamedTuple):
    """A pin's name, or facts in brackets, or both."""

    name: str | None
    facts: dict[str, Line]


def is_word(text: str) -> bool:
    return text == EMPTY_SITE or bool(_TIMED.fullmatch(text)) or any(form.fullmatch(text) for form, _ in _ZONED)


def parse_word(word: Line) -> Word:
    text = word.text.translate(_DASHES) if word.text[0] in "\N{MINUS SIGN}\N{EN DASH}" else word.text
    if match := _TIMED.fullmatch(text):
        return Word(int(match["time"]) % ZONES, letter=match["letter"].lower())
    for form, function in _ZONED:
        if match := form.fullmatch(text):
            parts = match.groupdict("")
            zone = parts["zone"] or "0"
            if zone not in _ZONE_DIGITS:
                word.fail(f"{quote(word.text)} has the zone {zone}; use 0 to {ZONES - 1}, and a space between cells")
            return Word(int(zone), function, parts.get("letter", ""), parts.get("name", ""))
    word.fail(f"{quote(word.text)} is no word of a text grid; {_WORDS_HELP}")


def parse_entries(line: Line) -> list[Entry]:
    entries = []
    for match in line.scan(_ENTRY, "a pin's name, or facts in brackets"):
        name = line.part(match["name"]).as_text() if match["name"] else None
        entries.append(Entry(name, line.part(match["facts"] or "").as_facts()))
    return entries


class Spots(NamedTuple):
    """The cells of a map as it is read, row by row. `codes` index the map's `words`."""

    columns: Array
    rows: Array
    layers: Array
    codes: Array


class _Shape(NamedTuple):
    """The size of the first row that has a cell."""

    sites: int
    layers: int
    line_number: int


class Map(dict[str, int]):
    """Collects rows. As a dict, it gives each word's place in `words`, so that each different word is parsed once.

    `tails` has what follows the colon in each row.
    """

    def __init__(self) -> None:
        super().__init__({EMPTY_SITE: 0})
        self.words = [Word(0)]
        self.tails: list[Line] = []
        self.layer_count = 0
        self._shape: _Shape | None = None
        self._codes = array("i")
        self._rows_and_layers = array("i")
        self._sites = 0

    def __missing__(self, text: str) -> int:
        self.words.append(parse_word(self.tails[-1].part(text)))
        self[text] = len(self.words) - 1
        return self[text]

    def add_row(self, line: Line) -> None:
        row, _, tail = line.text.partition(ENTRIES_MARK)
        self.tails.append(line.part(tail))
        limits.check("layers in a text grid", row.count(LAYER_BAR) + 1, limits.GRID_LAYERS, source=line.source)
        parts = split_row(row)
        self.layer_count = max(self.layer_count, len(parts))
        self._sites += sum(map(len, parts))
        limits.check("sites in a text grid", self._sites, limits.GRID_SITES, source=line.source)
        for layer, words in enumerate(parts):
            if not words:
                line.fail(f"layer {layer} of this row is blank; write . for no cell, and | only between layers")
            # Where there are only dots, a miscount moves no cell.
            if words.count(EMPTY_SITE) < len(words):
                self._codes.extend(map(self.__getitem__, words))
                self._require_shape(line, layer, _Shape(len(words), len(parts), line.number))
                self._rows_and_layers.extend((len(self.tails) - 1, layer))

    def _require_shape(self, line: Line, layer: int, shape: _Shape) -> None:
        first = self._shape = self._shape or shape
        if shape.layers != first.layers:
            line.fail(f"this row has {counted(shape.layers, 'layer')}, but line {first.line_number} has {first.layers}")
        if shape.sites != first.sites:
            where = f"layer {layer} of this row" if shape.layers > 1 else "this row"
            counts = f"{counted(shape.sites, 'site')}, but line {first.line_number} has {first.sites}"
            line.fail(f"{where} has {counts}; write . for each empty site")

    def spots(self) -> Spots:
        codes = np.asarray(self._codes)
        places = np.flatnonzero(codes)
        parts, columns = np.divmod(places, self._shape.sites if self._shape else 1)
        rows, layers = np.asarray(self._rows_and_layers).reshape(-1, 2)[parts].T
        return Spots(columns, rows, layers, codes[places])
