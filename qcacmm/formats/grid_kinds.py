"""The kinds of cell in a text grid: all about a cell but its site and zone, and the facts that spell that."""

import math
import re
import sys
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np

from qcacmm import limits
from qcacmm.errors import quote
from qcacmm.formats.cell_checks import LARGEST_CHARGE_C, SMALLEST_SIZE_NM
from qcacmm.formats.grid_text import Line, format_numbers, format_text
from qcacmm.formats.numbers import parse_truth
from qcacmm.model.cells import (
    CELL,
    DECIMALS,
    DOTS,
    ELECTRON_C,
    Array,
    Function,
    Mode,
    charges_for,
    make_cells,
    present_dots,
)
from qcacmm.model.maps import FIXED_ONE, FIXED_ZERO

Numbers = tuple[float, ...]

SHAPE_FACTS = "width", "height", "dot", "dots", "charges"
"""The facts that a grid's head may state for all its cells."""

CELL_FACTS = (*SHAPE_FACTS, "fixed", "label", "mode", "turn", "shift", "ignore_energy", "residue")

ROTATED_LETTER = "r"
EIGHTH_TURN_DEG = 45.0
_RIGHT_ANGLE_DEG = 90
_FULL_TURN_DEG = 360
_SAVED_DECIMALS = 6
"""QCADesigner saves a rotated cell's dots to this many decimals."""

_POINTS = 1 + DOTS
"""A cell's centre, and its dots."""

_SIZE_FIELDS = {"width": "width_nm", "height": "height_nm", "dot": "dot_diameter_nm"}
_MODES = {"normal": Mode.NORMAL, "crossover": Mode.CROSSOVER, "via": Mode.VERTICAL}
_MODE_NAMES = {mode: name for name, mode in _MODES.items()}
_NO_DOTS = "none"
_DECIMAL_COMMA = re.compile(r"[+-]?\d,\d+")


class Kind(NamedTuple):
    """`dots_nm` has x and y of each dot from the centre, before the turn. `shift_nm` is the centre from its site.

    Places are rounded to `DECIMALS`. `residue_nm` is what that takes from x and y of the centre and of each dot.
    """

    width_nm: float
    height_nm: float
    dot_diameter_nm: float
    dots_nm: Numbers
    charges_c: Numbers
    function: Function = Function.NORMAL
    label: str = ""
    mode: Mode = Mode.NORMAL
    turn_deg: float = 0.0
    shift_nm: Numbers = (0.0, 0.0)
    ignore_energy: bool = False
    residue_nm: Numbers = (0.0,) * 2 * _POINTS

    def fixed_at(self, charges_c: Numbers) -> "Kind":
        """Return this kind as a fixed cell, which shows its polarization as its label."""
        return self._replace(function=Function.FIXED, charges_c=charges_c, label=f"{polarization(charges_c):.2f}")


def standard_kind(pitch_nm: float) -> Kind:
    (cell,) = make_cells(0, 0, pitch_nm)
    width_nm, height_nm, dot_diameter_nm = (float(cell[field]) for field in _SIZE_FIELDS.values())
    return Kind(width_nm, height_nm, dot_diameter_nm, tuple(cell["dots_nm"].ravel().tolist()), _charges_at(0))


def built_in_kinds(plain: Kind) -> dict[str, Kind]:
    """Return the signs and the letter that have a meaning without a line to give them one."""
    return {
        FIXED_ONE: plain.fixed_at(_charges_at(1)),
        FIXED_ZERO: plain.fixed_at(_charges_at(-1)),
        ROTATED_LETTER: plain._replace(turn_deg=EIGHTH_TURN_DEG),
    }


def polarization(charges_c: Numbers) -> float:
    return round((charges_c[0] - charges_c[1]) / ELECTRON_C, _SAVED_DECIMALS)


def _charges_at(value: float) -> Numbers:
    return tuple(charges_for(value).tolist())


def turned(dots_nm: Numbers, turn_deg: float) -> Numbers:
    """Return dots turned clockwise about the centre."""
    if not turn_deg:
        return dots_nm
    cosine = math.cos(math.radians(turn_deg))
    sine = math.sin(math.radians(turn_deg))
    decimals = _SAVED_DECIMALS if turn_deg % _RIGHT_ANGLE_DEG else DECIMALS
    numbers = []
    for x_nm, y_nm in zip(dots_nm[::2], dots_nm[1::2]):
        numbers.append(round(x_nm * cosine - y_nm * sine, decimals))
        numbers.append(round(x_nm * sine + y_nm * cosine, decimals))
    return tuple(numbers)


def rounded_points(sites_nm: Array, shifts_nm: Array, dots_nm: Array) -> Array:
    """Return x and y of each cell's centre and dots, without the residue, in the shape (cells, 5, 2)."""
    centres_nm = (sites_nm + shifts_nm)[:, None]
    return np.concatenate([centres_nm, centres_nm + dots_nm], axis=1).round(DECIMALS)


def build_cells(kinds: Sequence[Kind], choices: Array, sites_nm: Array) -> Array:
    """Return a cell at each site, of the kind that its entry in `choices` indexes."""
    models = np.zeros(len(kinds), CELL)
    for field in *_SIZE_FIELDS.values(), "function", "label", "mode", "ignore_energy":
        models[field] = [getattr(kind, field) for kind in kinds]
    for model, kind in zip(models, kinds):
        count = len(kind.dots_nm) // 2
        model["dot_count"] = count
        model["dots_nm"].flat[: 2 * count] = turned(kind.dots_nm, kind.turn_deg)
        model["charges_c"][:count] = kind.charges_c[:count]
    shifts_nm = np.array([kind.shift_nm for kind in kinds]).reshape(-1, 2)
    residues_nm = np.array([kind.residue_nm for kind in kinds]).reshape(-1, _POINTS, 2)

    cells = models[choices]
    points_nm = rounded_points(sites_nm, shifts_nm[choices], cells["dots_nm"])
    points_nm += residues_nm[choices]
    cells["x_nm"], cells["y_nm"] = points_nm[:, 0].T
    cells["dots_nm"] = points_nm[:, 1:]
    cells["dots_nm"][~present_dots(cells)] = 0
    return cells


def require_known(facts: dict[str, Line], known: Collection[str]) -> None:
    for key, value in facts.items():
        if key not in known:
            value.fail(f"{quote(key)} is no fact that can stand here; use {', '.join(known)}")


def apply_facts(kind: Kind, facts: dict[str, Line]) -> Kind:
    """Return `kind` as some of the `CELL_FACTS` change it."""
    require_known(facts, CELL_FACTS)
    if "fixed" in facts:
        if kind.function in (Function.INPUT, Function.OUTPUT):
            facts["fixed"].fail("a pin cannot be fixed; write + or - for a fixed cell")
        kind = kind.fixed_at(_parse_fixed(facts["fixed"]))
    if "charges" in facts and kind.function == Function.FIXED:
        facts["charges"].fail("a fixed cell takes its charges from fixed=")
    changes: dict[str, Any] = {}
    for key, value in facts.items():
        if key != "fixed":
            field, parsed = _parse_fact(key, value)
            changes[field] = parsed
    return kind._replace(**changes)


def _parse_fact(key: str, value: Line) -> tuple[str, Any]:
    """Return the field of a `Kind` that a fact sets, and its value."""
    word = value.text.lower()
    match key:
        case "label":
            return "label", value.as_text()
        case "charges":
            return "charges_c", parse_charges(value)
        case "dots" if word == _NO_DOTS:
            return "dots_nm", ()
        case "dots":
            return "dots_nm", value.as_numbers(key, (2, 4, 6, 8), f"x,y in nm for each of 1 to 4 dots, or {_NO_DOTS}")
        case "turn":
            return "turn_deg", value.as_number(key, -_FULL_TURN_DEG, _FULL_TURN_DEG)
        case "shift":
            return "shift_nm", value.as_numbers(key, [2], "x,y in nm")
        case "residue":
            return "residue_nm", value.as_numbers(key, [2 * _POINTS], "x,y in nm for the centre and for 4 dots")
        case "mode":
            if word not in _MODES:
                value.fail(f"mode is {quote(value.text)}; it must be one of {', '.join(_MODES)}")
            return "mode", _MODES[word]
        case "ignore_energy":
            if parse_truth(word) is None:
                value.fail(f"ignore_energy is {quote(value.text)}; it must be yes or no")
            return "ignore_energy", parse_truth(word)
        case _:
            return _SIZE_FIELDS[key], value.as_number(key, SMALLEST_SIZE_NM, limits.COORDINATE_NM)


def _parse_fixed(value: Line) -> Numbers:
    """Return the charges of `fixed=`, which gives a polarization or the charges themselves."""
    if "," in value.text and not _DECIMAL_COMMA.fullmatch(value.text):
        return parse_charges(value, LARGEST_CHARGE_C)
    return _charges_at(value.as_number("fixed", -1, 1))


def parse_charges(value: Line, most_c: float = sys.float_info.max) -> Numbers:
    """Return the charges of four dots. Two stand for four, since opposite dots usually hold the same."""
    charges_c = value.as_numbers("the charge", (2, DOTS), "2 or 4 charges in coulombs, near 1.6e-19", most_c)
    return charges_c * (DOTS // len(charges_c))


def format_charges(charges_c: Sequence[float]) -> str:
    # Two zeros would read as a polarization with a decimal comma.
    if charges_c[:2] == charges_c[2:] and any(charges_c):
        return format_numbers(*charges_c[:2])
    return format_numbers(*charges_c)


def format_facts(kind: Kind, base: Kind) -> str:
    """Return the facts that turn `base` into `kind`."""
    facts = []
    if kind.function == Function.FIXED and (base.function, base.charges_c) != (kind.function, kind.charges_c):
        facts.append(f"fixed={_format_fixed(kind.charges_c)}")
        base = base.fixed_at(kind.charges_c)
    for field, value, usual in zip(Kind._fields, kind, base):
        if value != usual:
            facts.append(_format_fact(field, value))
    return " ".join(facts)


def _format_fixed(charges_c: Numbers) -> str:
    value = polarization(charges_c)
    if abs(value) <= 1 and _charges_at(value) == charges_c:
        return format_numbers(value)
    return format_charges(charges_c)


def _format_fact(field: str, value: Any) -> str:
    match field:
        case "label":
            return f"label={format_text(value)}"
        case "charges_c":
            return f"charges={format_charges(value)}"
        case "mode":
            return f"mode={_MODE_NAMES[value]}"
        case "ignore_energy":
            return f"ignore_energy={'yes' if value else 'no'}"
        case "dot_diameter_nm":
            return f"dot={format_numbers(value)}"
        case "dots_nm" if not value:
            return f"dots={_NO_DOTS}"
        case _:
            key, _, _unit = field.partition("_")
            return f"{key}={format_numbers(*np.atleast_1d(value))}"
