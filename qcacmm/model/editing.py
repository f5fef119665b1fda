"""Edits to one cell, and the checks on what a user asks for. Each returns new cells."""

from numbers import Integral, Real
from types import NoneType
from typing import Any

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError, WrongTypeError, require_type
from qcacmm.model.cells import DECIMALS, ZONES, Array, Function, Site, charges_for, covering_cell, make_cells, site_of

_MOST_LAYERS = 100
"""Circuits have a few layers. A number beyond this is a coordinate in the wrong place."""


def as_site(place: Any) -> Site:
    """Return the site of an (x, y, layer)."""
    if not isinstance(place, tuple | list) or len(place) != len(Site._fields):
        raise WrongTypeError(f"the place is {place!r:.40}; give a Site, (x, y, layer), a pin's name or a cell's index")
    x_nm, y_nm, layer = place
    for name, value in ("x", x_nm), ("y", y_nm):
        require_type(name, value, Real, "a number of nm")
        if not abs(value) <= limits.COORDINATE_NM:
            raise QcacmmError(f"{name} is {value}; it must be within {limits.COORDINATE_NM:g} nm")
    require_type("the layer", layer, Real, "a whole number")
    if layer < 0 or layer % 1 != 0:
        raise QcacmmError(f"the layer is {layer}; layers are whole numbers from 0")
    return Site(float(x_nm), float(y_nm), int(layer))


def new_cell(
    site: Site, pitch_nm: float, zone: int, function: Function | str | None, label: str, polarization: float | None
) -> Array:
    """Return an array of one cell. A `polarization` makes it a fixed cell."""
    _require_zone(zone)
    require_type("label", label, str, "a string")
    require_type("polarization", polarization, (Real, NoneType), "a number from -1 to 1")
    if function is None:
        function = Function.NORMAL if polarization is None else Function.FIXED
    function = _as_function(function)
    if (function == Function.FIXED) != (polarization is not None):
        raise QcacmmError("a fixed cell needs a polarization, and no other cell takes one")
    cell = make_cells(site.x_nm, site.y_nm, pitch_nm)
    cell["layer"] = site.layer
    cell["zone"] = zone
    cell["function"] = function
    cell["label"] = label
    if polarization is not None:
        if not -1 <= polarization <= 1:
            raise QcacmmError(f"the polarization is {polarization}; use a number from -1 to 1")
        cell["charges_c"] = charges_for(polarization)
        cell["label"] = label or f"{polarization:.2f}"
    return cell


def added(cells: Array, cell: Array) -> Array:
    _require_free(cells, site_of(cell, 0))
    # Without the dtype, numpy would drop the padding between fields.
    return np.concatenate([cells, cell], dtype=cells.dtype)


def moved(cells: Array, index: int, site: Site) -> Array:
    """Return `cells` with one of them, and its dots, at `site`."""
    _require_free(np.delete(cells, index), site)
    cells = cells.copy()
    cell = cells[index]
    shift_nm = (site.x_nm - cell["x_nm"], site.y_nm - cell["y_nm"])
    dots_nm = cell["dots_nm"][: cell["dot_count"]]
    dots_nm[:] = (dots_nm + shift_nm).round(DECIMALS)
    cell["x_nm"], cell["y_nm"], cell["layer"] = site
    return cells


def rezoned(cells: Array, index: int, zone: int) -> Array:
    _require_zone(zone)
    cells = cells.copy()
    cells["zone"][index] = zone
    return cells


def _require_zone(zone: int) -> None:
    require_type("zone", zone, Integral, "a whole number")
    if not 0 <= zone < ZONES:
        raise QcacmmError(f"the zone is {zone}; use a clock zone from 0 to {ZONES - 1}")


def _require_free(cells: Array, site: Site) -> None:
    if site.layer >= _MOST_LAYERS:
        raise QcacmmError(f"the layer is {site.layer}; use one from 0 to {_MOST_LAYERS - 1}")
    occupant = covering_cell(cells, site)
    if occupant is not None:
        raise QcacmmError(f"the site {site} is taken by the cell at {site_of(cells, occupant)}; remove that one first")


def _as_function(function: Function | str) -> Function:
    require_type("function", function, (Function, str), "a Function, or its name")
    if isinstance(function, Function):
        return function
    if function.upper() not in Function.__members__:
        names = ", ".join(each.name.lower() for each in Function)
        raise QcacmmError(f"the function is {function!r}; use one of {names}")
    return Function[function.upper()]
