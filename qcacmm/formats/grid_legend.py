"""Sorts the cells of a layout into kinds, and chooses the letter that stands for each in a text grid."""

import zlib
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, TypeVar

import numpy as np

from qcacmm.formats import grid_kinds
from qcacmm.formats.grid_fit import Fit
from qcacmm.formats.grid_kinds import EIGHTH_TURN_DEG, ROTATED_LETTER, Kind, Numbers, format_facts
from qcacmm.model.cells import DECIMALS, Array, Function, Mode, present_dots
from qcacmm.model.maps import POLARIZATIONS

Value = TypeVar("Value", Numbers, Kind)

PLAIN_LETTER = "c"
_USUAL_LETTERS = {
    "": PLAIN_LETTER,
    "mode=crossover": "x",
    "mode=via": "v",
    "turn=45": ROTATED_LETTER,
    "ignore_energy=yes": "e",
}
_SPARE_LETTERS = "abdfghjkmnpqstuwyz"
"""Without i, l and o, which look like digits."""

_SIGN_DECIMALS = 2
"""Programs differ in the digits that they save of an electron's charge. A sign stands for 1.00 of it."""

_EIGHTHS = 8


class Sorting(NamedTuple):
    """`choices` has each cell's place in `kinds`. `plain` is the kind that the others are told from."""

    plain: Kind
    kinds: list[Kind]
    choices: Array


def sort_cells(cells: Array, fit: Fit) -> Sorting:
    """Return the kinds of the cells. All free cells get the usual charges, since their own are listed apart."""
    standard = grid_kinds.standard_kind(fit.lattice.pitch_nm)
    if not len(cells):
        return Sorting(standard, [], np.zeros(0, int))
    shifts_nm, dots_nm, residues_nm = _measure(cells, fit)
    fixed = cells["function"] == Function.FIXED
    charges_c = np.where(fixed[:, None], cells["charges_c"], _usual_charges(cells[~fixed], standard))
    label_numbers: dict[str, int] = {}
    labels = np.array([label_numbers.setdefault(label, len(label_numbers)) for label in cells["label"]])
    fields = "width_nm", "height_nm", "dot_diameter_nm", "dot_count", "function", "mode", "ignore_energy"
    columns = [labels, *(cells[field] for field in fields), *shifts_nm.T, *dots_nm.T, *residues_nm.T, *charges_c.T]
    examples, choices = _group(columns)

    kinds = []
    for index in examples.tolist():
        cell = cells[index]
        kind = Kind(
            width_nm=float(cell["width_nm"]),
            height_nm=float(cell["height_nm"]),
            dot_diameter_nm=float(cell["dot_diameter_nm"]),
            dots_nm=tuple(dots_nm[index, : 2 * cell["dot_count"]].tolist()),
            charges_c=tuple(charges_c[index].tolist()),
            function=Function(cell["function"]),
            label=cell["label"],
            mode=Mode(cell["mode"]),
            shift_nm=tuple(shifts_nm[index].tolist()),
            ignore_energy=bool(cell["ignore_energy"]),
            residue_nm=tuple(residues_nm[index].tolist()),
        )
        kinds.append(kind)
    plain = _plain_kind(kinds, np.bincount(choices).tolist(), standard)
    turns = _turns_of(plain.dots_nm)
    for place, kind in enumerate(kinds):
        if kind.dots_nm in turns:
            kinds[place] = kind._replace(dots_nm=plain.dots_nm, turn_deg=turns[kind.dots_nm])
    return Sorting(plain, kinds, choices)


def _measure(cells: Array, fit: Fit) -> tuple[Array, Array, Array]:
    """Return the shift, the dots and the residue of each cell, as a `Kind` has them."""
    sites_nm = fit.lattice.sites_nm(fit.places)
    centres_nm = np.stack([cells["x_nm"], cells["y_nm"]], axis=1)
    shifts_nm = (centres_nm - sites_nm).round(DECIMALS)
    dots_nm = (cells["dots_nm"] - centres_nm[:, None]).round(DECIMALS)
    points_nm = np.concatenate([centres_nm[:, None], cells["dots_nm"]], axis=1)
    residues_nm = points_nm - grid_kinds.rounded_points(sites_nm, shifts_nm, dots_nm)
    absent = ~present_dots(cells)
    dots_nm[absent] = 0
    residues_nm[:, 1:][absent] = 0
    return shifts_nm, dots_nm.reshape(len(cells), -1), residues_nm.reshape(len(cells), -1)


def _group(columns: Iterable[Array]) -> tuple[Array, Array]:
    """Group the cells that agree in every column. Return one cell of each group, and the group of each cell."""
    first, *others = columns
    _, examples, groups = np.unique(first, return_index=True, return_inverse=True)
    for column in others:
        if (column != column[examples][groups]).any():
            distinct, values = np.unique(column, return_inverse=True)
            _, examples, groups = np.unique(groups * len(distinct) + values, return_index=True, return_inverse=True)
    return examples, groups


def _usual_charges(free_cells: Array, standard: Kind) -> Numbers:
    """Return the commonest charges that leave a cell unpolarized, since a cell that is added by hand gets them."""
    charges_c = free_cells["charges_c"]
    even = (charges_c == charges_c[:, :1]).all(axis=1) & (charges_c[:, 0] > 0)
    counts = Counter(charges_c[even, 0].tolist())
    if not counts:
        return standard.charges_c
    return _commonest({(charge_c,) * len(standard.charges_c): count for charge_c, count in counts.items()}.items())


def _commonest(counted_values: Iterable[tuple[Value, int]]) -> Value:
    """Return the value whose counts add up to the most; of several, the least."""
    totals: Counter[Value] = Counter()
    for value, count in counted_values:
        totals[value] += count
    return max(sorted(totals), key=totals.__getitem__)


def _plain_kind(kinds: list[Kind], counts: list[int], standard: Kind) -> Kind:
    sizes = [(kind.width_nm, kind.height_nm, kind.dot_diameter_nm) for kind in kinds]
    width_nm, height_nm, dot_diameter_nm = _commonest(zip(sizes, counts))
    dots_nm = _commonest(zip([kind.dots_nm for kind in kinds], counts))
    if dots_nm in _turns_of(standard.dots_nm):
        dots_nm = standard.dots_nm
    charges_c = next((kind.charges_c for kind in kinds if kind.function != Function.FIXED), standard.charges_c)
    return Kind(width_nm, height_nm, dot_diameter_nm, dots_nm, charges_c)


def _turns_of(dots_nm: Numbers) -> dict[Numbers, float]:
    """Return the least turn that gives each other arrangement of these dots."""
    turns_deg = [eighth * EIGHTH_TURN_DEG for eighth in reversed(range(_EIGHTHS))]
    return {grid_kinds.turned(dots_nm, turn_deg): turn_deg for turn_deg in turns_deg}


def choose_letters(sorting: Sorting) -> dict[Kind, str]:
    """Return the letter or sign of each kind that gets one. Pins, labelled cells and odd fixed cells get none."""
    counts = dict(zip(sorting.kinds, np.bincount(sorting.choices).tolist()))
    letters = {}
    for sign, value in POLARIZATIONS.items():
        signed = [(kind, count) for kind, count in counts.items() if _fixed_value(kind) == value]
        if signed:
            letters[_commonest(signed)] = sign
    unlabelled = [kind for kind in counts if kind.function == Function.NORMAL and not kind.label]
    spare = set(_SPARE_LETTERS)
    for kind in sorted(unlabelled, key=lambda kind: (-counts[kind], kind)):
        facts = format_facts(kind, sorting.plain)
        if facts in _USUAL_LETTERS:
            letters[kind] = _USUAL_LETTERS[facts]
        elif spare and not any(kind.residue_nm):
            letters[kind] = _spare_letter(facts, spare)
            spare.remove(letters[kind])
    return letters


def _fixed_value(kind: Kind) -> float | None:
    """Return the polarization of a fixed cell that stands on its site, and None for any other cell."""
    if kind.function != Function.FIXED or any(kind.shift_nm) or any(kind.residue_nm):
        return None
    return round(grid_kinds.polarization(kind.charges_c), _SIGN_DECIMALS)


def _spare_letter(facts: str, spare: set[str]) -> str:
    """The letter follows from the facts, so that a new kind seldom takes the letter of another."""
    start = zlib.crc32(facts.encode()) % len(_SPARE_LETTERS)
    return next(letter for letter in _SPARE_LETTERS[start:] + _SPARE_LETTERS[:start] if letter in spare)
