"""The columns of a comparison: each metric's key and title."""

from typing import Any, NamedTuple

from qcacmm.analysis.metrics import Metrics

_DIGITS = 10


class Column(NamedTuple):
    """`key` names it in JSON and CSV, and `field` in `Metrics` if that differs, or in its `density`.

    `kind` is int for a count, float for any other number, and str for text.
    """

    key: str
    title: str
    field: str = ""
    density: str = ""
    kind: type = float

    def read(self, metrics: Metrics) -> Any:
        owner = getattr(metrics, self.density) if self.density else metrics
        value = None if owner is None else getattr(owner, self.field or self.key)
        # The last digits of a float are the noise of its arithmetic, but a cost is a whole number of sixteenths.
        return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) and self.key != "cost" else value


# A new column goes last, since scripts may count those of the CSV.
COLUMNS = (
    Column("cells", "cells", kind=int),
    Column("normal_cells", "normal cells", "normal", kind=int),
    Column("inputs", "inputs", kind=int),
    Column("outputs", "outputs", kind=int),
    Column("fixed_cells", "fixed cells", "fixed", kind=int),
    Column("layers", "layers in use", kind=int),
    Column("pitch_nm", "pitch (nm)"),
    Column("width_nm", "width (nm)"),
    Column("height_nm", "height (nm)"),
    Column("area_um2", "area of the whole layout (um^2)"),
    Column("latency_cycles", "latency (cycles)"),
    Column("neurons", "neurons", kind=int),
    Column("tile_sites", "sites in a tile", kind=int),
    Column("tile_neuron_nm2", "area a neuron, tile alone (nm^2)", "neuron_nm2", "tile"),
    Column("tile_neurons_per_cm2", "neurons/cm^2, tile alone", "neurons_per_cm2", "tile"),
    Column("tile_gib_per_cm2", "GiB/cm^2, tile alone", "gib_per_cm2", "tile"),
    Column("layout_neuron_nm2", "area a neuron, whole layout (nm^2)", "neuron_nm2", "whole"),
    Column("layout_neurons_per_cm2", "neurons/cm^2, whole layout", "neurons_per_cm2", "whole"),
    Column("layout_gib_per_cm2", "GiB/cm^2, whole layout", "gib_per_cm2", "whole"),
    Column("latency_fractional_cycles", "latency to a quarter (cycles)"),
    Column("majority_gates", "majority gates", kind=int),
    Column("other_gates", "other gates", kind=int),
    Column("gate_kinds", "kinds of gate", kind=str),
    Column("inverters", "inverters", kind=int),
    Column("crossings", "crossings", kind=int),
    Column("crossing_kinds", "kinds of crossing", kind=str),
    Column("loops", "loops", kind=int),
    Column("cost", "cost (M^2 + I + C^2) T^2"),
    Column("energy_per_cycle_ev", "energy (eV a cycle)"),
    Column("energy_logic", "logic in the energy run", kind=str),
    Column("max_temperature_k", "highest temperature (K)"),
    Column("remarks", "remarks", kind=str),
    Column("clock_scheme", "clock scheme", kind=str),
    Column("clock_square_sites", "side of a clock square (sites)", kind=int),
    Column("other_clock_schemes", "other schemes that fit", kind=str),
    Column("zone_pieces", "pieces of zone", kind=int),
    Column("smallest_zone_cells", "smallest zone (cells)", kind=int),
    Column("smallest_zone_pieces", "pieces of that size", kind=int),
    Column("stacked_clock_sites", "sites with stacked clocks", kind=int),
    Column("fixed_cells_per_neuron", "fixed cells a neuron", "fixed_per_neuron"),
)


def describe_metrics(metrics: Metrics) -> dict[str, Any]:
    """Return the metrics under their keys, with None for those that do not apply."""
    return {column.key: column.read(metrics) for column in COLUMNS}
