"""The ways in which a memory's columns answer a cue. Each has its timing and its Boolean model, and knows no cells."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import ClassVar, NamedTuple

import numpy as np

from qcacmm.cmm import reference
from qcacmm.errors import QcacmmError, require_type
from qcacmm.model.gates import FALSE, TRUE, Gates, invert
from qcacmm.model.layout import Array


class Answers(NamedTuple):
    """The z bits in each vector's slot, shaped (vectors, outputs), and how many vectors earlier their cue was."""

    bits: Array
    lags: Array


class Readout(ABC):
    """What the z outputs give for a cue. `Readout.named` returns one."""

    name: ClassVar[str]

    is_serial: ClassVar[bool] = False
    """Whether the rows' bits come out one by one, so that the reader can apply any rule to them."""

    fires_when_idle: ClassVar[bool] = False
    """Whether an empty cue gives 1."""

    @staticmethod
    def named(name: str, threshold: int | None = None) -> "Readout":
        """Return the readout "serial" or "willshaw", or "threshold" with its `threshold`."""
        require_type("readout", name, str, "a name, or a Readout")
        if name.lower() not in READOUTS:
            raise QcacmmError(f"readout is {name!r}; use one of {', '.join(READOUTS)}")
        return READOUTS[name.lower()].with_threshold(threshold)

    @classmethod
    def with_threshold(cls, threshold: int | None) -> "Readout":
        if threshold is not None:
            raise QcacmmError(f"the {cls.name} readout has no threshold; use the threshold readout")
        return cls()

    @property
    def threshold(self) -> int | None:
        """The fixed number of rows that a column counts up to, if it counts."""
        return None

    @property
    def rows_to_fire(self) -> int:
        """The fewest active rows that make a trained column give a 1."""
        return self.threshold or 1

    def require_rows(self, rows: int) -> None:
        """Refuse an array whose columns could never fire."""
        if self.threshold is not None and not 1 <= self.threshold <= rows:
            raise QcacmmError(f"the {self.name} readout needs a threshold from 1 to {rows}, the number of rows")

    def cue_cycles(self, rows: int) -> int:
        """Return how many cycles a cue occupies the outputs."""
        return 1

    def is_tapped(self, rows: int, columns: int) -> bool:
        """Tell whether there is an output below each row, in place of one below each column."""
        return False

    @abstractmethod
    def wire_logic(self, rows: int) -> str:
        """Return what a neuron must do to its column's sum wire: "or", "serial", "willshaw" or "count"."""

    @abstractmethod
    def answers(self, cues: Array, matrices: Array, tapped: bool = False) -> Answers:
        """Return the answers to `cues`, shaped (vectors, rows), from `matrices`, shaped (vectors, rows, columns)."""

    @abstractmethod
    def answer_gate(self, gates: Gates, cues: Sequence[int], stored: Sequence[int]) -> int:
        """Return the literal of one column's answer, from those of each row's x and of its memory."""


@dataclass(frozen=True)
class Serial(Readout):
    """The paper's readout: x AND the memory, for each row in turn, one a cycle. Bits that meet on the wire are ORed."""

    name = "serial"
    is_serial = True

    def cue_cycles(self, rows: int) -> int:
        return rows

    def is_tapped(self, rows: int, columns: int) -> bool:
        return columns == 1 and rows > 1

    def wire_logic(self, rows: int) -> str:
        return "serial" if rows > 1 else "or"

    def answers(self, cues: Array, matrices: Array, tapped: bool = False) -> Answers:
        vectors, rows = cues.shape
        wire = np.zeros_like(matrices[:, 0])
        lags = np.zeros(vectors, np.int32)
        taps = []
        for row in range(rows):
            # This row's bit comes out `row` slots after its cue.
            cues_shown = max(vectors - row, 0)
            active = cues[:cues_shown, row]
            wire[row:] |= active[:, None] & matrices[:cues_shown, row]
            lags[row:][active] = row
            taps.append(wire[:, 0].copy())
        return Answers(np.stack(taps, axis=1) if tapped else wire, lags)

    def answer_gate(self, gates: Gates, cues: Sequence[int], stored: Sequence[int]) -> int:
        return gates.any_of(map(gates.both, cues, stored))


@dataclass(frozen=True)
class Willshaw(Readout):
    """A column fires if every active row holds a 1."""

    name = "willshaw"
    fires_when_idle = True

    def wire_logic(self, rows: int) -> str:
        return "willshaw"

    def answers(self, cues: Array, matrices: Array, tapped: bool = False) -> Answers:
        return _at_once(reference.willshaw(reference.column_sums(cues, matrices), cues))

    def answer_gate(self, gates: Gates, cues: Sequence[int], stored: Sequence[int]) -> int:
        return gates.all_of(map(gates.either, map(invert, cues), stored))


@dataclass(frozen=True)
class Threshold(Readout):
    """A column fires if at least `level` active rows hold a 1."""

    name = "threshold"
    level: int

    @classmethod
    def with_threshold(cls, threshold: int | None) -> "Readout":
        if threshold is None:
            raise QcacmmError("the threshold readout needs a threshold from 1 to the number of rows")
        require_type("threshold", threshold, Integral, "a whole number")
        return cls(int(threshold))

    @property
    def threshold(self) -> int:
        return self.level

    def wire_logic(self, rows: int) -> str:
        return "count" if self.level > 1 else "or"

    def answers(self, cues: Array, matrices: Array, tapped: bool = False) -> Answers:
        return _at_once(reference.at_least(reference.column_sums(cues, matrices), self.level))

    def answer_gate(self, gates: Gates, cues: Sequence[int], stored: Sequence[int]) -> int:
        # Entry k says whether at least k rows have answered so far.
        counts = [TRUE] + [FALSE] * self.level
        for hit in map(gates.both, cues, stored):
            counts[1:] = [gates.either(same, gates.both(fewer, hit)) for fewer, same in pairwise(counts)]
        return counts[-1]


READOUTS: dict[str, type[Readout]] = {kind.name: kind for kind in (Serial, Willshaw, Threshold)}


def _at_once(bits: Array) -> Answers:
    return Answers(bits, np.zeros(len(bits), np.int32))
