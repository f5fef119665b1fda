"""Verifies any circuit against a truth table or a sequence of vectors."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from qcacmm import limits
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.errors import QcacmmError
from qcacmm.model.checks import Report, TruthTable
from qcacmm.model.layout import Array, Layout
from qcacmm.model.signals import UNKNOWN, Traces, VectorTable, spell
from qcacmm.verification.comparison import combine, compare
from qcacmm.verification.latency import TableRun, find_latency, is_varied

Latency = int | Mapping[str, int] | None
"""The cycles from a vector to its answer: for all outputs, for some by name, or None to find them."""

_FEWEST_VECTORS = 96
_MOST_EXPANDED_ROWS = 4096
_WARM_UP = 8
_SPARE_CYCLES = 4
_UNTRACED_CYCLES = 16
_RETRIED_MISMATCHES = 8


def verify_table(
    layout: Layout, table: TruthTable, simulate: Callable[[VectorTable], Traces], latency: Latency, hold: int, seed: int
) -> Report:
    """Apply the table's vectors, each for `hold` cycles, and judge every output at its own latency."""
    stated, likely = _stated(table, latency), ZoneGraph(layout).latencies
    longest = _longest(table, stated, likely) + hold
    random, runs = np.random.RandomState(seed), []
    # What follows a sequence differs between two runs, so that an output read too late cannot fit both.
    for filler in (0, 1) if table.sequence else (0,):
        inputs, outputs = (np.where(table.inputs == UNKNOWN, filler, table.inputs), table.outputs)
        if not table.sequence:
            inputs, outputs = _shuffle(table, random)
        limits.check("cycles", len(inputs) * hold, limits.CYCLES)
        tail = np.repeat(inputs[-1:] ^ filler, longest + 1, axis=0)
        vectors = VectorTable(table.input_names, np.vstack([np.repeat(inputs, hold, axis=0), tail]))
        wanted = np.full((len(table.output_names), len(vectors.bits)), UNKNOWN, np.int8)
        wanted[:, : len(inputs) * hold : hold] = outputs.T
        runs.append(TableRun(vectors, table.output_names, wanted, simulate(vectors)))
    report = _judge(runs, table, stated, longest, likely, varied=not table.sequence or is_varied(table.inputs))
    unchecked = [name for name in layout.output_names if name not in table.output_names]
    remarks = [f"not in the table, so not checked: {', '.join(unchecked)}"] * bool(unchecked)
    # A stated latency that is wrong would be excused by this too.
    if not (table.sequence or stated or report.passed) and _right_when_held(report, simulate, longest + 1):
        longer = max(hold + 1, *(len(likely.get(name, ())) for name in table.output_names))
        remarks.append(f"the first wrong answers come right when their vector is kept; try --hold {longer} or more")
    return replace(report, remarks=tuple(remarks))


def _right_when_held(report: Report, simulate: Callable[[VectorTable], Traces], cycles: int) -> bool:
    """Tell whether the first mismatches come from paths of unequal length, on which successive vectors mix."""
    vectors = report.testbench.table
    wrong = report.mismatches[: min(len(vectors.bits) // cycles, _RETRIED_MISMATCHES)]
    traces = simulate(VectorTable(vectors.names, vectors.bits[[each.vector for each in wrong]].repeat(cycles, axis=0)))
    return all(
        traces.bits[traces.rows[each.signal], place * cycles - 2] == each.expected
        for place, each in enumerate(wrong, 1)
    )


def covering_vectors(layout: Layout, table: TruthTable) -> VectorTable:
    """Return a sequence's vectors, with the last held until every answer is out."""
    tail = _longest(table, {}, ZoneGraph(layout).latencies)
    return VectorTable(table.input_names, np.pad(table.inputs.clip(0), ((0, tail), (0, 0)), "edge"))


def verify_saved(
    traces: Traces, vectors: VectorTable, table: TruthTable, layout: Layout | None, latency: Latency, whole: bool
) -> Report:
    """Judge saved traces, whose stimulus was `vectors`. If `whole`, they must answer every row of the table."""
    stated = _stated(table, latency)
    # With no layout to say otherwise, an answer in the vector's own cycle is the plain reading and no search.
    likely = ZoneGraph(layout).latencies if layout else dict.fromkeys(table.output_names, range(1))
    wanted = np.full((len(table.output_names), traces.cycles), UNKNOWN, np.int8)
    applied = _cycles_applied(table, vectors.bits)
    for row, (inputs, outputs) in enumerate(zip(table.inputs, table.outputs)):
        wanted[np.ix_(outputs != UNKNOWN, applied[row])] = outputs[outputs != UNKNOWN, None]
        if whole and not len(applied[row]):
            where = f"in cycle {row}" if table.sequence else "at all"
            raise QcacmmError(f"the saved run does not apply the vector {spell(inputs)} {where}", table.source)
    run = TableRun(vectors, table.output_names, wanted, traces)
    report = _judge(
        [run], table, stated, min(_longest(table, stated, likely) + 8, traces.cycles), likely, is_varied(vectors.bits)
    )
    for output, name in enumerate(table.output_names):
        read = (~np.isnan(traces.held[traces.rows[name]])).sum() - report.latencies[name]
        missed = [
            row
            for row, cycles in enumerate(applied)
            if not (cycles < read).any() and table.outputs[row, output] != UNKNOWN
        ]
        if missed and report.passed:
            problem = f"the saved run ends before {name} answers the vector {spell(table.inputs[missed[0]])}"
            if whole:
                raise QcacmmError(f"{problem}; add idle vectors to its end", table.source)
            report = replace(
                report, remarks=(*report.remarks, f"{name} was not checked for {len(missed)} rows of the table")
            )
    return report


def _cycles_applied(table: TruthTable, bits: Array) -> list[Array]:
    """Return, for each row of the table, the cycles in which `bits` present its vector."""
    indexes: dict[bytes, dict[bytes, list[int]]] = {}
    applied = []
    for row, inputs in enumerate(table.inputs):
        cared = inputs != UNKNOWN
        if cared.tobytes() not in indexes:
            index = indexes[cared.tobytes()] = {}
            for cycle, vector in enumerate(bits[:, cared] == 1):
                index.setdefault(vector.tobytes(), []).append(cycle)
        cycles = np.array(indexes[cared.tobytes()].get((inputs[cared] == 1).tobytes(), []), int)
        applied.append(cycles[cycles == row] if table.sequence else cycles)
    return applied


def _stated(table: TruthTable, latency: Latency) -> dict[str, int]:
    stated = dict.fromkeys(table.output_names, latency) if isinstance(latency, int) else dict(latency or {})
    for name, cycles in stated.items():
        if name not in table.output_names:
            raise QcacmmError(
                f"a latency is given for {name!r}; the table's outputs are {', '.join(table.output_names)}"
            )
        if not -1 <= cycles <= limits.CYCLES:
            raise QcacmmError(f"the latency of {name} is {cycles}; use a value from -1 to {limits.CYCLES:,}")
    return stated


def _longest(table: TruthTable, stated: Mapping[str, int], likely: Mapping[str, range]) -> int:
    found = (likely[name].stop + _SPARE_CYCLES if name in likely else _UNTRACED_CYCLES for name in table.output_names)
    return max(*found, *stated.values(), 0)


def _judge(
    runs: list[TableRun],
    table: TruthTable,
    stated: Mapping[str, int],
    longest: int,
    likely: Mapping[str, range],
    varied: bool,
) -> Report:
    latencies = {
        name: stated[name]
        if name in stated
        else find_latency(runs, output, longest, likely.get(name, range(0)), varied, table.source)
        for output, name in enumerate(table.output_names)
    }
    return replace(combine([compare(run.testbench(latencies), run.traces) for run in runs]), latencies=latencies)


def _shuffle(table: TruthTable, random: "np.random.RandomState") -> tuple[Array, Array]:
    """Return unchecked rows that flush the power-up state, the table in its own order, and then in random orders."""
    free = table.inputs == UNKNOWN
    ways = 2.0 ** free.sum(axis=1).clip(max=60)
    copies = np.minimum(ways, max(_MOST_EXPANDED_ROWS // len(ways), 8)).astype(int)
    rows = np.repeat(np.arange(len(ways)), copies)
    # Don't-care inputs take all their values if those are few, and random ones otherwise.
    count = np.arange(len(rows)) - np.repeat(copies.cumsum() - copies, copies)
    counted = count[:, None] >> (free.cumsum(axis=1)[rows] - 1).clip(0, 60) & 1
    fill = np.where((copies == ways)[rows, None], counted, random.randint(2, size=counted.shape))
    inputs, outputs = np.where(free[rows], fill, table.inputs[rows]), table.outputs[rows]
    passes = max(-(-_FEWEST_VECTORS // len(rows)), 2)
    # One shuffle of several copies also lets a vector follow itself.
    order = np.concatenate(
        [
            random.randint(len(rows), size=_WARM_UP),
            np.arange(len(rows)),
            random.permutation(len(rows) * passes) % len(rows),
        ]
    )
    outputs = outputs[order]
    outputs[:_WARM_UP] = UNKNOWN
    return inputs[order], outputs
