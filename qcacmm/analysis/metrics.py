"""The figures by which layouts are compared. docs/commands.md defines each."""

from dataclasses import dataclass, field, replace

import numpy as np

from qcacmm.analysis.zones import ZoneGraph
from qcacmm.cmm.spec import Design, find_design
from qcacmm.cmm.tile_sets import find_tile
from qcacmm.model.layout import Function, Layout

_NM2_PER_UM2 = 1e6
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
    """`tile` counts one tile alone, and `whole` shares the whole layout's box among its neurons.

    `gate_kinds` and `crossing_kinds` give a count by name. `remarks` say why a figure is missing, or
    what to know of it.
    """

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
    latency_fractional_cycles: float | None = None
    majority_gates: int | None = None
    other_gates: int | None = None
    gate_kinds: dict[str, int] | None = field(default=None, hash=False)
    inverters: int | None = None
    crossings: int | None = None
    crossing_kinds: dict[str, int] | None = field(default=None, hash=False)
    loops: int | None = None
    energy_per_cycle_ev: float | None = None
    energy_logic: str | None = None
    max_temperature_k: float | None = None
    clock_scheme: str | None = None
    clock_square_sites: int | None = None
    other_clock_schemes: str | None = None
    zone_pieces: int | None = None
    smallest_zone_cells: int | None = None
    smallest_zone_pieces: int | None = None
    stacked_clock_sites: int | None = None
    remarks: tuple[str, ...] = ()

    @property
    def area_um2(self) -> float:
        return self.width_nm * self.height_nm / _NM2_PER_UM2

    @property
    def fixed_per_neuron(self) -> float | None:
        return self.fixed / self.neurons if self.neurons else None

    @property
    def cost(self) -> float | None:
        return usual_cost(self.majority_gates, self.inverters, self.crossings, self.latency_fractional_cycles)


def usual_cost(gates: int | None, inverters: int | None, crossings: int | None, cycles: float | None) -> float | None:
    """Return (M^2 + I + C^2) T^2, if all its terms are known."""
    if gates is None or inverters is None or crossings is None or cycles is None:
        return None
    return float((gates**2 + inverters + crossings**2) * cycles**2)


def measure(layout: Layout, graph: ZoneGraph | None = None) -> Metrics:
    """Measure the size and the latency, which is quick.

    The latency is a generated memory's own; any other's is the longest that its zones imply.
    """
    design = find_design(layout)
    if design:
        pitch_nm = design.spec.pitch_nm
        latency_cycles: int | None = design.timing.latency
    else:
        graph = graph or ZoneGraph(layout)
        pitch_nm = graph.pitch_nm
        latency_cycles = max((cycles[-1] for cycles in graph.latencies().values()), default=None)
    counts = np.bincount(layout.cells["function"], minlength=len(Function)).tolist()
    left_nm, top_nm, right_nm, bottom_nm = layout.box_nm
    metrics = Metrics(
        cells=len(layout.cells),
        normal=counts[Function.NORMAL],
        inputs=counts[Function.INPUT],
        outputs=counts[Function.OUTPUT],
        fixed=counts[Function.FIXED],
        layers=int(np.count_nonzero(np.bincount(layout.cells["layer"]))),
        pitch_nm=pitch_nm,
        width_nm=right_nm - left_nm,
        height_nm=bottom_nm - top_nm,
        latency_cycles=latency_cycles,
    )
    return _with_densities(metrics, design) if design else metrics


def _with_densities(metrics: Metrics, design: Design) -> Metrics:
    neurons = design.spec.neurons
    metrics = replace(metrics, neurons=neurons)
    if metrics.cells:
        metrics = replace(metrics, whole=Density(metrics.width_nm * metrics.height_nm / neurons))
    # A description may name a tile that this release does not have.
    tile = find_tile(design)
    if tile:
        sites = tile.neuron_width * tile.neuron_height
        metrics = replace(metrics, tile_sites=sites, tile=Density(sites * metrics.pitch_nm**2))
    return metrics
