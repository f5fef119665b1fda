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
    """A run, and the bits that its vectors call for before any delay, shaped (outputs, cycles)."""

    table: VectorTable
    signals: tuple[str, ...]
    wanted: Array
    traces: Traces

    def testbench(self, latencies: Mapping[str, int]) -> Testbench:
        cycles = self.wanted.shape[1]
        origins = np.arange(cycles) - np.array([latencies[name] for name in self.signals])[:, None]
        expected = np.take_along_axis(self.wanted, origins.clip(0, cycles - 1), axis=1)
        expected[(origins < 0) | (origins >= cycles)] = UNKNOWN
        return Testbench(self.table, self.signals, expected, origins, self.table)

    def pairs(self, output: int, latency: int) -> tuple[Array, Array]:
        """Return one output's bits after `latency`, and those that all outputs should have for the same vectors."""
        row = self.traces.rows[self.signals[output]]
        vectors = np.arange(max(-latency, 0), int((~np.isnan(self.traces.held[row])).sum()) - latency)
        vectors = vectors[vectors < self.wanted.shape[1]]
        return self.traces.bits[row, vectors + latency], self.wanted[:, vectors]


def find_latency(runs: Sequence[TableRun], output: int, longest: int, likely: range, varied: bool, source: str) -> int:
    """Return the latency at which to judge an output: one that fits if that can be trusted, or else the most plausible.

    A fit is trusted if the clock zones make it `likely`, or if it rests on enough checks under `varied` orders of the
    vectors; and in both cases only if the inverse, or another output's column, does not fit as well.
    """
    errors, checks, rivals = dict[int, float](), dict[int, int](), list[int]()
    # A zone 3 beside an input meets each vector as its cycle begins, which reads as a latency of -1.
    for latency in [*range(longest + 1), -1]:
        parts = [run.pairs(output, latency) for run in runs]
        seen, wanted = np.concatenate([part[0] for part in parts]), np.hstack([part[1] for part in parts])
        wanted = np.vstack([wanted, np.where(wanted[output] == UNKNOWN, UNKNOWN, 1 - wanted[output])])
        cared = (wanted != UNKNOWN).sum(axis=1)
        wrong = ((wanted != UNKNOWN) & (wanted != seen)).sum(axis=1)
        # Near the end of saved traces too little is left to judge by.
        if latency == 0 or 2 * cared[output] >= checks[0] or latency in likely:
            errors[latency], checks[latency] = wrong[output] / max(cared[output], 1), cared[output]
            if wrong[output] and ((wrong == 0) & (cared >= cared[output])).any():
                rivals.append(latency)
    fits = [latency for latency, error in errors.items() if error == 0 and checks[latency]]
    likely_fits, likely_rivals = ([latency for latency in some if latency in likely] for some in (fits, rivals))
    if likely_fits and not likely_rivals:
        return likely_fits[0]
    if fits and varied and not rivals and checks[fits[0]] >= _ENOUGH_CHECKS:
        return fits[0]
    if likely_rivals and not likely_fits:
        return likely_rivals[0]
    if fits:
        name = runs[0].signals[output]
        raise QcacmmError(
            f"{name} fits the table at a latency of {fits[0]}, but these vectors are too few or too regular to "
            f"rule out luck; assert it with --latency {name}={fits[0]}, or use more varied vectors",
            source,
        )
    return rivals[0] if rivals else min(errors, key=lambda latency: errors[latency] + 0.15 * (latency not in likely))


def is_varied(bits: Array) -> bool:
    """Tell whether some vector has different successors. In a fixed cycle, a delay changes the function."""
    rows = [row.tobytes() for row in bits]
    return len(set(itertools.pairwise(rows))) > len(set(rows[:-1]))
