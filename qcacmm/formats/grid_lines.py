"""Sorts the lines of a text grid into its head, its map and its statements, and tells a grid from other files."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from qcacmm.errors import QcacmmError, quote
from qcacmm.formats.files import PathLike, as_path
from qcacmm.formats.grid_map import Map, is_word
from qcacmm.formats.grid_text import TEXT, Line, significant_lines
from qcacmm.model.maps import split_row

GRID_SUFFIX = ".grid"
GRID_SUFFIXES = GRID_SUFFIX, ".txt"
"""A layout that is written under one of these is a text grid."""

_FORMS = {
    "layers": "layers: NAME NAME",
    "inputs": "inputs: PIN PIN",
    "outputs": "outputs: PIN PIN",
    "bus": "bus NAME: PIN PIN",
    "note": 'note X,Y: "TEXT"',
    "order": "order LAYER: X,Y X,Y",
    "saved": "saved LAYER: X,Y=CHARGES",
}
_KEYWORD = re.compile(rf"({'|'.join(_FORMS)})(?![^\s:])", re.IGNORECASE | re.ASCII)
_SUBJECT_AND_BODY = re.compile(rf"\s*+((?:{TEXT}|[\s,])*+):(.*)")
_LEGEND = re.compile(r"([A-Za-z]++|[+-])\s*+:(.*)")
_HEAD = re.compile(r"\[[^\]]*\](.*)")
_QCADESIGNER_TAG = re.compile(r"^[ \t]*\[ *(#|TYPE:|(VERSION|DESIGN_\w+|QCELL|SIMULATION_OUTPUT) *\])", re.I | re.M)


class Statement(NamedTuple):
    """What stands between a line's keyword and its colon, and what follows that."""

    subject: Line
    body: Line


def has_grid_name(path: PathLike) -> bool:
    return as_path(path).suffix.lower() in GRID_SUFFIXES


def is_grid(start: str, path: PathLike) -> bool:
    """Tell a text grid by the `start` of its file. Only where that is like neither format does the name count."""
    if _QCADESIGNER_TAG.search(start):
        return False
    if as_path(path).suffix.lower() == GRID_SUFFIX:
        return True
    first = next(significant_lines([start], ""), None)
    if first is None:
        return False
    if first.text.startswith("[") or _KEYWORD.match(first.text) or _LEGEND.match(first.text):
        return True
    return any(map(is_word, split_row(first.text)[0]))


class GridLines:
    """`head` has the facts after the name, `legend` those of each letter, and `statements` the lines by keyword."""

    def __init__(self, chunks: Iterable[str], source: str) -> None:
        self.head: Line | None = None
        self.map = Map()
        self.legend: dict[str, Line] = {}
        self.statements: dict[str, list[Statement]] = defaultdict(list)
        for line in significant_lines(chunks, source):
            if line.text.startswith("["):
                self._add_head(line)
            elif keyword := _KEYWORD.match(line.text):
                self._add_statement(keyword[1].lower(), line.part(line.text[keyword.end() :]))
            elif legend := _LEGEND.match(line.text):
                self._add_letter(legend[1].lower(), line.part(legend[2]))
            else:
                self.map.add_row(line)
        if not self.map.tails and not self.statements["layers"]:
            raise QcacmmError("this is no layout: it has no row of cells, such as `a>0 0 1 1>y`", source, 1)

    def _add_head(self, line: Line) -> None:
        head = _HEAD.match(line.text)
        if not head:
            line.fail("the head has no closing bracket; write it as [NAME] key=value")
        if self.head or self.map.tails:
            line.fail("a second map starts here; a file holds one layout, with its head above its rows")
        self.head = line.part(head[1])

    def _add_statement(self, keyword: str, line: Line) -> None:
        form = _FORMS[keyword]
        needs_subject = not form.startswith(f"{keyword}:")
        parts = _SUBJECT_AND_BODY.match(line.text)
        if not parts or bool(parts[1]) != needs_subject:
            line.fail(f"write this line as `{form}`")
        self.statements[keyword].append(Statement(line.part(parts[1].strip()), line.part(parts[2])))

    def _add_letter(self, letter: str, facts: Line) -> None:
        if len(letter) > 1:
            facts.fail(f"{quote(letter)} is no keyword; use {', '.join(_FORMS)}, or a letter of the map")
        if letter in self.legend:
            facts.fail(f"line {self.legend[letter].number} already says what {letter} is")
        self.legend[letter] = facts
