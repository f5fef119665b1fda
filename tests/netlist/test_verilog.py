"""The module that `explain` writes, run in Icarus, against `simulate`."""

import numpy as np
import pytest
from circuits import CONFORMANCE, ROOT, drawn, edited, majority, needs_conformance, saved, turned, two_wires, wire
from icarus import run_in_icarus
from specifications import needs_icarus, needs_yosys

import qcacmm
from qcacmm.model.signals import UNKNOWN

pytestmark = needs_icarus


def both(layout, folder, seed=1, **settings):
    """Return the module's bits and the cells', without the last cycle, which is not read to its end."""
    qcacmm.explain(layout).write_verilog(folder / "top.v")
    bits = (np.random.default_rng(seed).random((30, len(layout.inputs))) < 0.35).astype(int)
    traces = qcacmm.simulate(layout, qcacmm.VectorTable(layout.input_names, bits), waveforms=False, **settings)
    return run_in_icarus(folder / "top.v", layout, bits)[:, :-1], traces.bits[len(layout.inputs) :, :-1]


@pytest.mark.parametrize(
    "layout",
    [
        *(
            drawn(">a " + "".join(f"{zone % 4} " * 3 for zone in range(last)) + f"{last % 4} {last % 4}y")
            for last in range(8)
        ),
        drawn(">a 1 1 1 2 2y"),
        drawn(">a 2 2 3 3 0 0y"),
        drawn(">a 2 2 2 2 2 3 3y"),
        drawn(">a 3 3 0 0 1 1y"),
        drawn("+ 0 0 1 1 2 2 3 3 0 0y"),
        turned(majority(), "b"),
        two_wires(),
    ],
)
def test_each_output_holds_what_simulate_shows_in_any_zone(layout, tmp_path):
    module, cells = both(layout, tmp_path)
    assert (module[:, 2:] == cells[:, 2:]).all()
    assert (module == cells)[module != UNKNOWN].all()


@pytest.mark.parametrize("memory", [{"readout": "willshaw", "clear": True}, {"readout": "serial"}])
def test_a_memory_is_followed_from_power_up(memory, tmp_path):
    layout = qcacmm.generate(rows=2, columns=2, **memory)
    module, cells = both(layout, tmp_path)
    valid_from = qcacmm.Circuit(layout).valid_from
    for name, ours, theirs in zip(layout.output_names, module, cells):
        first = valid_from.get(name, 0)
        assert ours[first:].tolist() == theirs[first:].tolist()


def test_a_loop_wakes_as_its_first_vector_makes_it(tmp_path):
    layout = qcacmm.read_layout(ROOT / "examples" / "loop.qca")
    for seed in 1, 2:
        module, cells = both(layout, tmp_path, seed)
        assert module.tolist() == cells.tolist()


def test_what_is_not_sure_is_an_x(tmp_path):
    layout = drawn(">a 0 0 0 >b\n. . 1\n. . 1y")
    qcacmm.explain(layout).write_verilog(tmp_path / "top.v")
    vectors = np.array([[0, 0], [0, 1], [1, 1], [1, 0]])
    assert run_in_icarus(tmp_path / "top.v", layout, vectors).tolist() == [[0, UNKNOWN, 1, UNKNOWN]]


@pytest.mark.parametrize("labels", [("clk", "module"), ("q_r1", "q_awake"), ("a; $finish;", "φ*/ y")])
def test_any_label_stays_a_name(labels, tmp_path):
    layout = edited(edited(wire(), 0, label=labels[0]), -1, label=labels[1])
    module, cells = both(layout, tmp_path)
    assert module[:, 1:].tolist() == cells[:, 1:].tolist()


@needs_yosys
def test_the_module_beside_a_layout_guards_it_against_edits(cli):
    cli(f"explain {saved(majority(), 'gate.qca')} -o gate.v")
    assert "against gate.v" in cli("verify gate.qca --engine bistable").output
    saved(turned(majority(), "c"), "gate.qca")
    cli("verify gate.qca --engine bistable", 1)


def test_a_loop_that_qcadesigner_wakes_otherwise_is_pointed_out(cli):
    loop = qcacmm.read_layout(ROOT / "examples" / "loop.qca")
    assert "otherwise" not in cli(f"explain {saved(loop, 'loop.qca')} -o loop.v").output
    bare = loop.remove_cell((300, 120, 0))
    assert "QCADesigner can wake them otherwise" in cli(f"explain {saved(bare, 'bare.qca')} -o bare.v").output


@needs_conformance
def test_a_loop_that_only_some_seeds_wake_otherwise_is_pointed_out(cli):
    layout = CONFORMANCE / "files" / "brunovam" / "sum.qca"
    assert "QCADesigner can wake them otherwise" in cli(f"explain {layout} -o sum.v").output
