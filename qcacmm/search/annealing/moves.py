"""Small random changes to a draft."""

from collections.abc import Sequence
from random import Random

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.search.annealing.board import FIXED_KINDS, Board
from qcacmm.search.annealing.stages import SIGNALS

_ONE_MORE = 0.35
"""The chance that a change is followed by another near it."""

_CHANGES = "copy", "swap", "fix", "remove"
_CHANCES = 0.45, 0.3, 0.15, 0.1

_SIDES = 6
_MOST_TRIES = 1000


class Mover:
    def __init__(self, board: Board) -> None:
        kinds = board.kinds
        self._allowed = np.array([[board.allows(place, kind) for kind in kinds] for place in board.places])
        self._fixed = [kinds.index(kind) for kind in FIXED_KINDS]
        self._is_clocked = np.array([kind.role in SIGNALS for kind in kinds])
        # Kinds that differ only by their letter are of one stage.
        stages = [(SIGNALS.get(kind.role, kind.role), kind.time) for kind in kinds]
        self._stages = np.array([stages.index(stage) for stage in stages])
        self._alike = [np.flatnonzero(self._stages == stage).tolist() for stage in self._stages]
        places = np.array(board.places)
        self._touching = np.zeros((len(places), _SIDES), int)
        self._near = []
        for number, place in enumerate(places):
            steps = abs(places - place).sum(axis=1)
            touching = np.flatnonzero(steps == 1)
            self._touching[number] = np.resize(touching, _SIDES)
            # Most good changes concern places that touch, so those are listed several times.
            self._near.append(5 * touching.tolist() + np.flatnonzero(steps == 2).tolist())

    def move(self, draft: Array, centres: Sequence[int], seeds_only: bool, random: Random) -> Array:
        """Return a draft that differs near one of the `centres`, in its fixed cells alone if `seeds_only`.

        Every stage keeps a cell, and no more cells stand alone than before. If nothing may change, nothing does.
        """
        lone = self._count_lone(draft)
        for _ in range(_MOST_TRIES):
            moved = draft.copy()
            place = random.choice(centres)
            while True:
                place = random.choice(self._near[place])
                self._change(moved, place, random)
                if random.random() > _ONE_MORE:
                    break
            if self._is_allowed(draft, moved, seeds_only) and self._count_lone(moved) <= lone:
                return moved
        return draft

    def _change(self, draft: Array, place: int, random: Random) -> None:
        other = random.choice(self._near[place])
        (change,) = random.choices(_CHANGES, _CHANCES)
        if change == "copy":
            draft[place] = random.choice(self._alike[draft[other]])
        elif change == "swap":
            draft[place], draft[other] = draft[other], draft[place]
        else:
            draft[place] = random.choice(self._fixed) if change == "fix" else 0

    def _is_allowed(self, draft: Array, moved: Array, seeds_only: bool) -> bool:
        places = np.flatnonzero(moved != draft)
        if not len(places) or not self._allowed[places, moved[places]].all():
            return False
        lost = draft[places][self._is_clocked[draft[places]]]
        if seeds_only:
            return not len(lost) and not self._is_clocked[moved[places]].any()
        cells = np.bincount(self._stages[moved], minlength=len(self._stages))
        return bool(cells[self._stages[lost]].all())

    def _count_lone(self, draft: Array) -> int:
        stages = self._stages[draft]
        has_company = (stages[self._touching] == stages[:, None]).any(axis=1)
        return int(np.count_nonzero(self._is_clocked[draft] & ~has_company))
