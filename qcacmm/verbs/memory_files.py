"""The files of a memory: the tiles that it is built from, and all that QCADesigner needs to run it."""

import logging
from pathlib import Path
from typing import NamedTuple

from qcacmm.cmm.tile_sets import TileSet
from qcacmm.cmm.tile_text import parse_tiles
from qcacmm.errors import QcacmmError
from qcacmm.formats import authorship
from qcacmm.formats.files import PathLike, as_path, read_text
from qcacmm.formats.grid_lines import has_grid_name
from qcacmm.formats.layout_writer import write_layout
from qcacmm.formats.options import write_options
from qcacmm.formats.outputs import check_outputs
from qcacmm.formats.vectors import write_vectors
from qcacmm.model.options import CosineOptions
from qcacmm.model.signals import VectorTable
from qcacmm.simulation.circuit import Circuit, Source

_VECTORS_SUFFIX = ".vt"
_OPTIONS_SUFFIX = ".options"


class MemoryFiles(NamedTuple):
    """The three files of a memory, and the run that the last two describe."""

    layout_path: Path
    vectors_path: Path
    options_path: Path
    vectors: VectorTable
    options: CosineOptions

    def __repr__(self) -> str:
        return f"<MemoryFiles {self.layout_path}, {self.vectors_path}, {self.options_path}>"


def read_tiles(path: PathLike) -> TileSet:
    """Read a file of cell maps, for `generate`."""
    return TileSet(str(path), parse_tiles(read_text(path), str(path)))


def write_memory(layout: Source, path: PathLike = "layout.qca", *, force: bool = False) -> MemoryFiles:
    """Write a generated memory, with its demonstration (.vt) and the settings of that run (.options) beside it.

    Without `force`, nothing is written if that would replace a file that was edited, or that qcacmm did not write.
    """
    path = as_path(path)
    circuit = Circuit.open(layout)
    vectors = circuit.stimulus()
    if vectors is None:
        raise QcacmmError("it has no qcacmm description; use write_layout for any other layout", circuit.layout.source)
    if not path.name or path.suffix.lower() in (_VECTORS_SUFFIX, _OPTIONS_SUFFIX):
        raise QcacmmError("the layout needs a name such as layout.qca", path)
    vectors_path = path.with_suffix(_VECTORS_SUFFIX)
    options_path = path.with_suffix(_OPTIONS_SUFFIX)
    outputs = [(path, authorship.LAYOUT), (vectors_path, authorship.VECTORS), (options_path, authorship.OPTIONS)]
    check_outputs(outputs, [], force)

    options = circuit.options.for_run(len(vectors.bits))
    write_layout(circuit, path, stamp=True)
    write_vectors(vectors, circuit, vectors_path, samples=options.samples, stamp=True)
    write_options(options, options_path, stamp=True)
    if has_grid_name(path):
        logging.getLogger("qcacmm").info("%s is a text grid. For QCADesigner, `convert` it to a .qca file.", path)
    return MemoryFiles(path, vectors_path, options_path, vectors, options)
