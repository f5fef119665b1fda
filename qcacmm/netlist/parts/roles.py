"""What each net is meant to do. A table's unsure rows are taken to be whatever makes it simplest."""

from functools import lru_cache

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.graphs import sources_first
from qcacmm.netlist.netlist import Netlist, Node, Tap
from qcacmm.netlist.nets import NO_NET
from qcacmm.netlist.truths import COPY, Truth, essential, rewired

_REMEMBERED = 4096
_MOST_TAPS = 12
"""Tables are joined only up to this many inputs, which is the most that extraction gives one."""


class Roles:
    """`nets` has each cell's net, and `nodes` each net's simplest table.

    The nets of `logic` depend on several others. Of an `opaque` net no row is sure.
    """

    def __init__(self, netlist: Netlist) -> None:
        self.nets: list[int] = netlist.holding.leaders.tolist()
        self._tables = netlist.nodes
        self.nodes = {net: simplest(node) for net, node in netlist.nodes.items() if net < len(self.nets)}
        self.logic = {net for net, node in self.nodes.items() if len(node.taps) > 1}
        self.opaque = {net for net, node in self.nodes.items() if node.truth == (UNKNOWN,)}
        self._zones: list[int] = netlist.layout.cells["zone"].tolist()
        self._behind: dict[int, Node] = {}
        for net in sources_first(self.nodes, self.sources):
            if net in self.nodes and net not in self.opaque:
                self._behind[net] = simplest(self.past_wires(self.nodes[net]))

    def sources(self, net: int) -> list[int]:
        return [tap.signal for tap in self.nodes[net].taps] if net in self.nodes else []

    def is_plain(self, net: int) -> bool:
        """Tell whether a net is a wire or a constant."""
        return net not in self.logic and net not in self.opaque

    def brings(self, source: int, target: int) -> set[int]:
        """Return the pins and nets of the zone before whose bits one net can pass to another."""
        is_peer = source in self.nodes and self._zones[source] == self._zones[target]
        return set(self.sources(source)) if is_peer else {source}

    def may_drive(self, source: int, target: int) -> bool:
        """Tell whether a net depends on all that another brings. A constant has no part in a wire."""
        if source == target or target in self.opaque:
            return True
        needs = set(self.sources(target))
        brings = self.brings(source, target) - {NO_NET}
        return brings <= needs if brings else len(needs) != 1

    def agree(self, first: int, second: int) -> bool:
        """Tell whether two nets of a zone hold the same bit, or always the opposite, as far as both are sure."""
        return len(self.differences(first, second)) < 2

    def differences(self, first: int, second: int) -> set[int]:
        """Return the values that the XOR of two nets of a zone takes in their sure rows."""
        if first == second:
            return {0}
        nodes = self._tables[first], self._tables[second]
        taps = sorted({tap for node in nodes for tap in node.taps})
        if len(taps) > _MOST_TAPS:
            return {0, 1}
        ours, theirs = (_over(node, taps) for node in nodes)
        is_sure = (ours != UNKNOWN) & (theirs != UNKNOWN)
        return set((ours ^ theirs)[is_sure].tolist())

    def past_wires(self, node: Node) -> Node:
        """Return a table over the gates and pins behind its inputs."""
        wires = {tap: self.behind(tap) for tap in node.taps}
        return substitute(node, {tap: wire for tap, wire in wires.items() if wire and len(wire.taps) < 2})

    def behind(self, tap: Tap) -> Node | None:
        """Return the table of a tapped net over gates and pins, with the delays that the tap's owner sees."""
        node = self._behind.get(tap.signal)
        if node is None or not tap.delay:
            return node
        return Node(tuple(Tap(signal, delay + tap.delay) for signal, delay in node.taps), node.truth)


def substitute(node: Node, tables: dict[Tap, Node]) -> Node:
    """Return the table of a node, with some of its inputs replaced by their own tables."""
    inputs = [tables.get(tap) or Node((tap,), COPY) for tap in node.taps]
    if node.truth == COPY:
        return inputs[0]
    taps = list(dict.fromkeys(tap for each in inputs for tap in each.taps))
    if len(taps) > _MOST_TAPS:
        return node
    shapes = tuple((tuple(map(taps.index, each.taps)), each.truth) for each in inputs)
    places, truth = essential(_composed(node.truth, shapes, len(taps)))
    return Node(tuple(taps[place] for place in places), truth)


@lru_cache(_REMEMBERED)
def _composed(truth: Truth, inputs: tuple[tuple[tuple[int, ...], Truth], ...], count: int) -> Truth:
    rows = np.zeros(1 << count, int)
    is_unsure = np.zeros(len(rows), bool)
    for place, (places, table) in enumerate(inputs):
        bits = _widened(table, places, count)
        rows |= (bits == 1) << place
        is_unsure |= bits == UNKNOWN
    return tuple(np.where(is_unsure, UNKNOWN, np.array(truth)[rows]).tolist())


def _over(node: Node, taps: list[Tap]) -> Array:
    return _widened(node.truth, tuple(map(taps.index, node.taps)), len(taps))


def _widened(truth: Truth, places: tuple[int, ...], count: int) -> Array:
    """Return a table over `count` inputs, among which its own have these `places`."""
    return np.resize(rewired(truth, tuple((place, False) for place in places)), 1 << count)


def simplest(node: Node) -> Node:
    places, truth = _simplest(node.truth)
    return node if truth == node.truth else Node(tuple(node.taps[place] for place in places), truth)


@lru_cache(_REMEMBERED)
def _simplest(truth: Truth) -> tuple[list[int], Truth]:
    """Return the inputs that matter in the sure rows, and the table over those. The weakest are dropped first."""
    table = np.array(truth)
    sure = set(truth) - {UNKNOWN}
    if len(sure) == 1:
        # A gate whose one odd row is a race is still a gate, and no constant.
        table[table == UNKNOWN] = 1 - sure.pop()
    kept = []
    for place in reversed(range(len(truth).bit_length() - 1)):
        halves = table.reshape(-1, 2, 1 << place)
        low = halves[:, 0]
        high = halves[:, 1]
        if ((low == high) | (low == UNKNOWN) | (high == UNKNOWN)).all():
            table = np.where(low == UNKNOWN, high, low).ravel()
        else:
            kept.append(place)
    return kept[::-1], tuple(table.tolist())
