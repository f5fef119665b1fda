"""What one engine made of a circuit's testbenches, and what every kind of check must do to find that out."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from qcacmm.model.cells import Array
from qcacmm.model.checks import Method, Report, Testbench
from qcacmm.model.signals import Traces, VectorTable
from qcacmm.netlist.recovery import Recovery
from qcacmm.simulation.circuit import Circuit
from qcacmm.verification.claims import Claim
from qcacmm.verification.comparison import combine

Simulate = Callable[[VectorTable], Traces]
"""Runs one layout from power-up, with one engine and its settings."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Examination:
    """A report for each power-up, and the timing at which all were judged.

    QCADesigner's runs are slow, so they repeat only the `repeated` first power-ups. A sweep has thousands of trials,
    and gives each only the `basic` testbenches.
    """

    reports: list[Report]
    repeated: int
    basic: list[Testbench]
    latencies: dict[str, int]
    method: Method

    @property
    def failures(self) -> int:
        return sum(report.failures for report in self.reports)

    @property
    def report(self) -> Report:
        return self.stamp(combine(self.reports))

    def stamp(self, report: Report) -> Report:
        """Return a report on these testbenches, with their timing and method."""
        return replace(report, latencies=self.latencies, method=self.method)


class Examiner(ABC):
    """Holds a circuit to its check. `examples` are further power-ups, each shaped (vectors, inputs), from a proof."""

    def __init__(self, circuit: Circuit) -> None:
        self.circuit = circuit
        self.layout = circuit.layout
        self.check = circuit.check
        self.examples: list[Array] = []
        self.recover: Callable[[], Recovery] | None = None
        """Gives the circuit's netlist, where the engine is the one that tables come from."""

    @cached_property
    def recovery(self) -> Recovery | None:
        return self.recover() if self.recover else None

    @abstractmethod
    def examine(self, simulate: Simulate) -> Examination:
        """Run every testbench in one engine."""

    @abstractmethod
    def claim(self, examination: Examination) -> Claim | None:
        """Return what a proof should show at the timing of an examination, unless that has left nothing open."""

    @abstractmethod
    def explain(self, report: Report, simulate: Simulate) -> Report:
        """Return a verdict with remarks. `simulate` is the engine that examined the layout."""
