"""When each output stops showing power-up noise."""

from collections.abc import Callable

from qcacmm.analysis.zones import ZoneGraph
from qcacmm.cmm.schedule import z_delays
from qcacmm.cmm.spec import Design
from qcacmm.model.layout import Layout

_MOST_INPUTS_TIMES_CELLS = 100_000
"""Beyond this, following each input through the zones takes about as long as simulating them."""


def first_valid_cycles(layout: Layout, design: Design | None, zones: Callable[[], ZoneGraph]) -> dict[str, int]:
    """Return the first cycle in which each output answers to the inputs, by a memory's description or the clock zones.

    Memory cells are left out, as they are 0 from power-up. So are outputs that no input reaches. An output waits
    for its slowest input; in a large layout, only for its quickest.
    """
    if design:
        return dict(zip(design.spec.z_names, z_delays(design).tolist()))
    if not len(layout.inputs) or not len(layout.outputs):
        return {}
    graph = zones()
    if len(layout.inputs) * len(layout.cells) <= _MOST_INPUTS_TIMES_CELLS:
        return {name: max(cycles[-1], 0) for name, cycles in graph.latencies().items()}
    groups = zip(layout.output_names, graph.groups[layout.outputs].tolist())
    return {name: max(graph.from_inputs[group][1] // 4, 0) for name, group in groups if group in graph.from_inputs}
