"""The verb `sweep`: runs a study's trials, and sums them up."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral
from types import NoneType
from typing import Any

import numpy as np

from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError, WrongTypeError, either, require_type
from qcacmm.formats.files import PathLike
from qcacmm.model.yields import Point, Sweep
from qcacmm.simulation.circuit import Source
from qcacmm.sweeps.defects import removable
from qcacmm.sweeps.journal import open_journal
from qcacmm.sweeps.levels import DEFECT_KEYWORDS, Levels, defect_levels, list_trials, setting_levels
from qcacmm.sweeps.planning import plan_study
from qcacmm.sweeps.running import check_pool, open_runner
from qcacmm.sweeps.saving import open_folder
from qcacmm.sweeps.trials import SINGLE_FAULT, Outcome, Study, Trial
from qcacmm.sweeps.windows import find_windows

USUAL_TRIALS = 100
"""They give a yield to within 0.1, with 95% confidence."""


def sweep(
    study: Study | Source,
    defects: Levels | None = None,
    settings: Levels | None = None,
    *,
    vary: Levels | None = None,
    single_faults: bool = False,
    trials: int = USUAL_TRIALS,
    output: PathLike | None = None,
    journal: PathLike | None = None,
    save_failures: PathLike | None = None,
    save_trial: int | Iterable[int] = (),
    force: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **keywords: Any,
) -> Sweep:
    """Run `trials` trials at each level of each defect, one at each value of each setting, and any single faults.

    `study` is a path, a layout, a circuit, or what `plan_study` returns. A defect is a keyword with its levels:
    `displace`, `rotate`, `missing`, `extra`, `stuck`, `missing_dot` or `clock_skew`. `vary`, also called `settings`,
    has the values to try by setting, as in {"temperature": [1, 10]}. The other keywords are `one_at_a_time` and those
    of `plan_study`, such as `seed`, `hold` and `permittivity`; a study has fixed them already.

    With an `output` file, also called `journal`, trials are saved as they finish, and those already there are not run
    again. The folder `save_failures` gets the first few failing trials of each level, or those in `save_trial`. They
    replace only our own unedited files, unless with `force`.
    """
    defect_points = defect_levels(defects, keywords)
    setting_points = setting_levels(either(vary=vary, settings=settings))
    journal = either(output=output, journal=journal)
    _check_arguments(single_faults, trials, journal, workers, scheduler)
    if not (defect_points or setting_points or single_faults):
        raise QcacmmError("say what to sweep: a defect such as --displace 0,1,2, or --vary, or --single-faults")
    if trials != USUAL_TRIALS and not defect_points:
        logging.getLogger("qcacmm").warning("--trials is for defects: a setting or a single fault needs one trial.")

    study = _open_study(study, {word: value for word, value in keywords.items() if word not in DEFECT_KEYWORDS})
    points = list_trials(study, defect_points, setting_points, trials)
    removed = np.flatnonzero(removable(study.layout.cells)).tolist() if single_faults else []
    faults = [Trial(SINGLE_FAULT, 0.0, cell) for cell in removed]
    groups = [*points, faults]
    folder = open_folder(save_failures, save_trial, force, study, groups)

    windows = []
    with open_journal(journal, study) as book, open_runner(book, workers, scheduler) as runner:
        runner.run(groups, progress)
        for flag, values in setting_points.items():
            windows += find_windows(runner, flag, values)
    return Sweep(
        points=[_sum_up(point, book.outcomes) for point in points],
        windows=windows,
        removed=removed,
        critical=[trial.number for trial in faults if not book.outcomes[trial].passed],
        layout=study.layout,
        options=study.options,
        seed=study.seed,
        saved=folder.save_failures(book, groups) if folder else (),
    )


def _check_arguments(single_faults: Any, trials: Any, journal: Any, workers: Any, scheduler: Any) -> None:
    require_type("single_faults", single_faults, (int, np.bool_), "True or False")
    require_type("trials", trials, Integral, "a whole number")
    require_type("output", journal, (str, os.PathLike, NoneType), "the path of a CSV file")
    check_pool(workers, scheduler)


def _open_study(source: Study | Source, keywords: dict[str, Any]) -> Study:
    if isinstance(source, Study):
        for word, value in keywords.items():
            if value is not None:
                raise WrongTypeError(
                    f"sweep takes no {word!r} with a study, which has fixed its table, timing, seed and settings; "
                    "give those to plan_study, or sweep the layout itself"
                )
        return source
    one_at_a_time = keywords.pop("one_at_a_time", None)
    if one_at_a_time is not None:
        require_type("one_at_a_time", one_at_a_time, (int, np.bool_), "True or False")
        keywords["lanes"] = either(one_at_a_time=not one_at_a_time, lanes=keywords.get("lanes"))
    return plan_study(source, **keywords)


def _sum_up(trials: Sequence[Trial], outcomes: Mapping[Trial, Outcome]) -> Point:
    failed = []
    recalls = []
    for trial in trials:
        outcome = outcomes[trial]
        if not outcome.passed:
            failed.append(trial.number)
        if outcome.recall is not None:
            recalls.append(outcome.recall)
    mean_recall = float(np.mean(recalls)) if recalls else None
    return Point(trials[0].kind, trials[0].level, len(trials), tuple(failed), mean_recall)
