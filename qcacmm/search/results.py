"""What a search has found, and how it is saved."""

from dataclasses import dataclass, field
from pathlib import Path

from qcacmm.cmm.tile_sets import TileSet
from qcacmm.errors import QcacmmError, counted
from qcacmm.formats import authorship
from qcacmm.formats.files import PathLike, write_text
from qcacmm.formats.grid_lines import has_grid_name
from qcacmm.formats.layout_writer import write_layout
from qcacmm.formats.outputs import check_outputs
from qcacmm.model.checks import Finding, Report
from qcacmm.model.layout import Layout
from qcacmm.model.yields import Point
from qcacmm.simulation.circuit import Circuit, files_beside

_TILES_TITLE = "# Tiles, as cell maps of qcacmm"
_TILES = authorship.Kind("a tile file", _TILES_TITLE.encode(), stamped=True)


@dataclass(frozen=True, repr=False, kw_only=True)
class Optimized:
    """The result of `optimize`. If nothing has passed, its `layout`, `tiles` and `report` are None.

    For a tile, `tiles` is the whole set, `layout` is the array that gave the yields, and cells and `changes` are those
    of the map. `stopped` is "done", or what ended the search: "work", "time" or "interrupt". `runs` is the work done.
    """

    goal: str
    seed: int
    stopped: str
    runs: int
    passed_before: bool
    cells_before: int
    cells_after: int | None = None
    changes: tuple[Finding, ...] = ()
    yield_before: Point | None = None
    yield_after: Point | None = None
    scheme: str | None = None
    layout: Layout | None = field(default=None, compare=False)
    tiles: TileSet | None = None
    report: Report | None = field(default=None, compare=False)

    @property
    def passed(self) -> bool:
        return self.report is not None

    def __repr__(self) -> str:
        outcome = counted(len(self.changes), "change") if self.passed else "nothing passes"
        return f"<Optimized for {self.goal}: {outcome}>"


def check_output(path: Path, source: Circuit | TileSet, force: bool) -> None:
    """Refuse, before the search, a file that could not take its result."""
    if isinstance(source, TileSet):
        if path.suffix.lower() == ".qca":
            raise QcacmmError("the result is a tile file, for `generate --tile`; give it a name such as mine.txt", path)
        check_outputs([(path, _TILES)], [Path(source.name)], force)
        return
    own = source.layout.source
    inputs = [Path(own), *files_beside(own), source.table_file, source.settings_file]
    check_outputs([(path, authorship.LAYOUT)], inputs, force)
    if has_grid_name(path):
        from qcacmm.formats.grid_writer import format_grid

        format_grid(source.layout)


def write_result(result: Optimized, path: PathLike) -> None:
    if result.tiles:
        write_text(path, [f"{_TILES_TITLE}\n\n", result.tiles.as_text()], stamp=True)
    elif result.layout:
        write_layout(result.layout, path, stamp=True)
