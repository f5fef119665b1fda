"""Tables for people to read."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple


class Listing(NamedTuple):
    """A table with the lines that stand below it. A terminal gets it as text, and a notebook as HTML."""

    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    notes: Sequence[str] = ()
    align: str = "left"

    def as_text(self) -> str:
        return "\n".join([format_table(self.rows, self.header, self.align), *self.notes])


def format_table(rows: Iterable[Sequence[object]], header: Sequence[str], align: str = "left") -> str:
    from tabulate import tabulate

    return tabulate(list(rows), header, disable_numparse=True, stralign=align)
