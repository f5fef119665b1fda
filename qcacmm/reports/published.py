"""Reads the figures of other people's designs, from a CSV file with a row for each."""

import re
from typing import Any

from qcacmm import limits
from qcacmm.analysis.metrics import usual_cost
from qcacmm.errors import QcacmmError, quote
from qcacmm.formats.files import PathLike, read_text
from qcacmm.formats.numbers import parse_number
from qcacmm.formats.tables import Row, Table, parse_table
from qcacmm.reports.columns import COLUMNS
from qcacmm.reports.comparison import Survey

_NAME = "layout"
_RESERVED = "findings"
_KINDS = {column.key: column.kind for column in COLUMNS}
_OTHER_TITLES = {
    _NAME: [_NAME, "name", "design"],
    "cells": ["cell count"],
    "crossing_kinds": ["crossing type", "crossover type"],
    "clock_scheme": ["clocking scheme"],
    "smallest_zone_cells": ["smallest zone"],
    "area_um2": [f"area ({micro}m{square})" for micro in "u\N{MICRO SIGN}" for square in ("2", "^2", "²")],
    "latency_fractional_cycles": ["latency", "delay", "delay (cycles)"],
}
_KEYS = {
    **{column.title: column.key for column in COLUMNS if column.title.replace(" ", "_") != column.key},
    **{title: key for key, titles in _OTHER_TITLES.items() for title in titles},
    **{key: key for key in _KINDS},
}
"""The key of each title that a column may have. The table's reader takes a space for an underscore."""

_NOT_GIVEN = {"", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?", "n/a", "na", "#n/a"}
_LARGEST = 1e30
_THOUSANDS = re.compile(r"[1-9]\d{0,2}[,.]\d{3}")
_DECIMAL_COMMA = re.compile(r"\d*,\d+")


def read_published(path: PathLike) -> list[Survey]:
    """Return the designs of a file. Columns that are not ours are kept as text, and a missing cost is worked out."""
    table = parse_table(read_text(path), path, _KEYS)
    limits.check("rows", len(table.rows), limits.PUBLISHED_ROWS, source=str(path))
    limits.check("columns", len(table.header), limits.PUBLISHED_COLUMNS, source=str(path))
    keys = [_KEYS.get(title) or _one_line(title) for title in table.header]
    if _NAME not in keys and keys[0] not in _KINDS:
        keys[0] = _NAME
    if _RESERVED in keys:
        raise QcacmmError(f"{_RESERVED} are for layouts; use another title", path, table.line)
    for place, key in enumerate(keys):
        if key and key in keys[:place]:
            problem = (
                f"the columns {quote(table.header[keys.index(key)])} and {quote(table.header[place])} are the same"
            )
            raise QcacmmError(f"{problem}; leave one out", path, table.line)
    cells = [cell for row in table.rows for cell in row.cells]
    has_decimal_commas = any(_DECIMAL_COMMA.fullmatch(cell) and not _THOUSANDS.fullmatch(cell) for cell in cells)
    rows = [row for row in table.rows if not _NOT_GIVEN.issuperset(map(str.casefold, row.cells))]
    return [_read_row(table, keys, row, has_decimal_commas) for row in rows]


def _read_row(table: Table, keys: list[str], row: Row, has_decimal_commas: bool) -> Survey:
    values: dict[str, Any] = dict.fromkeys(_KINDS)
    for title, key, cell in zip(table.header, keys, row.cells):
        if cell.casefold() in _NOT_GIVEN:
            continue
        if not key:
            raise QcacmmError(f"{quote(cell)} stands in a column that has no title", table.path, row.line)
        kind = _KINDS.get(key, str)
        if kind is str:
            values[key] = _one_line(cell)
        elif problem := _number_problem(cell, kind, has_decimal_commas):
            raise QcacmmError(f"{title} is {quote(cell)}; {problem}", table.path, row.line)
        else:
            values[key] = kind(parse_number(cell))
    cycles = values["latency_cycles"]
    if values["latency_fractional_cycles"] is None:
        # A paper has one latency, which counts quarters.
        values |= {"latency_fractional_cycles": cycles, "latency_cycles": None}
    elif cycles is not None and cycles.is_integer():
        values["latency_cycles"] = int(cycles)
    if values["cost"] is None:
        terms = "majority_gates", "inverters", "crossings", "latency_fractional_cycles"
        values["cost"] = usual_cost(*(values[key] for key in terms))
    values["remarks"] = (values["remarks"],) if values["remarks"] else ()
    return Survey(values.pop(_NAME, f"{table.path}:{row.line}"), values)


def _number_problem(cell: str, kind: type, has_decimal_commas: bool) -> str:
    """Return what keeps a cell from being a number of its kind, or nothing."""
    number = parse_number(cell)
    if not 0 <= number < _LARGEST:
        return "give a number of 0 or more without its unit, or leave it empty"
    if _THOUSANDS.fullmatch(cell) and (kind is int or ("," in cell and not has_decimal_commas)):
        return "that may be thousands or a fraction, so write no mark between thousands, and a fraction with a point"
    return "give a whole number" if kind is int and not number.is_integer() else ""


def _one_line(text: str) -> str:
    """Return text with spaces for its line ends and control characters, which would break a table's rows."""
    return " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
