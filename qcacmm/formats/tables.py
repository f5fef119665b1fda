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
_RULE = re.compile(r"[-=:+`]{3,}|")
"""A piece of a line drawn across a table, or an empty cell."""

_FORMULA = re.compile(r"[=+\-@\t\r]")


class Row(NamedTuple):
    line: int
    cells: list[str]


class Table(NamedTuple):
    """A header, its line, and rows of the same width. Known columns have their proper names."""

    path: PathLike
    line: int
    header: list[str]
    rows: list[Row]


def parse_table(text: str, path: PathLike, known: Collection[str]) -> Table:
    """Parse a table whose header is the line that names the most of `known`, whatever its separator and letter case.

    Titles above it, blank rows, rules and lines that start with # are skipped.
    """
    lines = text.split("\n")
    header, separator = _find_header(lines, path, known)
    width = len(header.cells)
    rows = []
    for number, cells in _split(lines[header.line :], separator, path, header.line + 1):
        if not any(cells) or COMMENT.match(cells[0]) or all(map(_RULE.fullmatch, cells)):
            continue
        if any(cells[width:]):
            raise QcacmmError(f"this row has {len(cells)} values, but the header has {width}", path, number)
        padding = [""] * (width - len(cells))
        rows.append(Row(number, cells[:width] + padding))
    if not rows:
        raise QcacmmError("the table has no rows below its header", path, header.line)
    return Table(path, header.line, header.cells, rows)


def _find_header(lines: Sequence[str], path: PathLike, known: Collection[str]) -> tuple[Row, str]:
    """Return the first row with the most known names and, among those, the fewest others; and its separator."""
    names = _Names(known)
    best_score = (0, 0)
    best = None
    for number, line in enumerate(islice(lines, _HEADER_LINES), 1):
        for separator in _SEPARATORS:
            cells: list[str] = []
            for _, texts in _split([line.removeprefix("# ")], separator, path, number):
                cells += map(names.find, texts)
            hits = [cell for cell in cells if cell in known]
            strangers = [cell for cell in cells if cell and cell not in known]
            score = (len(hits), -len(strangers))
            if score > best_score:
                best_score = score
                best = Row(number, cells), separator
    if not best:
        raise QcacmmError(f"no header row names any of these columns: {listing(known, 12)}", path, 1)
    return best


def _split(lines: Sequence[str], separator: str, path: PathLike, first: int) -> Iterator[tuple[int, list[str]]]:
    """Yield the line number and the cells of each row. `first` is the number of the first of `lines`."""
    rows = csv.reader((line.strip(" ") + "\n" for line in lines), delimiter=separator, skipinitialspace=True)
    try:
        for row in rows:
            yield first + rows.line_num - 1, [clean(cell) for cell in row]
    except csv.Error as error:
        raise QcacmmError(f"this row cannot be read: {error}", path, first + rows.line_num - 1) from error


def clean(cell: str) -> str:
    """Return a cell without its padding, and without the marks that make a spreadsheet keep it as text."""
    cell = cell.strip()
    if not cell.startswith(("=", "'")):
        return cell
    if len(cell) > 2 and (marked := re.fullmatch(r"=\"(.*)\"|'(.*)'", cell)):
        return marked[1] or marked[2] or ""
    if cell.startswith("'") and (cell[1:2].isdigit() or _FORMULA.match(cell, 1)):
        return cell[1:]
    return cell


class _Names:
    """Finds known names whatever their letter case, spaces and underscores."""

    def __init__(self, known: Collection[str]) -> None:
        self._known = set(known)
        self._folded: dict[str, list[str]] = {}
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
    return [(row.line, row.cells[place]) for row in table.rows]


def format_rows(rows: Iterable[Sequence[Any]]) -> str:
    """Return CSV in which a spreadsheet takes no text for a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_guarded, rows))
    return text.getvalue()


def _guarded(row: Sequence[Any]) -> list[Any]:
    return ["'" + cell if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row]
