"""The paper's experiments. The expected bits are written out, and only the latency is taken from the layout."""

import numpy as np
import pytest
from circuits import ROOT, bits_of

import qcacmm
from qcacmm.cmm.spec import find_design


def experiment(name, **inputs):
    layout = qcacmm.read_layout(ROOT / "layouts" / f"{name}.qca")
    latency = find_design(layout).timing.latency
    bits = np.array([list(map(int, column + "0" * (latency + 2))) for column in inputs.values()]).T
    traces = qcacmm.simulate(layout, qcacmm.VectorTable(tuple(inputs), bits))
    length = len(bits) - latency - 2
    memories = "".join(bits_of(traces, name)[-2] for name in layout.output_names if name.startswith("M"))
    return traces, memories, {name: bits_of(traces, name)[latency:][:length] for name in layout.output_names}


def test_one_neuron_is_set_only_by_x_and_y_together_and_then_follows_x():
    assert experiment("one-neuron", x_in="01010", y_in="10101")[1] == "0"
    _, memory, seen = experiment("one-neuron", x_in="010100101", y_in="001100000")
    assert (memory, seen["z_out"]) == ("1", "000000101")


def test_two_horizontal_neurons_share_x():
    _, memory, seen = experiment("two-horizontal", x_in="01010", y1_in="10000", y2_in="01000")
    assert (memory, seen["z1_out"], seen["z2_out"]) == ("01", "00000", "00010")


def test_two_vertical_neurons_share_y_and_one_wire():
    traces, memory, seen = experiment("two-vertical", x1_in="1001000", x2_in="0000010", y_in="1000000")
    assert (memory, seen["z2_out"]) == ("10", "0001000")
    assert bits_of(traces, "z1_out").rindex("1") + 1 == bits_of(traces, "z2_out").rindex("1")


def test_a_cue_in_one_cycle_leaves_the_shared_wire_as_separate_bits():
    assert experiment("two-vertical", x1_in="1001000", x2_in="1001000", y_in="1000000")[2]["z2_out"] == "0001100"


def test_four_neurons_store_and_recall_1001():
    _, memory, seen = experiment("four-horizontal", x_in="101", y1_in="100", y2_in="000", y3_in="000", y4_in="100")
    assert memory == "".join(seen[f"z{j}_out"][2] for j in range(1, 5)) == "1001"


@pytest.mark.parametrize(
    ("name", "flags"),
    [("one-neuron", "1"), ("two-horizontal", "2"), ("two-vertical", "2 --vertical"), ("four-horizontal", "4")],
)
def test_the_shipped_layouts_are_what_generate_writes(cli, tmp_path, name, flags):
    cli(f"generate --neurons {flags} -o {name}.qca")
    for path in tmp_path.iterdir():
        assert path.read_bytes() == (ROOT / "layouts" / path.name).read_bytes(), "run `make layouts`"
