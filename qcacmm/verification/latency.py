"""Finds each output's latency against a table, without letting a wrong circuit pass by luck."""

import itertools
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from qcacmm.errors import QcacmmError
from qcacmm.model.checks import Testbench
from qcacmm.model.layout import Array
from qcacmm.model.signals import UNKNOWN, Traces, VectorTable

_ENOUGH_CHECKS = 16


class TableRun(NamedTuple):
    """A run of `applied`, which is `vectors` with some pins delayed, and the bits that those call for.

    `wanted` is shaped (outputs, cycles), and has each answer in the cycle of its vector.
    """

    applied: VectorTable
    vectors: VectorTable
    signals: tuple[str, ...]
    wanted: Array
    traces: Traces

    def testbench(self, latencies: Mapping[str, int]) -> Testbench:
        cycles = self.wanted.shape[1]
        origins = np.arange(cycles) - np.array([latencies.get(name, 0) for name in self.signals])[:, None]
        expected = np.take_along_axis(self.wanted, origins.clip(0, cycles - 1), axis=1)
        expected[(origins < 0) | (origins >= cycles)] = UNKNOWN
        return Testbench(self.applied, self.signals, expected, origins, self.vectors)


class Expectation(NamedTuple):
    """What the clock zones say of one output: its `likely` latencies, and all that are worth trying."""

    likely: range
    possible: Sequence[int]


class _Reading(NamedTuple):
    """One output at one latency. `rival` says that it is wrong, but fits its inverse or another output's column."""

    checks: int
    errors: int
    rival: bool


class LatencySearch:
    """Reads the outputs of some runs at any latency. `varied` says that their vectors come in no fixed cycle."""

    def __init__(self, runs: Sequence[TableRun], varied: bool, source: str) -> None:
        self._runs = runs
        self._varied = varied
        self._source = source
        self._columns: dict[tuple[range, ...], dict[bytes, set[bytes]]] = {}

    def find(self, output: int, expectation: Expectation) -> int:
        """Return the latency at which to judge an output: one that fits if that can be trusted, or else the zones'.

        A fit is trusted if the zones make it likely, or if it rests on enough checks under varied orders of the
        vectors; and in both cases only if no rival fits at another such latency.
        """
        likely = expectation.likely
        readings = {latency: self._read(output, latency) for latency in {*expectation.possible, *likely, 0}}
        # Near the end of saved traces too little is left to judge by.
        tried = [
            latency
            for latency in expectation.possible
            if latency in likely or 2 * readings[latency].checks >= readings[0].checks
        ]
        fits = [latency for latency in tried if readings[latency].checks and not readings[latency].errors]
        rivals = [latency for latency in tried if readings[latency].rival]
        likely_fits = [latency for latency in fits if latency in likely]
        likely_rivals = [latency for latency in rivals if latency in likely]
        if likely_fits and not likely_rivals:
            return likely_fits[0]
        if fits and self._varied and not rivals and readings[fits[0]].checks >= _ENOUGH_CHECKS:
            return fits[0]
        if likely_rivals and not likely_fits:
            return likely_rivals[0]
        if fits:
            name = self._runs[0].signals[output]
            raise QcacmmError(
                f"{name} fits the table at a latency of {fits[0]}, but these vectors are too few or too regular to "
                f"rule out luck; assert it with --latency {name}={fits[0]}, or use more varied vectors",
                self._source,
            )
        return min(likely or [0], key=lambda latency: readings[latency].errors / max(readings[latency].checks, 1))

    def _read(self, output: int, latency: int) -> _Reading:
        spans = []
        parts = []
        for run in self._runs:
            row = run.traces.rows[run.signals[output]]
            cycles = int(run.traces.cycles_read[row])
            span = range(max(-latency, 0), max(min(cycles - latency, run.wanted.shape[1]), 0))
            spans.append(span)
            parts.append(run.traces.bits[row, span.start + latency : span.stop + latency][: len(span)])
        seen = np.concatenate(parts)
        wanted = self._wanted(output, spans)
        cared = wanted != UNKNOWN
        checks = int(cared.sum())
        errors = int((seen != wanted)[cared].sum())
        if not errors:
            return _Reading(checks, 0, rival=False)
        inverse = bool((seen == 1 - wanted)[cared].all())
        return _Reading(checks, errors, rival=inverse or self._fits_a_column(seen, tuple(spans), checks))

    def _wanted(self, output: int, spans: Sequence[range]) -> Array:
        return np.concatenate([run.wanted[output, span.start : span.stop] for run, span in zip(self._runs, spans)])

    def _fits_a_column(self, seen: Array, spans: tuple[range, ...], fewest_checks: int) -> bool:
        """Tell whether `seen` is what some output should give. Columns are indexed by which of their bits count."""
        if spans not in self._columns:
            self._columns[spans] = {}
            for output in range(len(self._runs[0].signals)):
                wanted = self._wanted(output, spans)
                cared = wanted != UNKNOWN
                self._columns[spans].setdefault(cared.tobytes(), set()).add(wanted[cared].tobytes())
        for mask, columns in self._columns[spans].items():
            bits = seen[np.frombuffer(mask, bool)]
            if len(bits) >= fewest_checks and bits.tobytes() in columns:
                return True
        return False


def is_varied(bits: Array) -> bool:
    """Tell whether some vector has different successors. In a fixed cycle, a delay changes the function."""
    rows = [row.tobytes() for row in bits]
    return len(set(itertools.pairwise(rows))) > len(set(rows[:-1]))
