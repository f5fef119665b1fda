"""When each output stops showing power-up noise."""

from collections.abc import Callable

from qcacmm.analysis.zones import ZoneGraph
from qcacmm.cmm.schedule import z_delays
from qcacmm.cmm.spec import Design
from qcacmm.model.layout import Layout


def first_valid_cycles(layout: Layout, design: Design | None, zones: Callable[[], ZoneGraph]) -> dict[str, int]:
    """Return the first cycle in which each output answers to the inputs, by a memory's description or the clock zones.

    Memory cells are left out, as they are 0 from power-up. So are outputs that no input reaches. An output waits
    for its slowest input.
    """
    if design:
        return dict(zip(design.spec.z_names, z_delays(design).tolist()))
    if not len(layout.inputs) or not len(layout.outputs):
        return {}
    return {name: max(cycles[-1], 0) for name, cycles in zones().latencies().items()}
