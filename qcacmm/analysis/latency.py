"""A circuit's latency as papers give it: a quarter of a cycle for each clock zone that a signal passes."""

import numpy as np

from qcacmm.analysis.paths import Links
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.cmm.spec import Design
from qcacmm.model.cells import ZONES, Array


def fractional_latency(graph: ZoneGraph, design: Design | None, flow: Array | None) -> float | None:
    """Return the cycles on the longest of the surest, shortest paths from an input to an output, if there is any.

    `flow` is that of the layout's parts, if it is known.
    """
    layout = graph.layout
    if design:
        answers = [layout.pins[name] for name in design.spec.z_names if name in layout.pins]
        zones = layout.cells["zone"][answers].tolist()
        return design.timing.latency + (max(zones) + 1) / ZONES if zones else None
    entries = graph.entries()
    links = graph.links if flow is None else _confirmed(graph, flow)
    found = links.trace_each([entry.cells for entry in entries], graph.groups[layout.outputs])
    counts = []
    for to_output in zip(*found):
        paths = [(entry.zone, path) for entry, path in zip(entries, to_output) if path]
        fewest = min((path.doubts for _, path in paths), default=0)
        # A path starts at zone 3's latch, and the wait for the zone that an input enters is no latency.
        counts += [path.quarters - (zone + 1) % ZONES + 1 for zone, path in paths if path.doubts == fewest]
    return max(counts) / ZONES if counts else None


def _confirmed(graph: ZoneGraph, flow: Array) -> Links:
    """Return the graph's links, with no doubt about those that carry a signal, as across a coplanar crossing."""
    links = graph.links
    shape = len(graph.groups), len(graph.groups)
    used = np.ravel_multi_index(tuple(graph.groups[flow].T), shape)
    is_used = np.isin(np.ravel_multi_index((links.sources, links.targets), shape), used)
    return Links(links.sources, links.targets, np.where(is_used, 0, links.doubts), links.quarters)
