"""Builds the trials of a study and runs them."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from qcacmm.cmm.session import Session, share_exact
from qcacmm.engines.registry import engine_for
from qcacmm.model.checks import Testbench
from qcacmm.model.layout import CELL, Layout
from qcacmm.model.options import CosineOptions, settings_of
from qcacmm.model.signals import Traces, VectorTable
from qcacmm.simulation.simulator import Simulator
from qcacmm.sweeps.defects import DEFECTS, Damaged, remove
from qcacmm.sweeps.lanes import Lanes
from qcacmm.verification.comparison import combine, compare

SINGLE_FAULT = "single-fault"
_MOST_CELLS_IN_LANES = 100_000


class Trial(NamedTuple):
    """`kind` is a defect, the flag of a setting, or SINGLE_FAULT, whose `number` is the index of the removed cell."""

    kind: str
    level: float
    number: int


class Outcome(NamedTuple):
    """A trial's verdict, with its first wrong signal and cycle. `recall` is a memory's share of exact recalls."""

    passed: bool
    failures: int
    weakest: float
    signal: str
    cycle: int | None
    recall: float | None


@dataclass(frozen=True, eq=False)
class Study:
    """All that decides a trial's outcome. `session` holds the patterns whose recall is measured on a memory."""

    layout: Layout
    testbenches: Sequence[Testbench]
    options: CosineOptions
    seed: int
    lanes: bool
    session: Session | None

    @cached_property
    def fingerprint(self) -> str:
        """A word that differs between studies whose results must not be mixed."""
        digest = hashlib.sha256(repr((self.options, self.seed, self.lanes)).encode())
        for field in (name for name in CELL.names or () if name != "label"):
            digest.update(self.layout.cells[field].tobytes())
        for each in self.testbenches:
            digest.update(
                repr((each.signals, each.table.names)).encode() + each.expected.tobytes() + each.table.bits.tobytes()
            )
        return "s" + digest.hexdigest()[:15]

    def batch_size(self, kind: str) -> int:
        """Return how many trials of a kind run together. Trials in lanes share their settings."""
        on_cells = kind == SINGLE_FAULT or (kind in DEFECTS and DEFECTS[kind].in_lanes)
        fits = len(self.layout.cells) <= _MOST_CELLS_IN_LANES
        return engine_for(self.options).lanes if self.lanes and on_cells and fits else 1

    def prepare(self, trial: Trial) -> tuple[Damaged, CosineOptions]:
        """Return the cells and settings of a trial. They depend on nothing but the study and the trial."""
        cells = self.layout.cells
        sound = Damaged(cells, np.arange(len(cells)))
        if trial.kind == SINGLE_FAULT:
            return remove(cells, trial.number), self.options
        if trial.kind not in DEFECTS:
            name = next(name for name, setting in settings_of(self.options).items() if setting.flag == trial.kind)
            return sound, self.options.changed({name: trial.level})
        random = np.random.default_rng([self.seed, zlib.crc32(f"{trial.kind} {trial.level!r}".encode()), trial.number])
        if damage := DEFECTS[trial.kind].damage:
            return damage(cells.copy(), trial.level, random), self.options
        lags = (self.options.lags_deg + random.uniform(-trial.level, trial.level, 4)).clip(-90, 90)
        return sound, self.options.changed({f"lag{zone}_deg": lag for zone, lag in enumerate(lags.tolist())})


def run_trials(study: Study, trials: Sequence[Trial]) -> list[Outcome]:
    """Run one batch. This is the unit of work, on a thread or on a cluster."""
    prepared = [study.prepare(trial) for trial in trials]
    damaged, options = [cells for cells, _ in prepared], prepared[0][1]
    lanes = Lanes(study.layout, damaged, study.testbenches[0].table.names, options) if len(trials) > 1 else None

    @cache
    def alone() -> list[Simulator]:
        return [Simulator(study.layout.with_cells(cells), options=options, threads=1) for cells, _ in damaged]

    def simulate(table: VectorTable, options: CosineOptions) -> list[Traces]:
        # The lanes share one convergence test, so it cannot say which of them failed it.
        if lanes and (together := lanes.simulate(table, options))[0].converged.all():
            return together
        return [each.fork(options).record(table) for each in alone()]

    verdicts = [[compare(bench, traces, 1) for traces in simulate(bench.table, options)] for bench in study.testbenches]
    reports = [combine(each) for each in zip(*verdicts)]
    recalls: list[float | None] = [None] * len(trials)
    if (session := study.session) and trials[0].kind in DEFECTS:
        ideal = session.ideal
        runs = simulate(session.table, verdicts[0][0].traces.pace)
        recalls = [round(share_exact(session.answers(traces), ideal), 6) for traces in runs]
    outcomes = []
    for report, recall in zip(reports, recalls):
        signal, cycle = report.mismatches[0][:2] if report.mismatches else ("", None)
        outcomes.append(Outcome(report.passed, report.failures, round(report.weakest, 3), signal, cycle, recall))
    return outcomes
