"""CSV as spreadsheets save it and people type it."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from qcacmm.errors import QcacmmError, listing, quote
from qcacmm.formats.files import PathLike

COMMENT = re.compile(r"#(?!N/A|[A-Z/0]+[!?]|##).*")
"""A comment, but not a spreadsheet's error such as #N/A or #DIV/0!, whose row must not vanish."""

_SEPARATORS = ";\t,| "
_HEADER_LINES = 200
_FORMULA = re.compile(r"[=+\-@\t\r]")


class Table(NamedTuple):
    """A header, and rows of the same width with their line numbers. Known columns have their proper names."""

    path: PathLike
    line: int
    header: list[str]
    rows: list[tuple[int, list[str]]]


def parse_table(text: str, path: PathLike, known: Collection[str]) -> Table:
    """Parse a table whose header is the line that names the most of `known`, whatever its separator and letter case.

    Titles above it, blank rows, rules and lines that start with # are skipped.
    """
    lines, names = text.split("\n"), _Names(known)
    best, found = (0, 0), None
    for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
        for separator in _SEPARATORS:
            cells = [
                names.find(cell)
                for _, row in _split([line.removeprefix("# ")], separator, path, number)
                for cell in row
            ]
            hits = sum(cell in known for cell in cells)
            if (score := (hits, hits - sum(map(bool, cells)))) > best:
                best, found = score, (number, separator, cells)
    if not found:
        raise QcacmmError(f"no header row names any of these columns: {listing(known, 12)}", path, 1)
    start, separator, header = found
    rows = []
    for number, row in _split(lines[start:], separator, path, start + 1):
        if not any(row) or COMMENT.match(row[0]) or all(re.fullmatch(r"[-=:+`]{3,}|", cell) for cell in row):
            continue
        if any(row[len(header) :]):
            raise QcacmmError(f"this row has {len(row)} values, but the header has {len(header)}", path, number)
        rows.append((number, (row + [""] * len(header))[: len(header)]))
    if not rows:
        raise QcacmmError("the table has no rows below its header", path, start)
    return Table(path, start, header, rows)


def _split(lines: Sequence[str], separator: str, path: PathLike, first: int) -> Iterator[tuple[int, list[str]]]:
    rows = csv.reader((line.strip(" ") + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        for row in rows:
            yield first + rows.line_num - 1, [clean(cell) for cell in row]
    except csv.Error as error:
        raise QcacmmError(f"this row cannot be read: {error}", path, first + rows.line_num - 1) from error


def clean(cell: str) -> str:
    """Return a cell without its padding, and without the marks that make a spreadsheet keep it as text."""
    cell = cell.strip()
    if len(cell) > 2 and cell[0] in "='" and (marked := re.fullmatch(r"=\"(.*)\"|'(.*)'", cell)):
        return marked[1] or marked[2] or ""
    return cell[1:] if cell[:1] == "'" and (cell[1:2].isdigit() or _FORMULA.match(cell, 1)) else cell


class _Names:
    def __init__(self, known: Collection[str]) -> None:
        self._known, self._folded = set(known), dict[str, list[str]]()
        for name in known:
            self._folded.setdefault(self._fold(name), []).append(name)

    @staticmethod
    def _fold(name: str) -> str:
        return re.sub(r"[\s_]+", "_", name.casefold())

    def find(self, cell: str) -> str:
        """Return the known name that `cell` means, or `cell` itself."""
        matches = self._folded.get(self._fold(cell), [])
        return matches[0] if cell not in self._known and len(matches) == 1 else cell


def column_of(table: Table, name: str) -> list[tuple[int, str]]:
    """Return the line and text of each row's cell in one column."""
    if table.header.count(name) != 1:
        problem = "more than one" if name in table.header else "no"
        raise QcacmmError(f"the header has {problem} column {quote(name)}", table.path, table.line)
    place = table.header.index(name)
    return [(line, row[place]) for line, row in table.rows]


def format_rows(rows: Iterable[Sequence[Any]]) -> str:
    """Return CSV in which a spreadsheet takes no text for a formula."""
    text = io.StringIO()
    guarded = (["'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row] for row in rows)
    csv.writer(text, lineterminator="\n").writerows(guarded)
    return text.getvalue()
