"""One power-up of a memory: the pairs and cues that it gets, and how its outputs become answers."""

from dataclasses import dataclass
from numbers import Real
from types import NoneType

import numpy as np

from qcacmm import limits
from qcacmm.cmm import reference, schedule
from qcacmm.cmm.spec import CmmSpec, Design, find_design, require_pins
from qcacmm.cmm.streams import Script
from qcacmm.errors import QcacmmError, require_type
from qcacmm.model.layout import Array, Layout
from qcacmm.model.signals import UNKNOWN, Traces, VectorTable

RULES = ("willshaw", "threshold", "lmax")


@dataclass(frozen=True)
class Rule:
    """How column sums become bits. `level` is K for the threshold rule and L for L-max."""

    name: str = "willshaw"
    level: int | None = None

    def __post_init__(self) -> None:
        if self.name not in RULES:
            raise QcacmmError(f"the rule is {self.name!r}; use one of {', '.join(RULES)}")
        require_type(f"the {self.name} level", self.level, (Real, NoneType), "a whole number")
        if self.name == "willshaw":
            if self.level is not None:
                raise QcacmmError("Willshaw's rule takes no level")
        elif self.level is None or self.level < 1 or self.level % 1:
            raise QcacmmError(f"the {self.name} rule needs a level: a whole number of 1 or more")
        else:
            object.__setattr__(self, "level", int(self.level))

    def apply(self, sums: Array, cues: Array) -> Array:
        """Return which columns fire, given their `sums`, shaped (cues, columns), and `cues`, shaped (cues, rows)."""
        if self.level is None:
            return reference.willshaw(sums, cues)
        if self.name == "threshold":
            return reference.at_least(sums, self.level)
        return reference.l_max(sums, self.level)


def _rule_of(spec: CmmSpec) -> Rule:
    """Return the rule that an array applies; for a serial array, which leaves it to us, Willshaw's."""
    return Rule("threshold", spec.readout.threshold) if spec.readout.threshold else Rule()


def require_design(layout: Layout, design: Design | None) -> Design:
    if not design:
        raise QcacmmError("it has no qcacmm description; recall needs a layout from `generate`", layout.source)
    return design


class Session:
    """Training and cues for one power-up of an array, and the answers that they should get."""

    def __init__(self, layout: Layout, rule: Rule | None, design: Design | None = None) -> None:
        """`design` stands in for the layout's own description, as when a latency is asserted."""
        self.design = require_design(layout, design or find_design(layout))
        spec = self.design.spec
        require_pins(layout, spec)
        self.rule = rule or _rule_of(spec)
        if not spec.readout.is_serial and self.rule != _rule_of(spec):
            problem = f"its {spec.readout.name} readout is fixed on the chip; a serial array suits any rule"
            raise QcacmmError(problem, layout.source)
        most = spec.columns if self.rule.name == "lmax" else spec.rows
        if self.rule.level is not None and self.rule.level > most:
            raise QcacmmError(f"the {self.rule.name} level is {self.rule.level}; this array allows at most {most}")
        self._script = Script(self.design)
        self._matrix = np.zeros((spec.rows, spec.columns), bool)
        self._cue_starts: list[int] = []
        self._cues: list[Array] = []
        self._sums: list[Array] = []

    def train(self, x: Array, y: Array) -> None:
        """Store pairs: `x` shaped (pairs, rows), and `y` (pairs, columns)."""
        rows, columns = self._matrix.shape
        if x.shape[1] != rows or y.shape[1] != columns:
            sizes = f"{rows} x bits and {columns} y bits"
            raise QcacmmError(f"the patterns have {x.shape[1]} and {y.shape[1]} bits, but the array takes {sizes}")
        for x_bits, y_bits in zip(x, y):
            self._script.present(x_bits, y_bits)
            self._matrix |= np.outer(x_bits, y_bits)
        self._script.free_wire()

    def ask(self, cues: Array) -> None:
        """Present `cues`, shaped (cues, rows), to the memory as it is trained so far."""
        if cues.shape[1] != len(self._matrix):
            raise QcacmmError(f"the cues have {cues.shape[1]} bits, but x has {len(self._matrix)}")
        limits.check("cycles", len(self._script) + len(cues) * schedule.cue_cycles(self.design), limits.CYCLES)
        for cue in cues:
            self._cue_starts.append(len(self._script))
            self._script.recall(cue)
            self._cues.append(cue)
            self._sums.append(reference.column_sums(cue, self._matrix))

    @property
    def vectors(self) -> VectorTable:
        return schedule.to_table(self.design, self._script.stream())

    @property
    def ideal(self) -> Array:
        """The Boolean model's answers, shaped (cues, columns)."""
        return self._blank_empty(self.rule.apply(np.array(self._sums), np.array(self._cues)))

    def answers(self, traces: Traces) -> Array:
        """Return the array's answers, shaped (cues, columns), with UNKNOWN in any column that gave a weak bit."""
        bits = self._output_bits(traces)
        if self.design.spec.readout.is_serial:
            sums = (bits == 1).sum(axis=2)
            fired = self.rule.apply(sums, np.array(self._cues))
        else:
            fired = bits.squeeze(axis=2)
        weak = (bits == UNKNOWN).any(axis=2)
        return self._blank_empty(np.where(weak, UNKNOWN, fired))

    def _output_bits(self, traces: Traces) -> Array:
        """Return what each column gave for each cue, shaped (cues, columns, cycles a cue)."""
        spec = self.design.spec
        # A vertical array has an output below each row, and only the last has the whole column.
        ends = slice(-spec.columns, None)
        rows = np.array([traces.rows[name] for name in spec.z_names[ends]])
        first_cycles = np.array(self._cue_starts)[:, None] + schedule.z_delays(self.design)[ends]
        cycles = first_cycles[..., None] + np.arange(schedule.cue_cycles(self.design))
        return traces.bits[rows[:, None], cycles]

    def _blank_empty(self, answers: Array) -> Array:
        """A Willshaw column fires on an empty cue, since no row disagrees. That is no match."""
        has_ones = np.any(self._cues, axis=1, keepdims=True)
        return np.where(has_ones, answers, 0).astype(np.int8)


def share_exact(answers: Array, wanted: Array) -> float:
    """Return the share of the rows that are right in every bit."""
    return float((answers == wanted).all(axis=1).mean())
