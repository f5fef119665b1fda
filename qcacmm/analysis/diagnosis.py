"""Likely mistakes in a layout, found from its geometry alone."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qcacmm.analysis.zones import ZoneGraph
from qcacmm.engines.packing.placing import STRONG
from qcacmm.errors import counted
from qcacmm.model.cells import ZONES
from qcacmm.model.checks import Finding
from qcacmm.model.layout import Array, Function, Layout, Mode

_LONGEST_ZONE = 28
"""Cells. At QCADesigner's defaults a longer zone in a pipeline can latch a stray field before its signal arrives."""

_OVERLAP = 0.8
"""Cells overlap if their centres are closer than this share of their size. The rest allows for some displacement."""

_ALIGNED = 0.25
"""Cells are in line if they are off by less than this share of a cell or of the pitch."""

_SIDE_SHARE = 0.5
"""A neighbour at a cell's side has more than this share of its strongest coupling, and a diagonal one about 0.2."""

_SIDE_PITCHES = 1.2
"""A neighbour at a cell's side is nearer than this, and a diagonal one is 1.41 pitches away."""

_TURNED = 0.25
"""dx dy / (dx^2 + dy^2) from dot 2 to dot 0 is -0.5 in a standard cell, 0 at 45 degrees and 0.5 at 90."""


class _Mistake(NamedTuple):
    kind: str
    cell: int
    text: str


_Found = Iterator[_Mistake]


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
    findings = []
    for check in checks:
        findings += [Finding(mistake.kind, layout.site(mistake.cell), mistake.text) for mistake in check(graph)]
    return findings


def _pairs(graph: ZoneGraph, chosen: Array) -> Iterator[tuple[int, int]]:
    """Return the two cells of each coupling that is marked in `chosen`."""
    return zip(graph.owners[chosen].tolist(), graph.network.neighbours[chosen].tolist())


def _count_couplings(graph: ZoneGraph, chosen: Array) -> Array:
    """Return how many of each cell's couplings are marked in `chosen`."""
    return np.bincount(graph.owners[chosen], minlength=len(graph.zones))


def _zone_steps(graph: ZoneGraph) -> Array:
    """Return, for each coupling, by how many zones the neighbour follows the owner: 0 to 3."""
    return (graph.zones[graph.network.neighbours] - graph.zones[graph.owners]) % ZONES


def _overlaps(graph: ZoneGraph) -> _Found:
    reach_nm = _OVERLAP * graph.layout.cell_size_nm
    near = (abs(graph.offsets("x_nm")) < reach_nm) & (abs(graph.offsets("y_nm")) < reach_nm)
    same_layer = graph.offsets("layer") == 0
    once = graph.owners < graph.network.neighbours
    for cell, other in _pairs(graph, near & same_layer & once):
        yield _Mistake("overlap", cell, f"it overlaps the cell at {graph.layout.site(other)}")


def _broken_vias(graph: ZoneGraph) -> _Found:
    layout = graph.layout
    used_layers = np.unique(layout.cells["layer"]).tolist()
    for lower, upper in itertools.pairwise(used_layers):
        if upper == lower + 1:
            continue
        empty = f"layer {lower + 1} ({layout.layers[lower + 1]})"
        problem = f"{empty} is empty but still has height, so this cell barely reaches layer {upper}"
        for below, above in _stacked_cells(layout, lower, upper):
            drawn_as_via = (layout.cells["mode"][[below, above]] == Mode.VERTICAL).all()
            if drawn_as_via or not (_is_surely_driven(graph, below) and _is_surely_driven(graph, above)):
                yield _Mistake("broken via", below, problem)


def _stacked_cells(layout: Layout, lower: int, upper: int) -> Iterator[tuple[int, int]]:
    """Return each cell of the layer `lower` that has one of `upper` straight above it, with that one."""
    step_nm = _ALIGNED * layout.cell_size_nm
    places = np.rint(layout.cells["x_nm"] / step_nm) + 1j * np.rint(layout.cells["y_nm"] / step_nm)
    below = np.flatnonzero(layout.cells["layer"] == lower)
    above = np.flatnonzero(layout.cells["layer"] == upper)
    _, in_below, in_above = np.intersect1d(places[below], places[above], return_indices=True)
    return zip(below[in_below], above[in_above])


def _is_surely_driven(graph: ZoneGraph, cell: int) -> bool:
    path = graph.driven.get(graph.groups[cell])
    return path is not None and path.doubts == 0


def _flat_crossings(graph: ZoneGraph) -> _Found:
    """Find wires that cross on neighbouring layers. Stacked cells couple as strongly as those of one wire."""
    near_nm = _ALIGNED * graph.pitch_nm
    dx_nm = graph.offsets("x_nm")
    dy_nm = graph.offsets("y_nm")
    rise = graph.offsets("layer")
    in_wire = (rise == 0) & (graph.layout.cells["function"][graph.network.neighbours] != Function.FIXED)

    def runs_through(along_nm: Array, across_nm: Array) -> Array:
        """Mark the cells that have a neighbour on each side, along one axis of their layer."""
        beside = in_wire & (abs(across_nm) < near_nm) & (abs(abs(along_nm) - graph.pitch_nm) < near_nm)
        ahead = _count_couplings(graph, beside & (along_nm > 0))
        behind = _count_couplings(graph, beside & (along_nm < 0))
        return (ahead > 0) & (behind > 0)

    level = runs_through(dx_nm, dy_nm)
    upright = runs_through(dy_nm, dx_nm)
    only_level = level & ~upright
    only_upright = upright & ~level
    lower = graph.owners
    upper = graph.network.neighbours
    stacked = (rise == 1) & (abs(dx_nm) < near_nm) & (abs(dy_nm) < near_nm)
    crossed = (only_level[lower] & only_upright[upper]) | (only_upright[lower] & only_level[upper])
    # Zones that are two apart are never polarized together.
    together = _zone_steps(graph) != 2
    # Wires cross at one site. A gate's input that lies over two of its cells is meant to couple.
    is_covered = _count_couplings(graph, stacked) > 0
    at_side = in_wire & (np.hypot(dx_nm, dy_nm) < _SIDE_PITCHES * graph.pitch_nm)
    at_one_site = _count_couplings(graph, at_side & is_covered[upper]) == 0
    for cell, other in _pairs(graph, stacked & crossed & together & at_one_site[lower]):
        problem = f"a wire on layer {graph.layout.site(other).layer} passes directly over this one"
        yield _Mistake("flat crossing", cell, f"{problem}; put a layer between them")


def _free_groups(graph: ZoneGraph) -> Array:
    """Return the groups of cells that are neither inputs nor fixed."""
    names_its_group = graph.groups == np.arange(len(graph.groups))
    return np.flatnonzero((graph.zones >= 0) & names_its_group)


def _undriven(graph: ZoneGraph) -> _Found:
    lost = {group for group in _free_groups(graph).tolist() if group not in graph.driven}
    # What lies behind an undriven zone is undriven too, and would only repeat the finding. So the heads go first.
    reported: set[int] = set()
    for group in sorted(lost, key=lambda group: group in graph.targets):
        if group not in reported:
            cut_off = lost.intersection(graph.links.trace([group], within=lost)) - reported
            reported |= cut_off
            cells = counted(int(graph.sizes[list(cut_off)].sum()), "cell")
            yield _Mistake("undriven", group, f"no input or fixed cell reaches {cells} here in clock order")


def _skipped_zones(graph: ZoneGraph) -> _Found:
    zones = graph.zones
    both_free = (zones[graph.owners] >= 0) & (zones[graph.network.neighbours] >= 0)
    skipping = both_free & (graph.shares > _SIDE_SHARE) & (_zone_steps(graph) == 2)
    reported = set()
    for cell, other in _pairs(graph, skipping):
        before = graph.from_inputs.get(graph.groups[cell])
        after = graph.from_inputs.get(graph.groups[other])
        # Two such zones may also touch by chance, each with a sound path of its own.
        if not before or not after or after.doubts <= before.doubts or graph.groups[other] in reported:
            continue
        if not _is_bias_of(graph, other, cell):
            reported.add(graph.groups[other])
            problem = f"zone {zones[other]} follows zone {zones[cell]}, which lets go as it latches"
            yield _Mistake("skipped zone", other, problem)


def _is_bias_of(graph: ZoneGraph, cell: int, gate: int) -> bool:
    """Tell whether a cell is on the way from a fixed cell to a gate, two zones before it."""
    following = graph.links.sure_targets(graph.groups[cell])
    leads_there = any(graph.groups[gate] in graph.links.sure_targets(group) for group in following)
    return leads_there and _is_surely_driven(graph, cell)


def _long_zones(graph: ZoneGraph) -> _Found:
    groups = _free_groups(graph)
    groups = groups[graph.sizes[groups] > _LONGEST_ZONE]
    # A group's span is the number of cells from one corner of its box to the other, along the sides.
    spans = np.ones(len(graph.groups))
    for axis in "x_nm", "y_nm":
        places_nm = graph.layout.cells[axis]
        low_nm = places_nm.copy()
        high_nm = places_nm.copy()
        np.minimum.at(low_nm, graph.groups, places_nm)
        np.maximum.at(high_nm, graph.groups, places_nm)
        spans += (high_nm - low_nm) / graph.pitch_nm
    for group in groups[spans[groups].round() > _LONGEST_ZONE]:
        problem = f"this piece of zone {graph.zones[group]} spans {spans[group]:.0f} cells"
        yield _Mistake("long zone", group, f"{problem}; split it")


def _lone_cells(graph: ZoneGraph) -> _Found:
    """Find zones of one cell in the middle of a wire. As a gate's centre or a pin, one cell is common and works."""
    alone = (graph.sizes[graph.groups] == 1) & (graph.layout.cells["function"] == Function.NORMAL)
    in_wire = _count_couplings(graph, graph.shares > _SIDE_SHARE) == 2
    steps = _zone_steps(graph)
    wired = (graph.shares > STRONG) & (graph.zones[graph.network.neighbours] >= 0)
    fed = _count_couplings(graph, wired & (steps == ZONES - 1)) > 0
    feeds = _count_couplings(graph, wired & (steps == 1)) > 0
    for cell in np.flatnonzero(alone & in_wire & fed & feeds).tolist():
        problem = f"zone {graph.zones[cell]} has one cell here, which cannot hold a value by itself"
        yield _Mistake("one-cell zone", cell, problem)


def _lone_outputs(graph: ZoneGraph) -> _Found:
    """Find outputs that only a diagonal neighbour reaches, which lets go before they are read."""
    sides = _count_couplings(graph, graph.distances_nm() < _SIDE_PITCHES * graph.pitch_nm)
    for name, cell in zip(graph.layout.output_names, graph.layout.outputs.tolist()):
        if graph.sizes[graph.groups[cell]] == 1 and sides[cell] == 0:
            problem = f"{name} is alone in zone {graph.zones[cell]} with no cell at its side, so it stays weak"
            yield _Mistake("lone output", cell, f"{problem}; add a cell of that zone before it")


def _duplicate_labels(graph: ZoneGraph) -> _Found:
    for name, cell in graph.layout.pins.items():
        label = graph.layout.cells["label"][cell]
        if label and label != name:
            problem = f"another pin is labelled {label}; this one is a separate pin, called {name}"
            yield _Mistake("duplicate label", cell, problem)


def _turned_pins(graph: ZoneGraph) -> _Found:
    pins = graph.layout.cells[list(graph.layout.pins.values())]
    diagonals_nm = pins["dots_nm"][:, 0] - pins["dots_nm"][:, 2]
    dx_nm, dy_nm = diagonals_nm.T
    turned = (pins["dot_count"] == 4) & (dx_nm * dy_nm > _TURNED * (dx_nm * dx_nm + dy_nm * dy_nm))
    for (name, cell), is_turned in zip(graph.layout.pins.items(), turned):
        if is_turned:
            yield _Mistake("turned pin", cell, f"{name} is turned by 90 degrees, which inverts its logic value")


def _decimal_commas(graph: ZoneGraph) -> _Found:
    if graph.layout.decimal_commas and len(graph.zones):
        problem = "QCADesigner misreads this file wherever the decimal mark is a point"
        yield _Mistake("decimal commas", 0, f"{problem}; `qcacmm convert` rewrites it with points")
