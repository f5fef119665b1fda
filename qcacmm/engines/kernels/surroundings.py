"""Finds the cells that can sway a group while its clock falls."""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.clocking import ZONES
from qcacmm.engines.coupling import Network
from qcacmm.engines.kernels.compiling import helper, kernel
from qcacmm.model.layout import Array

_GAIN_TO_REPEAT = 1.2
"""A cell passes its sway on again only if a new path raises that by this factor."""


class Groups(NamedTuple):
    """Group g has the cells `members[starts[g]:starts[g + 1]]`.

    By cell: `group_of` and `zones` are -1 for a pin or a fixed cell, and `strongest_j` is its largest kink energy.
    A relaxed cell's polarization is at most `relaxed_gain_per_j` times its field.
    """

    network: Network
    starts: Array
    members: Array
    group_of: Array
    zones: Array
    strongest_j: Array
    relaxed_gain_per_j: float


class Found(NamedTuple):
    """The surroundings of several groups, one after another; those of the kth end at `ends[k]`.

    For each entry: its cell, its sway, and the sum of its couplings to cells that are left out. `sway_of` and
    `passed_on` have room for every cell of the layout, and are 0 between groups.
    """

    ends: Array
    cells: Array
    sways: Array
    outside_j: Array
    sway_of: Array
    passed_on: Array


@helper
def _raise_sway(found: Found, cell: int, sway: float, end: int) -> int:
    """Give a cell at least `sway`, and return the new end of the list. A full list takes no more."""
    if found.sway_of[cell] == 0:
        if end == len(found.cells):
            return end
        found.cells[end] = cell
        end += 1
    found.sway_of[cell] = max(found.sway_of[cell], sway)
    return end


@helper
def _raise_group(groups: Groups, found: Found, group: int, sway: float, end: int) -> int:
    for member in range(groups.starts[group], groups.starts[group + 1]):
        end = _raise_sway(found, groups.members[member], sway, end)
    return end


@helper
def _pass_on(groups: Groups, found: Found, cell: int, zone: int, least: float, end: int) -> int:
    """Offer a cell's neighbours their share of its sway.

    A falling group passes on all that any of its cells gets, and so does a held cell that no other supports.
    """
    network = groups.network
    gain_per_j = 1 / groups.strongest_j[cell]
    group = groups.group_of[cell]
    is_lone_driver = (groups.zones[cell] + 1) % ZONES == zone and groups.starts[group + 1] - groups.starts[group] == 1
    if groups.zones[cell] != zone and not is_lone_driver:
        gain_per_j = min(gain_per_j, groups.relaxed_gain_per_j)
    for pair in range(network.starts[cell], network.starts[cell + 1]):
        other = np.int64(network.neighbours[pair])
        sway = found.sway_of[cell] * gain_per_j * abs(network.energies_j[pair])
        if sway >= least and sway > found.sway_of[other]:
            if groups.zones[other] == zone:
                end = _raise_group(groups, found, groups.group_of[other], sway, end)
            else:
                end = _raise_sway(found, other, sway, end)
    return end


@helper
def _outside_j(network: Network, found: Found, cell: int) -> float:
    total_j = 0.0
    for pair in range(network.starts[cell], network.starts[cell + 1]):
        if found.sway_of[network.neighbours[pair]] == 0:
            total_j += abs(network.energies_j[pair])
    return total_j


@kernel
def surround(groups: Groups, chosen: Array, least: float, most_cells: int, found: Found) -> int:
    """List the cells whose sway on each `chosen` group is `least` or more. Return for how many groups there was room.

    A cell's sway is the field that it can cause in the group, along its best path, as a share of a neighbour's.
    The search around a group stops once it has more than `most_cells`.
    """
    end = 0
    for place in range(len(chosen)):
        start = end
        zone = groups.zones[groups.members[groups.starts[chosen[place]]]]
        end = _raise_group(groups, found, chosen[place], np.float64(1), end)
        again = True
        while again:
            again = False
            entry = start
            while entry < end and end - start <= most_cells:
                cell = found.cells[entry]
                if groups.zones[cell] >= 0 and found.sway_of[cell] > _GAIN_TO_REPEAT * found.passed_on[cell]:
                    found.passed_on[cell] = found.sway_of[cell]
                    end = _pass_on(groups, found, cell, zone, least, end)
                    again = True
                entry += 1
        for entry in range(start, end):
            found.sways[entry] = found.sway_of[found.cells[entry]]
            found.outside_j[entry] = _outside_j(groups.network, found, found.cells[entry])
        for entry in range(start, end):
            found.sway_of[found.cells[entry]] = 0
            found.passed_on[found.cells[entry]] = 0
        if end == len(found.cells):
            return place
        found.ends[place] = end
    return len(chosen)


@kernel
def align(groups: Groups, share: float, signs: Array, queue: Array) -> None:
    """Give each group's first cell the sign 1, and its others the signs that their strongest couplings favour.

    `signs` starts as zeros. Couplings below `share` of a cell's strongest are passed over.
    """
    network = groups.network
    for group in range(len(groups.starts) - 1):
        queue[0] = groups.members[groups.starts[group]]
        signs[queue[0]] = 1
        end = 1
        # Cells side by side go first, since a diagonal neighbour of a corner would pass on the wrong sign.
        least = 0.5
        entry = 0
        while entry < end:
            cell = queue[entry]
            entry += 1
            for pair in range(network.starts[cell], network.starts[cell + 1]):
                other = np.int64(network.neighbours[pair])
                strongest_j = min(groups.strongest_j[cell], groups.strongest_j[other])
                is_new = groups.group_of[other] == group and signs[other] == 0
                if is_new and abs(network.energies_j[pair]) > least * strongest_j:
                    signs[other] = signs[cell] * np.sign(network.energies_j[pair])
                    queue[end] = other
                    end += 1
            if entry == end and least > share:
                least = share
                entry = 0
