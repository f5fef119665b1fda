"""The parts that a layout is made of: gates, inverters, crossings and loops."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from qcacmm.model.cells import Array

MULTILAYER = "multilayer"
ROTATED = "rotated coplanar"
CLOCKED = "clock-zone coplanar"
OTHER = "other coplanar"


class Part(NamedTuple):
    """`name` is a gate's function or a crossing's kind, and `cells` index those of the layout."""

    name: str
    cells: tuple[int, ...]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Parts:
    """`majority_gates` include AND and OR. `flow` is shaped (steps, 2): a cell, and one that it drives."""

    majority_gates: list[Part] = field(default_factory=list)
    other_gates: list[Part] = field(default_factory=list)
    inverters: list[Part] = field(default_factory=list)
    crossings: list[Part] = field(default_factory=list)
    loops: list[Part] = field(default_factory=list)
    flow: Array = field(default_factory=lambda: np.empty((0, 2), int))


def tally(parts: list[Part]) -> dict[str, int]:
    """Return how many parts have each name, the commonest first."""
    return dict(Counter(part.name for part in parts).most_common())
