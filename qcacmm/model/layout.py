"""A layout: cells in file order, with their layers, buses and notes."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeGuard

import numpy as np

from qcacmm.errors import QcacmmError, WrongTypeError, counted, listing, quote, require_type
from qcacmm.model import editing
from qcacmm.model.cells import (
    CELL,
    CELL_SHARE,
    ELECTRON_C,
    STANDARD_PITCH_NM,
    Array,
    Function,
    Mode,
    Site,
    charges_for,
    covering_cell,
    distances_nm,
    make_cells,
    polarization_of,
    site_of,
)
from qcacmm.model.display import Displayed
from qcacmm.model.pins import Bus, follow_buses, name_pins
from qcacmm.model.readonly import ReadOnlyDict, freeze, frozen

# The parts of a layout can be imported with it.
__all__ = [
    "CELL", "CELL_SHARE", "ELECTRON_C", "STANDARD_PITCH_NM", "Array", "Bus", "Function", "HasLayout", "Layout", "Mode",
    "Note", "Place", "Site", "charges_for", "layout_of", "make_cells", "name_pins", "polarization_of",
]  # fmt: skip

Place = Site | tuple[float, float, int] | str | int
"""How a user points at a cell: by its site, by (x_nm, y_nm, layer), by a pin's name, or by its index."""

_NAMES_IN_REPR = 4
_NAMES_IN_MESSAGE = 20


class Note(NamedTuple):
    """A text label on the drawing layer, placed by its top left corner."""

    text: str
    x_nm: float
    y_nm: float


@dataclass(frozen=True, eq=False, repr=False)
class Layout(Displayed):
    """A QCA circuit. `cells` is a record array of dtype `CELL`, layer by layer; `layers` names empty ones too.

    A layout never changes: its arrays are read-only, and each edit returns a new layout. It keeps a copy of the
    `cells` that it is given, unless they are read-only already.

    `decimal_commas` tells that the file `source` writes its numbers so, which QCADesigner misreads under other locales.
    """

    cells: Array
    layers: tuple[str, ...]
    buses: tuple[Bus, ...] = ()
    notes: tuple[Note, ...] = ()
    source: str = ""
    decimal_commas: bool = False

    def __post_init__(self) -> None:
        _require_cells(self.cells)
        object.__setattr__(self, "cells", frozen(self.cells))
        for name in "layers", "buses", "notes":
            require_type(name, getattr(self, name), (tuple, list), "a tuple")
            object.__setattr__(self, name, tuple(getattr(self, name)))

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        # An array comes out of a pickle writeable.
        freeze(state["cells"])
        self.__dict__.update(state)

    def __repr__(self) -> str:
        name = f" {Path(self.source).name!r}" if self.source else ""
        inputs = _describe_pins(self.input_names, "input")
        outputs = _describe_pins(self.output_names, "output")
        return f"<Layout{name}: {counted(len(self.cells), 'cell')}, {inputs}, {outputs}>"

    @cached_property
    def inputs(self) -> Array:
        """Indices of the input cells."""
        return frozen(np.flatnonzero(self.cells["function"] == Function.INPUT))

    @cached_property
    def outputs(self) -> Array:
        """Indices of the output cells."""
        return frozen(np.flatnonzero(self.cells["function"] == Function.OUTPUT))

    @cached_property
    def pins(self) -> dict[str, int]:
        """The cell of each pin, inputs first, under a name that no other pin has."""
        indices = [*self.inputs.tolist(), *self.outputs.tolist()]
        names = name_pins(self.cells["label"][indices].tolist(), len(self.inputs))
        return ReadOnlyDict(zip(names, indices))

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
        half_widths_nm = self.cells["width_nm"] / 2
        half_heights_nm = self.cells["height_nm"] / 2
        left = (self.cells["x_nm"] - half_widths_nm).min()
        top = (self.cells["y_nm"] - half_heights_nm).min()
        right = (self.cells["x_nm"] + half_widths_nm).max()
        bottom = (self.cells["y_nm"] + half_heights_nm).max()
        return float(left), float(top), float(right), float(bottom)

    def site(self, index: int) -> Site:
        return site_of(self.cells, index)

    def cell_at(self, site: Place) -> int:
        """Return the index of the cell that covers a site, or that a pin's name or an index stands for."""
        if isinstance(site, str):
            if site not in self.pins:
                names = listing(self.pins, _NAMES_IN_MESSAGE) or "none"
                raise QcacmmError(f"no pin is called {quote(site)}; the pins are {names}", self.source)
            return self.pins[site]
        if _is_index(site):
            if site not in range(len(self.cells)):
                total = counted(len(self.cells), "cell")
                raise QcacmmError(f"no cell has the index {site}; the layout has {total}, counted from 0", self.source)
            return int(site)
        site = editing.as_site(site)
        index = covering_cell(self.cells, site)
        if index is not None:
            return index
        hint = "the layout is empty"
        if len(self.cells):
            nearest = int(distances_nm(self.cells, site).argmin())
            hint = f"the nearest is at {self.site(nearest)}"
        raise QcacmmError(f"no cell is at {site} (x and y in nm, layers from 0); {hint}", self.source)

    def with_cells(self, cells: Array) -> "Layout":
        """Return this layout with other cells. Each bus keeps those of its pins that remain; new layers get names."""
        _require_cells(cells)
        cells = freeze(cells[np.argsort(cells["layer"], kind="stable")])
        layer_count = cells["layer"].max(initial=-1) + 1
        new_layers = tuple(f"Layer {layer}" for layer in range(len(self.layers), layer_count))
        buses = follow_buses(self.buses, self.cells, cells)
        return replace(self, cells=cells, layers=self.layers + new_layers, buses=buses)

    def add_cell(
        self,
        place: Place,
        zone: int = 0,
        *,
        function: Function | str | None = None,
        label: str = "",
        polarization: float | None = None,
    ) -> "Layout":
        """Return this layout with one more cell, of its usual size. A `polarization` makes that a fixed cell."""
        cell = editing.new_cell(self._site_at(place), self.cell_pitch_nm, zone, function, label, polarization)
        return self.with_cells(editing.added(self.cells, cell))

    def remove_cell(self, place: Place) -> "Layout":
        """Return this layout without the cell at `place`."""
        return self.with_cells(np.delete(self.cells, self.cell_at(place)))

    def move_cell(self, place: Place, to: Place) -> "Layout":
        """Return this layout with the cell at `place` centred on `to`, which no other cell may cover."""
        return self.with_cells(editing.moved(self.cells, self.cell_at(place), self._site_at(to)))

    def rezone_cell(self, place: Place, zone: int) -> "Layout":
        """Return this layout with the cell at `place` in another clock zone."""
        return self.with_cells(editing.rezoned(self.cells, self.cell_at(place), zone))

    def _site_at(self, place: Place) -> Site:
        if isinstance(place, str) or _is_index(place):
            return self.site(self.cell_at(place))
        return editing.as_site(place)


class HasLayout(Protocol):
    """A circuit, as the packages that cannot import it see it."""

    @property
    def layout(self) -> Layout: ...


def layout_of(source: Layout | HasLayout, wanted: str = "a Layout or a Circuit") -> Layout:
    """Return the layout that an argument of the API stands for."""
    layout = getattr(source, "layout", source)
    if not isinstance(layout, Layout):
        raise WrongTypeError(f"layout is of type {type(source).__name__}; give {wanted}")
    return layout


def _is_index(place: object) -> TypeGuard[int]:
    return isinstance(place, int | np.integer) and not isinstance(place, bool)


def _require_cells(cells: Array) -> None:
    wanted = "a record array with the fields of a layout's `cells`"
    require_type("cells", cells, np.ndarray, wanted)
    if cells.ndim != 1 or cells.dtype.names != CELL.names:
        raise WrongTypeError(f"cells is another kind of array; give {wanted}")


def _describe_pins(names: Sequence[str], noun: str) -> str:
    count = counted(len(names), noun)
    return f"{count} ({listing(names, _NAMES_IN_REPR)})" if names else count
