"""Finds the ranges of a setting in which a circuit works."""

from collections.abc import Sequence
from itertools import groupby, pairwise

from qcacmm.model.yields import Window
from qcacmm.sweeps.levels import find_setting
from qcacmm.sweeps.running import Runner
from qcacmm.sweeps.trials import Trial

_BISECTIONS = 6
"""They narrow an edge to 1/64 of the gap between two values."""

_WIDE_RATIO = 10
"""Values more than a decade apart are bisected on a logarithmic scale."""


def find_windows(runner: Runner, flag: str, tried: Sequence[float]) -> list[Window]:
    """Narrow each edge between a value that passes and one that fails, and return the ranges that pass."""

    def passes(value: float) -> bool:
        return runner.journal.outcomes[Trial(flag, value, 0)].passed

    whole = find_setting(runner.journal.study.options, flag).kind is int
    values = sorted(set(tried))
    for _ in range(_BISECTIONS):
        middles = [_middle(low, high, whole) for low, high in pairwise(values) if passes(low) != passes(high)]
        runner.run([Trial(flag, value, 0)] for value in middles)
        values = sorted({*values, *middles})
    # Stretches that pass alternate with stretches that fail.
    stretches = [list(stretch) for _, stretch in groupby(values, passes)]
    windows = []
    for place, stretch in enumerate(stretches):
        if passes(stretch[0]):
            fails_below = max(stretches[place - 1]) if place > 0 else None
            fails_above = min(stretches[place + 1]) if place + 1 < len(stretches) else None
            windows.append(Window(flag, min(stretch), max(stretch), fails_below, fails_above))
    return windows


def _middle(low: float, high: float, whole: bool) -> float:
    """Return a value between two, short enough that a user can type it."""
    wide = low > 0 and high > _WIDE_RATIO * low
    middle = (low * high) ** 0.5 if wide else (low + high) / 2
    return float(round(middle)) if whole else float(f"{middle:.6g}")
