"""Reads what `--expect` gives: a table, a Verilog file or a formula."""

import os
import re
from dataclasses import replace
from pathlib import Path

from qcacmm.errors import QcacmmError
from qcacmm.formats.directives import parse_directives
from qcacmm.formats.files import PathLike, read_text
from qcacmm.formats.truth_table import pins_of, read_truth_table
from qcacmm.model.checks import TruthTable
from qcacmm.model.layout import Layout
from qcacmm.model.sampling import require_answers, sample_table
from qcacmm.model.signals import Traces

VERILOG_SUFFIXES = ".v", ".sv"

_OPERATOR = re.compile(r"[=&|^~!?+*<>(¬∧∨⊕]|\s(and|or|xor|-)\s|^not\s", re.IGNORECASE)  # noqa: RUF001
_FILE_ENDING = re.compile(r"\.(csv|tsv|txt|v|sv)$", re.IGNORECASE)

_CELL_CYCLES = 100_000
"""What the rows of a specification's table may take, so that QCADesigner's runs of them take some seconds."""

_FEWEST_ROWS = 24
_MOST_ROWS = 256


def as_expectation(source: PathLike) -> Path | str:
    """Return a path as a Path, and a formula as it is. Text is a formula if it has an operator and names no file."""
    if isinstance(source, str) and not source.strip():
        raise QcacmmError("what is expected is empty; give a formula, or the name of a table or of Verilog")
    if not isinstance(source, str) or not _OPERATOR.search(source):
        return Path(source)
    # `Path.is_file` would fail on a text that is too long for a name.
    return Path(source) if _FILE_ENDING.search(source) or os.path.isfile(source) else source  # noqa: PTH113


def read_expectation(
    source: Path | str, circuit: Layout | Traces, *, sequence: bool | None, hold: int | None, seed: int
) -> TruthTable:
    """Return the table in a file, or one that samples a formula or a module. A large layout gets fewer rows."""
    if isinstance(source, Path) and source.suffix.lower() not in VERILOG_SUFFIXES:
        return read_truth_table(source, circuit, sequence=sequence)
    if sequence is not None:
        raise QcacmmError("--sequence and --truth-table are for tables; a formula or a module says what it remembers")
    if isinstance(source, Path):
        from qcacmm.formats.verilog_reader import read_verilog

        specification = read_verilog(source, pins_of(circuit))
        directives = parse_directives(read_text(source), source)
    else:
        from qcacmm.formats.formulas import parse_formula

        specification = parse_formula(source, pins_of(circuit))
        directives = parse_directives(source, "")
    cells = len(circuit.cells) if isinstance(circuit, Layout) else 1
    affordable = _CELL_CYCLES // (max(cells, 1) * (hold or directives.hold))
    table = sample_table(specification, min(max(affordable, _FEWEST_ROWS), _MOST_ROWS), seed)
    require_answers(table)
    return replace(table, hold=directives.hold, latency=directives.latency)
