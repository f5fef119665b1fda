"""Gives every group a table that agrees with the tables of the groups before it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from qcacmm.engines.packing.placing import STRONG
from qcacmm.errors import QcacmmError
from qcacmm.model.cells import ZONES, Array, Function
from qcacmm.model.layout import Layout
from qcacmm.model.options import BistableOptions
from qcacmm.netlist.digests import digest_rows
from qcacmm.netlist.logic import Logic
from qcacmm.netlist.netlist import Batch, Netlist
from qcacmm.netlist.nets import Holding, Nets
from qcacmm.netlist.patches import HELD, LONE, MOST_CELLS, NEXT, Grouping, Patch
from qcacmm.netlist.solving import Bench
from qcacmm.netlist.tables import Table, make_table, no_table
from qcacmm.netlist.windows import window_gains


class _Effort(NamedTuple):
    least_sway: float
    most_drivers: int


_EFFORTS = _Effort(0.02, 6), _Effort(0.002, 8), _Effort(1e-4, 10), _Effort(1e-8, 12)
"""A group that an output depends on is solved in ever larger patches, until its table is sure."""

_MOST_ROUNDS = 1000
"""Each round solves the groups whose drivers have changed. Ten are usual."""

_MOST_VALUES = 1 << 19
"""Rows times cells of one table: about a second of work."""

_MOST_WORK = 30 * _MOST_VALUES
"""The same, over all larger patches. A layout that is unsure everywhere gets no more."""


def extract(layout: Layout, options: BistableOptions) -> Netlist:
    """Return the netlist of a layout, from its cells alone."""
    extraction = _Extraction(Grouping(layout, options))
    if not extraction.grouping.count:
        return extraction.netlist()
    extraction.try_harder(np.arange(extraction.grouping.count))
    # A table that is never sure hides what it depends on, so the first of the larger patches go to all that want one.
    unsure = extraction.groups_whose_table(lambda table: not table.is_sure)
    while True:
        if len(unsure):
            extraction.try_harder(unsure)
        netlist = extraction.netlist()
        unsure = extraction.unsure_groups(netlist)
        if not len(unsure):
            return netlist


class _Solved:
    """A patch with a table for each different holding of its cells, and the digest of that for each of its groups."""

    def __init__(self, patch: Patch, effort: int) -> None:
        self.patch = patch
        self.effort = effort
        self.tables: dict[int, Table] = {}
        self.keys = np.zeros(len(patch.groups), np.uint64)
        self.held = np.flatnonzero(np.isin(patch.roles, (HELD, LONE)))

    def keep(self, chosen: Array) -> None:
        self.patch.keep(chosen)
        self.keys = self.keys[chosen]

    def alike(self, rows: Array) -> list[tuple[int, Array]]:
        """Return each different key among some rows of the patch, with the cells of the groups that have it."""
        keys = self.keys[rows]
        return [(key, self.patch.cells[rows[keys == key]]) for key in dict.fromkeys(keys.tolist())]


class _Extraction:
    def __init__(self, grouping: Grouping) -> None:
        self.grouping = grouping
        self._nets = Nets(grouping)
        self._functions = grouping.layout.cells["function"]
        self._gains = [window_gains(grouping.options, zone) for zone in range(ZONES)]
        self._efforts = np.full(grouping.count, -1)
        self._solved: list[_Solved] = []
        self._work = 0
        self._is_wanted = np.zeros(len(self._functions), bool)

    def try_harder(self, groups: Array) -> None:
        """Give some groups their next larger patch, and solve those and all that they change."""
        self._efforts[groups] += 1
        for solved in self._solved:
            solved.keep(self._efforts[solved.patch.groups] == solved.effort)
        older = [solved for solved in self._solved if len(solved.keys)]
        fresh = []
        for effort, (least_sway, _) in enumerate(_EFFORTS):
            chosen = groups[self._efforts[groups] == effort]
            if len(chosen):
                fresh += [_Solved(patch, effort) for patch in self.grouping.patches(chosen, least_sway)]
        self._solved = older + fresh
        # A close race may hang on how strong its drivers are.
        drivers = np.zeros(len(self._functions), bool)
        for solved in fresh:
            drivers[solved.patch.cells[:, solved.held]] = solved.effort > 0
        self._nets.narrow(np.flatnonzero(drivers))
        due = [(solved, np.arange(len(solved.keys))) for solved in fresh]
        due += _touched(older, drivers, lambda solved: solved.patch.own)
        for _ in range(_MOST_ROUNDS):
            changed = np.zeros(len(self._functions), bool)
            changed[self._solve(due)] = True
            due = _touched(self._solved, changed, lambda solved: solved.held)
            if not due:
                return
        raise QcacmmError("the tables of its zones do not settle on one netlist", self.grouping.layout.source)

    def _solve(self, due: list[tuple[_Solved, Array]]) -> Array:
        """Renew the tables of some rows of some patches. Return the cells whose holding has changed."""
        members = []
        holdings = []
        for solved, rows in due:
            solved.keys[rows] = digest_rows(self._nets.digests[solved.patch.cells[np.ix_(rows, solved.held)]])
            for key, cells in solved.alike(rows):
                if key not in solved.tables:
                    solved.tables[key] = self._table(solved, cells[0])
                own = cells[:, solved.patch.own]
                leaders, *values = solved.tables[key].holding
                members.append(own.ravel())
                holdings.append([own[:, leaders].ravel(), *(np.tile(each, len(own)) for each in values)])
        return self._nets.update(np.concatenate(members), Holding(*map(np.concatenate, zip(*holdings))))

    def _table(self, solved: _Solved, cells: Array) -> Table:
        patch = solved.patch
        is_output = self._functions[cells[patch.own]] == Function.OUTPUT
        if len(cells) > MOST_CELLS:
            return no_table(is_output)
        is_pin = self._functions[cells] == Function.INPUT
        bench = Bench(patch, self._nets.holding.of(cells), is_pin, self._gains[patch.zone])
        affordable = (_MOST_VALUES // len(cells)).bit_length() - 1
        effort = _EFFORTS[solved.effort if self._work <= _MOST_WORK else 0]
        most_drivers = min(effort.most_drivers, affordable)
        wanted = is_output | _drives_next_zone(patch) | self._is_wanted[cells[patch.own]]
        table = make_table(bench, wanted, is_output, most_drivers)
        if solved.effort:
            self._work += bench.rows_solved * len(cells)
        return table

    def netlist(self) -> Netlist:
        batches = []
        for solved in self._solved:
            for key, cells in solved.alike(np.arange(len(solved.keys))):
                batches += self._batches(solved.tables[key], cells, cells[:, solved.patch.own].astype(int))
        return Netlist(
            layout=self.grouping.layout,
            options=self.grouping.options,
            batches=batches,
            holding=self._nets.holding,
            group_of=self.grouping.group_of,
        )

    def _batches(self, table: Table, cells: Array, own: Array) -> list[Batch]:
        zones = self.grouping.zones[own[:, :1]]
        batches = []
        for rule in table.rules:
            sources = self._nets.holding.leaders[cells[:, [driver.column for driver in rule.drivers]]]
            is_late = np.array([driver.late for driver in rule.drivers], bool) | (zones == ZONES - 1)
            # Zone 0 follows zone 3 of the cycle before, and zone 3 latches as the next vector arrives.
            delays = np.where(self._functions[sources] == Function.INPUT, -1 * is_late, zones == 0)
            signals = own[:, rule.member] + rule.is_output * len(self._functions)
            batches.append(Batch(signals, sources, delays, rule.truth, rule.cause))
        return batches

    def groups_whose_table(self, test: Callable[[Table], bool]) -> Array:
        found = [np.empty(0, int)]
        for solved in self._solved:
            keys = [key for key, table in solved.tables.items() if test(table)]
            found.append(solved.patch.groups[np.isin(solved.keys, np.array(keys, np.uint64))])
        return np.concatenate(found)

    def unsure_groups(self, netlist: Netlist) -> Array:
        """Return the groups on whose unsure rows an output depends, and that a larger patch may settle."""
        if self._work > _MOST_WORK or not any(batch.cause for batch in netlist.batches):
            return np.empty(0, int)
        cells = [netlist.cell_of(signal) for signal, gate in Logic(netlist).gates.items() if gate.cause]
        groups = self.grouping.group_of[cells]
        is_stuck = np.isin(groups, self.groups_whose_table(lambda table: table.is_stuck)) & (self._efforts[groups] > 0)
        self._is_wanted[cells] = True
        return np.unique(groups[~is_stuck & (self._efforts[groups] < len(_EFFORTS) - 1)])


def _touched(patches: list[_Solved], marked: Array, columns: Callable[[_Solved], Array]) -> list[tuple[_Solved, Array]]:
    """Return the patches, with their rows, that have a `marked` cell in some of their columns."""
    rows = [np.flatnonzero(marked[solved.patch.cells[:, columns(solved)]].any(axis=1)) for solved in patches]
    return [(solved, touched) for solved, touched in zip(patches, rows) if len(touched)]


def _drives_next_zone(patch: Patch) -> Array:
    """Mark those of a group's cells that are strongly coupled to the next zone."""
    strengths = abs(patch.wiring.weights)
    is_link = (patch.roles[patch.wiring.others] == NEXT) & (strengths > STRONG * strengths.max(initial=0))
    return patch.add_up(is_link)[patch.own] > 0
