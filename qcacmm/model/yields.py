"""The results of a sweep."""

import math
from dataclasses import dataclass
from typing import NamedTuple

_Z_95 = 1.959964


@dataclass(frozen=True)
class Point:
    """The trials at one level of a defect or setting. `recall` is a memory's mean share of exact recalls."""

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
        pull = _Z_95**2 / self.trials
        centre = (self.share + pull / 2) / (1 + pull)
        half = math.sqrt(pull * self.share * (1 - self.share) + pull**2 / 4) / (1 + pull)
        return max(min(centre - half, self.share), 0.0), min(max(centre + half, self.share), 1.0)


class Window(NamedTuple):
    """A range of a setting that passes, and the nearest values beyond it that fail; None where none was tried."""

    kind: str
    low: float
    high: float
    fails_below: float | None
    fails_above: float | None


class Sweep(NamedTuple):
    """`removed` lists the cells that single-fault trials took away, and `critical` those whose loss is fatal."""

    points: list[Point]
    windows: list[Window]
    removed: list[int]
    critical: list[int]
