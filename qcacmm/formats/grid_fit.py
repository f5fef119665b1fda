"""Finds the grid that a layout's cells stand on, or says why there is none."""

import math
from typing import NamedTuple

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.formats.cell_checks import find_coincident
from qcacmm.model.cells import DECIMALS
from qcacmm.model.layout import Array, Layout

USUAL_MARGIN_SITES = 5
"""Above and left of a map whose head gives no origin. It leaves room for labels in QCADesigner's window."""

_STEPS = 1_000
"""Places are compared in thousandths of the pitch. A smaller shift is still kept, but counts as on the grid."""

_MOST_ASTRAY_SHARE = 0.25
"""Of the cells. Published layouts with some nudged cells have up to 11%, and displaced ones nearly all."""

_ALWAYS_ALLOWED_SITES = 1_000_000
"""A map of 3 MB is written however few cells it has."""


class Lattice(NamedTuple):
    """The sites of a map. `origin_nm` is x and y of its top left one."""

    pitch_nm: float
    origin_nm: tuple[float, ...]

    def sites_nm(self, places: Array) -> Array:
        """Return x and y for each column and row in `places`."""
        return np.add(self.origin_nm, places * self.pitch_nm)

    def site_numbers(self, places: Array) -> Array:
        """Count `places` from x = y = 0 instead, so that their numbers stay the same when a map grows."""
        return places + [math.floor(start_nm / self.pitch_nm + 0.5) for start_nm in self.origin_nm]


class Fit(NamedTuple):
    """`places` has the column and row of each cell. `shifted` counts the cells that are not at their site's centre."""

    lattice: Lattice
    places: Array
    shifted: int = 0
    problem: str = ""


def fit_grid(layout: Layout) -> Fit:
    """Return the grid on which the fewest cells need a shift."""
    pitch_nm = _as_pitch(layout.cell_pitch_nm)
    limits.check("layers in a text grid", len(layout.layers), limits.GRID_LAYERS, source=layout.source)
    if not len(layout.cells):
        return Fit(Lattice(pitch_nm, (USUAL_MARGIN_SITES * pitch_nm,) * 2), np.zeros((0, 2), int))
    pitches_nm = dict.fromkeys([pitch_nm, _usual_gap_nm(layout) or pitch_nm])
    best = min((_fit(layout, each) for each in pitches_nm), key=lambda fit: (bool(fit.problem), fit.shifted))
    if not best.problem:
        return best
    # Cells that overlap by half get a site each on a finer grid.
    finer = _fit(layout, _as_pitch(pitch_nm / 2))
    if not finer.problem and not finer.shifted:
        return finer
    raise QcacmmError(f"it cannot be written as a text grid: {best.problem}; keep it as a .qca file", layout.source)


def _as_pitch(length_nm: float) -> float:
    return float(np.clip(round(length_nm, DECIMALS), limits.LEAST_PITCH_NM, limits.MOST_PITCH_NM))


def _usual_gap_nm(layout: Layout) -> float | None:
    """Return the commonest distance from a cell to the next in its row or column."""
    cells = layout.cells
    gaps_nm = []
    for along, across in ("x_nm", "y_nm"), ("y_nm", "x_nm"):
        order = np.lexsort((cells[along], cells[across]))
        in_line = np.diff(cells[across][order]) == 0
        gaps_nm.append(np.diff(cells[along][order])[in_line])
    all_nm = np.concatenate(gaps_nm).round(DECIMALS)
    apart_nm = all_nm[all_nm >= layout.cell_size_nm]
    return _as_pitch(float(commonest(apart_nm))) if len(apart_nm) else None


def commonest(values: Array) -> np.generic:
    """Return the most frequent value; of several, the least."""
    distinct, counts = np.unique(values, return_counts=True)
    value: np.generic = distinct[counts.argmax()]
    return value


def _fit(layout: Layout, pitch_nm: float) -> Fit:
    left_nm, columns, x_steps = _fit_axis(layout.cells["x_nm"], pitch_nm)
    top_nm, rows, y_steps = _fit_axis(layout.cells["y_nm"], pitch_nm)
    places = np.stack([columns, rows], axis=1)
    steps = np.stack([x_steps, y_steps], axis=1)
    problem = _astray(layout, steps, pitch_nm) or _crowded(layout, places, pitch_nm) or _too_large(layout, places)
    return Fit(Lattice(pitch_nm, (left_nm, top_nm)), places, int(steps.any(axis=1).sum()), problem)


def _fit_axis(centres_nm: Array, pitch_nm: float) -> tuple[float, Array, Array]:
    """Return where the first site is, each cell's site, and its shift from that in `_STEPS`."""
    phases = np.rint(centres_nm / pitch_nm * _STEPS) % _STEPS
    anchor_nm = float(commonest(centres_nm[phases == commonest(phases)]))
    steps = np.rint((centres_nm - anchor_nm) / pitch_nm * _STEPS)
    # A cell half-way between two sites takes the first.
    sites = np.ceil(steps / _STEPS - 0.5)
    start_nm = round(anchor_nm + float(sites.min()) * pitch_nm, DECIMALS)
    return start_nm, (sites - sites.min()).astype(np.int64), steps - sites * _STEPS


def _astray(layout: Layout, steps: Array, pitch_nm: float) -> str:
    astray = np.flatnonzero((steps % (_STEPS // 2)).any(axis=1))
    if len(astray) <= max(1, _MOST_ASTRAY_SHARE * len(steps)):
        return ""
    count = f"{len(astray):,} of its {len(steps):,} cells"
    return f"{count} are off the grid of {pitch_nm:g} nm, the first at {layout.site(astray[0])}"


def _crowded(layout: Layout, places: Array, pitch_nm: float) -> str:
    pair = find_coincident(*places.T, layout.cells["layer"])
    if not pair:
        return ""
    first, second = map(layout.site, pair)
    return f"the cells at {first} and {second} share a site of the grid of {pitch_nm:g} nm"


def _too_large(layout: Layout, places: Array) -> str:
    columns, rows = (places.max(axis=0) + 1).tolist()
    sites = columns * rows * len(layout.layers)
    most = min(max(_ALWAYS_ALLOWED_SITES, limits.GRID_SITES_PER_CELL * len(places)), limits.GRID_SITES)
    if sites <= most:
        return ""
    farthest = int(abs(places - np.median(places, axis=0)).max(axis=1).argmax())
    size = f"its {len(places):,} cells would take {sites:,} sites, and the limit for them is {most:,}"
    return f"{size}; the cell farthest out is at {layout.site(farthest)}"
