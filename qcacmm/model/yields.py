"""The results of a sweep."""

import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from qcacmm.errors import counted, listing
from qcacmm.model.display import Displayed
from qcacmm.model.layout import Layout
from qcacmm.model.options import CosineOptions

_Z_95 = 1.959964
"""A normal distribution has 95% of its weight within this many standard deviations of its mean."""

_KINDS_IN_REPR = 6


@dataclass(frozen=True)
class Point:
    """The trials at one level of a defect or setting.

    `failed` has the numbers of those that failed, and `recall` is a memory's mean share of exact recalls.
    """

    kind: str
    level: float
    trials: int
    failed: tuple[int, ...]
    recall: float | None = None

    @property
    def share(self) -> float:
        """The yield."""
        return (self.trials - len(self.failed)) / self.trials

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% confidence interval for the yield."""
        # Few trials pull the interval's centre from the yield towards a half.
        pull = _Z_95**2 / self.trials
        centre = (self.share + pull / 2) / (1 + pull)
        half_width = math.sqrt(pull * self.share * (1 - self.share) + pull**2 / 4) / (1 + pull)
        # Rounding must not leave the yield outside its own interval.
        low = min(centre - half_width, self.share)
        high = max(centre + half_width, self.share)
        return max(low, 0.0), min(high, 1.0)


class Window(NamedTuple):
    """A range of a setting that passes, and the nearest values beyond it that fail; None where none was tried."""

    kind: str
    low: float
    high: float
    fails_below: float | None
    fails_above: float | None


@dataclass(frozen=True, repr=False, kw_only=True)
class Sweep(Displayed):
    """What a sweep found out about the sound `layout`, under the engine settings `options`.

    `removed` lists the cells that single-fault trials took away, and `critical` those whose loss is fatal; both by
    their index in the layout. `seed` chose the defects. `saved` has the layouts of the failing trials that were saved.
    """

    points: list[Point]
    windows: list[Window]
    removed: list[int]
    critical: list[int]
    layout: Layout = field(compare=False)
    options: CosineOptions
    seed: int
    saved: tuple[Path, ...] = field(default=(), compare=False)

    def __repr__(self) -> str:
        parts = []
        if self.points:
            kinds = dict.fromkeys(point.kind for point in self.points)
            parts.append(f"{counted(len(self.points), 'point')} of {listing(kinds, _KINDS_IN_REPR)}")
        if self.removed:
            parts.append(f"{len(self.critical):,} of {counted(len(self.removed), 'cell')} critical")
        return f"<Sweep: {'; '.join(parts)}>"
