"""Points at the fault in a memory that has failed: the first neuron that went wrong, and the cells that were edited."""

from typing import NamedTuple

from qcacmm.analysis.changes import Change, find_changes, list_changes
from qcacmm.cmm import schedule
from qcacmm.cmm.generator import build
from qcacmm.cmm.spec import Design
from qcacmm.cmm.tile_sets import find_style, find_tile
from qcacmm.cmm.tiles import Tile
from qcacmm.model.cells import ZONES, Site, covering_cell
from qcacmm.model.checks import Report
from qcacmm.model.layout import Layout
from qcacmm.model.signals import VectorTable
from qcacmm.simulation.circuit import Circuit
from qcacmm.simulation.simulator import Simulator


class _Culprit(NamedTuple):
    """The neuron that first went wrong, and when."""

    row: int
    column: int
    cycle: int


def explain(circuit: Circuit, design: Design, report: Report) -> tuple[str, ...]:
    """Return remarks on a failed report."""
    blame = _blame(circuit, design, find_tile(design), report)
    changes = changes_since_generated(circuit.layout, design)
    if changes is None:
        return blame, f"its cells are not compared, since its tile {design.timing.tile} is none of this version's"
    if not changes:
        return blame, "its cells are as generated, so look at the settings"
    return blame, *list_changes(changes)


def changes_since_generated(layout: Layout, design: Design) -> list[Change] | None:
    """Return how a memory differs from a fresh one, or None if this version does not generate its tile."""
    style = find_style(design)
    return find_changes(layout, build(design.spec, style)) if style else None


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
    first_memory_cycle = slot + schedule.memory_delays(design)[column]
    first_memory = tile.variant(0, column).memory_spot
    for row, wanted in enumerate(schedule.partial_answers(design, vectors, slot, column)):
        memory_to_answer = tile.variant(row, column).answer_spot.time // ZONES - first_memory.time // ZONES
        # The sum wire crosses a tile in one cycle.
        cycle = first_memory_cycle + memory_to_answer + row // tile.rows
        if cycle > first.cycle:
            break
        if str(row) not in probes or traces.bits[traces.rows[str(row)], cycle] != wanted:
            return _Culprit(row, column, cycle)
    return None


def _probes_below_rows(layout: Layout, design: Design, tile: Tile, column: int) -> dict[str, int]:
    """Return the last cell of each neuron's sum wire, under the number of its row. A missing cell is left out."""
    spec = design.spec
    probes = {}
    for row, name in enumerate(spec.memory_names[column :: spec.columns]):
        neuron = tile.variant(row, column)
        answer = neuron.answer_spot
        dx_nm = (answer.x - neuron.memory_spot.x) * spec.pitch_nm
        dy_nm = (answer.y - neuron.memory_spot.y) * spec.pitch_nm
        memory = layout.site(layout.pins[name])
        cell = covering_cell(layout.cells, Site(memory.x_nm + dx_nm, memory.y_nm + dy_nm, answer.layer))
        if cell is not None:
            probes[str(row)] = cell
    return probes
