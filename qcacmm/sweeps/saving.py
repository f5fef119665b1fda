"""Saves a trial as files that `verify` can run again."""

from dataclasses import replace
from pathlib import Path

from qcacmm.formats.files import explained, refuse_edited, write_text
from qcacmm.formats.layout_writer import write_layout
from qcacmm.formats.options import SETTINGS_SUFFIX, write_options
from qcacmm.model.options import BistableOptions
from qcacmm.simulation import default_options
from qcacmm.sweeps.trials import SINGLE_FAULT, Study, Trial, run_trials


def save_failure(study: Study, trial: Trial, folder: Path, table_text: str = "") -> Path | None:
    """Write a trial's layout into `folder`, with its settings and table beside it where `verify` needs them.

    Returns None, and writes nothing, if the trial passes when it runs alone as under `verify`.
    """
    if run_trials(replace(study, session=None), [trial])[0].passed:
        return None
    (cells, _), options = study.prepare(trial)
    name = (
        f"without-cell-{trial.number}"
        if trial.kind == SINGLE_FAULT
        else f"{trial.kind}-{trial.level:.12g}-trial-{trial.number}"
    )
    path = folder / f"{name}.qca"
    settings, table = path.with_suffix(SETTINGS_SUFFIX), path.with_suffix(".csv")
    refuse_edited([path, settings, table], "move it, or choose another folder")
    with explained(folder):
        folder.mkdir(parents=True, exist_ok=True)
        settings.unlink(missing_ok=True)
    write_layout(study.layout.with_cells(cells), path, stamp=True)
    if options != default_options(study.layout, BistableOptions):
        write_options(options, settings, stamp=True)
    if table_text:
        write_text(table, [table_text.rstrip("\n") + "\n"], stamp=True)
    return path
