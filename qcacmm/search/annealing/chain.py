"""One chain of the annealing, in legs. A leg is a job for a worker, and depends only on what it is given."""

import math
from dataclasses import dataclass, replace
from random import Random

import numpy as np
from numpy.random import Generator

from qcacmm.model.cells import ZONES, Array
from qcacmm.model.options import CosineOptions
from qcacmm.search.annealing.board import Board
from qcacmm.search.annealing.exams import Examiner
from qcacmm.search.annealing.moves import Mover

MOVES_A_LEG = 250

# Costs are those of 16 copies of the map in one round of tests. All were tuned on drafts of the sturdy tiles.
_FIRST_TEMPERATURE = 0.3
_LAST_TEMPERATURE = 0.03
_CELL_COST = 0.04
_EDIT_COST = 0.06
"""For each place that differs from the start. It keeps luck from wearing down a map that was drawn with care."""

_SEEDS_FIRST = 0.2
"""This share of a chain changes only fixed cells. A map that wakes wrong would otherwise be torn up to mend that."""

_FIRST_COPIES = 4
_LAST_COPIES = 16
"""The rounds of an exam, times the copies of the map. Failures grow rarer, so exams grow longer."""

_CHECK_LENGTH = 4
"""A leg's result is checked in an exam this many times as long. If it is clearly worse there, the leg is undone."""

_CLEARLY = 6
"""In temperatures."""

_LUCK = 1.5
"""A draft may fall behind during an exam by this many standard deviations of the cost so far."""

_CENTRES = 200


@dataclass(frozen=True)
class Chain:
    """A chain that has got to `draft`. `seed` tells it from the others."""

    board: Board
    mover: Mover
    options: CosineOptions
    radius_nm: float
    quiet: str
    draft: Array
    seed: tuple[int, ...]

    def run_leg(self, leg: int, legs: int) -> "Chain":
        random = np.random.default_rng([*self.seed, leg])
        return replace(self, draft=_Leg(self, leg / legs, random).run())


def start_chains(board: Board, options: CosineOptions, radius_nm: float, seed: int, number: int) -> list[Chain]:
    """Noise from power-up is harmless if x or y is free of it. The chains keep to the line that is nearer to that."""
    examiner = Examiner(board, options)

    def cost(quiet: str) -> float:
        exam = examiner.set_exam(_LAST_COPIES, radius_nm, quiet, np.random.default_rng(seed))
        return float(examiner.mark(exam, board.start).sum())

    quiet = min(board.quiet_lines, key=cost)
    mover = Mover(board)
    return [Chain(board, mover, options, radius_nm, quiet, board.start, (seed, each)) for each in range(number)]


class _Leg:
    def __init__(self, chain: Chain, progress: float, random: Generator) -> None:
        self._chain = chain
        self._board = board = chain.board
        self._random = random
        self._examiner = Examiner(board, chain.options)
        self._seeds_only = progress < _SEEDS_FIRST
        self._temperature = _FIRST_TEMPERATURE * (_LAST_TEMPERATURE / _FIRST_TEMPERATURE) ** progress
        copies = _FIRST_COPIES + (_LAST_COPIES - _FIRST_COPIES) * progress**2
        self._rounds = math.ceil(copies / board.copies)

    def run(self) -> Array:
        chain = self._chain
        rounds = _CHECK_LENGTH * self._rounds
        check = self._examiner.set_exam(rounds, chain.radius_nm, chain.quiet, self._random)
        before = self._examiner.mark(check, chain.draft)
        draft = self._walk(self._choose_centres(before.sum(axis=0)))
        after = self._examiner.mark(check, draft)
        rise = (after.sum() - before.sum()) / (rounds * self._board.copies)
        rise += self._size_cost(draft) - self._size_cost(chain.draft)
        return chain.draft if rise > _CLEARLY * self._temperature else draft

    def _choose_centres(self, costs: Array) -> list[int]:
        """Return places to change things at: any cell, but twice as often one of a part that fails."""
        torus = self._board.torus
        kinds = self._chain.draft[torus.places[:-1]]
        sites = np.flatnonzero(kinds)
        is_clocked = torus.zones[sites, kinds[sites]] < ZONES
        blame = costs[torus.parts[sites, kinds[sites]]] * is_clocked
        chances = 2 * blame / (blame.sum() or 1) + 1 / len(sites)
        return torus.places[self._random.choice(sites, _CENTRES, p=chances / chances.sum())].tolist()

    def _walk(self, centres: list[int]) -> Array:
        """Try some moves on one exam. One that costs more is taken the less often, the more it costs."""
        chain = self._chain
        exam = self._examiner.set_exam(self._rounds, chain.radius_nm, chain.quiet, self._random)
        dice = Random(int(self._random.integers(2**63)))
        draft = chain.draft
        so_far = self._examiner.mark(exam, draft).sum(axis=1).cumsum()
        for _ in range(MOVES_A_LEG):
            moved = chain.mover.move(draft, centres, self._seeds_only, dice)
            allowed = self._temperature * dice.expovariate(1) + self._size_cost(draft) - self._size_cost(moved)
            luck = np.minimum(_LUCK * np.sqrt(so_far + 4), so_far[-1] - so_far)
            bars = so_far + luck + allowed * self._rounds * self._board.copies
            costs = self._examiner.mark_under(exam, moved, bars)
            if costs is not None:
                draft = moved
                so_far = costs.sum(axis=1).cumsum()
        return draft

    def _size_cost(self, draft: Array) -> float:
        return _CELL_COST * np.count_nonzero(draft) + _EDIT_COST * np.count_nonzero(draft != self._board.start)
