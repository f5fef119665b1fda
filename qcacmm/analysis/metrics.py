"""The figures by which layouts are compared. docs/commands.md defines each."""

from dataclasses import dataclass

import numpy as np

from qcacmm.analysis.zones import ZoneGraph
from qcacmm.cmm.spec import find_design
from qcacmm.cmm.tile_sets import find_tile
from qcacmm.model.layout import Function, Layout

_NM2_PER_CM2 = 1e14
_BITS_PER_GIB = 8 * 2**30


@dataclass(frozen=True)
class Density:
    """The area of one neuron, and what follows from it."""

    neuron_nm2: float

    @property
    def neurons_per_cm2(self) -> float:
        return _NM2_PER_CM2 / self.neuron_nm2

    @property
    def gib_per_cm2(self) -> float:
        return self.neurons_per_cm2 / _BITS_PER_GIB


@dataclass(frozen=True, kw_only=True)
class Metrics:
    """`tile` counts one tile alone, and `whole` shares the whole layout's box among its neurons."""

    cells: int
    normal: int
    inputs: int
    outputs: int
    fixed: int
    layers: int
    pitch_nm: float
    width_nm: float
    height_nm: float
    latency_cycles: int | None
    neurons: int | None = None
    tile_sites: int | None = None
    tile: Density | None = None
    whole: Density | None = None

    @property
    def area_um2(self) -> float:
        return self.width_nm * self.height_nm / 1e6


def measure(layout: Layout, graph: ZoneGraph | None = None) -> Metrics:
    """Measure a layout. The latency is a generated memory's own; any other's is the longest that its zones imply."""
    design, counts = find_design(layout), np.bincount(layout.cells["function"], minlength=len(Function)).tolist()
    left, top, right, bottom = layout.box_nm
    neurons = sites = None
    if design:
        neurons, pitch, tile = design.spec.rows * design.spec.columns, design.spec.pitch_nm, find_tile(design)
        sites = tile.width * tile.height if tile else None
        latency: int | None = design.timing.latency
    else:
        graph = graph or ZoneGraph(layout)
        pitch, latency = graph.pitch_nm, max((cycles[-1] for cycles in graph.latencies().values()), default=None)
    return Metrics(
        cells=len(layout.cells),
        normal=counts[Function.NORMAL],
        inputs=counts[Function.INPUT],
        outputs=counts[Function.OUTPUT],
        fixed=counts[Function.FIXED],
        layers=int(np.count_nonzero(np.bincount(layout.cells["layer"]))),
        pitch_nm=pitch,
        width_nm=right - left,
        height_nm=bottom - top,
        latency_cycles=latency,
        neurons=neurons,
        tile_sites=sites,
        tile=Density(sites * pitch**2) if sites else None,
        whole=Density((right - left) * (bottom - top) / neurons) if neurons and len(layout.cells) else None,
    )
