"""What the styles sturdy and dense are for."""

import pytest

import qcacmm
from qcacmm.analysis import metrics
from qcacmm.cmm.spec import find_design
from qcacmm.verification.power_ups import count_woken

FAST = [
    {"style": "sturdy", "threshold": 1},
    {"style": "sturdy", "readout": "willshaw"},
]


@pytest.mark.parametrize("kind", FAST, ids=str)
def test_a_16x16_array_answers_within_18_cycles(kind):
    assert find_design(qcacmm.generate(rows=16, columns=16, **kind)).timing.latency <= 18


@pytest.mark.parametrize("kind", FAST, ids=str)
def test_both_phases_wake_as_0_at_the_edges_too(kind):
    circuit = qcacmm.Circuit(qcacmm.generate(rows=3, columns=2, **kind))
    assert sum(count_woken(circuit, range(1, 61))) == 0


def test_no_seed_of_a_wire_touches_the_other_line():
    memory = qcacmm.generate(rows=3, columns=3, threshold=1, style="sturdy")
    sites = set(memory.cells[["x_nm", "y_nm", "layer"]].tolist())
    first = memory.site(memory.pins["M1_1"])
    left, top = first.x_nm - 2 * 20, first.y_nm - 5 * 20
    beside_y = [(left - 20, top + 160 * row, 0) for row in range(3)]
    beside_x = [(left + 200 * column, top - 20, 2) for column in range(3)]
    assert (left, top, 0) in sites and (left, top, 2) in sites
    assert not sites & {*beside_y, *beside_x}


@pytest.mark.parametrize("kind", FAST, ids=str)
def test_most_sturdy_arrays_bear_a_displacement_that_fails_most_classic_ones(kind):
    def share(style):
        layout = qcacmm.generate(rows=4, columns=4, **(kind | {"style": style}))
        return qcacmm.sweep(layout, displace=1.1, trials=16).points[0].share

    assert share("sturdy") >= 0.75 > share("classic")


def test_a_dense_layout_takes_a_sixth_less_than_a_classic_one():
    layouts = (qcacmm.generate(rows=16, columns=16, readout="willshaw", style=style) for style in ("dense", "classic"))
    dense, classic = map(metrics.measure, layouts)
    assert dense.tile_sites == 42 and dense.area_um2 < 5 / 6 * classic.area_um2


def test_a_tall_dense_array_wakes_as_0():
    """Its third row would not, if the x wires had stacks."""
    assert qcacmm.verify(qcacmm.generate(rows=8, readout="willshaw", style="dense"), confirm=False).passed


@pytest.mark.parametrize(("rows", "columns", "skew"), [(1, 1, "chip"), (2, 3, "stimulus"), (3, 4, "chip")])
def test_dense_arrays_pass_the_whole_verdict(rows, columns, skew):
    layout = qcacmm.generate(rows=rows, columns=columns, skew=skew, readout="willshaw", style="dense")
    assert qcacmm.verify(layout).passed
