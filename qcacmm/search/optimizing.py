"""The verb `optimize`: runs the search that a goal calls for, and sums it up."""

import logging
import operator
from collections.abc import Mapping
from dataclasses import replace
from numbers import Integral, Real
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from qcacmm import limits
from qcacmm.cmm.tile_sets import TileSet
from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError, quote, require_type
from qcacmm.formats.files import PathLike, as_path
from qcacmm.model.cells import STANDARD_PITCH_NM
from qcacmm.model.checks import Check
from qcacmm.model.yields import Point
from qcacmm.search.effort import Effort, SpentError
from qcacmm.search.hardening import harden
from qcacmm.search.judging import Judge, Ruling
from qcacmm.search.opening import open_subject
from qcacmm.search.redrawing import redraw
from qcacmm.search.repairing import repair
from qcacmm.search.results import Optimized, check_output, write_result
from qcacmm.search.thinning import thin
from qcacmm.search.tile_subject import TileSubject
from qcacmm.search.trying import Trying
from qcacmm.simulation.circuit import Circuit, Source
from qcacmm.sweeps.levels import DEFECT_KEYWORDS, defect_levels
from qcacmm.sweeps.planning import plan_study
from qcacmm.sweeps.running import check_pool, open_pool

GOALS = "repair", "yield", "cells"

USUAL_WORK = 10_000
"""In runs. It allows about three rounds of the search for yield."""

USUAL_TIME_S = 600

USUAL_TRIALS = 400
"""They give a yield to within 0.05, with 95% confidence."""

_USUAL_DISPLACEMENT_NM = 0.5
"""At the standard pitch."""


class _Defect(NamedTuple):
    """Without a `level`, the search finds one."""

    kind: str = "displace"
    level: float | None = None


def optimize(
    layout: Source | TileSet,
    goal: str,
    *,
    output: PathLike | None = None,
    force: bool = False,
    tile: str | None = None,
    seed: int | None = None,
    work: int = USUAL_WORK,
    time: float = USUAL_TIME_S,
    trials: int = USUAL_TRIALS,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **keywords: Any,
) -> Optimized:
    """Edit the cells of a circuit or a tile for a `goal`: "repair", "yield" or "cells". The result passes `verify`.

    `layout` may also be a `TileSet`, a file of tiles or a style's name, of which `tile` names one. The search ends
    after `work` runs or `time` seconds, or at a KeyboardInterrupt, and gives its best so far. That is written to
    `output`, which replaces only our own unedited file, unless with `force`. Yields are measured afterwards, in
    `trials` new trials. One defect of `sweep` may be given with its level, as in `displace=1`. The other keywords, such
    as `expect`, are those of `Circuit.changed`.
    """
    goal = _check_goal(goal)
    _check_numbers(work, time, trials)
    check_pool(workers, scheduler)
    require_type("tile", tile, (str, NoneType), "a tile's name")
    seed = (Check() if seed is None else Check(seed=seed)).seed
    defect = _choose_defect(keywords, goal)
    settings = {word: value for word, value in keywords.items() if word not in DEFECT_KEYWORDS}
    subject, opened = open_subject(layout, tile, settings)
    if output is not None:
        check_output(as_path(output), opened, force)

    with open_pool(operator.call, workers, scheduler) as pool:
        search = _Search(Judge(subject, Effort(pool, work, time, progress)), goal, defect, seed)
        try:
            result = search.run()
        except QcacmmError as error:
            # A cluster may be lost after hours.
            if output is None or not search.has_improved:
                raise
            write_result(search.sum_up("error"), output)
            raise QcacmmError(f"{error}\nThe best result so far is in {output}.") from error
        # The file comes before the yields, so that an interrupt while they are measured loses nothing.
        if output is not None:
            write_result(result, output)
        if result.stopped == "interrupt":
            return result
        try:
            before, after = search.measure(trials)
        except KeyboardInterrupt:
            return replace(result, stopped="interrupt")
    return replace(result, yield_before=before, yield_after=after)


class _Search:
    def __init__(self, judge: Judge, goal: str, defect: _Defect, seed: int) -> None:
        self._judge = judge
        self._subject = judge.subject
        self._goal = goal
        self._kind = defect.kind
        self._is_level_given = defect.level is not None
        scale = judge.subject.start.cell_pitch_nm / STANDARD_PITCH_NM
        self._level = defect.level or float(f"{_USUAL_DISPLACEMENT_NM * scale:.2g}")
        self._seed = seed
        self._trying: Trying | None = None
        self._first = judge.rule(self._subject.start)

    @property
    def has_improved(self) -> bool:
        return self._judge.best is not None and self._judge.best is not self._first

    def run(self) -> Optimized:
        try:
            self._search()
        except SpentError as error:
            return self.sum_up(error.budget)
        except KeyboardInterrupt:
            return self.sum_up("interrupt")
        return self.sum_up("done")

    def sum_up(self, stopped: str) -> Optimized:
        judge = self._judge
        scheme = self._subject.scheme
        result = Optimized(
            goal=self._goal,
            seed=self._seed,
            stopped=stopped,
            runs=judge.effort.runs,
            passed_before=self._first.report.passed,
            cells_before=len(self._first.draft.cells),
            scheme=scheme.name if scheme else None,
        )
        if not judge.best:
            return result
        draft = judge.best.draft
        return replace(
            result,
            cells_after=len(draft.cells),
            changes=tuple(self._subject.list_changes(draft)),
            layout=self._subject.build(draft),
            tiles=self._subject.tiles(draft),
            report=judge.best.report,
        )

    def _search(self) -> None:
        judge = self._judge
        subject = self._subject
        if self._first.report.passed:
            judge.best = self._first
        if isinstance(subject, TileSubject) and (self._goal, self._kind) == ("yield", "displace"):
            redraw(judge, subject, self._start_trying(subject.circuits[0]), self._level, self._seed)
        if not judge.best:
            repair(judge, self._first)
        if self._goal == "repair" or not judge.best:
            return
        draft = judge.best.draft
        trying = self._trying or self._start_trying(_with_timing(judge, judge.best))
        if not self._is_level_given:
            self._level = trying.look(subject.build(draft), self._level).level
        if self._goal == "yield":
            harden(judge, draft, trying, self._level, np.random.default_rng(self._seed))
        else:
            thin(judge, draft, trying, self._level)

    def _start_trying(self, circuit: Circuit) -> Trying:
        # The search's seed chooses defects only. The verdict keeps the seed of a plain `verify`.
        study = replace(plan_study(circuit), seed=self._seed)
        self._trying = Trying(study, self._kind, self._judge.effort)
        return self._trying

    def measure(self, trials: int) -> tuple[Point | None, Point | None]:
        """Return the yields before and after."""
        if not self._trying or not self._judge.best:
            return None, None
        start = self._subject.start
        draft = self._judge.best.draft
        before = self._trying.measure(self._subject.build(start), self._level, trials)
        if draft is start:
            return before, before
        return before, self._trying.measure(self._subject.build(draft), self._level, trials)


def _with_timing(judge: Judge, ruling: Ruling) -> Circuit:
    """Return a passing draft's circuit. A specification's latencies are stated, since finding them takes a netlist."""
    circuit = judge.circuit(ruling.draft)
    table = circuit.check.table
    return circuit.changed(latency=ruling.report.latencies) if table and table.specification else circuit


def _check_goal(goal: str) -> str:
    require_type("goal", goal, str, f"one of {', '.join(GOALS)}")
    if goal.lower() not in GOALS:
        raise QcacmmError(f"the goal is {quote(goal)}; use one of {', '.join(GOALS)}")
    return goal.lower()


def _check_numbers(work: int, time: float, trials: int) -> None:
    require_type("work", work, Integral, "a whole number of runs")
    require_type("time", time, Real, "a number of seconds")
    require_type("trials", trials, Integral, "a whole number")
    for name, value in ("work", work), ("time", time), ("trials", trials):
        if not value > 0:
            raise QcacmmError(f"{name} is {value:g}; use a number above 0")
    limits.check("trials", trials, limits.TRIALS)


def _choose_defect(keywords: Mapping[str, Any], goal: str) -> _Defect:
    defects = [_Defect(kind, level) for kind, levels in defect_levels(None, keywords).items() for level in levels]
    if not defects:
        return _Defect()
    if len(defects) > 1 or not defects[0].level:
        raise QcacmmError("a search takes one defect at one level above 0, such as --displace 0.5")
    if goal == "repair":
        logging.getLogger("qcacmm").warning("A defect is for the goals yield and cells: a repair measures no yield.")
    return defects[0]
