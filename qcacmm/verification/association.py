"""Turns a user's pairs, cues and words for a rule into bits, and an array that can hold them."""

import os
import re
from collections.abc import Iterable, Mapping
from numbers import Real
from pathlib import Path
from types import NoneType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qcacmm.cmm.generator import generate
from qcacmm.cmm.session import RULES, Rule, Session, require_design
from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError, WrongTypeError, require_type
from qcacmm.formats.files import PathLike
from qcacmm.formats.patterns import parse_patterns, read_cues, read_pairs
from qcacmm.model.layout import Array, Layout
from qcacmm.simulation.circuit import Circuit, Source
from qcacmm.simulation.settings import refuse_checks
from qcacmm.simulation.simulator import Simulator

Patterns = ArrayLike | Iterable[Any] | PathLike
"""Rows of bits or strings of 0 and 1, or the path of a file that has them."""

_ROWS = "rows of bits, or strings of 0 and 1"
_NO_LINE = 0


class Association(NamedTuple):
    """Pairs, with the array that is to store them. `x` is shaped (pairs, rows), and `y` (pairs, columns)."""

    x: Array
    y: Array
    circuit: Circuit
    rule: Rule | None

    def start(self) -> Session:
        """Return an empty session on this array."""
        return Session(self.circuit.layout, self.rule, self.circuit.design)

    def simulate(self, session: Session, progress: Progress | None) -> Array:
        """Return the array's answers to a session's cues, shaped (cues, columns)."""
        return session.answers(Simulator(self.circuit).record(session.vectors, progress=progress))

    def parse_cues(self, cues: Patterns) -> Array:
        """Return the bits of a file of cues, of one cue, or of a list of cues and files, shaped (cues, rows)."""
        width = self.x.shape[1]
        if isinstance(cues, str):
            cues = [Path(cues) if _names_a_file(cues) else cues]
        elif isinstance(cues, os.PathLike):
            cues = [cues]
        parts = []
        for cue in _as_list(cues, "cues"):
            if isinstance(cue, os.PathLike):
                parts.append(read_cues(cue, width))
            else:
                parts.append(parse_patterns([(_NO_LINE, _as_text(cue, "cue"))], "cue", width))
        return np.vstack(parts)


def open_association(
    x: Patterns,
    y: Patterns | None = None,
    *,
    layout: Source | None = None,
    rule: Rule | str | None = None,
    readout: str | None = None,
    threshold: int | None = None,
    lmax: int | None = None,
    seed: int | None = None,
    **settings: Any,
) -> Association:
    """Return the pairs `x` and `y`, or those in the file `x`, on `layout` or else on an array that is sized to fit."""
    refuse_checks(settings)
    circuit = None if layout is None else Circuit.open(layout, seed=seed, **settings)
    x_bits, y_bits = _read_pairs(x, y, circuit)
    chosen = choose_rule(rule, readout, threshold, lmax, y_bits)
    if circuit is None:
        array = _array_for(x_bits.shape[1], y_bits.shape[1], chosen or Rule(), settings)
        circuit = Circuit(array, seed=seed, **settings)
    return Association(x_bits, y_bits, circuit, chosen)


def choose_rule(
    rule: Rule | str | None, readout: str | None, threshold: int | None, lmax: int | None, y: Array
) -> Rule | None:
    """Return the rule that the arguments ask for, or None for the array's own. L is by default the most 1s in a `y`."""
    require_type("rule", rule, (Rule, str, NoneType), f"a Rule, or one of {', '.join(RULES)}")
    require_type("readout", readout, (str, NoneType), f"one of {', '.join(RULES)}")
    if isinstance(rule, Rule):
        if any(value is not None for value in (readout, threshold, lmax)):
            raise QcacmmError("a Rule says it all; leave out readout, threshold and lmax")
        return rule
    names = {word.lower() for word in (rule, readout) if word is not None}
    if threshold is not None:
        names.add("threshold")
    if lmax is not None:
        names.add("lmax")
    if not names:
        return None
    if len(names) > 1:
        raise QcacmmError(f"{' and '.join(sorted(names))} are different readouts; ask for one")
    (name,) = names
    if name == "lmax":
        most_ones = int(y.sum(axis=1).max())
        return Rule(name, max(most_ones, 1) if lmax is None else lmax)
    if name == "threshold" and threshold is None:
        raise QcacmmError("the threshold readout needs --threshold K")
    return Rule(name, threshold)


def _array_for(rows: int, columns: int, rule: Rule, settings: Mapping[str, Any]) -> Layout:
    """Return the smallest array that can apply `rule` to patterns of this size, at any pitch in `settings`."""
    # No tile ranks its columns, so L-max is applied to the sums that a serial array gives.
    readout = "serial" if rule.name == "lmax" else rule.name
    threshold = rule.level if rule.name == "threshold" else None
    return generate(
        rows=rows,
        columns=columns,
        readout=readout,
        threshold=threshold,
        skew="stimulus",
        pitch=settings.get("pitch"),
        pitch_nm=settings.get("pitch_nm"),
    )


def _read_pairs(x: Patterns, y: Patterns | None, circuit: Circuit | None) -> tuple[Array, Array]:
    widths = None
    if circuit:
        spec = require_design(circuit.layout, circuit.design).spec
        widths = spec.rows, spec.columns
    if isinstance(x, str | os.PathLike):
        if y is not None:
            raise WrongTypeError(f"give x and y as {_ROWS}, or one file of pairs alone; cues then go by name, as cues=")
        return read_pairs(x, widths)
    x_bits = _as_bits(x, "x")
    y_bits = _as_bits(y, "y")
    if len(x_bits) != len(y_bits):
        raise QcacmmError(f"there are {len(x_bits)} x patterns and {len(y_bits)} y patterns; give them in pairs")
    return x_bits, y_bits


def _names_a_file(text: str) -> bool:
    """Tell a path from a cue. Bits are always a cue, and so is a mistyped one such as 1x0."""
    if re.fullmatch(r"(0b)?[01\s_]*", text):
        return False
    # `Path.is_file` would fail on a text that is too long for a name.
    return bool(re.search(r"[./\\]", text)) or os.path.isfile(text)  # noqa: PTH113


def _as_bits(patterns: Any, what: str) -> Array:
    return parse_patterns([(_NO_LINE, _as_text(row, what)) for row in _as_list(patterns, what)], what)


def _as_list(patterns: Any, what: str) -> list[Any]:
    if isinstance(patterns, str | bytes | Mapping) or not isinstance(patterns, Iterable):
        raise WrongTypeError(f"{what} is of type {type(patterns).__name__}; give a list of {_ROWS}")
    rows = list(patterns)
    if not rows:
        raise QcacmmError(f"{what} is empty; give one or more {_ROWS}")
    return rows


def _as_text(pattern: Any, what: str) -> str:
    """Return a pattern as a string, whether it is one already or a row of bits."""
    if isinstance(pattern, str):
        return pattern
    require_type(f"one {what}", pattern, Iterable, "a row of bits, or a string of 0 and 1")
    digits = []
    for bit in pattern:
        if not isinstance(bit, str | Real | np.bool_) or bit not in (0, 1, "0", "1"):
            raise QcacmmError(f"{what} has the bit {bit!r:.40}; use 0 and 1")
        digits.append("1" if bit in (1, "1") else "0")
    return "".join(digits)
