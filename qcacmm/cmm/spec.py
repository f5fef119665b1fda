"""What a memory is meant to be, and the one-line description that carries this inside its layout."""

import re
from dataclasses import asdict, dataclass, field
from typing import NamedTuple, TypeVar

from qcacmm import limits
from qcacmm.cmm.readouts import Readout, Serial
from qcacmm.errors import QcacmmError, quote
from qcacmm.model.layout import STANDARD_PITCH_NM, Array, Layout

SKEWS = ("chip", "stimulus")
CLEAR_PIN = "clear_in"

_PLAIN_VERSION = "qcacmm/1"
_PERIOD_VERSION = "qcacmm/2"
"""It adds the periods. A release that knows none must refuse such a layout, or it would expect bits at wrong times."""

_PERIODS = "row_period", "column_period"
_LONGEST_SIDE = 5_000
_LONGEST_DELAY = 20 * _LONGEST_SIDE
"""Cycles. A description that states more is damaged."""

_Index = TypeVar("_Index", int, Array)
"""A row or a column, or many at once."""


@dataclass(frozen=True, kw_only=True)
class CmmSpec:
    """A memory of `rows` x inputs by `columns` y inputs."""

    rows: int = 1
    columns: int = 1
    readout: Readout = field(default_factory=Serial)
    clear: bool = False
    skew: str = "chip"
    pitch_nm: float = STANDARD_PITCH_NM

    def __post_init__(self) -> None:
        for name, size in ("rows", self.rows), ("columns", self.columns):
            if size < 1:
                raise QcacmmError(f"{size} {name}: use 1 or more")
            limits.check(name, size, _LONGEST_SIDE)
        if self.skew not in SKEWS:
            raise QcacmmError(f"skew is {self.skew!r}; use one of {', '.join(SKEWS)}")
        self.readout.require_rows(self.rows)
        if not limits.LEAST_PITCH_NM <= self.pitch_nm <= limits.MOST_PITCH_NM:
            remedy = f"use a value from {limits.LEAST_PITCH_NM} to {limits.MOST_PITCH_NM}"
            raise QcacmmError(f"pitch is {self.pitch_nm} nm; {remedy}")

    @property
    def neurons(self) -> int:
        return self.rows * self.columns

    @property
    def skew_on_chip(self) -> bool:
        """Whether delay lines make up for the time that signals take to cross the array. If not, the stimulus does."""
        return self.skew == "chip"

    @property
    def tapped(self) -> bool:
        """Whether this is the paper's vertical array, whose wire is tapped below each row."""
        return self.readout.is_tapped(self.rows, self.columns)

    @property
    def x_names(self) -> list[str]:
        return _numbered("x", "_in", self.rows)

    @property
    def y_names(self) -> list[str]:
        return _numbered("y", "_in", self.columns)

    @property
    def z_names(self) -> list[str]:
        return _numbered("z", "_out", self.rows if self.tapped else self.columns)

    @property
    def input_names(self) -> list[str]:
        names = [*self.x_names, *self.y_names]
        if self.clear:
            names.append(CLEAR_PIN)
        return names

    @property
    def memory_names(self) -> list[str]:
        """The memory cells, row by row."""
        if 1 in (self.rows, self.columns):
            return [f"M{place + 1}" for place in range(self.neurons)]
        return [f"M{row + 1}_{column + 1}" for row in range(self.rows) for column in range(self.columns)]


def _numbered(stem: str, ending: str, count: int) -> list[str]:
    return [stem + ending] if count == 1 else [f"{stem}{place + 1}{ending}" for place in range(count)]


@dataclass(frozen=True, kw_only=True)
class Timing:
    """When things happen, in clock cycles after a vector is presented. Rows and columns count from 0 here.

    Signals take `row_step` cycles to cross `row_period` rows, and likewise for columns. Neuron (i, j) shows its memory
    after `memory_delay(i, j)`. The z outputs answer after `latency`; with the skew in the stimulus, column j is
    `column_delay(j)` later. A serial wire gives row i's bit a further i cycles later. `reads` says whether a vector
    recalls from the memory before or after its own write. `half_cycles` says that each row and each column takes half
    a cycle, so that an odd row and an odd column add up to a whole one.
    """

    tile: str
    latency: int
    memory: int
    row_step: int
    column_step: int
    reads: str
    row_period: int = 1
    column_period: int = 1
    half_cycles: bool = False

    def __post_init__(self) -> None:
        delays = self.latency, self.memory, self.row_step, self.column_step
        has_delays = all(0 <= delay <= _LONGEST_DELAY for delay in delays)
        has_periods = all(1 <= period <= _LONGEST_SIDE for period in (self.row_period, self.column_period))
        if not has_delays or not has_periods or self.reads not in ("old", "new"):
            raise QcacmmError("its timing is out of range")
        paces = {(self.row_period, self.row_step), (self.column_period, self.column_step)}
        if self.half_cycles and paces != {(2, 1)}:
            raise QcacmmError("half cycles need periods of 2 and steps of 1")

    def row_delay(self, row: _Index) -> _Index:
        """Return how many cycles after the first row another meets a vector."""
        return row // self.row_period * self.row_step

    def column_delay(self, column: _Index) -> _Index:
        """Return how many cycles after the first column another meets a vector."""
        return column // self.column_period * self.column_step

    def memory_delay(self, row: _Index, column: _Index) -> _Index:
        """Return how many cycles after a vector a neuron's memory cell shows its write."""
        if self.half_cycles:
            return self.memory + (row + column) // 2
        return self.memory + self.row_delay(row) + self.column_delay(column)


class Design(NamedTuple):
    """A memory and its timing: all that a test of it needs to know."""

    spec: CmmSpec
    timing: Timing


def describe(design: Design) -> str:
    """Return the description, which `generate` puts on the drawing layer because QCADesigner keeps labels there."""
    spec = design.spec
    values = {
        "rows": spec.rows,
        "columns": spec.columns,
        "readout": spec.readout.name,
        "threshold": spec.readout.threshold,
        "clear": "yes" if spec.clear else "no",
        "skew": spec.skew,
        "pitch_nm": f"{spec.pitch_nm:.12g}",
        **asdict(design.timing),
        "half_cycles": "yes" if design.timing.half_cycles else None,
    }
    version = _PERIOD_VERSION
    if all(values[key] == 1 for key in _PERIODS):
        version = _PLAIN_VERSION
        values |= dict.fromkeys(_PERIODS)
    words = [f"{key}={value}" for key, value in values.items() if value is not None]
    return " ".join([version, *words])


def find_design(layout: Layout) -> Design | None:
    """Return what a generated layout says it is, or None for any other layout."""
    notes = [note.text for note in layout.notes if re.match(r"qcacmm/\d", note.text)]
    if not notes:
        return None
    if len(notes) > 1:
        raise QcacmmError(f"it has {len(notes)} qcacmm descriptions; delete all but one of those labels", layout.source)
    version, *words = notes[0].split()
    if version not in (_PLAIN_VERSION, _PERIOD_VERSION):
        raise QcacmmError(f"its description is of version {quote(version)}; upgrade qcacmm", layout.source)
    try:
        design = _parse_description(version, words)
        limits.check("neurons", design.spec.neurons, limits.CELLS)
    except (KeyError, ValueError, QcacmmError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise QcacmmError(f"its description is damaged ({problem}); restore that label", layout.source) from error
    return design


def _parse_description(version: str, words: list[str]) -> Design:
    values = {}
    for word in words:
        key, _, value = word.partition("=")
        values[key] = value
    threshold = int(values["threshold"]) if "threshold" in values else None
    spec = CmmSpec(
        rows=int(values["rows"]),
        columns=int(values["columns"]),
        readout=Readout.named(values["readout"], threshold),
        clear=_parse_switch("clear", values["clear"]),
        skew=values["skew"],
        pitch_nm=float(values["pitch_nm"]),
    )
    periods = {key: int(values[key]) for key in _PERIODS} if version == _PERIOD_VERSION else {}
    timing = Timing(
        tile=values["tile"],
        latency=int(values["latency"]),
        memory=int(values["memory"]),
        row_step=int(values["row_step"]),
        column_step=int(values["column_step"]),
        reads=values["reads"],
        half_cycles=_parse_switch("half_cycles", values.get("half_cycles", "no")),
        **periods,
    )
    return Design(spec, timing)


def _parse_switch(key: str, text: str) -> bool:
    if text not in ("yes", "no"):
        raise QcacmmError(f"{key} is {quote(text)}, not yes or no")
    return text == "yes"


def require_pins(layout: Layout, spec: CmmSpec) -> None:
    """Refuse a layout that lacks a pin of the memory that it claims to be."""
    wanted = (
        ("input", spec.input_names, layout.input_names),
        ("output", spec.memory_names + spec.z_names, layout.output_names),
    )
    for kind, names, present in wanted:
        if missing := sorted(set(names) - set(present)):
            raise QcacmmError(f"its description calls for the {kind} {missing[0]}; restore that cell", layout.source)
