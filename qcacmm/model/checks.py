"""What a circuit should do, and how it did."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from types import NoneType
from typing import NamedTuple

from qcacmm import limits
from qcacmm.errors import QcacmmError, counted, require_type
from qcacmm.model.display import Displayed
from qcacmm.model.layout import Array, Layout, Site
from qcacmm.model.options import CosineOptions
from qcacmm.model.signals import THRESHOLD, Traces, VectorTable, spell
from qcacmm.model.specification import Specification

_FOCUS_CYCLES = 32

Latency = int | Mapping[str, int] | None
"""The cycles from a vector to its answer: for all outputs, for some pins or buses by name, or None to find them."""


@dataclass(frozen=True, eq=False)
class Testbench:
    """A stimulus and the bits that it should give.

    `expected` is shaped (signals, cycles), with UNKNOWN where nothing is checked. `origins`, of the same shape, gives
    the row of `vectors` that each bit answers; it is negative during start-up. `vectors` differs from `table` only
    where a table delays some inputs.
    """

    __test__ = False

    table: VectorTable
    signals: tuple[str, ...]
    expected: Array
    origins: Array
    vectors: VectorTable

    def until(self, cycles: int) -> "Testbench":
        """Return the first `cycles` of this test."""
        table = VectorTable(self.table.names, self.table.bits[:cycles])
        return replace(self, table=table, expected=self.expected[:, :cycles], origins=self.origins[:, :cycles])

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

    The rows of a `sequence` are applied in their order only. Those of a truth table hold in any order. `reason` says
    why a file was read as the one or the other, and `lines` where its rows stand. `hold` and `latency` are what the
    file itself asks for. A table that has a `specification` is only some of its answers.
    """

    input_names: tuple[str, ...]
    output_names: tuple[str, ...]
    inputs: Array
    outputs: Array
    sequence: bool = False
    source: str = ""
    reason: str = ""
    lines: tuple[int, ...] = ()
    hold: int = 1
    latency: Latency = None
    specification: Specification | None = None

    def read_as(self, sequence: bool | None) -> "TruthTable":
        """Return this table as a sequence or as a truth table. None leaves it as it is."""
        return self if sequence is None else replace(self, sequence=sequence, reason="as asked")


@dataclass(frozen=True, kw_only=True)
class Check:
    """What is expected of a circuit. Without a `table`, a generated memory must meet the Boolean model.

    `latency` asserts what is otherwise found, and `hold` applies each row for that many cycles; both override the
    table's own. `seed` chooses the random vectors.
    """

    table: TruthTable | None = None
    latency: Latency = None
    hold: int | None = None
    seed: int = 1

    def __post_init__(self) -> None:
        require_type("table", self.table, (TruthTable, NoneType), "a TruthTable; `expect` takes a path or a formula")
        require_type("latency", self.latency, (Integral, Mapping, NoneType), "a whole number, or one for each name")
        if isinstance(self.latency, Mapping):
            for name, cycles in self.latency.items():
                require_type(f"the latency of {name}", cycles, Integral, "a whole number")
        elif self.latency is not None:
            object.__setattr__(self, "latency", int(self.latency))
        require_type("hold", self.hold, (Integral, NoneType), "a whole number of cycles")
        require_type("seed", self.seed, Integral, "a whole number")
        if self.hold is not None and not 1 <= self.hold <= limits.HOLD:
            raise QcacmmError(f"the hold is {self.hold}; use from 1 to {limits.HOLD:,} cycles")
        if not 0 <= self.seed < 2**32:
            raise QcacmmError(f"the seed is {self.seed}; use a whole number from 0 to 2^32 - 1")

    @property
    def cycles_a_row(self) -> int:
        return self.hold or (self.table.hold if self.table else 1)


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


class Finding(NamedTuple):
    """A likely mistake in a layout."""

    kind: str
    site: Site
    text: str

    def __str__(self) -> str:
        return f"{self.site}: {self.kind}: {self.text}"


class Suspect(NamedTuple):
    """A place at which a failing layout may be at fault. `mends` says that an edit there was run, and passed."""

    site: Site
    reason: str
    mends: bool = False

    def __str__(self) -> str:
        return f"{self.site}: {self.reason}"


class Run(NamedTuple):
    """One engine's, or one seed's, part in a verdict."""

    options: CosineOptions
    passed: bool

    @property
    def is_qcadesigner(self) -> bool:
        return self.options.seed_used is not None


class Margin(NamedTuple):
    """How runs that disagree do so.

    `site` is the cell at which a failing run first parts from one that passes, in `cycle`. `samples_per_cycle` is the
    finest pace that was tried, and `cured` says whether every run passed there.
    """

    site: Site
    zone: int
    cycle: int
    samples_per_cycle: int
    cured: bool


class Proof(NamedTuple):
    """Whether a circuit's netlist is right for every sequence of vectors. `reason` says why a proof has failed."""

    proved: bool
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class Method:
    """How the expected bits were applied. `reading` is "memory", "truth table" or "sequence".

    `input_delays` has the pins that were driven later than their vector, in cycles. Of the 2^`inputs` possible vectors,
    `vectors` had an answer checked. QCADesigner needs `samples_per_cycle` for this layout.
    """

    reading: str
    reason: str = ""
    hold: int = 1
    input_delays: dict[str, int] = field(default_factory=dict)
    inputs: int
    vectors: int
    samples_per_cycle: int

    @property
    def coverage(self) -> float:
        return self.vectors / (1 << self.inputs)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Report(Displayed):
    """A verdict. `mismatches` holds the earliest of the `failures`; `weakest` is the smallest |P| that was checked.

    Where several `runs` were made, the counts, `mismatches` and `traces` are those of the first that failed, or else of
    the first. `waveforms`, if they were asked for, has the cycles of its `focus` in full. A circuit that fails
    only because its vectors mix has the `needed_hold`. The `suspects` of a failure
    come best first. `changes` has the cells that differ from another layout, if one was given to compare with.
    """

    checks: int
    failures: int
    mismatches: tuple[Mismatch, ...]
    weakest: float
    testbench: Testbench
    traces: Traces
    signals: tuple[str, ...] = ()
    failed_signals: tuple[str, ...] = ()
    latencies: dict[str, int] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    method: Method | None = None
    runs: tuple[Run, ...] = ()
    margin: Margin | None = None
    needed_hold: int | None = None
    proof: Proof = Proof(proved=False)  # noqa: RUF009
    findings: tuple[Finding, ...] = ()
    suspects: tuple[Suspect, ...] = ()
    changes: tuple[Finding, ...] | None = None
    layout: Layout | None = None
    check: Check | None = None
    waveforms: Traces | None = None

    def __repr__(self) -> str:
        checks = f"{counted(self.checks, 'check')} on {counted(len(self.signals), 'signal')}"
        outcome = checks if self.passed else f"{self.failures:,} of {checks} failed"
        return f"<Report {self.status.upper()}: {outcome}>"

    @property
    def passed(self) -> bool:
        return self.failures == 0

    @property
    def status(self) -> str:
        """One of "pass", "fail", and "marginal", which says that only some of the runs fail."""
        if self.passed:
            return "pass"
        return "marginal" if any(run.passed for run in self.runs) else "fail"

    @property
    def evidence(self) -> str:
        """What a verdict rests on: "proved" for a pass with a proof, and otherwise "tested"."""
        return "proved" if self.passed and self.proof.proved else "tested"

    @property
    def qcadesigner_pace(self) -> int:
        """The samples a cycle at which QCADesigner was replayed, or else those that it needs."""
        replayed = [run.options.samples_per_cycle for run in self.runs if run.is_qcadesigner]
        needed = self.method.samples_per_cycle if self.method else None
        return next(iter(replayed), needed) or self.traces.samples // self.traces.cycles

    @property
    def focus(self) -> range:
        """The cycles most worth a look: around the first mismatch, or else where something first happens."""
        first = self.mismatches[0].cycle if self.mismatches else int((self.testbench.expected[0] == 1).argmax())
        start = max(min(first - _FOCUS_CYCLES // 3, self.traces.cycles - _FOCUS_CYCLES), 0)
        return range(start, min(start + _FOCUS_CYCLES, self.traces.cycles))

    def with_remarks(self, *remarks: str) -> "Report":
        return replace(self, remarks=(*self.remarks, *remarks))
