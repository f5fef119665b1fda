"""A group's table: its nets, and the bit that each takes for each combination of the nets that drive it."""

from typing import NamedTuple

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.model.signals import THRESHOLD, UNKNOWN
from qcacmm.netlist.causes import RACE, TOO_WIDE, UNDRIVEN, WEAK
from qcacmm.netlist.nets import NO_NET, Holding
from qcacmm.netlist.solving import Bench, Driver, Outcome
from qcacmm.netlist.truths import Truth, essential

_FREE_DRIVERS = 4
"""Their 16 combinations fill the kernel's lanes, so fewer would be no quicker."""

_MORE_DRIVERS = 2
_RUNGS_AN_OCTAVE = 48
"""Strengths are rounded outwards to such steps, so that groups which hold nearly the same count as equal."""

_FAINTEST = 1e-12
_UNDRIVEN_SWAY = 0.012
"""Below this a group has no driver but leaks. A signal that crosses a gap of one cell has 0.03."""


class Rule(NamedTuple):
    """How the net that the group's cell `member` leads, or the bit that it shows as an output, follows from drivers.

    `cause` says why some entries of `truth` are UNKNOWN, if any are.
    """

    member: int
    is_output: bool
    drivers: tuple[Driver, ...]
    truth: Truth
    cause: str


class Table(NamedTuple):
    """The leaders in `holding` count among the group's cells."""

    rules: list[Rule]
    holding: Holding


def make_table(bench: Bench, wanted: Array, is_output: Array, most_drivers: int) -> Table:
    """Take in more and more drivers, until the `wanted` cells of the group are sure in every row."""
    most = min(most_drivers, len(bench.drivers))
    count = min(max(bench.strong, _FREE_DRIVERS), most)
    while True:
        outcome = bench.solve(count)
        signs = _sure_bits(outcome, _FAINTEST)
        shown = _sure_bits(outcome, THRESHOLD)
        if count == most or (np.where(is_output, shown, signs)[:, wanted] != UNKNOWN).all():
            break
        count = min(count + _MORE_DRIVERS, most)

    cause = RACE
    if bench.strong > count:
        cause = TOO_WIDE
    elif bench.strongest_sway < _UNDRIVEN_SWAY:
        cause = UNDRIVEN
    leaders, bits = _find_nets(signs)
    rules = []
    for member in np.flatnonzero(leaders == np.arange(len(leaders))).tolist():
        rules.append(_rule(bench, member, False, signs[:, member], cause))
    for member in np.flatnonzero(is_output).tolist():
        is_weak = cause == RACE and (abs(outcome.plain[:, member]) <= THRESHOLD).any()
        rules.append(_rule(bench, member, True, shown[:, member], WEAK if is_weak else cause))
    return Table(rules, _holding(outcome, leaders, bits))


def no_table(is_output: Array) -> Table:
    """Return the table of a group that is too large to solve."""
    rules = [Rule(member, True, (), (UNKNOWN,), TOO_WIDE) for member in np.flatnonzero(is_output).tolist()]
    zeros = np.zeros(len(is_output))
    return Table(rules, Holding(np.full(len(zeros), NO_NET), zeros, zeros, zeros + 1))


def _sure_bits(outcome: Outcome, least: float) -> Array:
    """Return the bit of each cell in each row, or UNKNOWN if stray fields can bring it within `least` of 0."""
    is_one = np.minimum(outcome.plain, outcome.worst) > least
    is_zero = np.maximum(outcome.plain, outcome.worst) < -least
    return np.where(is_one | is_zero, is_one, UNKNOWN).astype(np.int8)


def _find_nets(signs: Array) -> tuple[Array, Array]:
    """Return each cell's leader, and that leader's bit in each row. A cell that never changes follows no net."""
    is_sure = signs != UNKNOWN
    first_sure = signs[is_sure.argmax(axis=0), np.arange(signs.shape[1])]
    patterns = np.where(is_sure, signs ^ first_sure, UNKNOWN).T.copy()
    firsts: dict[bytes, int] = {}
    leaders = np.array([firsts.setdefault(pattern.tobytes(), member) for member, pattern in enumerate(patterns)])
    bits = signs[:, leaders]
    leaders[~patterns.any(axis=1)] = NO_NET
    return leaders, bits


def _rule(bench: Bench, member: int, is_output: bool, column: Array, cause: str) -> Rule:
    places, truth = essential(tuple(column.tolist()))
    drivers = tuple(bench.drivers[place] for place in places)
    return Rule(member, is_output, drivers, truth, cause if UNKNOWN in truth else "")


def _holding(outcome: Outcome, leaders: Array, bits: Array) -> Holding:
    """Return the range of each cell's polarization, as one of `Holding`'s claims."""
    # Stray fields can help as much as they can harm.
    favoured = (2 * outcome.plain - outcome.worst).clip(-1, 1)
    values = np.stack([outcome.plain, outcome.worst, favoured]).astype(float)
    is_sure = bits != UNKNOWN
    # Seen from a net that is 1, as a polarization and its inverse are about as strong.
    facing = np.where((bits == 0) & (leaders != NO_NET), -values, values)
    signs = np.sign((facing[0] * is_sure).sum(axis=0))
    weakest = _rounded(np.where(is_sure, abs(values[:2]), 1).min(axis=(0, 1)), np.floor)
    strongest = _rounded(abs(values).max(axis=(0, 1)), np.ceil)
    weakest[~is_sure.any(axis=0)] = strongest[~is_sure.any(axis=0)]
    middles = np.where(signs == 0, 1, signs) * (weakest + strongest) / 2
    has_net = leaders != NO_NET
    return Holding(leaders, middles * ~has_net, middles * has_net, (strongest - weakest) / 2)


def _rounded(strengths: Array, to_whole: np.ufunc) -> Array:
    return 2 ** (to_whole(np.log2(np.maximum(strengths, _FAINTEST)) * _RUNGS_AN_OCTAVE) / _RUNGS_AN_OCTAVE)
