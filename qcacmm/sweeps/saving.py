"""Saves failing trials as files that `verify` can run again."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from numbers import Integral
from pathlib import Path
from types import NoneType
from typing import Any, NamedTuple

from qcacmm.errors import QcacmmError, require_type
from qcacmm.formats import authorship
from qcacmm.formats.files import PathLike, explained, write_text
from qcacmm.formats.layout_writer import write_layout
from qcacmm.formats.options import SETTINGS_SUFFIX, write_options
from qcacmm.formats.outputs import is_same_file
from qcacmm.model.options import BistableOptions
from qcacmm.simulation.circuit import default_options
from qcacmm.sweeps.journal import Journal
from qcacmm.sweeps.trials import SINGLE_FAULT, Study, Trial, run_trials

SAVED_A_LEVEL = 3


class _Files(NamedTuple):
    """The files of one saved trial."""

    layout: Path
    settings: Path
    table: Path


@dataclass(frozen=True)
class FailureFolder:
    """Takes the failing trials whose numbers are `chosen`, or else the first few of each level."""

    path: Path
    chosen: frozenset[int]
    force: bool

    def save_failures(self, journal: Journal, groups: Iterable[Sequence[Trial]]) -> tuple[Path, ...]:
        """Save trials of each group, and return their layouts."""
        most = len(self.chosen) or SAVED_A_LEVEL
        paths = []
        for group in groups:
            saved: list[Path] = []
            for trial in filter(self.may_take, group):
                if len(saved) == most:
                    break
                if not journal.outcomes[trial].passed and _fails_alone(journal.study, trial):
                    saved.append(self._save(journal.study, trial))
            paths += saved
        return tuple(paths)

    def may_take(self, trial: Trial) -> bool:
        return not self.chosen or trial.number in self.chosen

    def refuse_loss(self, study: Study, trial: Trial) -> None:
        """Refuse a trial whose files would replace one that the study came from or, unless forced, a user's own."""
        files = self._files(trial)
        for path in files:
            if path.exists() and any(is_same_file(path, source) for source in study.files):
                raise QcacmmError("this sweep already reads that file; choose another folder", path)
        if not self.force:
            authorship.refuse_others(zip(files, (authorship.LAYOUT, authorship.OPTIONS, authorship.TABLE)))

    def _files(self, trial: Trial) -> _Files:
        name = _name_of(trial)
        return _Files(self.path / f"{name}.qca", self.path / f"{name}{SETTINGS_SUFFIX}", self.path / f"{name}.csv")

    def _save(self, study: Study, trial: Trial) -> Path:
        """Write a trial's layout, with its settings and table beside it where `verify` needs them."""
        # A file may have been edited while the trials ran.
        self.refuse_loss(study, trial)
        files = self._files(trial)
        damaged, options = study.prepare(trial)
        # `verify` would pick up the settings of an earlier trial of this name.
        with explained(files.settings):
            files.settings.unlink(missing_ok=True)
        write_layout(study.layout.with_cells(damaged.cells), files.layout, stamp=True)
        if options != default_options(study.layout, BistableOptions):
            write_options(options, files.settings, stamp=True)
        if study.table_text:
            write_text(files.table, [study.table_text.rstrip("\n") + "\n"], stamp=True)
        return files.layout


def open_folder(
    path: PathLike | None, numbers: Any, force: bool, study: Study, groups: Iterable[Sequence[Trial]]
) -> FailureFolder | None:
    """Make the folder for failing trials, if one is wanted. Refuse it before a long run if a file could be lost."""
    require_type("save_failures", path, (str, os.PathLike, NoneType), "the path of a folder")
    chosen = list(numbers) if isinstance(numbers, Iterable) else [numbers]
    for number in chosen:
        require_type("save_trial", number, Integral, "the number of a trial, or a list of them")
    if path is None:
        if chosen:
            raise QcacmmError("--save-trial needs --save-failures FOLDER")
        return None
    folder = FailureFolder(Path(path), frozenset(chosen), force)
    with explained(path):
        folder.path.mkdir(parents=True, exist_ok=True)
        taken_names = {file.stem for file in folder.path.iterdir()}
    for trial in chain.from_iterable(groups):
        if folder.may_take(trial) and _name_of(trial) in taken_names:
            folder.refuse_loss(study, trial)
    return folder


def _name_of(trial: Trial) -> str:
    if trial.kind == SINGLE_FAULT:
        return f"without-cell-{trial.number}"
    return f"{trial.kind}-{trial.level:.12g}-trial-{trial.number}"


def _fails_alone(study: Study, trial: Trial) -> bool:
    """Tell whether a trial fails as `verify` would run it. A marginal one may fail only in its lane."""
    (outcome,) = run_trials(replace(study, session=None), [trial])
    return not outcome.passed
