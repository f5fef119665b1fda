"""A layout: cells in file order, with their layers, buses and notes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from qcacmm.errors import QcacmmError

Array = NDArray[Any]

ELECTRON_C = 1.602176462e-19
STANDARD_PITCH_NM = 20.0
CELL_SHARE = 0.9
"""A standard cell's width, as a share of the pitch."""


class Function(IntEnum):
    """What a cell does. The numbers are those of QCADesigner's buses and saved results."""

    NORMAL = 0
    INPUT = 1
    OUTPUT = 2
    FIXED = 3


class Mode(IntEnum):
    """How a cell is drawn. It has no effect on a simulation."""

    NORMAL = 0
    CROSSOVER = 1
    VERTICAL = 2


CELL = np.dtype(
    [
        ("x_nm", "f8"),
        ("y_nm", "f8"),
        ("width_nm", "f8"),
        ("height_nm", "f8"),
        ("dot_diameter_nm", "f8"),
        ("dots_nm", "f8", (4, 2)),
        ("charges_c", "f8", (4,)),
        ("label", "O"),
        ("layer", "i4"),
        ("zone", "i1"),
        ("function", "i1"),
        ("mode", "i1"),
        ("dot_count", "i1"),
        ("ignore_energy", "?"),
    ],
    align=True,
)


class Bus(NamedTuple):
    """Pins that form a number, most significant first. `members` index the inputs or the outputs."""

    name: str
    function: Function
    members: tuple[int, ...]


class Note(NamedTuple):
    """A text label on the drawing layer, placed by its top left corner."""

    text: str
    x_nm: float
    y_nm: float


class Site(NamedTuple):
    """The place of a cell."""

    x_nm: float
    y_nm: float
    layer: int

    def __str__(self) -> str:
        return f"{self.x_nm:.10g},{self.y_nm:.10g},{self.layer}"


@dataclass(frozen=True, eq=False)
class Layout:
    """A QCA circuit. `cells` is a record array of dtype `CELL`, layer by layer; `layers` names empty ones too.

    `decimal_commas` tells that the file `source` writes its numbers so, which QCADesigner misreads under other locales.
    """

    cells: Array
    layers: tuple[str, ...]
    buses: tuple[Bus, ...] = ()
    notes: tuple[Note, ...] = ()
    source: str = ""
    decimal_commas: bool = False

    @cached_property
    def inputs(self) -> Array:
        """Indices of the input cells."""
        return np.flatnonzero(self.cells["function"] == Function.INPUT)

    @cached_property
    def outputs(self) -> Array:
        """Indices of the output cells."""
        return np.flatnonzero(self.cells["function"] == Function.OUTPUT)

    @cached_property
    def pins(self) -> dict[str, int]:
        """The cell of each pin, inputs first, under a name that no other pin has."""
        cells = [*self.inputs.tolist(), *self.outputs.tolist()]
        return dict(zip(name_pins(self.cells["label"][cells].tolist(), len(self.inputs)), cells))

    @property
    def input_names(self) -> tuple[str, ...]:
        return tuple(self.pins)[: len(self.inputs)]

    @property
    def output_names(self) -> tuple[str, ...]:
        return tuple(self.pins)[len(self.inputs) :]

    @cached_property
    def cell_size_nm(self) -> float:
        """The width of a typical cell."""
        widths = np.sort(self.cells["width_nm"])
        return float(widths[len(widths) // 2]) if len(widths) else CELL_SHARE * STANDARD_PITCH_NM

    @property
    def cell_pitch_nm(self) -> float:
        """The pitch that goes with the size of a typical cell."""
        return self.cell_size_nm / CELL_SHARE

    @property
    def box_nm(self) -> tuple[float, float, float, float]:
        """Left, top, right and bottom of the smallest rectangle around the cells."""
        if not len(self.cells):
            return 0.0, 0.0, 0.0, 0.0
        x, y, width, height = (self.cells[field] for field in ("x_nm", "y_nm", "width_nm", "height_nm"))
        edges = (x - width / 2).min(), (y - height / 2).min(), (x + width / 2).max(), (y + height / 2).max()
        return float(edges[0]), float(edges[1]), float(edges[2]), float(edges[3])

    def site(self, index: int) -> Site:
        cell = self.cells[index]
        return Site(float(cell["x_nm"]), float(cell["y_nm"]), int(cell["layer"]))

    def cell_at(self, site: Site) -> int:
        """Return the index of the cell that covers `site`."""
        cells = self.cells
        distance = np.maximum(abs(cells["x_nm"] - site.x_nm), abs(cells["y_nm"] - site.y_nm))
        distance[cells["layer"] != site.layer] = np.inf
        nearest = int(distance.argmin()) if len(cells) else None
        if nearest is not None and distance[nearest] <= cells["width_nm"][nearest] / 2:
            return nearest
        hint = f"the nearest is at {self.site(nearest)}" if nearest is not None else "the layout is empty"
        raise QcacmmError(f"no cell is at {site} (x and y in nm, layers from 0); {hint}", self.source)

    def with_cells(self, cells: Array) -> "Layout":
        """Return this layout with other cells. The buses go if the number of pins changes."""
        changed = replace(self, cells=cells[np.argsort(cells["layer"], kind="stable")])
        same_pins = (len(changed.inputs), len(changed.outputs)) == (len(self.inputs), len(self.outputs))
        return changed if same_pins else replace(changed, buses=())


def name_pins(labels: Sequence[str], inputs: int) -> list[str]:
    """Name each pin: by its label, with `_2`, `_3` on repeats, or `in1`, `out1` if it has none."""
    taken, used, repeats, names = set(labels), set[str](), dict[str, int](), []
    for place, label in enumerate(labels):
        stem = label or (f"in{place + 1}" if place < inputs else f"out{place - inputs + 1}")
        name = stem
        if not label or label in used:
            while name in taken:
                repeats[stem] = repeats.get(stem, 1) + 1
                name = f"{stem}_{repeats[stem]}"
        used.add(label)
        taken.add(name)
        names.append(name)
    return names


def make_cells(x_nm: ArrayLike, y_nm: ArrayLike, pitch_nm: float = STANDARD_PITCH_NM) -> Array:
    """Return unpolarized cells of QCADesigner's proportions, in zone 0 of layer 0."""
    centres = np.stack(np.broadcast_arrays(x_nm, y_nm), axis=-1).reshape(-1, 2).astype(float)
    cells = np.zeros(len(centres), CELL)
    cells["x_nm"], cells["y_nm"] = centres.round(9).T
    cells["width_nm"] = cells["height_nm"] = round(CELL_SHARE * pitch_nm, 9)
    cells["dot_diameter_nm"] = round(0.25 * pitch_nm, 9)
    corners = np.array([(1, -1), (1, 1), (-1, 1), (-1, -1)]) * 0.225 * pitch_nm
    cells["dots_nm"] = (centres[:, None] + corners).round(9)
    cells["dot_count"] = 4
    cells["charges_c"] = charges_for(0.0)
    cells["label"] = ""
    return cells


def charges_for(polarization: ArrayLike) -> Array:
    """Return the four dot charges, in coulombs, of each polarization. +1 fills dots 0 and 2."""
    # Seven digits, as QCADesigner saves them.
    return 8.010882e-20 * (1 + np.multiply.outer(polarization, [1, -1, 1, -1]))


def polarization_of(cells: Array) -> Array:
    """Return the polarization that each cell's saved charges give. It matters for fixed cells only."""
    return (cells["charges_c"][:, 0] - cells["charges_c"][:, 1]) * 6.241509745e18
