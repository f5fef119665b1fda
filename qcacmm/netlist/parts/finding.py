"""Finds all parts of a layout."""

from collections import defaultdict

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.model.cells import STANDARD_PITCH_NM, ZONES
from qcacmm.model.options import BistableOptions, Options, settings_at_pitch, settings_of, suits_pitch
from qcacmm.model.parts import Part, Parts
from qcacmm.netlist.causes import REASONS
from qcacmm.netlist.extraction import extract
from qcacmm.netlist.graphs import sources_first
from qcacmm.netlist.netlist import Netlist
from qcacmm.netlist.parts import names
from qcacmm.netlist.parts.bonds import Bond, Bonds
from qcacmm.netlist.parts.crossings import find_crossings
from qcacmm.netlist.parts.flow import Flow
from qcacmm.netlist.parts.gates import Gate, Gates
from qcacmm.netlist.parts.roles import Roles
from qcacmm.simulation.circuit import Circuit


def recognise(circuit: Circuit) -> Parts:
    """Return the parts of a circuit, or refuse if they cannot be told.

    QCADesigner's defaults are scaled to the size of the cells, since they would blur any but the standard ones.
    """
    if not len(circuit.layout.cells):
        return Parts()
    limits.check("cells", len(circuit.layout.cells), limits.CELLS_FOR_PARTS, source=circuit.layout.source)
    options = bistable_options(circuit)
    pitch_nm = circuit.layout.cell_pitch_nm
    if options == BistableOptions() and not suits_pitch(STANDARD_PITCH_NM, pitch_nm):
        options = options.changed(settings_at_pitch(pitch_nm))
    return find_parts(extract(circuit.layout, options))


def bistable_options(circuit: Circuit) -> BistableOptions:
    """Return a circuit's settings for the converged model, whichever engine they are for."""
    options = circuit.options
    if isinstance(options, BistableOptions):
        return options.converged
    return BistableOptions(**{name: getattr(options, name) for name in settings_of(Options)})


def find_parts(netlist: Netlist) -> Parts:
    """Return the parts of a netlist's layout, or refuse if signals meet in a place whose function is not known."""
    bonds = Bonds(netlist)
    flow = Flow(bonds, Roles(netlist))
    _refuse_unknown_gates(netlist, flow)
    gates = Gates(netlist, flow)
    leading_on = {step.source for step in gates.steps}.union(netlist.layout.outputs.tolist())
    # A stub that ends in nothing carries no signal, and nor does a fixed cell's wire.
    signals = [step for step in gates.steps if step.target in leading_on and step.source not in gates.constants]
    # Within the core of a gate there is no one direction.
    cores = {cell: number for number, gate in enumerate(gates.found) for cell in gate.core}
    directed = [step[:2] for step in signals if cores.get(step.source, -1) != cores.get(step.target)]
    return Parts(
        majority_gates=[_part(gate.name, gate.cells) for gate in gates.found if gate.is_majority],
        other_gates=[_part(gate.name, gate.cells) for gate in gates.found if not gate.is_majority],
        inverters=_find_inverters(flow, gates.found, signals),
        crossings=find_crossings(bonds, gates.steps),
        loops=_find_loops(bonds, gates.found, signals),
        flow=np.array(directed, int).reshape(-1, 2),
    )


def _part(name: str, cells: set[int]) -> Part:
    return Part(name, tuple(sorted(cells)))


def _refuse_unknown_gates(netlist: Netlist, flow: Flow) -> None:
    """A net without a table is understood only if its signals meet nowhere but at crosses."""
    roles = flow.roles
    if not roles.opaque:
        return
    origins: dict[int, tuple[int, int]] = {}
    for cell, step in flow.first_steps.items():
        origins[cell] = (0, cell) if cell in flow.centres else _origin(flow, step, origins)
    for step in flow.steps:
        net = roles.nets[step.target]
        is_meeting = step.target not in flow.centres and _origin(flow, step, origins) != origins[step.target]
        if net in roles.opaque and is_meeting:
            place = netlist.layout.site(step.target)
            problem = f"signals meet at {place} in no known gate: {REASONS[netlist.nodes[net].cause]}"
            raise QcacmmError(problem, netlist.layout.source)


def _origin(flow: Flow, step: Bond, origins: dict[int, tuple[int, int]]) -> tuple[int, int]:
    """Return what a step carries: 0 and the centre of a cross in its zone, or 1 and a net from outside."""
    return (1, flow.roles.nets[step.source]) if flow.enters_zone(step) else origins[step.source]


def _find_inverters(flow: Flow, gates: list[Gate], steps: list[Bond]) -> list[Part]:
    """Return each diagonal step that inverts a signal. The two of a fork and join are one step, as one suffices.

    Diagonals within a gate belong to that, and so do those into any but a plain AND, OR or majority. The tap of a
    rotated wire stands half a site off the grid, and the step back to the grid belongs to the tap.
    """
    owners = {cell: gate for gate in gates for cell in gate.core}
    bonds = flow.bonds
    taps = {end for step in steps if bonds.is_turned(step.source) != bonds.is_turned(step.target) for end in step[:2]}
    inverters = {}
    for step in filter(bonds.inverts, steps):
        ends = {step.source, step.target}
        if ends & flow.centres.keys() or (ends & taps and bonds.is_half_step(step)):
            continue
        gate = owners.get(step.target)
        if gate:
            counts = step.source not in gate.cells and gate.name in (names.AND, names.OR, names.MAJORITY)
        else:
            counts = flow.first_steps[step.target] == step
        if counts:
            inverters[step.target] = ends
    _add_second_branches(flow, inverters)
    return [_part("inverter", cells) for cells in inverters.values()]


def _add_second_branches(flow: Flow, inverters: dict[int, set[int]]) -> None:
    """Add to the cells of each inverter, which goes by its last, the other end of a fork that joins there."""
    bonds = flow.bonds
    nets = flow.roles.nets
    for bond in bonds.listed(np.isin(bonds.targets, list(inverters))):
        first = flow.first_steps.get(bond.target, bond)
        is_twin = nets[bond.source] == nets[first.source] and round(bond.strength / first.strength, 1) == 1
        if is_twin:
            inverters[bond.target].add(bond.source)


def _find_loops(bonds: Bonds, gates: list[Gate], steps: list[Bond]) -> list[Part]:
    """Return each set of cells that all drive each other, through all zones. This is Kosaraju's search."""
    sources: dict[int, list[int]] = defaultdict(list)
    targets: dict[int, list[int]] = defaultdict(list)
    links = [(source, target) for source, target, _ in steps]
    # Within the core of a gate, every cell acts on every other.
    for first, *others in (gate.core for gate in gates):
        links += [link for other in others for link in ((first, other), (other, first))]
    for source, target in links:
        sources[target].append(source)
        targets[source].append(target)
    loops = []
    placed = set()
    for start in reversed(sources_first(list(sources), sources.__getitem__)):
        if start in placed:
            continue
        placed.add(start)
        cells = [start]
        for cell in cells:
            fresh = set(targets[cell]) - placed
            placed |= fresh
            cells += fresh
        if len(cells) >= ZONES and len(set(bonds.zones[cells].tolist())) == ZONES:
            loops.append(_part("loop", set(cells)))
    return sorted(loops)
