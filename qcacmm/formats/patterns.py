"""Bit strings for a memory: tables of pairs, and lists of cues."""

import re
from collections.abc import Sequence

import numpy as np

from qcacmm.errors import QcacmmError, quote
from qcacmm.formats.files import PathLike, read_text
from qcacmm.formats.tables import COMMENT, clean, column_of, parse_table
from qcacmm.model.layout import Array

_ADVICE = "format the column as text, or write each string as 0b0101"


def read_pairs(path: PathLike, widths: tuple[int, int] | None = None) -> tuple[Array, Array]:
    """Read the columns x and y as two arrays of bits, a pair a row. Other columns are skipped."""
    table = parse_table(read_text(path), path, ("x", "y"))
    x, y = (parse_patterns(column_of(table, name), name, width, path) for name, width in zip("xy", widths or (0, 0)))
    return x, y


def read_cues(path: PathLike, width: int) -> Array:
    """Read a column called cue or x, or a bare list with one cue a line."""
    text = read_text(path)
    if re.search(r"(?im)(^|[,;\t|])[ \"]*(cues?|x)[ \"]*($|[,;\t|])", text):
        table = parse_table(text, path, ("cue", "cues", "x"))
        cells = column_of(table, next(name for name in ("cue", "cues", "x") if name in table.header))
    else:
        lines = enumerate((clean(COMMENT.sub("", line).strip(' \t,;"')) for line in text.split("\n")), 1)
        cells = [(number, line) for number, line in lines if line]
        while len(cells) > 1 and re.search(r"[^\W\d_]{3}", cells[0][1]):  # A title.
            del cells[0]
    return parse_patterns(cells, "cue", width, path)


def parse_patterns(cells: Sequence[tuple[int, str]], what: str, width: int = 0, path: PathLike = "") -> Array:
    """Return strings, given with their lines, as rows of `width` bits or of the longest's. Spaces may group bits."""
    strings = []
    for line, text in cells:
        bits = re.sub(r"[\s_]", "", text.lower().removeprefix("0b"))
        if re.fullmatch(r"[01][.,]\d+(e\+?\d+)?|[01]+[.,]0+|1e\+\d+", bits):
            raise QcacmmError(f"{what} is {quote(text)}: a spreadsheet has made a number of it; {_ADVICE}", path, line)
        if not bits or bits.strip("01"):
            raise QcacmmError(f"{what} is {quote(text)}; use a string of 0 and 1", path, line)
        strings.append(bits)
    if not strings:
        raise QcacmmError(f"there is no {what}", path, 1)
    width = width or max(map(len, strings))
    for (line, text), bits in zip(cells, strings):
        if len(bits) != width:
            dropped = len(bits) < width and (bits[0] == "1" or bits == "0")
            cause = f"; a spreadsheet may have dropped its leading zeros: {_ADVICE}" if dropped else ""
            if len(bits) > width and what == "cue":
                cause = f"; if a spreadsheet has dropped the leading zeros of x, {_ADVICE}"
            raise QcacmmError(f"{what} {quote(text)} has {len(bits)} bits, not {width}{cause}", path, line)
    return np.frombuffer("".join(strings).encode(), np.uint8).reshape(-1, width) == ord("1")
