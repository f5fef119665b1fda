"""Builds the trials of a study and runs them."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from qcacmm.cmm.session import Session, share_exact
from qcacmm.engines.registry import engine_for
from qcacmm.model.checks import Report, Testbench
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import CosineOptions, settings_of
from qcacmm.model.signals import Traces, VectorTable
from qcacmm.simulation.lanes import Damaged, Lanes
from qcacmm.simulation.simulator import Simulator
from qcacmm.sweeps.defects import DEFECTS, in_place, remove
from qcacmm.verification.comparison import combine, compare

SINGLE_FAULT = "single-fault"

_MOST_CELLS_IN_LANES = 100_000
"""A larger layout fills the lanes by itself, and copies of it would only take memory."""

_MOST_LAG_DEG = 90
"""The limit of a clock's lag in the engine settings."""

_POLARIZATION_DIGITS = 3
_RECALL_DIGITS = 6
"""Outcomes are rounded as the journal shows them, so a resumed sweep has the results of an unbroken one."""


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


class Prepared(NamedTuple):
    """The cells and the settings of one trial."""

    damaged: Damaged
    options: CosineOptions


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Study:
    """All that decides a trial's outcome. No trial reads a file.

    `session` holds the patterns whose recall is measured on a memory. `table_text` goes beside a saved trial, which
    must not replace any of the `files` that the study came from. A journal of release 0.1.1 may be of one of the
    `former_testbenches`.
    """

    layout: Layout
    testbenches: Sequence[Testbench]
    options: CosineOptions
    seed: int
    lanes: bool
    session: Session | None = None
    table_text: str = ""
    files: Sequence[Path] = ()
    former_testbenches: Sequence[Testbench] = ()

    def __repr__(self) -> str:
        return f"<Study of {self.layout!r}: {self.options.engine} engine, seed {self.seed}>"

    def batch_size(self, kind: str) -> int:
        """Return how many trials of a kind run together. Trials in lanes share their settings."""
        suits_lanes = kind == SINGLE_FAULT or (kind in DEFECTS and DEFECTS[kind].in_lanes)
        if self.lanes and suits_lanes and len(self.layout.cells) <= _MOST_CELLS_IN_LANES:
            return engine_for(self.options).lanes
        return 1

    def prepare(self, trial: Trial) -> Prepared:
        """Return the cells and settings of a trial. They depend on nothing but the study and the trial."""
        return self.prepare_cells(self.layout.cells, trial)

    def prepare_cells(self, cells: Array, trial: Trial) -> Prepared:
        """Return what a trial makes of any cells."""
        if trial.kind == SINGLE_FAULT:
            return Prepared(remove(cells, trial.number), self.options)
        if trial.kind not in DEFECTS:
            names = {setting.flag: name for name, setting in settings_of(self.options).items()}
            return Prepared(in_place(cells), self.options.changed({names[trial.kind]: trial.level}))
        level_key = zlib.crc32(f"{trial.kind} {trial.level!r}".encode())
        random = np.random.default_rng([self.seed, level_key, trial.number])
        damage = DEFECTS[trial.kind].damage
        if damage:
            return Prepared(damage(cells.copy(), trial.level, random), self.options)
        return Prepared(in_place(cells), _skew_clocks(self.options, trial.level, random))


def _skew_clocks(options: CosineOptions, most_deg: float, random: Generator) -> CosineOptions:
    shifts_deg = random.uniform(-most_deg, most_deg, len(options.lags_deg))
    lags_deg = (options.lags_deg + shifts_deg).clip(-_MOST_LAG_DEG, _MOST_LAG_DEG)
    return options.changed({f"lag{zone}_deg": lag for zone, lag in enumerate(lags_deg.tolist())})


class Batch:
    """The damaged copies of some trials that share their settings."""

    def __init__(self, study: Study, prepared: Sequence[Prepared]) -> None:
        self._testbenches = study.testbenches
        self.options = prepared[0].options
        self._layout = study.layout
        self._copies = [each.damaged for each in prepared]
        self._lanes = None
        if len(prepared) > 1:
            self._lanes = Lanes(study.layout, self._copies, study.testbenches[0].table.names, self.options)

    @cached_property
    def _alone(self) -> list[Simulator]:
        layouts = [self._layout.with_cells(copy.cells) for copy in self._copies]
        return [Simulator(layout, options=self.options, threads=1) for layout in layouts]

    def simulate(self, vectors: VectorTable, options: CosineOptions) -> list[Traces]:
        """Return the logic values of each copy."""
        if self._lanes:
            together = self._lanes.simulate(vectors, options)
            # The lanes share one convergence test, so it cannot say which of them failed it.
            if together[0].converged.all():
                return together
        return [simulator.fork(options).record(vectors) for simulator in self._alone]

    def judge(self) -> list[list[Report]]:
        """Return, for each copy, a report on each of the study's testbenches."""
        reports: list[list[Report]] = [[] for _ in self._copies]
        for testbench in self._testbenches:
            for own_reports, traces in zip(reports, self.simulate(testbench.table, self.options)):
                own_reports.append(compare(testbench, traces, 1))
        return reports


def run_trials(study: Study, trials: Sequence[Trial]) -> list[Outcome]:
    """Run one batch. This is the unit of work, on a thread or on a cluster."""
    batch = Batch(study, [study.prepare(trial) for trial in trials])
    reports = batch.judge()
    recalls: Sequence[float | None] = [None] * len(trials)
    if study.session and trials[0].kind in DEFECTS:
        first_report = reports[0][0]
        recalls = _measure_recall(study.session, batch, first_report.traces.pace)
    return [_outcome(combine(own_reports), recall) for own_reports, recall in zip(reports, recalls)]


def _measure_recall(session: Session, batch: Batch, options: CosineOptions) -> list[float]:
    ideal = session.ideal
    runs = batch.simulate(session.vectors, options)
    return [round(share_exact(session.answers(traces), ideal), _RECALL_DIGITS) for traces in runs]


def _outcome(report: Report, recall: float | None) -> Outcome:
    first = report.mismatches[0] if report.mismatches else None
    return Outcome(
        passed=report.passed,
        failures=report.failures,
        weakest=round(report.weakest, _POLARIZATION_DIGITS),
        signal=first.signal if first else "",
        cycle=first.cycle if first else None,
        recall=recall,
    )
