"""Bit strings for a memory: tables of pairs, and lists of cues."""

import re
from collections.abc import Sequence

import numpy as np

from qcacmm.errors import QcacmmError, quote
from qcacmm.formats.files import PathLike, read_text
from qcacmm.formats.tables import COMMENT, clean, column_of, parse_table
from qcacmm.model.layout import Array

_ADVICE = "format the column as text, or write each string as 0b0101"
_CUE_COLUMNS = ("cue", "cues", "x")
_CUE_HEADER = re.compile(r"(?im)(^|[,;\t|])[ \"]*(cues?|x)[ \"]*($|[,;\t|])")
_THREE_LETTERS = re.compile(r"[^\W\d_]{3}")
_SPREADSHEET_NUMBER = re.compile(r"[01][.,]\d+(e\+?\d+)?|[01]+[.,]0+|1e\+\d+")


def read_pairs(path: PathLike, widths: tuple[int, int] | None = None) -> tuple[Array, Array]:
    """Read the columns x and y as two arrays of bits, a pair a row. Other columns are skipped."""
    table = parse_table(read_text(path), path, ("x", "y"))
    x_width, y_width = widths or (0, 0)
    x = parse_patterns(column_of(table, "x"), "x", x_width, path)
    y = parse_patterns(column_of(table, "y"), "y", y_width, path)
    return x, y


def read_cues(path: PathLike, width: int) -> Array:
    """Read a column called cue or x, or a bare list with one cue a line."""
    text = read_text(path)
    if not _CUE_HEADER.search(text):
        return parse_patterns(_bare_list(text), "cue", width, path)
    table = parse_table(text, path, _CUE_COLUMNS)
    name = next(name for name in _CUE_COLUMNS if name in table.header)
    return parse_patterns(column_of(table, name), "cue", width, path)


def _bare_list(text: str) -> list[tuple[int, str]]:
    """Return the lines that hold something, without comments and without any title above them."""
    entries = []
    for number, line in enumerate(text.split("\n"), 1):
        if content := clean(COMMENT.sub("", line).strip(' \t,;"')):
            entries.append((number, content))
    for place, (_, content) in enumerate(entries):
        if not _THREE_LETTERS.search(content):
            return entries[place:]
    return entries[-1:]


def parse_patterns(cells: Sequence[tuple[int, str]], what: str, width: int = 0, path: PathLike = "") -> Array:
    """Return strings, given with their lines, as rows of `width` bits or of the longest's. Spaces may group bits."""
    strings = []
    for line, text in cells:
        bits = re.sub(r"[\s_]", "", text.lower().removeprefix("0b"))
        if _SPREADSHEET_NUMBER.fullmatch(bits):
            raise QcacmmError(f"{what} is {quote(text)}: a spreadsheet has made a number of it; {_ADVICE}", path, line)
        if not bits or bits.strip("01"):
            raise QcacmmError(f"{what} is {quote(text)}; use a string of 0 and 1", path, line)
        strings.append(bits)
    if not strings:
        raise QcacmmError(f"there is no {what}", path, 1)
    width = width or max(map(len, strings))
    for (line, text), bits in zip(cells, strings):
        if len(bits) != width:
            cause = _suspect_zeros(bits, width, what)
            raise QcacmmError(f"{what} {quote(text)} has {len(bits)} bits, not {width}{cause}", path, line)
    return np.frombuffer("".join(strings).encode(), np.uint8).reshape(-1, width) == ord("1")


def _suspect_zeros(bits: str, width: int, what: str) -> str:
    """Return the end of a message on a string of the wrong length, if lost leading zeros would explain it."""
    if len(bits) < width and (bits.startswith("1") or bits == "0"):
        return f"; a spreadsheet may have dropped its leading zeros: {_ADVICE}"
    if len(bits) > width and what == "cue":
        return f"; if a spreadsheet has dropped the leading zeros of x, {_ADVICE}"
    return ""
