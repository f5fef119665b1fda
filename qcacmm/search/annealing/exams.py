"""Sets the quarter cycles that a draft must get right, each with random values, displacements and orders of cells."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qcacmm.engines.kernels.stages import DICE, FLAWS, QUARTER, Desk, Exam, Torus, examine
from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.engines.packing.memory import aligned
from qcacmm.model.cells import ZONES, Array
from qcacmm.model.options import CosineOptions
from qcacmm.search.annealing import passes
from qcacmm.search.annealing.board import Board
from qcacmm.search.annealing.couplings import JOINS
from qcacmm.search.annealing.passes import FALLING, HOLDING, RISING
from qcacmm.search.annealing.stages import KEPT, SET, WRITTEN

_WAKING_ZONES = [3, 0]
"""At power-up, the clock of zone 3 is halfway down. The next zone shows whether it has latched 0 to its very end."""

_ORDERS = 6
"""Random ones and their reverses, so that each cell comes both before and after each other."""


class Test(NamedTuple):
    """A cycle, or the quarters after power-up, as QCADesigner takes it (it `lags`) or converged.

    Every cell moves by the whole of its `share` of the displacement, which makes rare failures common. `stray` is the
    deviation of a further field, in units of the clock's high level. It keeps a draft from resting on a faint signal.
    """

    lags: bool
    wakes: bool
    share: float
    stray: float
    penalty: float


ROUND = (
    Test(lags=False, wakes=False, share=0.9, stray=0.003, penalty=3),
    Test(lags=True, wakes=True, share=0.4, stray=0.001, penalty=8),
    Test(lags=True, wakes=False, share=0.45, stray=0.0005, penalty=6),
    Test(lags=False, wakes=True, share=1.0, stray=0.001, penalty=3),
    Test(lags=False, wakes=False, share=1.3, stray=0.003, penalty=0.7),
    Test(lags=True, wakes=True, share=0.9, stray=0.003, penalty=2),
)
"""The milder a test, the more a failure costs. QCADesigner's runs have no displacement, so theirs is only a margin."""


class Examiner:
    """Not for several threads at once, since it has one desk."""

    def __init__(self, board: Board, options: CosineOptions, tests: Sequence[Test] = ROUND) -> None:
        self._board = board
        self._tests = tuple(tests)
        plans = {
            (lags, wakes): (passes.lagging if lags else passes.converged)(options, wakes)
            for lags, wakes in product((False, True), repeat=2)
        }
        self._passes = passes.join(*plans.values())
        ends = np.cumsum([len(plan.gains) for plan in plans.values()])
        self._spans = {key: (end - len(plan.gains), end) for (key, plan), end in zip(plans.items(), ends)}
        stages = [stage for stage, _ in board.parts]
        self._stage_numbers = [board.stages.numbers[stage] for stage in stages]
        self._signals = np.array([[stage.signal] for stage in stages])
        self._times = np.array([[stage.time] * WIDTH for stage in stages])
        self._desk = _new_desk(board.torus, len(stages))

    def set_exam(self, rounds: int, radius_nm: float, quiet: str, random: Generator) -> Exam:
        """The line `quiet` must wake as 0."""
        tests = self._tests * rounds
        quarters = []
        values = []
        for batch, test in enumerate(tests):
            # A cycle starts from ideal values, which flatter its first quarter. So it starts in any zone.
            zones = _WAKING_ZONES if test.wakes else np.roll(range(ZONES), random.integers(ZONES)).tolist()
            quarters += [self._quarter(batch, test, zone) for zone in zones]
            values += self._waking_values(quiet) if test.wakes else self._running_values(zones, random)
        scales, wanted = np.stack(values, axis=1).astype(np.float32)
        sites = np.arange(len(self._board.torus.around), dtype=np.uint32)
        orders = random.permuted(np.tile(sites, (_ORDERS // 2, 1)), axis=1)
        return Exam(
            quarters=np.array(quarters, QUARTER),
            flaws=self._draw_flaws(tests, radius_nm, random),
            # At power-up a line must be 0 all along, so it is not twisted.
            joins=np.array([abs(JOINS) if test.wakes else JOINS for test in tests]),
            scales=scales,
            wanted=wanted,
            **self._passes._asdict(),
            turns=random.integers(DICE, size=(len(quarters), len(self._passes.gains))),
            dice=random.random(DICE + WIDTH, np.float32),
            orders=np.vstack([orders, orders[:, ::-1]]),
        )

    def mark(self, exam: Exam, draft: Array) -> Array:
        """Return the cost of each quarter and part."""
        return self._run(exam, draft, np.full(len(exam.quarters), np.inf))[1]

    def mark_under(self, exam: Exam, draft: Array, bars: Array) -> Array | None:
        """Return the same, or None as soon as the running sum of the costs is above a quarter's bar."""
        stays_under, costs = self._run(exam, draft, bars)
        return costs if stays_under else None

    def _run(self, exam: Exam, draft: Array, bars: Array) -> tuple[bool, Array]:
        costs = np.empty((len(exam.quarters), len(self._times)))
        return examine(self._board.torus, exam, self._desk, draft, bars, costs), costs

    def _quarter(self, batch: int, test: Test, zone: int) -> tuple[float, ...]:
        wakes = test.wakes and zone == _WAKING_ZONES[0]
        # The order of the layers decides some races at power-up. QCADesigner starts at the top, and we at the bottom.
        layers = self._board.layers if wakes else 1
        return batch, zone, *self._spans[test.lags, wakes], test.penalty, wakes, layers, not test.lags

    def _draw_flaws(self, tests: Sequence[Test], radius_nm: float, random: Generator) -> Array:
        sites = len(self._board.torus.around)
        flaws = aligned(len(tests) * sites * FLAWS * WIDTH).reshape(len(tests), sites, FLAWS, WIDTH)
        for batch, test in zip(flaws, tests):
            angles = 2 * np.pi * random.random((sites, WIDTH), np.float32)
            batch[:, 0] = radius_nm * test.share * np.cos(angles)
            batch[:, 1] = radius_nm * test.share * np.sin(angles)
            batch[:, 2] = test.stray * random.standard_normal(angles.shape, np.float32)
        return flaws

    def _roles(self, falling: int) -> Array:
        return (self._times - falling) % ZONES

    def _waking_values(self, quiet: str) -> list[Array]:
        """Return, for each quarter, what multiplies each part before it and what is wanted of that afterwards."""
        first, second = map(self._roles, _WAKING_ZONES)
        zeros = np.isin(self._signals, [SET, WRITTEN, KEPT, quiet]) & self._is_on_way(quiet)
        shown = (self._signals == WRITTEN) & (first == HOLDING)
        return [
            np.stack([np.zeros_like(first), -1 * (zeros & (first == FALLING) | shown)]),
            np.stack([np.ones_like(second), -1 * (zeros & (second == FALLING))]),
        ]

    def _is_on_way(self, quiet: str) -> Array:
        """A tap of the quiet line may wake as it likes. If that does harm, the gate after it shows it."""
        return np.array([[stage.signal != quiet or letter == quiet] for stage, letter in self._board.parts])

    def _running_values(self, zones: list[int], random: Generator) -> list[Array]:
        """Return the same for each quarter of a cycle, which starts from random values that the logic can reach."""
        stages = self._board.stages
        noise = 2 * random.integers(2, size=(len(stages.numbers), WIDTH)) - 1
        before = stages.advance(stages.advance(noise))
        now = stages.advance(before)
        roles = self._roles(zones[0])
        scales = np.select([roles == HOLDING, roles == RISING], [now[self._stage_numbers], before[self._stage_numbers]])
        values = []
        for zone in zones:
            now = stages.advance(now)
            values.append(np.stack([scales, now[self._stage_numbers] * (self._roles(zone) == FALLING)]))
            scales = np.ones_like(scales)
        return values


def _new_desk(torus: Torus, parts: int) -> Desk:
    sites, links = torus.around.shape
    return Desk(
        zones=np.zeros(len(torus.places), np.uint8),
        queues=np.zeros((ZONES + 1, _ORDERS, sites), np.uint32),
        lengths=np.zeros(ZONES + 1, np.uint32),
        links=np.zeros((sites, links), np.uint32),
        others=np.zeros((sites, links), np.uint32),
        counts=np.zeros((sites, 2), np.uint32),
        weights=aligned(sites * len(torus.curves) * WIDTH),
        far_fields=aligned(sites * WIDTH),
        state=aligned(sites * WIDTH),
        sums=aligned(parts * WIDTH).reshape(parts, WIDTH),
        votes=np.zeros(parts, np.float32),
    )
