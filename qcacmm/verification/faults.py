"""Points at the fault in a memory that has failed: the first neuron that went wrong, and the cells that were edited."""

from typing import NamedTuple

import numpy as np

from qcacmm.cmm import schedule
from qcacmm.cmm.generator import build
from qcacmm.cmm.spec import Design
from qcacmm.cmm.tile_sets import find_tile
from qcacmm.cmm.tiles import Tile
from qcacmm.model.cells import ZONES, Array, Function, Site, covering_cell, polarization_of
from qcacmm.model.checks import Report
from qcacmm.model.layout import Layout
from qcacmm.model.signals import VectorTable
from qcacmm.simulation.circuit import Circuit
from qcacmm.simulation.simulator import Simulator

_MOST_DIFFERENCES = 12
_MOST_LAYERS = 1024
_SAME_POLARIZATION = 0.01
_SAME_PLACE = 0.001
"""As a share of the pitch. A file's rounding stays below these two."""


class _Culprit(NamedTuple):
    """The neuron that first went wrong, and when."""

    row: int
    column: int
    cycle: int


def explain(circuit: Circuit, design: Design, report: Report) -> tuple[str, ...]:
    """Return remarks on a failed report."""
    tile = find_tile(design)
    blame = _blame(circuit, design, tile, report)
    if not tile:
        return blame, f"its cells are not compared: this version does not generate the tile {design.timing.tile}"
    edits = differences(circuit.layout, build(design.spec))
    if not edits:
        return blame, "its cells are as generated, so look at the settings"
    remarks = [blame, *edits[:_MOST_DIFFERENCES]]
    if len(edits) > _MOST_DIFFERENCES:
        remarks.append(f"... and {len(edits) - _MOST_DIFFERENCES} more cells differ")
    return tuple(remarks)


def _blame(circuit: Circuit, design: Design, tile: Tile | None, report: Report) -> str:
    """Return the remark on what first went wrong."""
    spec = design.spec
    first = report.mismatches[0]
    culprit = None
    if first.signal not in spec.z_names:
        row, column = divmod(spec.memory_names.index(first.signal), spec.columns)
        culprit = _Culprit(row, column, first.cycle)
    elif tile and report.traces.options:
        culprit = _trace_wire(circuit, design, tile, report)
    if not culprit:
        advice = "with no neuron found at fault; see its column's wires"
        return f"first wrong: {first.signal} in cycle {first.cycle}, {advice}"
    name = spec.memory_names[culprit.row * spec.columns + culprit.column]
    part = "memory" if name == first.signal else "readout"
    site = circuit.layout.site(circuit.layout.pins[name])
    place = f"row {culprit.row + 1}, column {culprit.column + 1}, at {site}"
    return f"first wrong: the {part} of neuron {name} ({place}) in cycle {culprit.cycle}"


def _trace_wire(circuit: Circuit, design: Design, tile: Tile, report: Report) -> _Culprit | None:
    """Run again with a probe on the sum wire below each row, and return the first neuron after which it is wrong."""
    first = report.mismatches[0]
    output = design.spec.z_names.index(first.signal)
    column = 0 if design.spec.tapped else output
    probes = _probes_below_rows(circuit.layout, design, tile, column)
    whole = report.testbench.table
    # Zones 2 and 3 are read in the cycle after their own.
    vectors = VectorTable(whole.names, whole.bits[: first.cycle + 2])
    traces = Simulator(circuit, options=report.traces.pace).record(vectors, probes=probes)

    slot = first.cycle - schedule.z_delays(design)[output]
    memory_to_answer = tile.answer_spot.time // ZONES - tile.memory_spot.time // ZONES
    first_row_cycle = slot + schedule.memory_delays(design)[column] + memory_to_answer
    for row, wanted in enumerate(schedule.partial_answers(design, vectors, slot, column)):
        cycle = first_row_cycle + row
        if cycle > first.cycle:
            break
        if str(row) not in probes or traces.bits[traces.rows[str(row)], cycle] != wanted:
            return _Culprit(row, column, cycle)
    return None


def _probes_below_rows(layout: Layout, design: Design, tile: Tile, column: int) -> dict[str, int]:
    """Return the last cell of each neuron's sum wire, under the number of its row. A missing cell is left out."""
    spec = design.spec
    answer = tile.answer_spot
    dx_nm = (answer.x - tile.memory_spot.x) * spec.pitch_nm
    dy_nm = (answer.y - tile.memory_spot.y) * spec.pitch_nm
    probes = {}
    for row, name in enumerate(spec.memory_names[column :: spec.columns]):
        memory = layout.site(layout.pins[name])
        cell = covering_cell(layout.cells, Site(memory.x_nm + dx_nm, memory.y_nm + dy_nm, answer.layer))
        if cell is not None:
            probes[str(row)] = cell
    return probes


def differences(layout: Layout, original: Layout) -> list[str]:
    """Describe how the cells of `layout` differ from those of `original`. Moving the whole layout is no difference."""
    dx_nm, dy_nm = shift_nm = _shift_nm(layout, original)
    pitch_nm = original.cell_pitch_nm
    keys = _site_keys(layout.cells, pitch_nm, shift_nm)
    original_keys = _site_keys(original.cells, pitch_nm, (0, 0))
    _, shared, originals = np.intersect1d(keys, original_keys, return_indices=True)

    remarks = []
    for index in np.setdiff1d(np.arange(len(original.cells)), originals):
        x_nm, y_nm, layer = original.site(index)
        remarks.append(f"the cell at {Site(x_nm + dx_nm, y_nm + dy_nm, layer)} is missing")
    for index in np.setdiff1d(np.arange(len(layout.cells)), shared):
        remarks.append(f"the cell at {layout.site(index)} is extra")
    for place, change in _changes(layout.cells[shared], original.cells[originals], pitch_nm, shift_nm):
        remarks.append(f"the cell at {layout.site(shared[place])} {change}")
    return remarks


def _shift_nm(layout: Layout, original: Layout) -> tuple[float, float]:
    """Return how far the typical pin has moved, in x and in y."""
    pins = layout.cells[[layout.pins[name] for name in original.pins]]
    original_pins = original.cells[list(original.pins.values())]
    dx_nm = np.median(pins["x_nm"] - original_pins["x_nm"])
    dy_nm = np.median(pins["y_nm"] - original_pins["y_nm"])
    return float(dx_nm), float(dy_nm)


def _site_keys(cells: Array, pitch_nm: float, shift_nm: tuple[float, float]) -> Array:
    """Return one number for each cell's nearest site. It is complex, so that it has room for any x and y."""
    dx_nm, dy_nm = shift_nm
    x = np.rint((cells["x_nm"] - dx_nm) / pitch_nm)
    y = np.rint((cells["y_nm"] - dy_nm) / pitch_nm)
    return x + 1j * (y * _MOST_LAYERS + cells["layer"])


def _changes(cells: Array, originals: Array, pitch_nm: float, shift_nm: tuple[float, float]) -> list[tuple[int, str]]:
    """Return the place of each cell that differs from the original in the same place, and how it does."""
    changes = []
    for place in np.flatnonzero(cells["function"] != originals["function"]).tolist():
        function = Function(cells["function"][place]).name.lower()
        original = Function(originals["function"][place]).name.lower()
        changes.append((place, f"is {function}, not {original}"))

    fixed = (cells["function"] == Function.FIXED) & (originals["function"] == Function.FIXED)
    for place in np.flatnonzero(~fixed & (cells["zone"] != originals["zone"])).tolist():
        changes.append((place, f"is in clock zone {cells['zone'][place]}, not {originals['zone'][place]}"))

    values = polarization_of(cells)
    original_values = polarization_of(originals)
    for place in np.flatnonzero(fixed & (abs(values - original_values) > _SAME_POLARIZATION)).tolist():
        changes.append((place, f"is fixed at {values[place]:+.2f}, not {original_values[place]:+.2f}"))

    errors_nm = abs(cells["dots_nm"] - originals["dots_nm"] - shift_nm)
    for place in np.flatnonzero((errors_nm > _SAME_PLACE * pitch_nm).any(axis=(1, 2))).tolist():
        changes.append((place, "is moved, turned or lacks a dot"))
    return changes
