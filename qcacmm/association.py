"""Using a simulated array as an associative memory: store pairs, recall them, and measure how well that goes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qcacmm import limits
from qcacmm.cmm import reference, schedule
from qcacmm.cmm.generator import build
from qcacmm.cmm.spec import CmmSpec, Design, find_design, require_pins
from qcacmm.cmm.streams import Script
from qcacmm.engines.running import Progress, logic_only, run
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import BistableOptions, CosineOptions
from qcacmm.model.signals import UNKNOWN, Traces, VectorTable, spell
from qcacmm.simulation import default_options

RULES = ("willshaw", "threshold", "lmax")
_CHECKPOINTS = 5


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


class Recall(NamedTuple):
    """One cue, with the array's answer and the ideal memory's. `pair` counts from 1 and names the y that came back."""

    cue: str
    recalled: str
    ideal: str
    status: str
    pair: int | None


class Accuracy(NamedTuple):
    """The share of `cues` damaged cues that gave back exactly their y, and how many answers differed from the ideal."""

    damage: str
    level: float
    pairs: int
    cues: int
    accuracy: float
    ideal_accuracy: float
    faults: int


def array_for(rows: int, columns: int, rule: Rule) -> Layout:
    """Return the smallest array that can apply `rule` to patterns of this size."""
    readout, threshold = ("serial", None) if rule.name == "lmax" else (rule.name, rule.level)
    return build(CmmSpec(rows=rows, columns=columns, readout=readout, threshold=threshold, skew="stimulus"))


def rule_of(spec: CmmSpec) -> Rule:
    """Return the rule that an array applies; for a serial array, which leaves it to us, Willshaw's."""
    return Rule("threshold", spec.threshold) if spec.threshold else Rule()


class Session:
    """Training and cues for one power-up of an array, and the answers that they should get."""

    def __init__(self, layout: Layout, rule: Rule | None) -> None:
        if not (design := find_design(layout)):
            raise QcacmmError("it has no qcacmm description; recall needs a layout from `generate`", layout.source)
        require_pins(layout, spec := design.spec)
        self.design: Design = design
        self.rule = rule or rule_of(spec)
        if spec.readout != "serial" and self.rule != rule_of(spec):
            raise QcacmmError(
                f"its {spec.readout} readout is fixed on the chip; a serial array suits any rule", layout.source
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
            self.rule.apply((bits == 1).sum(axis=2), np.array(self._cues)) if spec.readout == "serial" else bits[..., 0]
        )
        return self._blank_empty(np.where((bits == UNKNOWN).any(axis=2), UNKNOWN, fired))

    def _blank_empty(self, answers: Array) -> Array:
        """A Willshaw column fires on an empty cue, since no row disagrees. That is no match."""
        return answers.astype(np.int8) * np.any(self._cues, axis=1, keepdims=True)

    def simulate(self, layout: Layout, options: CosineOptions | None, progress: Progress | None) -> Array:
        options = options or default_options(layout, BistableOptions)
        return self.answers(run(layout, self.table, options, keep=logic_only, progress=progress))


def _as_bits(patterns: ArrayLike, what: str) -> Array:
    rows = [list(map(int, row)) for row in patterns]  # type: ignore[union-attr, arg-type]
    if not rows or len({len(row) for row in rows}) > 1 or not np.isin(rows, (0, 1)).all():
        raise QcacmmError(f"{what} must be one or more rows of 0 and 1, all of one length")
    return np.array(rows, bool)


def _prepare(
    x: ArrayLike, y: ArrayLike, rule: Rule | None, layout: Layout | None
) -> tuple[Array, Array, Layout, Session]:
    keys, values = _as_bits(x, "x"), _as_bits(y, "y")
    if len(keys) != len(values):
        raise QcacmmError(f"there are {len(keys)} x patterns and {len(values)} y patterns; give them in pairs")
    layout = layout or array_for(keys.shape[1], values.shape[1], rule or Rule())
    return keys, values, layout, Session(layout, rule)


def recall(
    x: ArrayLike,
    y: ArrayLike,
    cues: ArrayLike,
    *,
    rule: Rule | None = None,
    layout: Layout | None = None,
    options: CosineOptions | None = None,
    progress: Progress | None = None,
) -> list[Recall]:
    """Train an array on the pairs (x, y), and present each cue. Patterns are rows of bits, or strings of 0 and 1."""
    keys, values, layout, session = _prepare(x, y, rule, layout)
    asked = _as_bits(cues, "cues")
    session.train(keys, values)
    session.ask(asked)
    results = []
    for cue, got, ideal in zip(asked, session.simulate(layout, options, progress), session.ideal):
        matches = np.flatnonzero((values == got).all(axis=1) & got.any())
        pair = int(matches[(keys[matches] != cue).sum(axis=1).argmin()]) + 1 if len(matches) else None
        status = "match" if pair else "crosstalk" if got.any() else "no match" if cue.any() else "empty cue"
        results.append(
            Recall(spell(cue), spell(got), spell(ideal), "layout fault" if (got != ideal).any() else status, pair)
        )
    return results


def recall_accuracy(
    x: ArrayLike,
    y: ArrayLike,
    *,
    noise: Sequence[float] = (),
    erase: Sequence[float] = (),
    trials: int = 20,
    seed: int = 1,
    rule: Rule | None = None,
    layout: Layout | None = None,
    options: CosineOptions | None = None,
    progress: Progress | None = None,
) -> list[Accuracy]:
    """Measure recall from damaged cues as the memory fills, with `trials` cues for each level and number of pairs.

    `noise` flips each bit with a probability, and `erase` turns each 1 into 0 with one.
    """
    keys, values, layout, session = _prepare(x, y, rule, layout)
    damages = [("noise", level) for level in noise] + [("erase", level) for level in erase]
    if not damages or not all(0 <= level <= 1 for _, level in damages):
        raise QcacmmError("noise and erase levels are probabilities; give one or more from 0 to 1")
    limits.check("cues", trials * len(damages) * _CHECKPOINTS, limits.CYCLES)
    random, stored, points = np.random.RandomState(seed), 0, []
    for count in np.unique(np.ceil(np.linspace(0, len(keys), _CHECKPOINTS + 1)[1:]).astype(int)).tolist():
        session.train(keys[stored:count], values[stored:count])
        stored = count
        for damage, level in damages:
            chosen = np.resize(random.permutation(count), trials)
            hits = random.rand(trials, keys.shape[1]) < level
            session.ask(keys[chosen] ^ hits if damage == "noise" else keys[chosen] & ~hits)
            points.append((damage, level, count, values[chosen]))
    answers = (np.split(bits, len(points)) for bits in (session.simulate(layout, options, progress), session.ideal))
    results = [
        Accuracy(
            damage,
            level,
            count,
            trials,
            share_exact(got, wanted),
            share_exact(ideal, wanted),
            int((got != ideal).any(axis=1).sum()),
        )
        for (damage, level, count, wanted), got, ideal in zip(points, *answers)
    ]
    return sorted(results, key=lambda result: damages.index(result[:2]))


def share_exact(answers: Array, wanted: Array) -> float:
    return float((answers == wanted).all(axis=1).mean())
