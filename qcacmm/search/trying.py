"""Runs layouts under defects: trials that a search may learn from, and others for the yield that it reports."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import count, islice
from typing import NamedTuple

import numpy as np

from qcacmm import limits
from qcacmm.model.cells import Array
from qcacmm.model.layout import Layout
from qcacmm.model.yields import Point
from qcacmm.search.copies import prepare_alike
from qcacmm.search.effort import Effort, run_batches
from qcacmm.sweeps.defects import DEFECTS
from qcacmm.sweeps.trials import SINGLE_FAULT, Batch, Study, Trial, run_trials

_TRIALS_A_LOOK = 48
_TELLING_YIELDS = 0.15, 0.85
"""Outside these, nearly all trials end alike, and few can tell a better layout from a worse."""

_LEVEL_STEP = 1.4
_MOST_LEVEL_STEPS = 10


class Run(NamedTuple):
    """A layout under the defects of a trial, or without any."""

    layout: Layout
    trial: Trial | None


class Look(NamedTuple):
    """A level of a defect, and the `share` of some trials that a layout passes there."""

    level: float
    share: float


def _judge_runs(study: Study, runs: Sequence[Run]) -> list[bool]:
    """Tell which runs pass. This is a job for a worker."""
    prepared = prepare_alike(study, [run.layout for run in runs], [run.trial for run in runs])
    return [all(report.passed for report in reports) for reports in Batch(study, prepared).judge()]


class Trying:
    """Tries layouts on a study's stimulus, at its timing, under one `kind` of defect."""

    def __init__(self, study: Study, kind: str, effort: Effort) -> None:
        self._study = replace(study, session=None)
        self._kind = kind
        self._effort = effort
        # No sweep has trials of such high numbers, so `measure` never meets one that the search has seen.
        self._numbers = count(limits.TRIALS)

    def new_trials(self, level: float, number: int) -> list[Trial]:
        return [Trial(self._kind, level, each) for each in islice(self._numbers, number)]

    def run_each(self, base: Layout, layouts: Sequence[Layout], trials: Sequence[Trial]) -> Array:
        """Tell, shaped (layouts, trials), which pass. The layouts are edits of `base`, and get its defects."""
        study = replace(self._study, layout=base)
        runs = (Run(layout, trial) for layout in layouts for trial in trials)
        passes = self._effort.run(partial(_judge_runs, study), runs, study.batch_size(self._kind))
        return np.array(passes, bool).reshape(len(layouts), len(trials))

    def run_sound(self, layouts: Iterable[Layout]) -> list[bool]:
        """Tell which layouts pass without defects."""
        runs = (Run(layout, None) for layout in layouts)
        return self._effort.run(partial(_judge_runs, self._study), runs, self._study.batch_size(SINGLE_FAULT))

    def look(self, layout: Layout, level: float) -> Look:
        """Run new trials at `level`, or at the nearest level at which the layout is neither always nor never right."""
        least, most = _TELLING_YIELDS
        tried = []
        while True:
            trials = self.new_trials(level, _TRIALS_A_LOOK)
            share = float(self.run_each(layout, [layout], trials).mean())
            tried.append(level)
            if least <= share <= most or len(tried) > _MOST_LEVEL_STEPS:
                return Look(level, share)
            factor = _LEVEL_STEP if share > most else 1 / _LEVEL_STEP
            if len(tried) > 1 and (tried[-2] > level) == (factor > 1):
                # The last step went too far.
                factor = (tried[-2] / level) ** 0.5
            following = min(float(f"{level * factor:.2g}"), DEFECTS[self._kind].most)
            if following in tried:
                return Look(level, share)
            level = following

    def measure(self, layout: Layout, level: float, number: int) -> Point:
        """Return the yield that `sweep` would give with the study's seed. This is outside the budget."""
        study = replace(self._study, layout=layout)
        trials = [Trial(self._kind, level, each) for each in range(number)]
        outcomes = run_batches(self._effort.pool, partial(run_trials, study), trials, study.batch_size(self._kind))
        failed = tuple(trial.number for trial, outcome in zip(trials, outcomes) if not outcome.passed)
        return Point(self._kind, level, number, failed)
