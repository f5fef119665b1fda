"""Finds the stimulus and the table that a command should use."""

from pathlib import Path

from qcacmm.cmm.spec import find_design
from qcacmm.formats.files import TRACES_START, TRIALS_HEADER, read_start
from qcacmm.formats.vectors import read_vectors
from qcacmm.model.layout import Layout
from qcacmm.model.signals import VectorTable
from qcacmm.simulation import choose_stimulus


def choose_vectors(layout: Layout, path: Path | None, exhaustive: bool) -> VectorTable | None:
    """Return the stimulus, or None for an exhaustive run."""
    return choose_stimulus(layout, read_vectors(path, layout) if path else None, exhaustive)


def find_table(path: Path, layout: Layout | None, given: Path | None) -> Path | None:
    """Return the table that was given, or the one beside `path`. A generated memory has its description instead."""
    if given or (layout and find_design(layout)):
        return given
    for beside in path.with_suffix(".csv"), path.with_suffix(".CSV"):
        if beside.is_file() and not read_start(beside).startswith((TRACES_START, TRIALS_HEADER)):
            return beside
    return None
