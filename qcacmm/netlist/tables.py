"""A group's table: its nets, and the bit that each takes for each combination of the nets that drive it."""

from typing import NamedTuple

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.model.signals import THRESHOLD, UNKNOWN
from qcacmm.netlist.causes import RACE, TOO_WIDE, UNDRIVEN, WEAK
from qcacmm.netlist.nets import Holding
from qcacmm.netlist.solving import Bench, Driver, Outcome
from qcacmm.netlist.truths import Truth, essential

_FREE_DRIVERS = 4
"""Their 16 combinations fill the kernel's lanes, so fewer would be no quicker."""

_MORE_DRIVERS = 2
_STUCK_SHARE = 0.9
"""More work is wasted if this share of the unsure entries stays so with no stray fields at all."""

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
    """The leaders in `holding` count among the group's cells.

    It `is_sure` if the cells that were wanted are, and `is_stuck` if no larger patch could make them any surer.
    """

    rules: list[Rule]
    holding: Holding
    is_sure: bool
    is_stuck: bool


def make_table(bench: Bench, wanted: Array, is_output: Array, most_drivers: int) -> Table:
    """Take in more and more drivers, until the `wanted` cells of the group are sure in every row."""
    most = min(most_drivers, len(bench.drivers))
    count = min(max(bench.strong, _FREE_DRIVERS), most)
    least = np.where(is_output, THRESHOLD, _FAINTEST)
    is_driven = bench.strongest_sway >= _UNDRIVEN_SWAY
    while True:
        outcome = bench.solve(count)
        unsure = _sure_bits(outcome, least)[:, wanted] == UNKNOWN
        is_sure = not unsure.any()
        is_stuck = False
        if not is_sure and is_driven:
            unsure_anyway = _sure_bits(bench.solve(count, strays=False), least)[:, wanted] == UNKNOWN
            is_stuck = unsure_anyway.sum() >= _STUCK_SHARE * unsure.sum()
        if is_sure or is_stuck or count == most:
            break
        count = min(count + _MORE_DRIVERS, most)

    cause = RACE if is_driven else UNDRIVEN
    if bench.strong > count:
        cause = TOO_WIDE
    signs = _sure_bits(outcome, _FAINTEST)
    shown = _sure_bits(outcome, THRESHOLD)
    leaders, facings = _find_nets(outcome, signs)
    rules = []
    for member in np.flatnonzero(leaders == np.arange(len(leaders))).tolist():
        rules.append(_rule(bench, member, False, signs[:, member], cause))
    for member in np.flatnonzero(is_output).tolist():
        is_weak = cause == RACE and (abs(outcome.plain[:, member]) <= THRESHOLD).any()
        rules.append(_rule(bench, member, True, shown[:, member], WEAK if is_weak else cause))
    return Table(rules, _holding(outcome, signs != UNKNOWN, leaders, facings), is_sure, is_stuck)


def no_table(is_output: Array) -> Table:
    """Return the table of a group that is too large to solve: one net, which may hold anything."""
    members = [(0, False), *((member, True) for member in np.flatnonzero(is_output).tolist())]
    rules = [Rule(member, shown, (), (UNKNOWN,), TOO_WIDE) for member, shown in members]
    ones = np.ones(len(is_output))
    return Table(rules, Holding(np.zeros(len(ones), int), ones, ones), is_sure=False, is_stuck=True)


def _sure_bits(outcome: Outcome, least: Array | float) -> Array:
    """Return the bit of each cell in each row, or UNKNOWN if stray fields can bring it within `least` of 0."""
    is_one = np.minimum(outcome.plain, outcome.worst) > least
    is_zero = np.maximum(outcome.plain, outcome.worst) < -least
    return np.where(is_one | is_zero, is_one, UNKNOWN).astype(np.int8)


def _find_nets(outcome: Outcome, signs: Array) -> tuple[Array, Array]:
    """Return each cell's leader, and 1 if it follows that or -1 if it holds the inverse.

    Cells that never change form a net too, and so do those that are never sure. The tables after them then cover both
    values, and a loop cannot talk itself into being constant, or unsure.
    """
    is_sure = signs != UNKNOWN
    likely = np.where(is_sure, signs, outcome.worst > 0)
    firsts = likely[is_sure.argmax(axis=0), np.arange(signs.shape[1])]
    patterns = np.where(is_sure.any(axis=0), np.where(is_sure, signs ^ firsts, UNKNOWN), 2 + (likely ^ firsts))
    seen: dict[bytes, int] = {}
    leaders = np.array([seen.setdefault(pattern.tobytes(), member) for member, pattern in enumerate(patterns.T)])
    return leaders, np.where(firsts == firsts[leaders], 1, -1)


def _rule(bench: Bench, member: int, is_output: bool, column: Array, cause: str) -> Rule:
    places, truth = essential(tuple(column.tolist()))
    drivers = tuple(bench.drivers[place] for place in places)
    return Rule(member, is_output, drivers, truth, cause if UNKNOWN in truth else "")


def _holding(outcome: Outcome, is_sure: Array, leaders: Array, facings: Array) -> Holding:
    """Return the range of each cell's strength. The weakest counts the sure rows only."""
    plain, worst = abs(outcome.plain), abs(outcome.worst)
    # Stray fields can help as much as they can harm.
    favoured = np.minimum(plain + abs(plain - worst), 1)
    strongest = _rounded(favoured.max(axis=0), np.ceil)
    weakest = _rounded(np.where(is_sure, np.minimum(plain, worst), strongest).min(axis=0), np.floor)
    return Holding(leaders, facings * (weakest + strongest) / 2, (strongest - weakest) / 2)


def _rounded(strengths: Array, to_whole: np.ufunc) -> Array:
    return 2 ** (to_whole(np.log2(np.maximum(strengths, _FAINTEST, dtype=float)) * _RUNGS_AN_OCTAVE) / _RUNGS_AN_OCTAVE)
