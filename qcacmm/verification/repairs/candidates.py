"""Ranks the edits of one cell by how likely each is to undo a fault. Nothing is simulated."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from qcacmm.analysis.nearby import NO_CELL
from qcacmm.analysis.paths import Links
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.model.cells import ZONES, Array, Function, Site
from qcacmm.verification.repairs import edits
from qcacmm.verification.repairs.edits import Edit
from qcacmm.verification.repairs.oddness import Oddness
from qcacmm.verification.repairs.surroundings import (
    NOTHING,
    OPPOSITES,
    STATE,
    STEPS,
    TURNED,
    UPRIGHT,
    Surroundings,
    is_clocked,
)

# How likely each kind of edit is, in the units of oddness and fitted with its weights.
_ADDING = 1.8
_ADDING_FIXED = -0.7
_REZONING = -0.7
_TURNING = -0.3
_A_DOUBTFUL_LINK = -1.6

# These are estimates. A fixed cell's sign never looks odd, so where there are few of them, each gets an early trial.
_REMOVING = -2.0
_FLIPPING = 3.0
_A_NEIGHBOUR_IN_LINE = 3.0

_MOST_DOUBTS = 3
"""A cell that needs this many doubtful links to reach an output counts as not reaching it."""

_MOST_TRACED_OUTPUTS = 4
_MOST_ODD_CELLS = 400
"""Edits are sought around the oddest cells, which bounds the work on a large layout."""

_IN_LINE = 0.02
"""A neighbour is in line if it is off by less than this share of the pitch."""


class Candidate(NamedTuple):
    """A higher `promise` is better. It is the oddness that the edit takes away, and how likely such an edit is.

    A `blind` edit is worth a trial, but nothing in the look of the layout speaks for it.
    """

    promise: float
    edit: Edit
    blind: bool = False


def _count_doubts(graph: ZoneGraph, outputs: Sequence[str]) -> Array:
    """Return how many doubtful links lie between each cell and the outputs, on average. The last is for NO_CELL."""
    links = graph.links
    order = np.argsort(links.targets, kind="stable")
    upstream = Links(links.targets[order], links.sources[order], links.doubts[order], links.quarters[order])
    counts = []
    for name in outputs[:_MOST_TRACED_OUTPUTS]:
        doubts = np.full(len(graph.groups), _MOST_DOUBTS)
        paths = upstream.trace([graph.groups[graph.layout.pins[name]]])
        doubts[list(paths)] = [min(path.doubts, _MOST_DOUBTS) for path in paths.values()]
        counts.append(doubts[graph.groups])
    return np.append(np.mean(counts, axis=0), _MOST_DOUBTS)


def _best_first(promises: Array, make: Callable[[int], Edit], blind: bool = False) -> Iterator[Candidate]:
    """Make each edit only when it is asked for. Few are."""
    for place in np.argsort(-promises, kind="stable").tolist():
        yield Candidate(float(promises[place]), make(place), blind)


_Runs = Iterator[Iterator[Candidate]]
"""Several runs of candidates, each of them best first."""


class Ranking:
    """The edits of a layout on which some outputs fail."""

    def __init__(self, graph: ZoneGraph, failed_outputs: Sequence[str]) -> None:
        self._layout = graph.layout
        self._near = Surroundings(graph)
        self._oddness = Oddness(self._near.views)
        self._doubts = _count_doubts(graph, failed_outputs)
        suspicion = self._oddness.of_cells + _A_DOUBTFUL_LINK * self._doubts
        self._cells = np.sort(np.argsort(-suspicion[:-1], kind="stable")[:_MOST_ODD_CELLS])
        self._tilts = [UPRIGHT, TURNED] if (self._near.states["tilt"] == TURNED).any() else [UPRIGHT]

    def candidates(self) -> Iterator[Candidate]:
        """Yield the edits, the most promising first."""
        runs = chain(self._additions(), self._rezonings(), self._turns(), self._others(), self._moves())
        return heapq.merge(*runs, key=lambda candidate: -candidate.promise)

    def suspicion(self, sites: Sequence[Site]) -> Array:
        """Return a score for each site, which is high if the cells around it are odd and reach a failed output."""
        x_nm, y_nm, layers = map(np.array, zip(*sites))
        points_nm = x_nm + 1j * y_nm
        cells = self._near.finder.find(points_nm, layers)
        neighbours = self._near.around(points_nm, layers)
        oddness = self._oddness.of_cells[np.column_stack([neighbours, cells])].max(axis=1)
        return oddness + self._relevance(cells, neighbours)

    def _promises(self, cells: Array, neighbours: Array, states: Array) -> Array:
        """Return the worth of giving new states to some sites, which have those `cells` and `neighbours`."""
        near = self._near
        oddness = self._oddness
        gains = oddness.of_cells[cells] - oddness.of_views(np.column_stack([near.states[neighbours], states]))
        # Each neighbour sees the new state in the opposite place of its own view.
        sites, places = np.nonzero(neighbours != NO_CELL)
        onlookers = neighbours[sites, places]
        views = near.views[onlookers]
        views[np.arange(len(views)), OPPOSITES[places]] = states[sites]
        np.add.at(gains, sites, oddness.of_cells[onlookers] - oddness.of_views(views))
        return gains + self._relevance(cells, neighbours)

    def _relevance(self, cells: Array, neighbours: Array) -> Array:
        return _A_DOUBTFUL_LINK * self._doubts[np.column_stack([neighbours, cells])].min(axis=1)

    def _altering(self, cells: Array, states: Array, odds: float, make: Callable[..., Edit], *how: int) -> _Runs:
        promises = odds + self._promises(cells, self._near.neighbours[cells], states)
        yield _best_first(promises, lambda place: make(self._layout, int(cells[place]), *how))

    def _additions(self) -> _Runs:
        points_nm, layers = self._near.free_sites(self._cells)
        sites = [Site(point.real, point.imag, layer) for point, layer in zip(points_nm.tolist(), layers.tolist())]
        neighbours = self._near.around(points_nm, layers)

        def adding(state: tuple[int, int, int], odds: float, make: Callable[..., Edit], *how: int) -> _Runs:
            states = np.full(len(sites), np.array(state, STATE))
            promises = odds + self._promises(np.full(len(sites), NO_CELL), neighbours, states)
            yield _best_first(promises, lambda place: make(self._layout, sites[place], *how))

        for tilt in self._tilts:
            for zone in range(ZONES):
                yield from adding((Function.NORMAL, zone, tilt), _ADDING, edits.add, zone, tilt == TURNED)
        for polarization in -1, 1:
            yield from adding((Function.FIXED, 0, UPRIGHT), _ADDING_FIXED, edits.add_fixed, polarization)

    def _rezonings(self) -> _Runs:
        now = self._near.states[self._cells]
        for zone in range(ZONES):
            chosen = is_clocked(now) & (now["zone"] != zone)
            states = now[chosen]
            states["zone"] = zone
            yield from self._altering(self._cells[chosen], states, _REZONING, edits.rezone, zone)

    def _turns(self) -> _Runs:
        now = self._near.states[self._cells]
        for tilt in self._tilts:
            chosen = now["tilt"] != tilt
            states = now[chosen]
            states["tilt"] = tilt
            yield from self._altering(self._cells[chosen], states, _TURNING, edits.turn, tilt == TURNED)

    def _others(self) -> _Runs:
        """Remove a cell that is no pin, or change the sign of a fixed one."""
        functions = self._layout.cells["function"]
        spare = self._cells[np.isin(functions[self._cells], (Function.NORMAL, Function.FIXED))]
        yield from self._altering(spare, np.full(len(spare), NOTHING), _REMOVING, edits.remove)
        fixed = np.flatnonzero(functions == Function.FIXED)
        promises = _FLIPPING - np.log(1 + len(fixed)) + self._relevance(fixed, self._near.neighbours[fixed])
        yield _best_first(promises, lambda place: edits.flip(self._layout, int(fixed[place])), blind=True)

    def _moves(self) -> _Runs:
        """Move a cell into line with a neighbour. The more neighbours agree on the place, the better."""
        near = self._near
        slack_nm = _IN_LINE * near.pitch_nm
        # By each neighbour's reckoning, the cell should move this far.
        shifts_nm = near.centres_nm[near.neighbours] - STEPS * near.pitch_nm - near.centres_nm[:, None]
        shifts_nm[near.neighbours == NO_CELL] = np.nan
        cells, places = np.nonzero(abs(shifts_nm) > slack_nm)
        wanted_nm = shifts_nm[cells, places]
        agreeing = abs(shifts_nm[cells] - wanted_nm[:, None]) <= slack_nm
        in_line = abs(shifts_nm[cells]) <= slack_nm
        votes = agreeing.sum(axis=1) - in_line.sum(axis=1)
        promises = _A_NEIGHBOUR_IN_LINE * votes + self._relevance(cells, near.neighbours[cells])
        # Neighbours that agree make one edit.
        first = np.flatnonzero(agreeing.argmax(axis=1) == places)
        yield _best_first(
            promises[first], lambda place: edits.move(self._layout, int(cells[first[place]]), wanted_nm[first[place]])
        )
