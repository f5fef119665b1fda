"""An edit of one cell, with the words for it."""

from dataclasses import dataclass

import numpy as np

from qcacmm.analysis.changes import Change, shifted
from qcacmm.model import editing
from qcacmm.model.cells import DECIMALS, Array, Function, Site, charges_for, distances_nm, polarization_of, site_of
from qcacmm.model.layout import Layout
from qcacmm.simulation.lanes import Damaged

TURNED_DEG = 45
"""The angle of a cell that QCADesigner has rotated."""

_SAME_DOT = 0.001
"""Dots that are closer than this share of a cell count as one on the other."""


@dataclass(frozen=True, eq=False)
class Edit:
    """Puts `cell`, an array of one cell or of none, in place of the cell at `index`. Without an index it is added.

    `action` says so for a reader who looks at `site`, as in "adding a cell of zone 1 here".
    """

    site: Site
    action: str
    index: int | None
    cell: Array

    def apply(self, layout: Layout) -> Layout:
        return layout.with_cells(self.copy_for(layout, 0).cells)

    def copy_for(self, layout: Layout, lane: int) -> Damaged:
        """Return the edited cells for one of the engine's lanes. Pins keep their order."""
        count = len(layout.cells)
        start, stop = (count, count) if self.index is None else (self.index, self.index + 1)
        # Cells of one origin must share a zone, so the new one has an origin that no other lane has.
        origins = np.r_[:start, np.full(len(self.cell), count + lane), stop:count]
        parts = layout.cells[:start], self.cell, layout.cells[stop:]
        return Damaged(np.concatenate(parts, dtype=layout.cells.dtype), origins)

    def can_be_tried(self, layout: Layout) -> bool:
        """Tell whether the edited layout can take the same test: it has the same pins, and no dot lies on another."""
        old = [] if self.index is None else [self.index]
        if _pins_among(layout.cells[old]) != _pins_among(self.cell):
            return False
        if not len(self.cell):
            return True
        is_near = distances_nm(layout.cells, site_of(self.cell, 0)) < 2 * layout.cell_size_nm
        is_near[old] = False
        gaps_nm = layout.cells["dots_nm"][is_near].reshape(-1, 1, 2) - self.cell["dots_nm"][0]
        return not (abs(gaps_nm).max(axis=2) < _SAME_DOT * layout.cell_size_nm).any()


def _pins_among(cells: Array) -> list[tuple[int, str]]:
    pins = cells[np.isin(cells["function"], (Function.INPUT, Function.OUTPUT))]
    return list(zip(pins["function"].tolist(), pins["label"].tolist()))


def angles_deg(cells: Array) -> Array:
    """Return how far each cell is turned. A quarter turn changes no coupling, so this is from 0 to 90."""
    dx_nm = cells["dots_nm"][:, 0, 0] - cells["x_nm"]
    dy_nm = cells["dots_nm"][:, 0, 1] - cells["y_nm"]
    # The first dot of an upright cell is on its diagonal.
    return (np.degrees(np.arctan2(dy_nm, dx_nm)) + 45) % 90


def _turned_by(cell: Array, degrees: float) -> Array:
    cell = cell.copy()
    centre_nm = complex(cell["x_nm"][0], cell["y_nm"][0])
    dots_nm = centre_nm + (cell["dots_nm"] @ [1, 1j] - centre_nm) * np.exp(1j * np.radians(degrees))
    cell["dots_nm"] = np.stack([dots_nm.real, dots_nm.imag], axis=-1).round(DECIMALS)
    return cell


def add(layout: Layout, site: Site, zone: int, is_turned: bool = False) -> Edit:
    cell = editing.new_cell(site, layout.cell_pitch_nm, zone, None, "", None)
    if is_turned:
        return Edit(site, f"adding a rotated cell of zone {zone} here", None, _turned_by(cell, TURNED_DEG))
    return Edit(site, f"adding a cell of zone {zone} here", None, cell)


def add_fixed(layout: Layout, site: Site, polarization: int) -> Edit:
    cell = editing.new_cell(site, layout.cell_pitch_nm, 0, None, "", polarization)
    return Edit(site, f"adding a cell fixed at {polarization:+} here", None, cell)


def remove(layout: Layout, index: int) -> Edit:
    return Edit(layout.site(index), "removing this cell", index, layout.cells[:0])


def rezone(layout: Layout, index: int, zone: int) -> Edit:
    action = f"changing this cell from zone {layout.cells['zone'][index]} to zone {zone}"
    return Edit(layout.site(index), action, index, editing.rezoned(layout.cells[[index]], 0, zone))


def flip(layout: Layout, index: int) -> Edit:
    """Give a fixed cell the other sign."""
    cell = layout.cells[[index]]
    polarization = -round(float(polarization_of(cell)[0]), 2)
    cell["charges_c"] = charges_for(polarization)
    cell["label"] = f"{polarization:.2f}"
    return Edit(layout.site(index), f"fixing this cell at {polarization:+g}", index, cell)


def turn(layout: Layout, index: int, is_turned: bool) -> Edit:
    """Turn a cell the short way, until it is upright or at 45 degrees."""
    cell = layout.cells[[index]]
    target_deg = TURNED_DEG if is_turned else 0
    degrees = (target_deg - angles_deg(cell)[0] + 45) % 90 - 45
    action = "turning this cell to 45 degrees" if is_turned else "turning this cell upright"
    return Edit(layout.site(index), action, index, _turned_by(cell, degrees))


def move(layout: Layout, index: int, shift_nm: complex) -> Edit:
    cell = shifted(layout.cells[[index]], shift_nm)
    return Edit(layout.site(index), f"moving this cell to {site_of(cell, 0)}", index, cell)


def undo(change: Change) -> Edit:
    return Edit(change.site, "undoing that", change.index, change.original)
