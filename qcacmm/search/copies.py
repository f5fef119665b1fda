"""Lines up the cells of layouts that differ by a few edits, so that they can share the lanes and their defects."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.model.layout import Layout
from qcacmm.simulation.lanes import Damaged
from qcacmm.sweeps.defects import DEFECTS, in_place
from qcacmm.sweeps.trials import Prepared, Study, Trial

_NEW = -1


def spots_of(cells: Array) -> list[tuple[float, ...]]:
    """Return what tells each cell from any other in its layout. Cells of one centre differ in their dots."""
    return list(zip(*(column.tolist() for column in _spot_columns(cells))))


def _spot_columns(cells: Array) -> list[Array]:
    return [cells["x_nm"], cells["y_nm"], cells["layer"], cells["dots_nm"][:, 0, 0]]


def number_roles(layouts: Sequence[Layout]) -> list[Array]:
    """Return a number for each cell of each layout. Cells at one spot and in one zone share theirs."""
    roles: dict[object, int] = defaultdict(count().__next__)
    numbers = []
    for layout in layouts:
        keys = zip(spots_of(layout.cells), layout.cells["zone"].tolist())
        numbers.append(np.array([roles[key] for key in keys]))
    return numbers


def prepare_alike(study: Study, layouts: Sequence[Layout], trials: Sequence[Trial | None]) -> list[Prepared]:
    """Give each layout the defects of its trial, if it has one. A cell gets those of the study's cell at its spot.

    With these common random numbers, two layouts differ in a trial because of their edits, and seldom by chance.
    """
    indices = {spot: index for index, spot in enumerate(spots_of(study.layout.cells))}
    prepared = []
    for layout, trial, roles in zip(layouts, trials, number_roles(layouts)):
        if trial and not DEFECTS[trial.kind].in_lanes:
            # It runs alone. Extra cells go where this layout has room, and a clock's skew touches no cell.
            prepared.append(study.prepare_cells(layout.cells, trial))
            continue
        damaged = in_place(layout.cells)
        if trial:
            partners = np.array([indices.get(spot, _NEW) for spot in spots_of(layout.cells)])
            damaged = _damage_alike(study, layout.cells, partners, trial)
        prepared.append(Prepared(Damaged(damaged.cells, roles[damaged.origins]), study.options))
    return prepared


def _damage_alike(study: Study, cells: Array, partners: Array, trial: Trial) -> Damaged:
    """Put the cells in the rows of their `partners`, damage all rows, and keep those. New cells get their own draw."""
    shared = np.flatnonzero(partners != _NEW)
    rows = study.layout.cells.copy()
    rows[partners[shared]] = cells[shared]
    owners = np.full(len(rows), _NEW)
    owners[partners[shared]] = shared
    old = study.prepare_cells(rows, trial).damaged
    is_used = owners[old.origins] != _NEW

    added = np.flatnonzero(partners == _NEW)
    new = replace(study, seed=study.seed + 1).prepare_cells(cells[added], trial).damaged
    return Damaged(
        np.concatenate([old.cells[is_used], new.cells], dtype=cells.dtype),
        np.concatenate([owners[old.origins[is_used]], added[new.origins]]),
    )
