"""Judges traces that were saved, or made for another purpose, whose stimulus we did not choose."""

import os
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from qcacmm.errors import QcacmmError, require_type
from qcacmm.formats.expectations import as_expectation, read_expectation
from qcacmm.formats.files import PathLike
from qcacmm.formats.grid_lines import GRID_SUFFIX
from qcacmm.formats.results import read_traces
from qcacmm.model.checks import Check, Latency, Report, TruthTable
from qcacmm.model.layout import Array, Function, Layout
from qcacmm.model.signals import UNKNOWN, Traces, VectorTable, spell
from qcacmm.simulation.circuit import Circuit, Source, find_table
from qcacmm.verification.comparison import compare
from qcacmm.verification.latency import LatencySearch, TableRun, is_varied
from qcacmm.verification.lookup import look_up, matches
from qcacmm.verification.memories import MemoryExaminer
from qcacmm.verification.specified import table_for_run
from qcacmm.verification.suspects import open_good, point_at_faults
from qcacmm.verification.tables import (
    choose_latencies,
    describe_method,
    shift_pins,
)
from qcacmm.verification.timing import Delay, Timing

_SPARE_CYCLES = 8


def verify_traces(
    traces: Traces | PathLike,
    table: TruthTable | PathLike | None = None,
    layout: Source | None = None,
    *,
    sequence: bool | None = None,
    latency: Latency = None,
    hold: int | None = None,
    whole: bool = True,
    against: Source | None = None,
    suspects: bool = True,
) -> Report:
    """Judge traces without simulating: against `table`, or the description in `layout`, which also gives the zones.

    A file of traces brings the layout and the table of its name, if there are any. With a `hold`, only vectors that
    last so many cycles count. Unless `whole` is off, traces that leave a row of the table unanswered are refused.
    `against` and `suspects` are as for `verify`, but no edit is tried.
    """
    require_type("traces", traces, (Traces, str, os.PathLike), "Traces, or the path of saved results")
    if not isinstance(traces, Traces):
        layout = layout or layout_beside(traces)
        if not layout:
            table = table or find_table(traces)
        traces = read_traces(traces)
    good = open_good(against)
    if good and not layout:
        raise QcacmmError("there is no layout to compare with the good one; give the layout that the traces are of")
    circuit = None
    if layout:
        circuit = Circuit.open(layout, expect=table, sequence=sequence, latency=latency, hold=hold)
        traces = with_zones(traces, circuit.layout)
        check = circuit.check
    elif isinstance(table, str | os.PathLike):
        read = read_expectation(as_expectation(table), traces, sequence=sequence, hold=hold, seed=Check.seed)
        check = Check(table=read, latency=latency, hold=hold)
    else:
        check = Check(table=table and table.read_as(sequence), latency=latency, hold=hold)
    applied = _stimulus_of(traces, check.table)
    if check.table:
        timing = Timing(check.table, check.latency, circuit.zones if circuit else traces)
        # A specification has no rows that a run must apply. The verdict says how many vectors it covered.
        is_whole = whole and not check.table.specification
        report = _against_table(traces, applied, check.table, timing, check.cycles_a_row, is_whole)
    elif circuit:
        report = MemoryExaminer(circuit).judge(applied, traces)
    else:
        raise QcacmmError("nothing to check the traces against: give a table with --expect, or a generated layout")
    report = replace(report, layout=circuit.layout if circuit else None, check=check, waveforms=traces)
    if circuit:
        report = point_at_faults(report, circuit, good, search=suspects, simulate=False)
    needed = report.qcadesigner_pace
    if report.passed or not whole or traces.samples >= needed * traces.cycles:
        return report
    cause = (
        f"too few samples are the likely cause: {traces.samples:,} for {traces.cycles:,} cycles are "
        f"{traces.samples // traces.cycles} a cycle; set Number Of Samples to {needed * traces.cycles} and run it again"
    )
    return replace(report, remarks=(cause, *report.remarks))


def layout_beside(traces: PathLike) -> Path | None:
    beside = (Path(traces).parent / (Path(traces).stem + suffix) for suffix in (".qca", GRID_SUFFIX))
    return next((path for path in beside if path.is_file()), None)


def with_zones(traces: Traces, layout: Layout) -> Traces:
    traces.require_pins_of(layout)
    zones = {name: int(layout.cells["zone"][cell]) for name, cell in layout.pins.items()}
    signals = tuple(signal._replace(zone=zones.get(signal.name, signal.zone)) for signal in traces.signals)
    return replace(traces, signals=signals)


def _stimulus_of(traces: Traces, table: TruthTable | None) -> VectorTable:
    names = tuple(signal.name for signal in traces.signals if signal.function == Function.INPUT)
    if table:
        names = table.input_names
    bits = traces.bits[[traces.rows[name] for name in names]].T
    undriven = (bits == UNKNOWN).any(axis=0)
    if undriven.any():
        raise QcacmmError(f"the input {names[undriven.argmax()]} is not driven throughout the traces")
    return VectorTable(names, bits)


def _against_table(
    traces: Traces,
    applied: VectorTable,
    table: TruthTable,
    timing: Timing,
    hold: int,
    whole: bool,
) -> Report:
    """Judge the inputs as they stand, and failing that, as a stimulus in which early pins were delayed."""
    plain, *delays = timing.delays
    judge = partial(_judge, traces, applied, table, timing, hold=hold, whole=whole)

    def pass_with_delays() -> Report | None:
        for delay in delays:
            with suppress(QcacmmError):
                if (report := judge(delay)).passed:
                    return report
        return None

    try:
        report = judge(plain)
    except QcacmmError:
        if not (delayed := pass_with_delays()):
            raise
        report = delayed
    if not report.passed:
        report = pass_with_delays() or report
    return report.with_remarks(*timing.remarks(report))


def _judge(
    traces: Traces, applied: VectorTable, table: TruthTable, timing: Timing, delay: Delay, hold: int, whole: bool
) -> Report:
    vectors = shift_pins(applied, delay.pins, -1)
    lasting = _lasting(vectors.bits, hold)
    if delay.pins:
        lasting[-1] = False
    longest = min(timing.longest + _SPARE_CYCLES, traces.cycles)
    if table.specification:
        table = table_for_run(table.specification, vectors.bits, traces, hold, timing)
    starts = [cycles[lasting[cycles]] for cycles in matches(table, vectors.bits)]
    wanted = np.full((len(table.output_names), traces.cycles), UNKNOWN, np.int8)
    if table.sequence:
        starts = [cycles[cycles == row * hold] for row, cycles in enumerate(starts)]
        for cycles, outputs in zip(starts, table.outputs):
            wanted[:, cycles] = outputs[:, None]
    else:
        wanted[:, lasting] = look_up(table, vectors.bits[lasting]).T
    for row, cycles in enumerate(starts):
        if whole and not len(cycles):
            when = f"in cycle {row * hold}" if table.sequence else "at all"
            if hold > 1:
                when += f" for {hold} cycles"
            raise QcacmmError(
                f"the saved run does not apply the vector {spell(table.inputs[row])} {when}", table.source
            )
    run = TableRun(applied, vectors, table.output_names, wanted, traces)
    search = LatencySearch([run], is_varied(vectors.bits[::hold]), table.source)
    latencies = choose_latencies(table, timing, search, delay, longest, shuffled=False)
    report = compare(run.testbench(latencies), traces)
    report = replace(report, latencies=latencies, method=describe_method(table, hold, delay, [report]))
    if not report.passed or table.specification:
        return report
    return _account_for_rows(report, table, starts, whole)


def _lasting(bits: Array, hold: int) -> Array:
    """Mark the cycles whose vector stays for `hold` cycles from there."""
    changes = np.append(np.flatnonzero((bits[1:] != bits[:-1]).any(axis=1)) + 1, len(bits))
    cycles = np.arange(len(bits))
    return changes[changes.searchsorted(cycles, side="right")] - cycles >= hold


def _account_for_rows(report: Report, table: TruthTable, starts: list[Array], whole: bool) -> Report:
    """Refuse, or remark on, a pass that leaves rows unanswered. `starts` has the cycles that apply each row."""
    traces = report.traces
    firsts = np.array([cycles.min() if len(cycles) else np.inf for cycles in starts])
    remarks = []
    for output, name in enumerate(table.output_names):
        answered = traces.cycles_read[traces.rows[name]] - report.latencies.get(name, 0)
        missed = np.flatnonzero((firsts >= answered) & (table.outputs[:, output] != UNKNOWN))
        if len(missed) and whole:
            problem = f"the saved run ends before {name} answers the vector {spell(table.inputs[missed[0]])}"
            raise QcacmmError(f"{problem}; add idle vectors to its end", table.source)
        if len(missed):
            remarks.append(f"{name} was not checked for {len(missed)} rows of the table")
    return report.with_remarks(*remarks)
