"""The part of a failing run that an edited layout is tried on, and how it is marked."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from qcacmm.analysis.zones import ZoneGraph
from qcacmm.errors import QcacmmError
from qcacmm.model.cells import Array
from qcacmm.model.checks import Report, TruthTable
from qcacmm.model.signals import UNKNOWN, Traces, VectorTable
from qcacmm.verification.comparison import compare
from qcacmm.verification.latency import LatencySearch, TableRun, is_varied
from qcacmm.verification.tables import choose_latencies, shift_pins
from qcacmm.verification.timing import Delay, Timing

_WARM_UP = 2
"""Vectors that flush the power-up state, where an exercise starts in the middle of a run."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Exercise:
    """Vectors from power-up. `table` has a row for each cycle, with each answer in the cycle of its vector.

    A fault can mislead the search for latencies and input delays. So an edited layout may answer at any latency up to
    `longest` that the table does not state. If the exercise `allows_delays`, its early pins may be driven late too.
    """

    table: TruthTable
    hold: int
    longest: int
    allows_delays: bool

    @classmethod
    def of(cls, report: Report, graph: ZoneGraph) -> "Exercise":
        """Return the whole run that a report shows."""
        bench = report.testbench
        given = report.check.table if report.check else None
        if not report.check or not report.method or not given:
            # A memory's description fixes all timing.
            table = TruthTable(bench.table.names, bench.signals, bench.table.bits, bench.expected.T, True, latency=0)
            return cls(table=table, hold=1, longest=0, allows_delays=False)
        wanted = np.full((len(bench.vectors.bits), len(bench.signals)), UNKNOWN, np.int8)
        signals, cycles = np.nonzero(bench.expected != UNKNOWN)
        wanted[bench.origins[signals, cycles], signals] = bench.expected[signals, cycles]
        timing = Timing(given, report.check.latency, graph)
        is_sequence = report.method.reading != "truth table"
        table = TruthTable(
            bench.vectors.names, bench.signals, bench.vectors.bits, wanted, is_sequence, latency=timing.stated
        )
        hold = report.method.hold
        longest = max(timing.longest + hold, *report.latencies.values())
        return cls(table=table, hold=hold, longest=longest, allows_delays=True)

    @property
    def cycles(self) -> int:
        return len(self.table.inputs)

    @property
    def checks(self) -> int:
        return int(np.count_nonzero(self.table.outputs != UNKNOWN))

    def delays(self, graph: ZoneGraph, first: Collection[str]) -> list[Delay]:
        """Return the ways in which a verdict would drive a layout's inputs. One that delays the pins `first` leads."""
        delays = Timing(self.table, None, graph).delays if self.allows_delays else [Delay((), {})]
        return sorted(delays, key=lambda delay: set(delay.pins) != set(first))

    def vectors(self, delay: Delay) -> VectorTable:
        return shift_pins(VectorTable(self.table.input_names, self.table.inputs), delay.pins, 1)

    def excerpt(self, errors: Array, vectors: int) -> "Exercise":
        """Return about that many vectors, around the most `errors`. A sequence is kept from its start to its first."""
        length = vectors * self.hold
        if self.table.sequence:
            start = 0
            stop = int(np.flatnonzero(errors)[0]) + length
        else:
            totals = np.convolve(errors, np.ones(length, int))[: self.cycles]
            # Of equals the last is taken, since a truth table's later vectors are shuffled.
            stop = int(np.flatnonzero((totals == totals.max()) & (errors > 0))[-1]) + 1
            start = max(stop - length - _WARM_UP * self.hold, 0)
            stop = max(stop, length)
        # The last zones of a cycle are read in the next one.
        rows = slice(start, stop + self.longest + 1)
        outputs = self.table.outputs[rows].copy()
        outputs[stop - start :] = UNKNOWN
        if start:
            outputs[: _WARM_UP * self.hold] = UNKNOWN
        return replace(self, table=replace(self.table, inputs=self.table.inputs[rows], outputs=outputs))

    def find_errors(self, traces: Traces) -> Array:
        """Return the number of wrong answers to each cycle's vector, with every output at its best latency."""
        stated = self.table.latency
        errors = np.zeros(self.cycles, int)
        for name, wanted in zip(self.table.output_names, self.table.outputs.T):
            latency = stated if isinstance(stated, int) or stated is None else stated.get(name)
            latencies = np.arange(-1, self.longest + 1) if latency is None else np.array([latency])
            row = traces.rows[name]
            starts = np.flatnonzero(wanted != UNKNOWN)
            cycles = starts + latencies[:, None]
            is_read = (cycles >= 0) & (cycles < traces.cycles_read[row])
            wrong = is_read & (traces.bits[row].take(cycles, mode="clip") != wanted[starts])
            errors[starts] += wrong[wrong.sum(axis=1).argmin()]
        return errors

    def is_passed(self, traces: Traces, delay: Delay, graph: ZoneGraph) -> bool:
        """Judge a run as a verdict does, which trusts no latency that may fit by luck."""
        table = self.table
        vectors = VectorTable(table.input_names, table.inputs)
        run = TableRun(self.vectors(delay), vectors, table.output_names, table.outputs.T, traces)
        timing = Timing(table, None, graph)
        search = LatencySearch([run], not table.sequence or is_varied(table.inputs[:: self.hold]), "")
        try:
            latencies = choose_latencies(table, timing, search, delay, self.longest, shuffled=not table.sequence)
            return compare(run.testbench(latencies), traces, 1).passed
        except QcacmmError:
            return False
