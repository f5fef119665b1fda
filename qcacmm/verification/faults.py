"""Points at the fault in a memory that has failed: the first neuron that went wrong, and the cells that were edited."""

import numpy as np

from qcacmm.cmm import schedule
from qcacmm.cmm.generator import build
from qcacmm.cmm.spec import Design
from qcacmm.cmm.tiles import choose_tile
from qcacmm.errors import QcacmmError
from qcacmm.model.checks import Report
from qcacmm.model.layout import Array, Function, Layout, Site, polarization_of
from qcacmm.model.signals import VectorTable
from qcacmm.simulation.circuit import Circuit
from qcacmm.simulation.simulator import Simulator

_MOST_DIFFERENCES = 12


def explain(circuit: Circuit, design: Design, report: Report) -> tuple[str, ...]:
    """Return remarks on a failed report."""
    layout = circuit.layout
    spec, first = design.spec, report.mismatches[0]
    known = choose_tile(spec).name == design.timing.tile
    row: int | None
    if first.signal in spec.z_names:
        column = 0 if spec.tapped else spec.z_names.index(first.signal)
        row, cycle = _trace_wire(circuit, design, report, column) if known else (None, first.cycle)
    else:
        (row, column), cycle = divmod(spec.memory_names.index(first.signal), spec.columns), first.cycle
    if row is None:
        culprit = f"first wrong: {first.signal} in cycle {cycle}, with no neuron found at fault; see its column's wires"
    else:
        name = spec.memory_names[row * spec.columns + column]
        part = "memory" if name == first.signal else "readout"
        place = f"row {row + 1}, column {column + 1}, at {layout.site(layout.pins[name])}"
        culprit = f"first wrong: the {part} of neuron {name} ({place}) in cycle {cycle}"
    if not known:
        return (
            culprit,
            f"its cells are not compared: this version does not generate the tile {design.timing.tile}",
        )
    edits = differences(layout, build(spec))
    if not edits:
        return culprit, "its cells are as generated, so look at the settings"
    more = (f"... and {len(edits) - _MOST_DIFFERENCES} more cells differ",) * (len(edits) > _MOST_DIFFERENCES)
    return culprit, *edits[:_MOST_DIFFERENCES], *more


def _trace_wire(circuit: Circuit, design: Design, report: Report, column: int) -> tuple[int | None, int]:
    """Run again with a probe on the sum wire below each row. Return the first row after which it is wrong, and when."""
    spec, first = design.spec, report.mismatches[0]
    layout = circuit.layout
    if not report.traces.options:
        return None, first.cycle
    tile, probes = choose_tile(spec), {}
    end, memory = tile.ports("s")[-1][1], tile.memory_spot
    for row in range(spec.rows):
        x, y, _ = layout.site(layout.pins[spec.memory_names[row * spec.columns + column]])
        try:
            probes[str(row)] = layout.cell_at(
                Site(x + (end.x - memory.x) * spec.pitch_nm, y + (end.y - memory.y) * spec.pitch_nm, end.layer)
            )
        except QcacmmError:
            continue
    table = report.testbench.table
    table = VectorTable(table.names, table.bits[: first.cycle + 2])
    traces = Simulator(circuit, options=report.traces.pace).record(table, probes=probes)
    slot = first.cycle - schedule.z_delays(design)[spec.z_names.index(first.signal)]
    top = slot + schedule.memory_delays(design)[column] + end.time // 4 - memory.time // 4
    for row, bit in enumerate(schedule.partial_answers(design, table, slot, column)):
        if top + row <= first.cycle and (
            str(row) not in probes or traces.bits[traces.rows[str(row)], top + row] != bit
        ):
            return row, top + row
    return None, first.cycle


def differences(layout: Layout, original: Layout) -> list[str]:
    """Describe how the cells of `layout` differ from those of `original`. Moving the whole layout is no difference."""
    cells, wanted = layout.cells, original.cells
    ours, theirs = (some.cells[[some.pins[name] for name in original.pins]] for some in (layout, original))
    shift = [float(np.median(ours[axis] - theirs[axis])) for axis in ("x_nm", "y_nm")]
    pitch = original.cell_pitch_nm

    def keys(cells: Array, dx: float, dy: float) -> Array:
        return np.rint((cells["x_nm"] - dx) / pitch) + 1j * (
            np.rint((cells["y_nm"] - dy) / pitch) * 1024 + cells["layer"]
        )

    _, here, there = np.intersect1d(keys(cells, *shift), keys(wanted, 0, 0), return_indices=True)
    found = []
    for index in np.setdiff1d(np.arange(len(wanted)), there):
        x, y, layer = original.site(index)
        found.append(f"the cell at {Site(x + shift[0], y + shift[1], layer)} is missing")
    found += [f"the cell at {layout.site(index)} is extra" for index in np.setdiff1d(np.arange(len(cells)), here)]
    a, b = cells[here], wanted[there]
    fixed = (a["function"] == Function.FIXED) & (b["function"] == Function.FIXED)
    charge_a, charge_b = polarization_of(a), polarization_of(b)
    changes = (
        (
            a["function"] != b["function"],
            lambda i: f"is {Function(a['function'][i]).name.lower()}, not {Function(b['function'][i]).name.lower()}",
        ),
        (~fixed & (a["zone"] != b["zone"]), lambda i: f"is in clock zone {a['zone'][i]}, not {b['zone'][i]}"),
        (
            fixed & (abs(charge_a - charge_b) > 0.01),
            lambda i: f"is fixed at {charge_a[i]:+.2f}, not {charge_b[i]:+.2f}",
        ),
        (
            (abs(a["dots_nm"] - b["dots_nm"] - shift) > pitch / 1000).any(axis=(1, 2)),
            lambda _: "is moved, turned or lacks a dot",
        ),
    )
    return found + [
        f"the cell at {layout.site(here[i])} {words(i)}" for changed, words in changes for i in np.flatnonzero(changed)
    ]
