"""The surest paths through a graph of clock zones, and how long they take."""

import heapq
from collections.abc import Container, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qcacmm.model.layout import Array

_DOUBT = 1 << 32
"""A path's cost counts its doubts in this unit and its quarter cycles in ones, so that the surest is the cheapest."""

_UNREACHED = np.iinfo(np.int64).max

_MOST_COSTS = 1 << 24
"""Searches run together as far as their costs fit into this many numbers, which take 128 MB."""


class Path(NamedTuple):
    """Paths compare as their fields do: first by their doubtful links, and then by the quarter cycles they take."""

    doubts: int
    quarters: int


class _Edges:
    """Links between nodes, sorted by the node that they leave."""

    def __init__(self, nodes: int, sources: Array, targets: Array, costs: Array) -> None:
        self._nodes = nodes
        self._starts = np.searchsorted(sources, np.arange(nodes))
        self._counts = np.bincount(sources, minlength=nodes)
        self._steps = targets - sources
        self._costs = costs

    def relax(self, costs: Array, places: Array) -> Array:
        """Follow each edge from `places`, lower `costs` where that is cheaper, and return the places that changed.

        A place is an index into `costs`, which has the nodes of one search after those of another.
        """
        nodes = places % self._nodes
        counts = self._counts[nodes]
        origins = places.repeat(counts)
        # Each node's edges lie together: count through them from its first.
        offsets = self._starts[nodes] - (counts.cumsum() - counts)
        edges = offsets.repeat(counts) + np.arange(len(origins))
        ends = origins + self._steps[edges]
        offers = costs[origins] + self._costs[edges]
        cheaper = offers < costs[ends]
        np.minimum.at(costs, ends[cheaper], offers[cheaper])
        return distinct(ends[cheaper])


def distinct(places: Array) -> Array:
    """Return each value once. `np.unique` hashes them, which takes several times as long."""
    ordered = np.sort(places)
    first = np.ones(len(ordered), bool)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first]


class Links:
    """Which group of cells can drive which. Each array has an entry for each link, and `sources` is sorted."""

    def __init__(self, sources: Array, targets: Array, doubts: Array, quarters: Array) -> None:
        self.sources = sources
        self.targets = targets
        self.doubts = doubts
        self.quarters = quarters

    @cached_property
    def _by_source(self) -> dict[int, list[tuple[int, int, int]]]:
        links: dict[int, list[tuple[int, int, int]]] = {}
        rest = zip(self.targets.tolist(), self.doubts.tolist(), self.quarters.tolist())
        for source, link in zip(self.sources.tolist(), rest):
            links.setdefault(source, []).append(link)
        return links

    def sure_targets(self, source: int) -> list[int]:
        """Return the groups that one drives without a doubt."""
        return [target for target, doubts, _ in self._by_source.get(source, ()) if not doubts]

    def trace(self, starts: Iterable[int], within: Container[int] | None = None) -> dict[int, Path]:
        """Return the surest path from any of `starts` to each group that they reach. This is Dijkstra's search."""
        queue = sorted((0, 0, int(group)) for group in starts)
        reached: dict[int, Path] = {}
        while queue:
            doubts, quarters, group = heapq.heappop(queue)
            if group in reached:
                continue
            reached[group] = Path(doubts, quarters)
            for target, more_doubts, more_quarters in self._by_source.get(group, ()):
                if target not in reached and (within is None or target in within):
                    heapq.heappush(queue, (doubts + more_doubts, quarters + more_quarters, target))
        return reached

    def trace_each(self, searches: Sequence[Sequence[int]], ends: Array) -> list[list[Path | None]]:
        """Return what `trace` finds at `ends`, from each list of starts in `searches`. They all advance together."""
        if not searches:
            return []
        groups = distinct(np.concatenate([self.sources, self.targets, ends, *searches]))
        sources = groups.searchsorted(self.sources)
        targets = groups.searchsorted(self.targets)
        prices = self.doubts * _DOUBT + self.quarters
        is_sure = self.doubts == 0
        sure = _Edges(len(groups), sources[is_sure], targets[is_sure], prices[is_sure])
        doubtful = _Edges(len(groups), sources[~is_sure], targets[~is_sure], prices[~is_sure])
        size = max(_MOST_COSTS // len(groups), 1)
        paths = []
        for first in range(0, len(searches), size):
            batch = searches[first : first + size]
            costs = np.full((len(batch), len(groups)), _UNREACHED)
            for own_costs, starts in zip(costs, batch):
                own_costs[groups.searchsorted(starts)] = 0
            _spread(costs.ravel(), sure, doubtful)
            for end_costs in costs[:, groups.searchsorted(ends)].tolist():
                paths.append([None if cost == _UNREACHED else Path(*divmod(cost, _DOUBT)) for cost in end_costs])
        return paths


def _spread(costs: Array, sure: _Edges, doubtful: _Edges) -> None:
    """Lower each cost to that of the cheapest path: first along paths without a doubt, then with one, and so on."""
    waiting = np.flatnonzero(costs == 0)
    doubts = 0
    while len(waiting):
        waiting_doubts = costs[waiting] // _DOUBT
        front = waiting[waiting_doubts == doubts]
        visited = [front]
        while len(front):
            front = sure.relax(costs, front)
            visited.append(front)
        beyond = doubtful.relax(costs, distinct(np.concatenate(visited)))
        waiting = distinct(np.concatenate([waiting[waiting_doubts > doubts], beyond]))
        doubts += 1
