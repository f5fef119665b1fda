"""Fixes what a sweep's trials are judged on: the stimulus, its timing and the settings."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import RandomState

from qcacmm.cmm.session import Session
from qcacmm.cmm.spec import Design
from qcacmm.errors import QcacmmError, require_type
from qcacmm.formats.files import PathLike, read_text
from qcacmm.formats.table_writer import format_truth_table
from qcacmm.model.checks import TruthTable
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import CosineOptions
from qcacmm.simulation.circuit import Circuit, Source
from qcacmm.simulation.simulator import Simulator
from qcacmm.sweeps.trials import Study
from qcacmm.verification.memories import MemoryExaminer
from qcacmm.verification.specified import choose_table_examiner
from qcacmm.verification.verdict import open_checked

_STIMULUS_SEED = 1
"""`verify`'s default, so that a saved trial fails there too. The study's own seed only chooses the defects."""

_MOST_STORED_PAIRS = 8
"""Every trial stores and recalls them, so they are few."""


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
    require_type("lanes", lanes, (int, np.bool_), "True or False")
    circuit = open_checked(layout, table, options, keywords)
    files = [Path(path) for path in (circuit.layout.source, circuit.table_file, circuit.settings_file) if path]
    study = Study(
        layout=circuit.layout,
        testbenches=(),
        options=circuit.options,
        seed=circuit.check.seed,
        lanes=lanes,
        files=files,
    )
    tested = circuit.changed(options=circuit.options, seed=_STIMULUS_SEED)
    if tested.check.table:
        return _with_table(study, tested, tested.check.table)
    return _with_memory(study, tested)


def _with_table(study: Study, circuit: Circuit, table: TruthTable) -> Study:
    examiner = choose_table_examiner(circuit, table)
    examination = examiner.examine(Simulator(circuit).record)
    if examination.failures and not examiner.timing.stated:
        problem = "it fails `verify` as it is, so its latencies are unknown; mend it, or give --latency"
        raise QcacmmError(problem, circuit.layout.source)
    former = examination.basic
    if table.sequence:
        # Release 0.1.1 ran a sequence twice, and took the second run if only that one failed.
        former = [report.testbench for report in examination.reports[:2]]
    if circuit.table_file and not table.specification:
        text = read_text(circuit.table_file)
    else:
        text = format_truth_table(examiner.table_as_met(examination))
    return replace(study, testbenches=examination.basic, table_text=text, former_testbenches=former)


def _with_memory(study: Study, circuit: Circuit) -> Study:
    examiner = MemoryExaminer(circuit)
    if circuit.check.hold not in (None, 1):
        logging.getLogger("qcacmm").warning("A hold is for tables: a memory gets a vector in every cycle.")
    return replace(study, testbenches=examiner.basic, session=_recall_session(circuit.layout, examiner.design))


def _recall_session(layout: Layout, design: Design) -> Session:
    """Store a few sparse pairs, as a memory in use would hold, and ask for each."""
    spec = design.spec
    random = RandomState(_STIMULUS_SEED)
    half_side = min(spec.rows, spec.columns) // 2
    pairs = min(max(half_side, 1), _MOST_STORED_PAIRS)
    x = _random_patterns(random, pairs, spec.rows, spec.readout.threshold or _sparse_weight(spec.rows))
    y = _random_patterns(random, pairs, spec.columns, _sparse_weight(spec.columns))
    session = Session(layout, None, design)
    session.train(x, y)
    session.ask(x)
    return session


def _sparse_weight(bits: int) -> int:
    """Return the number of 1s in a pattern at which a Willshaw memory holds most: log2 of its length."""
    return max(bits.bit_length() - 1, 1)


def _random_patterns(random: RandomState, count: int, bits: int, ones: int) -> Array:
    """Return patterns shaped (count, bits), each with `ones` 1s."""
    return np.array([random.permutation(bits) < ones for _ in range(count)])
