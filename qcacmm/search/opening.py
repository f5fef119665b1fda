"""Opens what `optimize` is given: a circuit, a file of tiles or a style."""

import os
import re
from pathlib import Path
from typing import Any

from qcacmm import limits
from qcacmm.cmm.tile_sets import STYLES, TileSet
from qcacmm.cmm.tile_text import parse_tiles
from qcacmm.errors import QcacmmError
from qcacmm.formats.files import read_chunks, read_text
from qcacmm.model.options import BistableOptions
from qcacmm.search.subjects import CircuitSubject, Subject
from qcacmm.search.tile_subject import TileSubject
from qcacmm.simulation.circuit import Circuit, Source

_TILE_HEAD = re.compile(r"^[ \t]*\[[^\]\n]*\][^#\n]*\buse[ \t]*=", re.IGNORECASE | re.MULTILINE)
"""The head of a tile states its use, and that of a text grid cannot."""

_CHECKS = "expect", "sequence", "latency", "hold", "check"


def open_subject(
    source: Source | TileSet, tile: str | None, keywords: dict[str, Any]
) -> tuple[Subject, Circuit | TileSet]:
    """Return the subject, and what it was made from. The `keywords` are those of `Circuit.changed`."""
    subject: Subject
    opened: Circuit | TileSet
    if isinstance(source, str | os.PathLike):
        source = _find_tiles(Path(source)) or source
    if isinstance(source, TileSet):
        if given := [word for word in _CHECKS if keywords.get(word) is not None]:
            raise QcacmmError(f"a tile is judged by the Boolean model of a memory; leave out `{given[0]}`", source.name)
        opened = source
        subject = TileSubject(source, tile, keywords)
    else:
        opened = Circuit.open(source, **keywords)
        if tile is not None:
            raise QcacmmError("--tile chooses from a file of tiles, but this is a layout", opened.layout.source)
        subject = CircuitSubject(opened)
    engine = subject.circuits[0].options.engine
    if engine != BistableOptions.engine:
        raise QcacmmError(f"optimize works to the default verdict, so it cannot use the {engine} engine")
    return subject, opened


def _find_tiles(path: Path) -> TileSet | None:
    if not path.is_file():
        return TileSet.named(str(path)) if str(path).lower() in STYLES else None
    has_tiles = _TILE_HEAD.search(next(read_chunks(path, limits.LAYOUT_BYTES)))
    return TileSet(str(path), parse_tiles(read_text(path), str(path))) if has_tiles else None
