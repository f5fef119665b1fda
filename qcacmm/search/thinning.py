"""Removes cells from a draft while it still passes."""

from collections.abc import Sequence

import numpy as np

from qcacmm.model.layout import Layout
from qcacmm.search.judging import Judge
from qcacmm.search.trying import Trying
from qcacmm.verification.repairs import edits

_RANKING_TRIALS = 16
"""They put the spare cells in order, so that of two which stand in for each other the less useful goes."""

_CELLS_A_WAVE = 64
"""Cells are tried in waves, so that a search of a large layout has removed some when its budget ends."""


def thin(judge: Judge, draft: Layout, trying: Trying, level: float) -> None:
    """Thin the judge's best, which is `draft`, until no single cell can go."""
    _Thinning(judge, draft, trying, level).search()


class _Thinning:
    """Cells go by their indices in the first draft."""

    def __init__(self, judge: Judge, draft: Layout, trying: Trying, level: float) -> None:
        self._judge = judge
        self._subject = judge.subject
        self._first = draft
        self._trying = trying
        self._level = level
        self._removed: list[int] = []

    def search(self) -> None:
        first = self._first
        cells = [cell for cell in range(len(first.cells)) if self._subject.allows(first, edits.remove(first, cell))]
        while True:
            for start in range(0, len(cells), _CELLS_A_WAVE):
                self._remove(self._find_spare(cells[start : start + _CELLS_A_WAVE]))
            left = sorted(set(cells) - set(self._removed))
            if left == cells:
                return
            cells = left

    def _without(self, cells: Sequence[int]) -> Layout:
        return self._first.with_cells(np.delete(self._first.cells, [*self._removed, *cells]))

    def _built_without(self, cells: Sequence[int]) -> Layout:
        return self._subject.build(self._without(cells))

    def _find_spare(self, cells: Sequence[int]) -> list[int]:
        """Return the cells that can each go alone in the converged model. Those that cost least yield come first."""
        passes = self._trying.run_sound(self._built_without([cell]) for cell in cells)
        spare = [cell for cell, is_spare in zip(cells, passes) if is_spare]
        trials = self._trying.new_trials(self._level, _RANKING_TRIALS)
        layouts = [self._built_without([cell]) for cell in spare]
        yields = self._trying.run_each(self._built_without([]), layouts, trials).sum(axis=1)
        return [spare[place] for place in np.argsort(-yields, kind="stable").tolist()]

    def _remove(self, cells: Sequence[int]) -> None:
        """Remove all of some cells, or else what can go of each half. That takes fewer verdicts than one by one."""
        if not cells:
            return
        if all(self._trying.run_sound([self._built_without(cells)])) and self._judge.offer(self._without(cells)):
            self._removed += cells
        elif len(cells) > 1:
            middle = len(cells) // 2
            self._remove(cells[:middle])
            self._remove(cells[middle:])
