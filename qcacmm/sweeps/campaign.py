"""Plans a sweep, runs what its journal lacks, and sums up."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from itertools import groupby, pairwise
from typing import Any

import numpy as np

from qcacmm import limits
from qcacmm.cmm.session import Session
from qcacmm.cmm.spec import Design
from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError
from qcacmm.formats.files import PathLike
from qcacmm.model.checks import TruthTable
from qcacmm.model.layout import Layout
from qcacmm.model.options import ENGINES, CosineOptions, Setting, settings_of
from qcacmm.model.yields import Point, Sweep, Window
from qcacmm.simulation.circuit import Source
from qcacmm.simulation.simulator import Simulator
from qcacmm.sweeps.defects import DEFECTS, removable
from qcacmm.sweeps.journal import Journal, open_journal
from qcacmm.sweeps.trials import SINGLE_FAULT, Outcome, Study, Trial, run_trials
from qcacmm.verification.memories import MemoryExaminer
from qcacmm.verification.tables import TableExaminer
from qcacmm.verification.verdict import open_checked
from qcacmm.workers import open_workers

Levels = Mapping[str, Sequence[float]]
Runner = Callable[[Iterable[Sequence[Trial]]], Iterator[list[Outcome]]]
"""Runs batches of one study's trials, and yields their outcomes in order."""

_BISECTIONS = 6


def plan_study(
    layout: Source,
    table: TruthTable | PathLike | None = None,
    options: CosineOptions | PathLike | None = None,
    *,
    lanes: bool = True,
    **keywords: Any,
) -> Study:
    """Return a study whose trials are judged by one engine, on `verify`'s basic stimulus, at the sound layout's timing.

    The keywords are those of `Circuit.changed`, and `seed` chooses the defects. Without `lanes`, trials run one at a
    time, as `verify` runs that stimulus.
    """
    circuit = open_checked(layout, table, options, keywords)
    seed = circuit.check.seed
    # The stimulus is the one that `verify` uses by default, so that a saved trial fails there too.
    tested = circuit.changed(options=circuit.options, seed=1)
    if not tested.check.table:
        memory = MemoryExaminer(tested)
        session = _recall_session(circuit.layout, memory.design)
        return Study(circuit.layout, memory.basic, circuit.options, seed, lanes, session)
    examiner = TableExaminer(tested, tested.check.table)
    examination = examiner.examine(Simulator(tested).record)
    if examination.failures and not examiner.timing.stated:
        problem = "it fails `verify` as it is, so its latencies are unknown; mend it, or give --latency"
        raise QcacmmError(problem, circuit.layout.source)
    return Study(circuit.layout, examination.basic, circuit.options, seed, lanes, None)


def _recall_session(layout: Layout, design: Design) -> Session:
    """Store a few sparse pairs, as a memory in use would hold, and ask for each."""
    spec, session, random = design.spec, Session(layout, None, design), np.random.RandomState(1)
    pairs = min(max(min(spec.rows, spec.columns) // 2, 1), 8)
    weights = spec.readout.threshold or max(spec.rows.bit_length() - 1, 1), max(spec.columns.bit_length() - 1, 1)
    x, y = (
        np.array([random.permutation(size) < weight for _ in range(pairs)])
        for size, weight in zip((spec.rows, spec.columns), weights)
    )
    session.train(x, y)
    session.ask(x)
    return session


def sweep(
    study: Study,
    defects: Levels | None = None,
    settings: Levels | None = None,
    *,
    single_faults: bool = False,
    trials: int = 100,
    journal: PathLike | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Sweep:
    """Run `trials` trials at each level of each defect, one at each value of each setting, and any single faults.

    Settings go by their flags, such as "temperature". With a `journal` file, trials are saved as they finish, and
    those already there are not run again.
    """
    defects, settings = defects or {}, settings or {}
    _check(study, defects, settings, trials)
    groups = [
        [Trial(kind, float(level), number) for number in range(trials)] for kind in defects for level in defects[kind]
    ]
    groups += [[Trial(kind, float(level), 0)] for kind in settings for level in settings[kind]]
    removed = np.flatnonzero(removable(study.layout.cells) & single_faults).tolist()
    faults = [Trial(SINGLE_FAULT, 0.0, cell) for cell in removed]
    # Release 0.1.0 judged a memory under --latency by its first power-up alone.
    superseded = replace(study, testbenches=study.testbenches[:1]).fingerprint
    with (
        open_journal(journal, study.fingerprint, superseded) as book,
        _open_runner(study, workers, scheduler) as runner,
    ):
        _run(study, [*groups, faults], book, runner, progress)
        windows = [window for kind in settings for window in _find_windows(study, kind, settings[kind], book, runner)]
    points = []
    for group in groups:
        outcomes = [book.outcomes[trial] for trial in group]
        recalls = [outcome.recall for outcome in outcomes if outcome.recall is not None]
        failed = tuple(trial.number for trial, outcome in zip(group, outcomes) if not outcome.passed)
        points.append(Point(*group[0][:2], len(group), failed, float(np.mean(recalls)) if recalls else None))
    critical = [trial.number for trial in faults if not book.outcomes[trial].passed]
    return Sweep(
        points=points,
        windows=windows,
        removed=removed,
        critical=critical,
        layout=study.layout,
        options=study.options,
        seed=study.seed,
    )


def _setting(options: CosineOptions, flag: str) -> Setting:
    settings = {setting.flag: setting for setting in settings_of(options).values() if setting.kind is not bool}
    if flag not in settings:
        others = [
            name for name, kind in ENGINES.items() if flag in (setting.flag for setting in settings_of(kind).values())
        ]
        remedy = f"add --engine {others[0]}" if others else f"use one of {', '.join(settings)}"
        raise QcacmmError(f"the {options.engine} engine has no setting {flag!r} to vary; {remedy}")
    return settings[flag]


def _check(study: Study, defects: Levels, settings: Levels, trials: int) -> None:
    if trials < 1:
        raise QcacmmError(f"{trials} trials: use 1 or more")
    limits.check("trials", trials * sum(map(len, defects.values())), limits.TRIALS)
    for kind, levels in defects.items():
        if kind not in DEFECTS:
            raise QcacmmError(f"there is no defect {kind!r}; use one of {', '.join(DEFECTS)}")
        if wrong := [level for level in levels if not 0 <= level <= DEFECTS[kind].most]:
            raise QcacmmError(
                f"a level of {kind} is {wrong[0]:g} ({DEFECTS[kind].unit}); use 0 to {DEFECTS[kind].most:g}"
            )
    for kind, levels in settings.items():
        _setting(study.options, kind)
        for level in levels:
            study.prepare(Trial(kind, level, 0))


@contextmanager
def _open_runner(study: Study, workers: int | None, scheduler: str | None) -> Iterator[Runner]:
    work = partial(run_trials, study)
    if scheduler is None:
        with open_workers(workers) as threads:
            yield partial(threads.map, work)
        return
    try:
        from qcacmm.sweeps.cluster import open_cluster
    except ImportError as error:
        raise QcacmmError(
            "a cluster needs Dask: install qcacmm with its `cluster` extra here, on the scheduler and on the workers"
        ) from error
    with open_cluster(scheduler, work) as cluster:
        yield cluster.map


def _run(
    study: Study, groups: Iterable[list[Trial]], book: Journal, runner: Runner, progress: Progress | None = None
) -> None:
    """Run each batch that the journal lacks a part of. Batches are always cut alike, so their results never vary."""
    batches: dict[tuple[Trial, ...], None] = {}
    for group in filter(None, groups):
        size = study.batch_size(group[0].kind)
        batches |= dict.fromkeys(tuple(group[start : start + size]) for start in range(0, len(group), size))
    wanted = [batch for batch in batches if not all(trial in book.outcomes for trial in batch)]
    for done, (batch, outcomes) in enumerate(zip(wanted, runner(wanted)), 1):
        book.record(dict(zip(batch, outcomes)))
        if progress:
            progress(done / len(wanted))


def _middle(low: float, high: float) -> float:
    return (low * high) ** 0.5 if high > 10 * low > 0 else (low + high) / 2


def _find_windows(study: Study, kind: str, levels: Sequence[float], book: Journal, runner: Runner) -> list[Window]:
    """Narrow each edge between a value that passes and one that fails, and return the ranges that pass."""

    def passes(value: float) -> bool:
        return book.outcomes[Trial(kind, value, 0)].passed

    values, whole = sorted(set(map(float, levels))), _setting(study.options, kind).kind is int
    for _ in range(_BISECTIONS):
        middles = [_middle(low, high) for low, high in pairwise(values) if passes(low) != passes(high)]
        middles = [float(round(value)) if whole else float(f"{value:.6g}") for value in middles]
        _run(study, [[Trial(kind, value, 0)] for value in middles], book, runner)
        values = sorted({*values, *middles})
    runs = [list(run) for _, run in groupby(values, passes)]
    return [
        Window(
            kind,
            run[0],
            run[-1],
            runs[place - 1][-1] if place else None,
            runs[place + 1][0] if place + 1 < len(runs) else None,
        )
        for place, run in enumerate(runs)
        if passes(run[0])
    ]
