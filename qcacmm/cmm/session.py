"""One power-up of a memory: the pairs and cues that it gets, and how its outputs become answers."""

from dataclasses import dataclass

import numpy as np

from qcacmm import limits
from qcacmm.cmm import reference, schedule
from qcacmm.cmm.spec import CmmSpec, Design, find_design, require_pins
from qcacmm.cmm.streams import Script
from qcacmm.errors import QcacmmError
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
        if (self.name == "willshaw") != (self.level is None) or (self.level is not None and self.level < 1):
            raise QcacmmError("the threshold and L-max rules need a level of 1 or more, and Willshaw's takes none")

    def apply(self, sums: Array, cues: Array) -> Array:
        if self.level is None:
            return reference.willshaw(sums, cues)
        return reference.at_least(sums, self.level) if self.name == "threshold" else reference.l_max(sums, self.level)


def _rule_of(spec: CmmSpec) -> Rule:
    """Return the rule that an array applies; for a serial array, which leaves it to us, Willshaw's."""
    return Rule("threshold", spec.readout.threshold) if spec.readout.threshold else Rule()


class Session:
    """Training and cues for one power-up of an array, and the answers that they should get."""

    def __init__(self, layout: Layout, rule: Rule | None, design: Design | None = None) -> None:
        """`design` stands in for the layout's own description, as when a latency is asserted."""
        if not (design := design or find_design(layout)):
            raise QcacmmError("it has no qcacmm description; recall needs a layout from `generate`", layout.source)
        require_pins(layout, spec := design.spec)
        self.design: Design = design
        self.rule = rule or _rule_of(spec)
        if not spec.readout.is_serial and self.rule != _rule_of(spec):
            raise QcacmmError(
                f"its {spec.readout.name} readout is fixed on the chip; a serial array suits any rule", layout.source
            )
        most = spec.columns if self.rule.name == "lmax" else spec.rows
        if (self.rule.level or 0) > most:
            raise QcacmmError(f"the {self.rule.name} level is {self.rule.level}; this array allows at most {most}")
        self._script, self._matrix = Script(design), np.zeros((spec.rows, spec.columns), bool)
        self._times: list[int] = []
        self._cues: list[Array] = []
        self._sums: list[Array] = []

    def train(self, x: Array, y: Array) -> None:
        if (x.shape[1], y.shape[1]) != self._matrix.shape:
            sizes = "{} x bits and {} y bits".format(*self._matrix.shape)
            raise QcacmmError(f"the patterns have {x.shape[1]} and {y.shape[1]} bits, but the array takes {sizes}")
        for pair in zip(x, y):
            self._script.present(*pair)
            self._matrix |= np.outer(*pair)
        self._script.free_wire()

    def ask(self, cues: Array) -> None:
        if cues.shape[1] != len(self._matrix):
            raise QcacmmError(f"the cues have {cues.shape[1]} bits, but x has {len(self._matrix)}")
        limits.check("cycles", len(self._script) + len(cues) * schedule.cue_cycles(self.design), limits.CYCLES)
        for cue in cues:
            self._times.append(len(self._script))
            self._script.recall(cue)
            self._cues.append(cue)
            self._sums.append(reference.column_sums(cue, self._matrix))

    @property
    def table(self) -> VectorTable:
        return schedule.to_table(self.design, self._script.stream())

    @property
    def ideal(self) -> Array:
        return self._blank_empty(self.rule.apply(np.array(self._sums), np.array(self._cues)))

    def answers(self, traces: Traces) -> Array:
        """Return the array's answer to each cue, with UNKNOWN in any column that gave a weak bit."""
        spec = self.design.spec
        rows = np.array([traces.rows[name] for name in spec.z_names[-spec.columns :]])
        cycles = np.array(self._times)[:, None] + schedule.z_delays(self.design)[-spec.columns :]
        bits = traces.bits[rows[:, None], cycles[..., None] + np.arange(schedule.cue_cycles(self.design))]
        fired = (
            self.rule.apply((bits == 1).sum(axis=2), np.array(self._cues)) if spec.readout.is_serial else bits[..., 0]
        )
        return self._blank_empty(np.where((bits == UNKNOWN).any(axis=2), UNKNOWN, fired))

    def _blank_empty(self, answers: Array) -> Array:
        """A Willshaw column fires on an empty cue, since no row disagrees. That is no match."""
        return answers.astype(np.int8) * np.any(self._cues, axis=1, keepdims=True)


def share_exact(answers: Array, wanted: Array) -> float:
    """Return the share of the rows that are right in every bit."""
    return float((answers == wanted).all(axis=1).mean())
