"""Likely mistakes in a layout, found from its geometry alone."""

import itertools
from collections.abc import Iterator

import numpy as np

from qcacmm.analysis.zones import ZoneGraph
from qcacmm.engines.packing.placing import STRONG
from qcacmm.errors import counted
from qcacmm.model.checks import Finding
from qcacmm.model.layout import Array, Function, Layout, Mode

_LONGEST_ZONE = 28
"""Cells. At QCADesigner's defaults a longer zone in a pipeline can latch a stray field before its signal arrives."""


def diagnose(layout: Layout, graph: ZoneGraph | None = None) -> list[Finding]:
    """Return what looks wrong. These are hints: only a simulation says whether a circuit works."""
    graph = graph or ZoneGraph(layout)
    checks = (
        _overlaps,
        _broken_vias,
        _flat_crossings,
        _undriven,
        _skipped_zones,
        _long_zones,
        _lone_cells,
        _lone_outputs,
        _duplicate_labels,
        _turned_pins,
        _decimal_commas,
    )
    return [Finding(kind, layout.site(cell), text) for check in checks for kind, cell, text in check(graph)]


_Found = Iterator[tuple[str, int, str]]


def _pairs(graph: ZoneGraph, chosen: Array) -> Iterator[tuple[int, int]]:
    return zip(graph.owners[chosen].tolist(), graph.network.neighbours[chosen].tolist())


def _overlaps(graph: ZoneGraph) -> _Found:
    reach = 0.8 * graph.layout.cell_size_nm
    near = (abs(graph.offsets("x_nm")) < reach) & (abs(graph.offsets("y_nm")) < reach) & (graph.offsets("layer") == 0)
    for cell, other in _pairs(graph, near & (graph.owners < graph.network.neighbours)):
        yield "overlap", cell, f"it overlaps the cell at {graph.layout.site(other)}"


def _broken_vias(graph: ZoneGraph) -> _Found:
    layout, reach = graph.layout, graph.layout.cell_size_nm / 4
    used = np.unique(layout.cells["layer"]).tolist()
    for lower, upper in itertools.pairwise(used):
        if upper == lower + 1:
            continue
        below, above = (np.flatnonzero(layout.cells["layer"] == layer) for layer in (lower, upper))
        places = [
            np.rint(layout.cells["x_nm"][some] / reach) + 1j * np.rint(layout.cells["y_nm"][some] / reach)
            for some in (below, above)
        ]
        _, low, high = np.intersect1d(*places, return_indices=True)
        for pair in zip(below[low], above[high]):
            marked = (layout.cells["mode"][list(pair)] == Mode.VERTICAL).all()
            if marked or any(graph.driven.get(graph.groups[cell], (1,))[0] for cell in pair):
                empty = f"layer {lower + 1} ({layout.layers[lower + 1]})"
                yield (
                    "broken via",
                    pair[0],
                    f"{empty} is empty but still has height, so this cell barely reaches layer {upper}",
                )


def _flat_crossings(graph: ZoneGraph) -> _Found:
    """Find wires that cross on neighbouring layers. Stacked cells couple as strongly as those of one wire."""
    near = graph.pitch_nm / 4
    dx = graph.offsets("x_nm")
    dy = graph.offsets("y_nm")
    rise = graph.offsets("layer")

    def runs_through(along: Array, across: Array) -> Array:
        """Mark the cells that have a neighbour on each side, along one axis of their layer."""
        beside = (rise == 0) & (abs(across) < near) & (abs(abs(along) - graph.pitch_nm) < near)
        sides = [np.bincount(graph.owners[beside & (sign * along > 0)], minlength=len(graph.zones)) for sign in (1, -1)]
        return (sides[0] > 0) & (sides[1] > 0)

    level = runs_through(dx, dy)
    upright = runs_through(dy, dx)
    only_level = level & ~upright
    only_upright = upright & ~level
    lower = graph.owners
    upper = graph.network.neighbours
    stacked = (rise == 1) & (abs(dx) < near) & (abs(dy) < near)
    crossed = (only_level[lower] & only_upright[upper]) | (only_upright[lower] & only_level[upper])
    # Zones that are two apart are never polarized together.
    together = (graph.zones[lower] - graph.zones[upper]) % 4 != 2
    for cell, other in _pairs(graph, stacked & crossed & together):
        layer = graph.layout.site(other).layer
        yield "flat crossing", cell, f"a wire on layer {layer} passes directly over this one; put a layer between them"


def _free_groups(graph: ZoneGraph) -> Array:
    return np.flatnonzero((graph.zones >= 0) & (graph.groups == np.arange(len(graph.groups))))


def _undriven(graph: ZoneGraph) -> _Found:
    lost = {group for group in _free_groups(graph).tolist() if group not in graph.driven}
    # What lies behind an undriven zone is undriven too, and would only repeat the finding.
    behind = set[int]()
    for group in sorted(lost, key=lambda group: group in graph.targets):
        if group not in behind:
            cut_off = lost.intersection(graph.trace([group], within=lost)) - behind
            behind |= cut_off
            cells = counted(int(graph.sizes[list(cut_off)].sum()), "cell")
            yield "undriven", group, f"no input or fixed cell reaches {cells} here in clock order"


def _skipped_zones(graph: ZoneGraph) -> _Found:
    zones, others = graph.zones, graph.network.neighbours
    free = (zones[graph.owners] >= 0) & (zones[others] >= 0)
    touching = free & (graph.shares > 0.5) & ((zones[others] - zones[graph.owners]) % 4 == 2)
    said = set()
    for cell, other in _pairs(graph, touching):
        before, after = graph.from_inputs.get(graph.groups[cell]), graph.from_inputs.get(graph.groups[other])
        if before and after and after[0] > before[0] and graph.groups[other] not in said:
            said.add(graph.groups[other])
            yield "skipped zone", other, f"zone {zones[other]} follows zone {zones[cell]}, which lets go as it latches"


def _long_zones(graph: ZoneGraph) -> _Found:
    groups = _free_groups(graph)
    groups = groups[graph.sizes[groups] > _LONGEST_ZONE]
    spans = np.ones(len(graph.groups))
    for axis in "x_nm", "y_nm":
        values = graph.layout.cells[axis]
        low, high = values.copy(), values.copy()
        np.minimum.at(low, graph.groups, values)
        np.maximum.at(high, graph.groups, values)
        spans += (high - low) / graph.pitch_nm
    for group in groups[spans[groups].round() > _LONGEST_ZONE]:
        yield "long zone", group, f"this piece of zone {graph.zones[group]} spans {spans[group]:.0f} cells; split it"


def _lone_cells(graph: ZoneGraph) -> _Found:
    """Find zones of one cell in the middle of a wire. As a gate's centre or a pin, one cell is common and works."""
    sides = np.bincount(graph.owners[graph.shares > 0.5], minlength=len(graph.zones))
    behind = (graph.zones[graph.owners] - graph.zones[graph.network.neighbours]) % 4
    wired = (graph.shares > STRONG) & (graph.zones[graph.network.neighbours] >= 0)
    fed, feeds = (np.bincount(graph.owners[wired & (behind == step)], minlength=len(sides)) > 0 for step in (1, 3))
    lone = (graph.sizes[graph.groups] == 1) & (graph.layout.cells["function"] == Function.NORMAL) & (sides == 2)
    for cell in np.flatnonzero(lone & fed & feeds).tolist():
        yield "one-cell zone", cell, f"zone {graph.zones[cell]} has one cell here, which cannot hold a value by itself"


def _lone_outputs(graph: ZoneGraph) -> _Found:
    """Find outputs that only a diagonal neighbour reaches, which lets go before they are read."""
    distances = np.hypot(graph.offsets("x_nm"), graph.offsets("y_nm"))
    supported = np.zeros(len(graph.zones), bool)
    supported[graph.owners[distances < 1.2 * graph.pitch_nm]] = True
    for name, cell in zip(graph.layout.output_names, graph.layout.outputs.tolist()):
        if graph.sizes[graph.groups[cell]] == 1 and not supported[cell]:
            problem = f"{name} is alone in zone {graph.zones[cell]} with no cell at its side, so it stays weak"
            yield "lone output", cell, f"{problem}; add a cell of that zone before it"


def _duplicate_labels(graph: ZoneGraph) -> _Found:
    for name, cell in graph.layout.pins.items():
        if (label := graph.layout.cells["label"][cell]) not in ("", name):
            yield "duplicate label", cell, f"another pin is labelled {label}; this one is a separate pin, called {name}"


def _turned_pins(graph: ZoneGraph) -> _Found:
    pins = graph.layout.cells[list(graph.layout.pins.values())]
    dx, dy = (pins["dots_nm"][:, 0] - pins["dots_nm"][:, 2]).T
    turned = (pins["dot_count"] == 4) & (dx * dy > 0.25 * (dx * dx + dy * dy))
    for (name, cell), is_turned in zip(graph.layout.pins.items(), turned):
        if is_turned:
            yield "turned pin", cell, f"{name} is turned by 90 degrees, which inverts its logic value"


def _decimal_commas(graph: ZoneGraph) -> _Found:
    if graph.layout.decimal_commas and len(graph.zones):
        problem = "QCADesigner misreads this file wherever the decimal mark is a point"
        yield "decimal commas", 0, f"{problem}; `qcacmm convert` rewrites it with points"
