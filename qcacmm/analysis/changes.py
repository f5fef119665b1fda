"""How the cells of a layout differ from those of another. Moving the whole layout is no difference."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from qcacmm.analysis.nearby import NO_CELL, CellFinder, apart_nm
from qcacmm.errors import quote
from qcacmm.model.cells import DECIMALS, Array, Function, Site, centres_nm, polarization_of, present_dots, site_of
from qcacmm.model.layout import Layout

_MOST_REMARKS = 12

_SAME_POLARIZATION = 0.01
_SAME_PLACE = 0.001
"""As a share of the pitch. A file's rounding stays below these two."""

_SAMPLED_CELLS = 1000
"""A shift is judged by about this many cells."""

_LANDMARKS = 3
"""The first cells along each axis, and the last. An edit takes few of them away."""


@dataclass(frozen=True, eq=False)
class Change:
    """A cell that differs. `index` is None if it is missing, and `original` holds it as it was, unless it is extra."""

    site: Site
    text: str
    index: int | None
    original: Array

    @property
    def kind(self) -> str:
        if self.index is None:
            return "missing"
        return "altered" if len(self.original) else "extra"

    def __str__(self) -> str:
        return f"the cell at {self.site} {self.text}"


def find_changes(layout: Layout, original: Layout) -> list[Change]:
    """Return the missing cells, the extra ones, and then those that are altered. Sites are those of `layout`."""
    pitch_nm = original.cell_pitch_nm
    cells = layout.cells
    finder = CellFinder(cells, pitch_nm)
    before = shifted(original.cells, _shift_nm(layout, original, finder))
    partners = _pair_up(cells, before, finder)

    changes = []
    for place in np.flatnonzero(partners == NO_CELL).tolist():
        changes.append(Change(site_of(before, place), "is missing", None, before[[place]]))
    for index in np.setdiff1d(np.arange(len(cells)), partners).tolist():
        changes.append(Change(layout.site(index), "is extra", index, before[:0]))

    kept = np.flatnonzero(partners != NO_CELL)
    texts = defaultdict(list)
    for place, text in _alterations(cells[partners[kept]], before[kept], pitch_nm):
        texts[int(kept[place])].append(text)
    for place in sorted(texts):
        index = int(partners[place])
        changes.append(Change(layout.site(index), " and ".join(texts[place]), index, before[[place]]))
    return changes


def list_changes(changes: Sequence[Change]) -> list[str]:
    """Return a line for each of the first changes, and one that counts the rest."""
    lines = [str(change) for change in changes[:_MOST_REMARKS]]
    if len(changes) > _MOST_REMARKS:
        lines.append(f"... and {len(changes) - _MOST_REMARKS:,} more cells differ")
    return lines


def shifted(cells: Array, shift_nm: complex) -> Array:
    """Return a copy of some cells, moved by x + iy."""
    cells = cells.copy()
    cells["x_nm"] = (cells["x_nm"] + shift_nm.real).round(DECIMALS)
    cells["y_nm"] = (cells["y_nm"] + shift_nm.imag).round(DECIMALS)
    cells["dots_nm"] = (cells["dots_nm"] + (shift_nm.real, shift_nm.imag)).round(DECIMALS)
    return cells


def _shift_nm(layout: Layout, original: Layout, finder: CellFinder) -> complex:
    """Return the shift that lays the most of the original's cells exactly onto cells of the layout."""
    if not len(layout.cells) or not len(original.cells):
        return 0j
    centres = centres_nm(layout.cells)
    originals = centres_nm(original.cells)
    sampled = slice(None, None, len(originals) // _SAMPLED_CELLS + 1)

    def count_matches(shift_nm: complex) -> int:
        points_nm = originals[sampled] + shift_nm
        found = finder.find(points_nm, original.cells["layer"][sampled])
        is_exact = apart_nm(centres[found] - points_nm) <= _SAME_PLACE * original.cell_pitch_nm
        return int(np.count_nonzero(is_exact & (found != NO_CELL)))

    shifts_nm = [0j]
    if names := [name for name in original.pins if name in layout.pins]:
        pins = centres[[layout.pins[name] for name in names]]
        moves_nm = pins - originals[[original.pins[name] for name in names]]
        shifts_nm.append(complex(np.median(moves_nm.real), np.median(moves_nm.imag)))
    # Complex numbers sort by x, and then by y. Each quarter turn brings another edge of the layouts to the front.
    for turn in 1, 1j, -1, -1j:
        landmarks = np.sort(centres * turn)[:_LANDMARKS] / turn
        original_landmarks = np.sort(originals * turn)[:_LANDMARKS] / turn
        shifts_nm += np.subtract.outer(landmarks, original_landmarks).ravel().tolist()
    return max(dict.fromkeys(shifts_nm), key=count_matches)


def _pair_up(cells: Array, before: Array, finder: CellFinder) -> Array:
    """Return, for each cell as it was `before`, the one of `cells` that it has become, or NO_CELL."""
    points_nm = centres_nm(before)
    found = finder.find(points_nm, before["layer"])
    claims = np.flatnonzero(found != NO_CELL)
    # Of two that claim one cell, the nearer gets it.
    distances_nm = apart_nm(centres_nm(cells)[found[claims]] - points_nm[claims])
    claims = claims[np.argsort(distances_nm, kind="stable")]
    _, firsts = np.unique(found[claims], return_index=True)
    partners = np.full(len(before), NO_CELL)
    partners[claims[firsts]] = found[claims[firsts]]
    return partners


def _alterations(cells: Array, originals: Array, pitch_nm: float) -> Iterator[tuple[int, str]]:
    """Yield the place of each cell that differs from the original in the same place, and how it does."""
    is_alike = cells["function"] == originals["function"]
    for place in np.flatnonzero(~is_alike).tolist():
        function = Function(cells["function"][place]).name.lower()
        original = Function(originals["function"][place]).name.lower()
        yield place, f"is {function}, not {original}"

    is_pin = is_alike & np.isin(cells["function"], (Function.INPUT, Function.OUTPUT))
    for place in np.flatnonzero(is_pin & (cells["label"] != originals["label"])).tolist():
        yield place, f"is labelled {quote(cells['label'][place])}, not {quote(originals['label'][place])}"

    fixed = is_alike & (cells["function"] == Function.FIXED)
    for place in np.flatnonzero(~fixed & (cells["zone"] != originals["zone"])).tolist():
        yield place, f"is in clock zone {cells['zone'][place]}, not {originals['zone'][place]}"

    values = polarization_of(cells)
    original_values = polarization_of(originals)
    for place in np.flatnonzero(fixed & (abs(values - original_values) > _SAME_POLARIZATION)).tolist():
        yield place, f"is fixed at {values[place]:+.2f}, not {original_values[place]:+.2f}"

    has_dot = present_dots(cells)
    strays = has_dot & (abs(cells["dots_nm"] - originals["dots_nm"]).max(axis=2) > _SAME_PLACE * pitch_nm)
    for place in np.flatnonzero(strays.any(axis=1) | (cells["dot_count"] != originals["dot_count"])).tolist():
        yield place, "is moved, turned or lacks a dot"
