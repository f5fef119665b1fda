"""What a search edits: a circuit, or a tile, which is judged on arrays that are built from it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from qcacmm.analysis.changes import Change, find_changes
from qcacmm.analysis.schemes import Scheme, find_scheme
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.cmm.tile_sets import TileSet
from qcacmm.model.cells import Array, Function, polarization_of
from qcacmm.model.checks import Finding
from qcacmm.model.layout import Layout
from qcacmm.search.effort import Effort
from qcacmm.simulation.circuit import Circuit
from qcacmm.verification.faults import changes_since_generated
from qcacmm.verification.repairs.candidates import Ranking
from qcacmm.verification.repairs.edits import Edit, undo
from qcacmm.verification.repairs.surroundings import is_clocked


class Subject(ABC):
    """A `draft` is the cells that a search edits, and `start` is the first. The `circuits` are built from that.

    A draft must pass in all of those circuits, and yields are those of the first.
    """

    def __init__(self, start: Layout, circuits: Sequence[Circuit]) -> None:
        self.start = start
        self.circuits = circuits

    @abstractmethod
    def build(self, draft: Layout, circuit: int = 0) -> Layout:
        """Return the layout that a draft gives in place of one of the circuits."""

    @abstractmethod
    def repairs(self, draft: Layout, failed_outputs: Sequence[str]) -> Iterator[Edit]:
        """Yield the edits that may mend a draft, the likeliest first."""

    def tiles(self, draft: Layout) -> TileSet | None:
        return None

    def wakes_right(self, draft: Layout, effort: Effort) -> bool:
        """Tell whether a draft passes the power-ups that its kind needs beyond those of a verdict."""
        return True

    @cached_property
    def scheme(self) -> Scheme | None:
        """The clock grid that must be kept."""
        return find_scheme(self.circuits[0].layout)

    def allows(self, draft: Layout, edit: Edit) -> bool:
        """Tell whether an edit keeps the pins and any clock grid."""
        if not edit.can_be_tried(draft):
            return False
        if not self.scheme:
            return True
        cells = self.build(edit.apply(draft)).cells
        clocked = cells[is_clocked(cells)]
        return np.array_equal(self.scheme.zones_at(clocked["x_nm"], clocked["y_nm"]), clocked["zone"])

    def list_changes(self, draft: Layout) -> list[Finding]:
        return [_describe(change, draft) for change in find_changes(draft, self.start)]


class CircuitSubject(Subject):
    def __init__(self, circuit: Circuit) -> None:
        super().__init__(circuit.layout, [circuit])

    def build(self, draft: Layout, circuit: int = 0) -> Layout:
        return draft

    def repairs(self, draft: Layout, failed_outputs: Sequence[str]) -> Iterator[Edit]:
        if design := self.circuits[0].design:
            yield from map(undo, changes_since_generated(draft, design) or ())
        for candidate in Ranking(ZoneGraph(draft), failed_outputs).candidates():
            yield candidate.edit


def _describe(change: Change, draft: Layout) -> Finding:
    if change.index is None:
        return Finding("removed", change.site, _name_cell(change.original))
    if not len(change.original):
        return Finding("added", change.site, _name_cell(draft.cells[[change.index]]))
    return Finding("altered", change.site, f"the cell {change.text}")


def _name_cell(cell: Array) -> str:
    if cell["function"][0] == Function.FIXED:
        return f"a cell fixed at {polarization_of(cell)[0]:+.2g}"
    return f"a cell of zone {cell['zone'][0]}"
