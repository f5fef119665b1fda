"""A layout as signals, each of which takes a bit once a clock cycle."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.model.layout import Layout
from qcacmm.model.options import BistableOptions
from qcacmm.netlist.graphs import sources_first
from qcacmm.netlist.nets import Holding
from qcacmm.netlist.truths import Truth


class Tap(NamedTuple):
    """A signal as it was `delay` cycles before. Only a pin can have -1: zones 2 and 3 meet the next vector."""

    signal: int
    delay: int


class Node(NamedTuple):
    """How a signal follows from others. `cause` says why some entries of `truth` are UNKNOWN, if any are."""

    taps: tuple[Tap, ...]
    truth: Truth
    cause: str = ""


class Batch(NamedTuple):
    """Signals that share a table. `sources` and `delays` are shaped (signals, inputs)."""

    signals: Array
    sources: Array
    delays: Array
    truth: Truth
    cause: str

    def of(self, chosen: Array) -> "Batch":
        return Batch(self.signals[chosen], self.sources[chosen], self.delays[chosen], self.truth, self.cause)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Netlist:
    """The signal of a net or an input pin has the number of its leading cell.

    What an output pin shows is a signal of its own, since it must also be strong. Its number is that of its cell plus
    the count of cells. `group_of` has each cell's group, or -1 for an input or a fixed cell.
    """

    layout: Layout
    options: BistableOptions
    batches: list[Batch]
    holding: Holding
    group_of: Array

    def __repr__(self) -> str:
        return f"<Netlist of {self.layout!r}>"

    @cached_property
    def outputs(self) -> dict[str, int]:
        """The signal of each output pin."""
        return dict(zip(self.layout.output_names, (self.layout.outputs + len(self.layout.cells)).tolist()))

    @cached_property
    def inputs(self) -> dict[int, str]:
        """The name of each input pin's signal."""
        return dict(zip(self.layout.inputs.tolist(), self.layout.input_names))

    @cached_property
    def nodes(self) -> dict[int, Node]:
        """Every signal but the input pins."""
        nodes = {}
        for batch in self.batches:
            for signal, sources, delays in zip(batch.signals.tolist(), batch.sources.tolist(), batch.delays.tolist()):
                nodes[signal] = Node(tuple(map(Tap, sources, delays)), batch.truth, batch.cause)
        return nodes

    def sources(self, signal: int) -> list[int]:
        return [tap.signal for tap in self.nodes[signal].taps] if signal in self.nodes else []

    @cached_property
    def needed(self) -> list[int]:
        """The outputs and all signals that they depend on, sources first."""
        return sources_first(self.outputs.values(), self.sources)

    def with_nodes(self, nodes: Mapping[int, Node]) -> "Netlist":
        """Return this netlist with other tables for some signals."""
        is_kept = np.ones(2 * len(self.layout.cells), bool)
        is_kept[list(nodes)] = False
        batches = [batch.of(is_kept[batch.signals]) for batch in self.batches]
        for signal, (taps, truth, cause) in nodes.items():
            sources, delays = np.array(taps, int).reshape(1, len(taps), 2).transpose(2, 0, 1)
            batches.append(Batch(np.array([signal]), sources, delays, truth, cause))
        return replace(self, batches=batches)

    def cell_of(self, signal: int) -> int:
        return signal % len(self.layout.cells)

    def zone_of(self, signal: int) -> int:
        return int(self.layout.cells["zone"][self.cell_of(signal)])
