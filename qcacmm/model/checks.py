"""What a circuit should do, and how it did."""

from dataclasses import dataclass, field
from typing import NamedTuple

from qcacmm.model.layout import Array
from qcacmm.model.signals import THRESHOLD, Traces, VectorTable, spell


@dataclass(frozen=True, eq=False)
class Testbench:
    """A stimulus and the bits that it should give.

    `expected` is shaped (signals, cycles), with UNKNOWN where nothing is checked. `origins`, of the same shape, gives
    the row of `vectors` that each bit answers; it is negative during start-up. `vectors` differs from `table` only
    where a table skews its inputs.
    """

    __test__ = False

    table: VectorTable
    signals: tuple[str, ...]
    expected: Array
    origins: Array
    vectors: VectorTable

    def describe_vector(self, vector: int) -> str:
        """Return a vector's bits, with runs of numbered pins such as x1_in, x2_in as one word."""
        if vector < 0:
            return "power-up"
        words: dict[str, list[int]] = {}
        for column, name in enumerate(self.vectors.names):
            stem = name.removesuffix("_in").rstrip("0123456789") if name.endswith("_in") else name
            words.setdefault(stem, []).append(column)
        return " ".join(f"{stem}={spell(self.vectors.bits[vector, columns])}" for stem, columns in words.items())


@dataclass(frozen=True, eq=False)
class TruthTable:
    """Rows of input bits and the output bits that they should give, with UNKNOWN for a don't-care.

    The rows of a `sequence` are applied in their order only. Those of a truth table hold in any order.
    """

    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    inputs: Array
    outputs: Array
    sequence: bool = False
    source: str = ""


class Mismatch(NamedTuple):
    """One value that is wrong, weak or unconverged. Cycles and vectors count from 0."""

    signal: str
    cycle: int
    vector: int
    inputs: str
    expected: int
    polarization: float
    converged: bool

    @property
    def observed(self) -> str:
        if not self.converged:
            return "unconverged"
        return str(int(self.polarization > 0)) if abs(self.polarization) > THRESHOLD else "weak"


@dataclass(frozen=True, eq=False, kw_only=True)
class Report:
    """A verdict. `mismatches` holds the earliest of the `failures`; `weakest` is the smallest |P| that was checked."""

    checks: int
    failures: int
    mismatches: tuple[Mismatch, ...]
    weakest: float
    testbench: Testbench
    traces: Traces
    latencies: dict[str, int] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return self.failures == 0
