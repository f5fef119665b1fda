"""Finds which cell drives which.

Between zones the clock decides. Within a zone, signals spread from where they enter it, as water would. Where four
wires meet, they wait for each other: if three arrive, that is a majority gate, and the fourth carries its result.
"""

import heapq
from collections import defaultdict, deque
from enum import IntEnum
from itertools import combinations

import numpy as np

from qcacmm.netlist.parts.bonds import ARMS, NEAR, Bond, Bonds, neighbours_by
from qcacmm.netlist.parts.names import WIDE_MAJORITY, name_majority
from qcacmm.netlist.parts.roles import Roles

_VOTES = 3


class _Resort(IntEnum):
    """What is tried, in this order, whenever no signal can go on between cells that touch."""

    FAN_OUT = 0
    """A junction that computes nothing new passes on what has arrived."""

    NEAR = 1
    """A signal goes on diagonally, or leaps over a cell, to a net that depends on it."""

    ANY_JUNCTION = 2
    GAP = 3
    """The same across an empty site."""

    AGAINST_TABLES = 4


class Flow:
    """`steps` has every bond that carries a signal, and `first_steps` the one by which each cell is reached.

    `centres` has the three steps into the middle cell of each cross-shaped majority gate.
    """

    def __init__(self, bonds: Bonds, roles: Roles) -> None:
        self.bonds = bonds
        self.roles = roles
        self.first_steps: dict[int, Bond] = {}
        self.centres: dict[int, list[Bond]] = {}
        self._zones: list[int] = bonds.zones.tolist()
        firm = bonds.listed(bonds.is_firm)
        junctions = [cell for cell in _find_junctions(bonds, firm) if not self._has_five_votes(cell)]
        self._arrivals: dict[int, list[Bond]] = {cell: [] for cell in junctions}
        self._gate_nets: dict[int, int] = {}
        """For a cell behind a centre in its zone, that centre's net."""
        self._onward: dict[int, list[Bond]] = defaultdict(list)
        self._reached: deque[int] = deque()
        self._waiting: list[tuple[_Resort, float, Bond]] = []

        self._spread(firm, _Resort.FAN_OUT)
        # Few cells are left by now, so the many faint bonds to all others are never looked at.
        is_left = np.ones(len(self._zones), bool)
        is_left[[*self.first_steps, *self._arrivals]] = False
        self._spread(bonds.listed(~bonds.is_firm & is_left[bonds.targets]), _Resort.AGAINST_TABLES)

        ranks = {cell: rank for rank, cell in enumerate(self.first_steps)}
        joins = [bond for bond in firm if self._runs_forward(bond, ranks)]
        self.steps = list(dict.fromkeys([*self.first_steps.values(), *joins]))

    def _has_five_votes(self, cell: int) -> bool:
        """Tell whether a cell belongs to a 5-input majority gate, which may well have a cross in it."""
        return name_majority(self.roles.nodes[self.roles.nets[cell]].truth) == WIDE_MAJORITY

    def _runs_forward(self, bond: Bond, ranks: dict[int, int]) -> bool:
        if bond.target not in ranks:
            return False
        return self.enters_zone(bond) or ranks.get(bond.source, len(ranks)) < ranks[bond.target]

    def enters_zone(self, bond: Bond) -> bool:
        return self._zones[bond.source] != self._zones[bond.target]

    def _spread(self, bonds: list[Bond], last_resort: _Resort) -> None:
        """Take in more bonds, and go on as far as they lead."""
        offered = []
        for bond in bonds:
            if self.enters_zone(bond) or bond.source in self.first_steps:
                offered.append(bond)
            else:
                self._onward[bond.source].append(bond)
        for bond in offered:
            self._offer(bond)
        while self._reached or (self._waiting and self._waiting[0][0] <= last_resort):
            if self._reached:
                for bond in self._onward.pop(self._reached.popleft(), ()):
                    self._offer(bond)
            else:
                self._take(heapq.heappop(self._waiting)[-1])

    def _offer(self, bond: Bond) -> None:
        if bond.target in self.first_steps:
            return
        if bond.target in self._arrivals:
            self._arrive(bond)
            return
        source_net = self.roles.nets[bond.source]
        target_net = self.roles.nets[bond.target]
        if not self.bonds.touches(bond):
            self._offer_faint(bond, self.roles.may_drive(source_net, target_net))
        elif source_net in self.roles.logic and not self.enters_zone(bond) and self.roles.is_plain(target_net):
            # A gate's result does not run back up the wires that feed it.
            self._wait(_Resort.AGAINST_TABLES, bond)
        else:
            self._take(bond)

    def _offer_faint(self, bond: Bond, is_wanted: bool) -> None:
        # The last cell before a crossing may have no table, since it also touches the wire that it leaps.
        may_leap = is_wanted or self.roles.nets[bond.source] in self.roles.opaque
        if abs(bond.strength) >= NEAR:
            self._wait(_Resort.NEAR if is_wanted else _Resort.AGAINST_TABLES, bond)
        elif may_leap and self.bonds.cells_in_gap(bond):
            self._wait(_Resort.NEAR, bond)
        elif is_wanted and self.roles.nets[bond.target] not in self.roles.opaque:
            self._wait(_Resort.GAP, bond)

    def _arrive(self, bond: Bond) -> None:
        arrivals = self._arrivals[bond.target]
        arrivals.append(bond)
        net = self.roles.nets[bond.target]
        if len(arrivals) == _VOTES:
            self.centres[bond.target] = arrivals
            self._take(bond)
            self._gate_nets[bond.target] = net
        elif self.roles.is_plain(net) or self._gate_nets.get(bond.source) == net:
            self._wait(_Resort.FAN_OUT, bond)
        else:
            self._wait(_Resort.ANY_JUNCTION, bond)

    def _wait(self, resort: _Resort, bond: Bond) -> None:
        heapq.heappush(self._waiting, (resort, -round(abs(bond.strength), 3), bond))

    def _take(self, bond: Bond) -> None:
        if bond.target not in self.first_steps:
            self.first_steps[bond.target] = bond
            self._reached.append(bond.target)
            if bond.source in self._gate_nets and not self.enters_zone(bond):
                self._gate_nets[bond.target] = self._gate_nets[bond.source]


def _find_junctions(bonds: Bonds, firm: list[Bond]) -> list[int]:
    """Return the free cells at which four thin wires of one layer meet."""
    neighbours = neighbours_by(firm)
    junctions = []
    for cell, arms in neighbours.items():
        if len(arms) == ARMS and bonds.zones[cell] >= 0 and (bonds.layers[list(arms)] == bonds.layers[cell]).all():
            is_thin = all(neighbours[first] & neighbours[second] == {cell} for first, second in combinations(arms, 2))
            if is_thin:
                junctions.append(cell)
    return junctions
