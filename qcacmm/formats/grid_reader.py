"""Reading a layout from a text grid."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from qcacmm import limits
from qcacmm.errors import counted, quote
from qcacmm.formats import grid_kinds, grid_order, grid_pins
from qcacmm.formats.cell_checks import find_coincident
from qcacmm.formats.grid_fit import USUAL_MARGIN_SITES, Lattice
from qcacmm.formats.grid_kinds import Kind
from qcacmm.formats.grid_lines import GridLines, Statement
from qcacmm.formats.grid_map import Entry, Map, Spots, Word, parse_entries
from qcacmm.formats.grid_text import Line
from qcacmm.model.cells import STANDARD_PITCH_NM, present_dots, site_of
from qcacmm.model.layout import Array, Function, Layout, Note
from qcacmm.model.readonly import freeze
from qcacmm.model.tile_facts import TILE_FACTS


def parse_grid(chunks: Iterable[str], source: str) -> Layout:
    """Return the layout that the text in `chunks` draws."""
    lines = GridLines(chunks, source)
    statements = lines.statements
    lattice, plain = _parse_head(lines.head)
    spots = lines.map.spots()
    limits.check("cells", len(spots.codes), limits.CELLS, source=source)
    places = np.stack([spots.columns, spots.rows], axis=1)

    kinds = _KindsOfCells(lines.map, spots, plain, _parse_legend(lines.legend, plain))
    cells = grid_kinds.build_cells(kinds.kinds, kinds.choices, lattice.sites_nm(places))
    cells["layer"] = spots.layers
    cells["zone"] = np.array([word.zone for word in lines.map.words])[spots.codes]
    _require_apart(cells, spots.rows, lines.map.tails)

    sites = lattice.site_numbers(places)
    _restore_charges(cells, sites, statements["saved"])
    order = _file_order(cells, sites, statements["order"])
    for function, keyword in grid_pins.PIN_KEYWORDS.items():
        grid_pins.order_pins(order, cells, kinds.pins, function, statements[keyword])
    return Layout(
        freeze(cells[order]),
        _parse_layers(statements["layers"], lines.map.layer_count),
        grid_pins.parse_buses(order, cells, kinds.pins, statements["bus"]),
        tuple(map(_parse_note, statements["note"])),
        source,
    )


def usual_layers(count: int) -> tuple[str, ...]:
    """Return the names that layers have unless a grid gives others."""
    return tuple(f"Layer {layer}" if layer else "Main Cell Layer" for layer in range(count))


def _parse_head(head: Line | None) -> tuple[Lattice, Kind]:
    """Return the sites of the map, and its plain kind of cell."""
    facts = head.as_facts() if head else {}
    # A tile's facts tell the generator how to use it, and mean nothing in a layout.
    facts = {key: value for key, value in facts.items() if key not in TILE_FACTS}
    grid_kinds.require_known(facts, ("pitch", "origin", *grid_kinds.SHAPE_FACTS))
    pitch_nm = STANDARD_PITCH_NM
    if "pitch" in facts:
        pitch_nm = facts.pop("pitch").as_number("pitch", limits.LEAST_PITCH_NM, limits.MOST_PITCH_NM)
    origin_nm: tuple[float, ...] = (USUAL_MARGIN_SITES * pitch_nm,) * 2
    if "origin" in facts:
        origin_nm = facts.pop("origin").as_numbers("origin", [2], "x,y in nm")
    return Lattice(pitch_nm, origin_nm), grid_kinds.apply_facts(grid_kinds.standard_kind(pitch_nm), facts)


def _parse_legend(legend: dict[str, Line], plain: Kind) -> dict[str, Kind]:
    kinds = grid_kinds.built_in_kinds(plain)
    for letter, line in legend.items():
        base = plain if letter.isalpha() else kinds[letter]
        kinds[letter] = grid_kinds.apply_facts(base, line.as_facts())
    return kinds


class _KindsOfCells:
    """`choices` has each cell's place in `kinds`, and `pins` the cell of each name."""

    def __init__(self, rows: Map, spots: Spots, plain: Kind, legend: dict[str, Kind]) -> None:
        self.kinds = [legend.get(word.letter, plain) for word in rows.words]
        self.choices = spots.codes.copy()
        self.pins: dict[str, int] = {}
        self._plain = plain
        self._pin_lines: dict[str, int] = {}

        special = np.array([word.is_pin or word.takes_entry for word in rows.words])
        words_by_row: dict[int, dict[int, Word]] = defaultdict(dict)
        for cell in np.flatnonzero(special[spots.codes]).tolist():
            words_by_row[int(spots.rows[cell])][cell] = rows.words[spots.codes[cell]]
        for row, tail in enumerate(rows.tails):
            if tail.text or row in words_by_row:
                self._add_row(words_by_row[row], tail)

    def _add_row(self, words: dict[int, Word], tail: Line) -> None:
        entries = parse_entries(tail)
        wanted = sum(word.takes_entry for word in words.values())
        if len(entries) != wanted:
            marks = f"this row has {counted(wanted, 'word')} like >0, 0> or *0"
            remedy = "give each its name or (facts) there, from left to right, or name a pin in place: a>0, 0>y"
            tail.fail(f"{marks}, and {len(entries)} named after a colon at its end; {remedy}")
        remaining = iter(entries)
        for cell, word in words.items():
            entry = next(remaining) if word.takes_entry else Entry(word.name, {})
            kind = self._plain
            if word.is_pin:
                kind = kind._replace(function=word.function, label=self._add_pin(entry.name, cell, tail))
            elif entry.name is not None:
                tail.fail(f"the name {quote(entry.name)} falls to a * cell, which takes only (facts)")
            self.choices[cell] = len(self.kinds)
            self.kinds.append(grid_kinds.apply_facts(kind, entry.facts))

    def _add_pin(self, name: str | None, cell: int, line: Line) -> str:
        if not name:
            line.fail('a pin of this row has no name; write NAME(label="") for one without a label')
        if name in self.pins:
            line.fail(f"a second pin is named {quote(name)}; the first is on line {self._pin_lines[name]}")
        self.pins[name] = cell
        self._pin_lines[name] = line.number
        return name


def _require_apart(cells: Array, rows: Array, lines: Sequence[Line]) -> None:
    if pair := find_coincident(cells["x_nm"], cells["y_nm"], cells["layer"]):
        first, second = (lines[rows[cell]] for cell in pair)
        second.fail(f"a cell of this row coincides with one of line {first.number}, at {site_of(cells, pair[0])}")


def _by_layer(
    cells: Array, sites: Array, statements: Sequence[Statement]
) -> Iterator[tuple[Line, dict[grid_order.SiteNumbers, int]]]:
    """Yield each statement's body, with the cells of the layer that it is about."""
    seen: dict[int, Line] = {}
    for subject, body in statements:
        number = subject.as_number("the layer", 0, limits.GRID_LAYERS)
        if not number.is_integer():
            subject.fail(f"the layer is {quote(subject.text)}; layers are whole numbers from 0")
        layer = int(number)
        if layer in seen:
            body.fail(f"line {seen[layer].number} already gives this for layer {layer}")
        seen[layer] = body
        indices = np.flatnonzero(cells["layer"] == layer)
        yield body, dict(zip(zip(*sites[indices].T.tolist()), indices.tolist()))


def _restore_charges(cells: Array, sites: Array, statements: Sequence[Statement]) -> None:
    for line, cells_by_site in _by_layer(cells, sites, statements):
        saved = grid_order.parse_saved(line, cells_by_site)
        # A cell that has since been made a fixed one has its own charges.
        free = [cell for cell in saved if cells["function"][cell] != Function.FIXED]
        charges_c = np.array([saved[cell] for cell in free]).reshape(cells["charges_c"][free].shape)
        cells["charges_c"][free] = np.where(present_dots(cells[free]), charges_c, 0)


def _file_order(cells: Array, sites: Array, statements: Sequence[Statement]) -> Array:
    ranks = np.arange(len(cells))
    for line, cells_by_site in _by_layer(cells, sites, statements):
        listed = grid_order.parse_order(line, cells_by_site)
        ranks[listed] = np.arange(len(listed))
    return np.lexsort((ranks, cells["layer"]))


def _parse_layers(statements: Sequence[Statement], count: int) -> tuple[str, ...]:
    names = [name for _, line in statements for name in line.as_texts()]
    return (*names, *usual_layers(count)[len(names) :])


def _parse_note(statement: Statement) -> Note:
    x_nm, y_nm = statement.subject.as_numbers("the note's place", [2], "x,y in nm")
    texts = statement.body.as_texts()
    if len(texts) != 1:
        statement.body.fail("a note has one text; put it in quotes")
    return Note(texts[0], x_nm, y_nm)
