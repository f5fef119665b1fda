"""What a memory is meant to be, and the one-line description that carries this inside its layout."""

import re
from dataclasses import dataclass, fields
from typing import Any, NamedTuple

from qcacmm import limits
from qcacmm.errors import QcacmmError, quote
from qcacmm.model.layout import STANDARD_PITCH_NM, Layout

READOUTS = ("serial", "willshaw", "threshold")
SKEWS = ("chip", "stimulus")

_VERSION = "qcacmm/1"
_LONGEST_SIDE = 5_000


@dataclass(frozen=True, kw_only=True)
class CmmSpec:
    """A memory of `rows` x inputs by `columns` y inputs."""

    rows: int = 1
    columns: int = 1
    readout: str = "serial"
    threshold: int | None = None
    clear: bool = False
    skew: str = "chip"
    pitch_nm: float = STANDARD_PITCH_NM

    def __post_init__(self) -> None:
        for name, size in ("rows", self.rows), ("columns", self.columns):
            if size < 1:
                raise QcacmmError(f"{size} {name}: use 1 or more")
            limits.check(name, size, _LONGEST_SIDE)
        for name, value, choices in ("readout", self.readout, READOUTS), ("skew", self.skew, SKEWS):
            if value not in choices:
                raise QcacmmError(f"{name} is {value!r}; use one of {', '.join(choices)}")
        if self.readout == "threshold" and not 1 <= (self.threshold or 0) <= self.rows:
            raise QcacmmError(f"the threshold readout needs a threshold from 1 to {self.rows}, the number of rows")
        if self.readout != "threshold" and self.threshold is not None:
            raise QcacmmError(f"the {self.readout} readout has no threshold; use the threshold readout")
        if not 0.01 <= self.pitch_nm <= 1000:
            raise QcacmmError(f"pitch is {self.pitch_nm} nm; use a value from 0.01 to 1000")

    @property
    def tapped(self) -> bool:
        """Whether this is the paper's vertical array, whose wire is tapped below each row."""
        return self.readout == "serial" and self.columns == 1 and self.rows > 1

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
        return [*self.x_names, *self.y_names, *["clear_in"] * self.clear]

    @property
    def memory_names(self) -> list[str]:
        """The memory cells, row by row."""
        if 1 in (self.rows, self.columns):
            return [f"M{place + 1}" for place in range(self.rows * self.columns)]
        return [f"M{i + 1}_{j + 1}" for i in range(self.rows) for j in range(self.columns)]


def _numbered(stem: str, ending: str, count: int) -> list[str]:
    return [stem + ending] if count == 1 else [f"{stem}{place + 1}{ending}" for place in range(count)]


@dataclass(frozen=True, kw_only=True)
class Timing:
    """When things happen, in clock cycles after a vector is presented. Rows and columns count from 0 here.

    Neuron (i, j) shows its memory after `memory + i * row_step + j * column_step`. The z outputs answer after
    `latency`; with the skew in the stimulus, column j is `j * column_step` later. A serial wire gives row i's bit a
    further i cycles later. `reads` says whether a vector recalls from the memory before or after its own write.
    """

    tile: str
    latency: int
    memory: int
    row_step: int
    column_step: int
    reads: str

    def __post_init__(self) -> None:
        delays = self.latency, self.memory, self.row_step, self.column_step
        if not all(0 <= delay <= 20 * _LONGEST_SIDE for delay in delays) or self.reads not in ("old", "new"):
            raise QcacmmError("its timing is out of range")


class Design(NamedTuple):
    """A memory and its timing: all that a test of it needs to know."""

    spec: CmmSpec
    timing: Timing


def describe(design: Design) -> str:
    """Return the description, which `generate` puts on the drawing layer because QCADesigner keeps labels there."""
    values = {entry.name: getattr(part, entry.name) for part in design for entry in fields(part)}
    values |= {"clear": "yes" if design.spec.clear else "no", "pitch_nm": f"{design.spec.pitch_nm:.12g}"}
    return " ".join([_VERSION, *(f"{key}={value}" for key, value in values.items() if value is not None)])


def find_design(layout: Layout) -> Design | None:
    """Return what a generated layout says it is, or None for any other layout."""
    notes = [note.text for note in layout.notes if re.match(r"qcacmm/\d", note.text)]
    if not notes:
        return None
    if len(notes) > 1:
        raise QcacmmError(f"it has {len(notes)} qcacmm descriptions; delete all but one of those labels", layout.source)
    version, *words = notes[0].split()
    if version != _VERSION:
        raise QcacmmError(f"its description is of version {quote(version)}; upgrade qcacmm", layout.source)
    values = dict(word.partition("=")[::2] for word in words)
    try:
        design = Design(CmmSpec(**_convert(CmmSpec, values)), Timing(**_convert(Timing, values)))
        limits.check("neurons", design.spec.rows * design.spec.columns, limits.CELLS)
    except (KeyError, ValueError, QcacmmError) as error:
        problem = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise QcacmmError(f"its description is damaged ({problem}); restore that label", layout.source) from error
    return design


def _convert(kind: type, values: dict[str, str]) -> dict[str, Any]:
    readers: dict[Any, Any] = {bool: lambda text: bool(("no", "yes").index(text)), int | None: int}
    wanted = [entry for entry in fields(kind) if entry.default is not None or entry.name in values]
    return {entry.name: readers.get(entry.type, entry.type)(values[entry.name]) for entry in wanted}


def require_pins(layout: Layout, spec: CmmSpec) -> None:
    """Refuse a layout that lacks a pin of the memory that it claims to be."""
    wanted = (
        ("input", spec.input_names, layout.input_names),
        ("output", spec.memory_names + spec.z_names, layout.output_names),
    )
    for kind, names, present in wanted:
        if missing := sorted(set(names) - set(present)):
            raise QcacmmError(f"its description calls for the {kind} {missing[0]}; restore that cell", layout.source)
