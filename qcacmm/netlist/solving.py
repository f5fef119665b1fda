"""Solves a patch for each combination of the nets that drive it, and tries to overturn every result."""

from typing import NamedTuple

import numpy as np

from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.model.cells import Array
from qcacmm.netlist.nets import NO_NET, Holding
from qcacmm.netlist.patches import DRIVEN, HELD, LONE, RISING, Patch

_STRONG_SHARE = 0.1
"""A net with this share of the strongest one's sway always gets a column of the table."""

_LATE_SWAY = 0.25
"""The vector that arrives as zone 2 is read meets cells that are held already, so it counts for less."""

_LEAST_DOUBT = 2e-3
"""Every field is taken to be uncertain by this share, so that inputs which cancel give no result."""

_FIRM = 0.9
"""A held cell that can be weaker than this is at odds with its group, and may turn over as the next zone latches."""


class Driver(NamedTuple):
    """A net that acts on a patch, by one of its `column`s there. A `late` one is a pin with the next vector."""

    column: int
    late: bool


class Outcome(NamedTuple):
    """What a group's cells hold, shaped (rows, cells): undisturbed, and under the worst stray fields.

    Bit k of a row's number is the value of driver k.
    """

    plain: Array
    worst: Array


class Bench:
    """One patch, with the `holding` of its cells. `drivers` has the nets that act on it, the strongest first."""

    def __init__(self, patch: Patch, holding: Holding, is_pin: Array, gains: Array) -> None:
        self._patch = patch
        self._gains = gains
        self.rows_solved = 0
        is_given = patch.roles >= HELD
        is_fixed = holding.leaders == NO_NET
        self._fixed = holding.swings * is_fixed
        self._swings = holding.swings * (is_given & ~is_fixed)
        columns = np.flatnonzero(is_given & ~is_fixed)
        _, firsts, numbers = np.unique(holding.leaders[columns], return_index=True, return_inverse=True)
        self._net_of = np.full(len(is_given), len(firsts))
        self._net_of[columns] = numbers

        sways = np.bincount(numbers, (patch.sways * abs(self._swings))[columns]).tolist()
        ranked = [(sway, Driver(column, False)) for sway, column in zip(sways, columns[firsts].tolist())]
        self._meets_next_vector = patch.zone == 2 and is_pin.any()
        if self._meets_next_vector:
            ranked += [(sway * _LATE_SWAY, Driver(each.column, True)) for sway, each in ranked if is_pin[each.column]]
        ranked.sort(key=lambda entry: (-round(entry[0], 9), entry[1]))
        self.drivers = [driver for _, driver in ranked]
        self.strong = sum(sway >= _STRONG_SHARE * ranked[0][0] for sway, _ in ranked)
        self.strongest_sway = float((patch.sways * abs(holding.swings) * is_given).max())
        self._is_pin = is_pin
        self._is_shaky = (patch.roles == HELD) & (abs(holding.swings) - holding.slacks < _FIRM)

        others = patch.wiring.others
        doubts = (holding.slacks + _LEAST_DOUBT * abs(holding.swings)) * is_given
        self._doubts = patch.add_up(abs(patch.wiring.weights) * doubts[others])
        shape = len(is_given), len(firsts) + 1
        places = np.ravel_multi_index((patch.owners, self._net_of[others]), shape)
        fields = np.bincount(places, patch.wiring.weights * self._swings[others], shape[0] * shape[1])
        self._fields = abs(fields.reshape(shape))

    def solve(self, count: int, strays: bool = True) -> Outcome:
        """Try each combination of the first `count` drivers. The others count among the stray fields.

        Without `strays`, all that is left to harm a result is that the drivers' strengths are not known exactly.
        """
        own = self._patch.own
        self.rows_solved += 1 << count
        start, fields = self._given(count, strays, late=False)
        plain = self._latch(start, 0, self._gains)
        against = -self._favoured(plain)
        roles = self._patch.roles
        # Cells start from what they held before, which they forget unless they are close enough to hold each other.
        worst = self._latch(np.where(roles <= RISING, against, start), against * fields, self._gains)
        may_give_way = self._is_shaky & (start[0] != 0)
        if may_give_way.any():
            loose = self._latch(start, 0, self._gains, np.where(may_give_way, LONE, roles))
            worst = np.where(loose * plain < 0, loose, worst)
        if self._meets_next_vector:
            later, fields = self._given(count, strays, late=True)
            plain = self._latch(np.where(self._is_pin, later, plain), 0, self._gains[-1:])
            against[:, own] = -_sides(plain[:, own])
            worst = self._latch(np.where(self._is_pin, later, worst), against * fields, self._gains[-1:])
        return Outcome(plain[:, own], worst[:, own])

    def _given(self, count: int, strays: bool, late: bool) -> tuple[Array, Array]:
        """Return the polarizations that each row starts from, and the largest stray field on each cell."""
        rows = np.arange(1 << count)
        levels = np.zeros((len(rows), self._fields.shape[1]))
        for place, driver in enumerate(self.drivers[:count]):
            if driver.late == late or not self._is_pin[driver.column]:
                levels[:, self._net_of[driver.column]] = 2 * (rows >> place & 1) - 1
        fields = self._doubts
        if strays:
            fields = fields + self._patch.outside + self._fields[:, levels[0] == 0].sum(axis=1)
        return self._fixed + self._swings * levels[:, self._net_of], fields

    def _favoured(self, results: Array) -> Array:
        """Return the sign in each cell that helps the group's result: the one that the group alone would give it."""
        own = self._patch.own
        return _sides(self._latch(results * own, 0, self._gains, np.where(own, DRIVEN, self._patch.roles)))

    def _latch(self, start: Array, strays: Array | float, gains: Array, roles: Array | None = None) -> Array:
        from qcacmm.engines.kernels.latching import latch

        rows, cells = start.shape
        states = _in_lanes(start)
        fields = _in_lanes(np.broadcast_to(strays, start.shape))
        latch(self._patch.wiring, self._patch.roles if roles is None else roles, gains, fields, states)
        return states.reshape(-1, cells, WIDTH).transpose(0, 2, 1).reshape(-1, cells)[:rows]


def _sides(polarizations: Array) -> Array:
    """Return 1 or -1. A cell at exactly 0 gets a side too, since any stray field would tip it."""
    return np.where(polarizations < 0, -1, 1)


def _in_lanes(values: Array) -> Array:
    """Return rows of values, 16 side by side, as the kernel takes them. Fewer rows are repeated."""
    rows, cells = values.shape
    filled = np.tile(values, (max(WIDTH // rows, 1), 1)).reshape(-1, WIDTH, cells)
    return np.array(filled.transpose(0, 2, 1), np.float32, order="C").reshape(len(filled), -1)
