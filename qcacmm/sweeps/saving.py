"""Saves a trial as files that `verify` can run again."""

from dataclasses import replace
from pathlib import Path

from qcacmm.formats import authorship
from qcacmm.formats.files import explained, write_text
from qcacmm.formats.layout_writer import write_layout
from qcacmm.formats.options import SETTINGS_SUFFIX, write_options
from qcacmm.model.options import BistableOptions
from qcacmm.simulation.circuit import default_options
from qcacmm.sweeps.trials import SINGLE_FAULT, Study, Trial, run_trials


def failure_files(trial: Trial, folder: Path) -> list[tuple[Path, authorship.Kind]]:
    """Return the layout, settings and table that `save_failure` replaces."""
    if trial.kind == SINGLE_FAULT:
        name = f"without-cell-{trial.number}"
    else:
        name = f"{trial.kind}-{trial.level:.12g}-trial-{trial.number}"
    return [
        (folder / f"{name}.qca", authorship.LAYOUT),
        (folder / f"{name}{SETTINGS_SUFFIX}", authorship.OPTIONS),
        (folder / f"{name}.csv", authorship.TABLE),
    ]


def save_failure(study: Study, trial: Trial, folder: Path, table_text: str = "") -> Path | None:
    """Write a trial's layout into `folder`, with its settings and table beside it where `verify` needs them.

    Returns None, and writes nothing, if the trial passes when it runs alone as under `verify`.
    """
    if run_trials(replace(study, session=None), [trial])[0].passed:
        return None
    (cells, _), options = study.prepare(trial)
    path, settings, table = (file for file, _ in failure_files(trial, folder))
    with explained(settings):
        settings.unlink(missing_ok=True)
    write_layout(study.layout.with_cells(cells), path, stamp=True)
    if options != default_options(study.layout, BistableOptions):
        write_options(options, settings, stamp=True)
    if table_text:
        write_text(table, [table_text.rstrip("\n") + "\n"], stamp=True)
    return path
