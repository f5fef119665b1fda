"""Finds the gates: the cross-shaped ones by the flow into their centres, and all others by what their nets compute."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from qcacmm.model.cells import Function
from qcacmm.netlist.graphs import sources_first
from qcacmm.netlist.netlist import Netlist, Node, Tap
from qcacmm.netlist.parts import names
from qcacmm.netlist.parts.bonds import Bond, neighbours_by
from qcacmm.netlist.parts.flow import Flow
from qcacmm.netlist.parts.roles import simplest, substitute
from qcacmm.netlist.truths import complement


class Gate(NamedTuple):
    """`core` has the cells in which its inputs meet, and `cells` those and the ones around them."""

    name: str
    is_majority: bool
    core: set[int]
    cells: set[int]


class Gates:
    """`found` lists the gates. `steps` adds to those of the flow the faint ones by which a compact gate gets an input.

    `constants` has the sign of each cell that only passes on a fixed one.
    """

    def __init__(self, netlist: Netlist, flow: Flow) -> None:
        self._netlist = netlist
        self._flow = flow
        self._roles = flow.roles
        self._nets = flow.roles.nets
        self._steps_into: dict[int, list[Bond]] = defaultdict(list)
        self._steps_from: dict[int, list[Bond]] = defaultdict(list)
        self.steps: list[Bond] = []
        for step in flow.steps:
            self._add_step(step)
        self._members: dict[int, list[int]] = defaultdict(list)
        for cell, net in enumerate(self._nets):
            if net in self._roles.logic:
                self._members[net].append(cell)

        regions = self._find_regions()
        self._add_faint_inputs(regions)
        compact = {net: gate for net, region in regions.items() if (gate := self._compact(net, region))}
        cores = set(flow.centres).union(*(gate.core for gate in compact.values()))
        self.constants = self._follow_constants(cores)
        # Each gate goes with all cells that hold its result.
        gates = [(self._cross(centre), {centre}) for centre in flow.centres]
        gates += [(gate, regions[net]) for net, gate in compact.items()]
        self.found = self._absorb_stages(gates)

    def _add_step(self, step: Bond) -> None:
        self.steps.append(step)
        self._steps_into[step.target].append(step)
        self._steps_from[step.source].append(step)

    def _cross(self, centre: int) -> Gate:
        arrivals = self._flow.centres[centre]
        votes = [self.constants[step.source] for step in arrivals if step.source in self.constants]
        name = names.MAJORITY
        if len(votes) == 1:
            name = names.OR if votes[0] > 0 else names.AND
        arms = [step.source for step in arrivals] + [step.target for step in self._steps_from[centre]]
        return Gate(name, is_majority=True, core={centre}, cells={centre, *arms})

    def _follow_constants(self, cores: set[int]) -> dict[int, float]:
        fixed = np.flatnonzero(self._netlist.layout.cells["function"] == Function.FIXED).tolist()
        signs = dict(zip(fixed, np.sign(self._netlist.holding.swings[fixed]).tolist()))
        for cell in fixed:
            for step in self._steps_from[cell]:
                if self._flow.first_steps[step.target] == step and step.target not in cores:
                    signs[step.target] = signs[cell] if step.strength > 0 else -signs[cell]
                    fixed.append(step.target)
        return signs

    def _find_regions(self) -> dict[int, set[int]]:
        """Return the cells of each result that leaves a zone and that no cross computes, by one of its nets.

        A region takes in the logic nets beside it that lead nowhere else: the arms and halves of a compact gate.
        """
        beside: dict[int, set[int]] = defaultdict(set)
        leaving = [self._nets[cell] for cell in self._netlist.layout.outputs.tolist()]
        crosses = {self._nets[centre] for centre in self._flow.centres}
        computing = self._roles.logic | crosses
        for step in self.steps:
            source_net = self._nets[step.source]
            target_net = self._nets[step.target]
            if source_net not in computing or source_net == target_net:
                continue
            if self._flow.enters_zone(step):
                leaving.append(source_net)
            elif target_net in computing:
                beside[source_net].add(target_net)
                beside[target_net].add(source_net)

        def alike(net: int) -> list[int]:
            return [other for other in beside[net] if self._roles.agree(net, other)]

        taken = set(sources_first(crosses, alike))
        results = {}
        for net in sorted(self._roles.logic.intersection(leaving)):
            if net not in taken:
                results[net] = sources_first([net], alike)
                taken.update(results[net])
        regions = {}
        for net, own in results.items():
            nets = sources_first(own, lambda net: beside[net] - taken)
            taken.update(nets)
            regions[net] = {cell for each in nets for cell in self._members[each]}
        return regions

    def _entries(self, region: set[int]) -> list[Bond]:
        return [step for cell in sorted(region) for step in self._steps_into[cell] if step.source not in region]

    def _add_faint_inputs(self, regions: dict[int, set[int]]) -> None:
        """For each input of a region that no step brings, add the strongest bond that does."""
        bonds = self._flow.bonds
        owners = np.full(len(self._nets), -1)
        lacking = {}
        for net, region in regions.items():
            lacking[net] = set(self._roles.sources(net))
            for step in self._entries(region):
                lacking[net] -= self._roles.brings(self._nets[step.source], net)
            if lacking[net]:
                owners[list(region)] = net
        offers = bonds.listed((owners[bonds.targets] >= 0) & (owners[bonds.sources] != owners[bonds.targets]))
        for bond in sorted(offers, key=lambda bond: -round(abs(bond.strength), 3)):
            net = int(owners[bond.target])
            brought = self._roles.brings(self._nets[bond.source], net)
            if brought & lacking[net] and self._roles.may_drive(self._nets[bond.source], net):
                lacking[net] -= brought
                self._add_step(bond)

    def _compact(self, net: int, region: set[int]) -> Gate | None:
        """Return the gate of a region, unless its inputs turn out to be one signal."""
        inner = [step for cell in region for step in self._steps_into[cell] if step.source in region]
        core = _paths_between([step.target for step in self._entries(region)] or [net], neighbours_by(inner))
        touching = neighbours_by([step for step in inner if self._flow.bonds.touches(step)])
        cells = core.union(*(touching[cell] for cell in core))
        # An AND is an OR to a cell that holds its inverse, so the name goes by the cell in which the result arises.
        first = next((cell for cell in sorted(core) if self._roles.agree(net, self._nets[cell])), net)
        is_opposite = self._roles.differences(net, self._nets[first]) == {1}
        name, is_majority = self._name(net, inverted=is_opposite != (self._netlist.holding.swings[first] < 0))
        return Gate(name, is_majority, core, cells) if name else None

    def _name(self, net: int, inverted: bool) -> tuple[str, bool]:
        """Return what a net computes, and whether that is a majority."""
        node = self._roles.past_wires(self._netlist.nodes[net])
        if inverted:
            node = node._replace(truth=complement(node.truth))
        stages = dict(self._stages(node))
        if stages and not names.name_majority(node.truth):
            node = substitute(node, stages)
            if (name := names.name_familiar(node.truth)) in names.PARITIES:
                return name, False
        node = simplest(node)
        if len(node.taps) < 2:
            return "", False
        name = names.name_majority(node.truth)
        return name or names.name_function(node.truth), bool(name)

    def _stages(self, node: Node) -> Iterator[tuple[Tap, Node]]:
        """Yield the inputs of a table that follow from its other inputs, each with its own table."""
        for tap in node.taps:
            stage = self._roles.behind(tap)
            if stage and set(stage.taps) <= set(node.taps) - {tap}:
                yield tap, stage

    def _absorb_stages(self, gates: list[tuple[Gate, set[int]]]) -> list[Gate]:
        """Return the gates but the stages of a compact XOR or the like, which touch it and feed nothing else."""
        owners = {cell: gate for gate, region in gates if not gate.is_majority for cell in region}
        outputs = set(self._netlist.layout.outputs.tolist())
        kept = []
        for gate, region in gates:
            targets = {step.target for cell in region for step in self._steps_from[cell]} - region
            owner = owners.get(min(targets, default=-1))
            is_stage = gate.is_majority and all(owners.get(cell) is owner for cell in targets)
            if owner and is_stage and outputs.isdisjoint(region):
                owner.core.update(gate.core, targets)
                owner.cells.update(gate.cells, targets)
            else:
                kept.append(gate)
        return kept


def _paths_between(ends: list[int], neighbours: dict[int, set[int]]) -> set[int]:
    """Return the cells on the shortest paths from the first of `ends` to the others."""
    came_from = {ends[0]: ends[0]}
    queue = [ends[0]]
    for cell in queue:
        for other in sorted(neighbours[cell]):
            if other not in came_from:
                came_from[other] = cell
                queue.append(other)
    cells: set[int] = set()
    for cell in ends:
        while cell not in cells:
            cells.add(cell)
            cell = came_from.get(cell, cell)
    return cells
