"""Settles the close races of a small circuit by running it on every history of inputs that it can tell apart."""

from collections.abc import Sequence

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.causes import RACE
from qcacmm.netlist.checking import Observation, read_tables
from qcacmm.netlist.logic import Logic
from qcacmm.netlist.netlist import Netlist, Node

_MOST_HISTORY_BITS = 9
_MOST_CELL_CYCLES = 30_000
"""Cells times cycles. Each of QCADesigner's runs then takes about a second."""


def every_history(logic: Logic) -> Array | None:
    """Return vectors in which every run of as many as the circuit remembers occurs, unless that takes too many."""
    netlist = logic.netlist
    if logic.states:
        return None
    ages = dict.fromkeys(netlist.inputs, 0)
    for signal in netlist.needed:
        if signal in netlist.nodes:
            ages[signal] = max((ages.get(tap.signal, 0) + tap.delay for tap in netlist.nodes[signal].taps), default=0)
    # One vector more, as the next one can disturb zones 2 and 3.
    span = max(ages.values()) + 2
    inputs = len(netlist.inputs)
    if inputs * span > _MOST_HISTORY_BITS or len(netlist.layout.cells) << (inputs * span) > _MOST_CELL_CYCLES:
        return None
    numbers = de_bruijn(1 << inputs, span)
    # Twice, so that each history also comes once power-up has passed.
    return np.array(numbers * 2)[:, None] >> np.arange(inputs) & 1


def de_bruijn(letters: int, span: int) -> list[int]:
    """Return a text with every word of `span` letters, by always adding the last letter that gives a new one."""
    text = [0] * span
    words = {tuple(text)}
    while fresh := [letter for letter in range(letters) if (*text[len(text) - span + 1 :], letter) not in words]:
        text.append(fresh[-1])
        words.add(tuple(text[-span:]))
    return text


def learn_races(netlist: Netlist, observations: Sequence[Observation]) -> dict[int, Node]:
    """Return new tables for the signals with a row that is a race, but that ended alike every time that it was met."""
    outcomes: dict[tuple[int, int], set[int]] = {}
    for observation in observations:
        for batch, rows, seen in read_tables(netlist, observation, observation.shape[1] // 2):
            if batch.cause == RACE:
                for signal, own_rows, bits in zip(batch.signals.tolist(), rows.tolist(), seen.tolist()):
                    for row, bit in zip(own_rows, bits):
                        outcomes.setdefault((signal, row), set()).add(bit)
    learnt: dict[int, Node] = {}
    for (signal, row), bits in outcomes.items():
        node = learnt.get(signal, netlist.nodes[signal])
        if row != UNKNOWN and node.truth[row] == UNKNOWN and bits in ({0}, {1}):
            truth = (*node.truth[:row], *bits, *node.truth[row + 1 :])
            learnt[signal] = Node(node.taps, truth, RACE if UNKNOWN in truth else "")
    return learnt
