"""Finds where one wire passes another: on another layer, or through a gap in it."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from qcacmm.engines.coupling import couple
from qcacmm.model.cells import Function
from qcacmm.model.parts import CLOCKED, MULTILAYER, OTHER, ROTATED, Part
from qcacmm.netlist.graphs import sources_first
from qcacmm.netlist.parts.bonds import Bond, Bonds, neighbours_by

_OVERLAP_PITCHES = 0.75
"""Cells overlap, seen from above, if they are closer. Wires that cross between their cells have some at 0.71."""

_FLAT_NM = 1e-3
"""The least distance between layers that the options allow."""

_DETOUR = 2
"""Overlapping cells are parts of one via if a path joins them that is at most so many steps longer than a stack."""

Overlap = tuple[int, int]
"""A cell, and one above it."""


def find_crossings(bonds: Bonds, steps: list[Bond]) -> list[Part]:
    neighbours = neighbours_by(steps)
    return [*_multilayer(bonds, neighbours), *_coplanar(bonds, steps, neighbours)]


def _multilayer(bonds: Bonds, neighbours: dict[int, set[int]]) -> list[Part]:
    """Return a crossing for each stretch along which two wires overlap without being joined."""
    overlaps = _overlaps(bonds, neighbours)
    numbers = {overlap: number for number, overlap in enumerate(overlaps)}
    layers = bonds.layers.tolist()

    def beside(number: int) -> list[int]:
        lower, upper = overlaps[number]
        pairs = [(low, high) for low in (lower, *neighbours[lower]) for high in (upper, *neighbours[upper])]
        return [numbers[pair] for pair in pairs if pair in numbers]

    def is_joined(number: int) -> bool:
        lower, upper = overlaps[number]
        reached = {lower}
        for _ in range(layers[upper] - layers[lower] + _DETOUR):
            reached = reached.union(*(neighbours[cell] for cell in reached))
            if upper in reached:
                return True
        return False

    apart = {number for number in numbers.values() if not is_joined(number)}
    crossings = []
    while apart:
        stretch = sources_first([apart.pop()], lambda number: apart.intersection(beside(number)))
        apart.difference_update(stretch)
        crossings.append(Part(MULTILAYER, tuple(sorted({cell for number in stretch for cell in overlaps[number]}))))
    return sorted(crossings)


def _overlaps(bonds: Bonds, neighbours: dict[int, set[int]]) -> list[Overlap]:
    """Return the overlapping cells among those that a signal passes through."""
    if len(np.unique(bonds.layers)) < 2:
        return []
    # With the layers pressed flat, the cells within a short radius are those that overlap.
    flat = replace(bonds.options, layer_separation_nm=_FLAT_NM, radius_nm=_OVERLAP_PITCHES * bonds.pitch_nm)
    starts, uppers, _ = couple(bonds.layout, flat)
    lowers = np.repeat(np.arange(len(bonds.layers)), np.diff(starts))
    is_passed = np.zeros(len(bonds.layers), bool)
    is_passed[[cell for cell, around in neighbours.items() if len(around) > 1]] = True
    is_passed[bonds.layout.cells["function"] == Function.FIXED] = False
    kept = (bonds.layers[lowers] < bonds.layers[uppers]) & is_passed[lowers] & is_passed[uppers]
    return list(zip(lowers[kept].tolist(), uppers[kept].tolist()))


def _coplanar(bonds: Bonds, steps: list[Bond], neighbours: dict[int, set[int]]) -> list[Part]:
    """Return a crossing for each step that leaps over another wire, or through the same gap as another step."""
    crossings = []
    by_gap: dict[tuple[int, ...], list[Bond]] = defaultdict(list)
    for step in steps:
        middle_nm = None if bonds.touches(step) else bonds.gap_nm(step)
        if middle_nm is None:
            continue
        ends = {step.source, step.target}
        between = bonds.cells_in_gap(step)
        passed = [cell for cell in between if len(neighbours[cell]) > 1 and not neighbours[cell] & ends]
        if passed:
            crossings.append(Part(_kind(bonds, step, passed[0]), tuple(sorted({*ends, *passed}))))
        elif not between:
            half_sites = 2 * middle_nm / bonds.pitch_nm
            by_gap[round(half_sites.real), round(half_sites.imag), bonds.layers[step.source]].append(step)
    for first, *others in by_gap.values():
        if others:
            cells = {first.source, first.target, others[0].source, others[0].target}
            crossings.append(Part(_kind(bonds, first, others[0].target), tuple(sorted(cells))))
    return crossings


def _kind(bonds: Bonds, step: Bond, other: int) -> str:
    """Return what keeps a step from disturbing a cell of the wire that it crosses."""
    if bonds.is_turned(step.target) != bonds.is_turned(other):
        return ROTATED
    return OTHER if bonds.zones[other] == bonds.zones[step.target] else CLOCKED
