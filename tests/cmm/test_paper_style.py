"""The style that follows the paper's figure 4."""

import numpy as np
import pytest
from circuits import edited

import qcacmm
from qcacmm.cmm.spec import find_design
from qcacmm.cmm.tile_sets import find_tile
from qcacmm.model.layout import Function, Site, charges_for


def paper(**memory):
    return qcacmm.generate(style="paper", **memory)


def test_four_neurons_answer_in_three_cycles_with_seven_fixed_cells_each():
    layout = paper(neurons=4)
    report = qcacmm.verify(layout)
    assert report.passed and set(report.latencies.values()) == {3}
    assert np.count_nonzero(layout.cells["function"] == Function.FIXED) <= 4 * 7


@pytest.mark.parametrize(
    "memory",
    [
        {},
        {"neurons": 5},
        {"neurons": 3, "vertical": True},
        {"rows": 2, "columns": 3, "skew": "stimulus"},
        {"rows": 3, "columns": 3, "threshold": 1},
    ],
    ids=str,
)
def test_odd_sizes_and_both_skews_work(memory):
    assert qcacmm.verify(paper(**memory), confirm=False).passed


def test_each_neuron_has_two_ands_and_a_loop_with_its_or(cli):
    """Below the first row, the gate on the sum wire is a further OR. In that row it has two fixed inputs."""
    cli("generate --style paper --rows 2 --cols 2 --threshold 1")
    lines = [" ".join(line.split()) for line in cli("info layout.qca").output.splitlines()]
    wanted = {"kinds of gate 8 AND, 6 OR, 2 majority", "other gates 0", "loops 4", "sites in a tile 168"}
    assert wanted <= set(lines)


def test_every_neuron_wakes_as_0_in_qcadesigner():
    simulator = qcacmm.Simulator(paper(neurons=3))
    names = simulator.circuit.design.spec.input_names
    idle = qcacmm.VectorTable(tuple(names), np.zeros((5, len(names)), np.uint8))
    for options in qcacmm.ReplayOptions(samples_per_cycle=128).replays(1, 40):
        traces = simulator.fork(options).record(idle)
        assert not traces.bits[[traces.rows[name] for name in ("M1", "M2", "M3")], :-1].any()


@pytest.mark.parametrize(("row", "column"), [(0, 2), (1, 1)])
def test_a_fault_in_a_readout_is_traced_to_its_neuron(row, column):
    layout = paper(rows=2, columns=3, threshold=1, skew="stimulus")
    name = f"M{row + 1}_{column + 1}"
    neuron = find_tile(find_design(layout)).variant(row, column)
    memory = layout.site(layout.pins[name])
    spots = [spot.moved(-neuron.memory_spot.x, -neuron.memory_spot.y) for spot in neuron.spots if spot.role == "b"]
    cells = [layout.cell_at(Site(memory.x_nm + 20 * spot.x, memory.y_nm + 20 * spot.y, 0)) for spot in spots]
    stuck = edited(layout, cells, function=Function.FIXED, charges_c=charges_for(1))
    assert f"the readout of neuron {name} " in qcacmm.verify(stuck, confirm=False).remarks[0]


def test_the_commands_follow_the_period(cli):
    printed = cli("generate --style paper --neurons 4 --skew stimulus").output
    assert "2 cycles, and 1 more for each further 2 columns" in printed
    rows = [line.split() for line in cli("simulate layout.qca").output.splitlines()]
    assert ["5", "recall", "1", "0000", "1001", "1001"] in rows
    assert "more for each" not in cli("generate --style paper --neurons 2 --skew stimulus").output
    assert "in later columns" not in cli("simulate layout.qca").output


def test_a_readout_that_it_lacks_is_refused(cli):
    assert "its neurons are: or, serial" in cli("generate --style paper --rows 2 --readout willshaw", 2).output
