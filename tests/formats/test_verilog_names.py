import subprocess

from hypothesis import example, given, settings
from hypothesis import strategies as st
from specifications import needs_icarus, needs_yosys, pins

from qcacmm.formats import verilog_names
from qcacmm.formats.verilog_names import identifier, port_names
from qcacmm.formats.verilog_reader import read_verilog

SIGNS = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~a1"
LABELS = st.one_of(
    st.text(SIGNS + " \tAé中", min_size=1, max_size=6),
    st.sampled_from(["clk", "clk_2", "CLK", "module", "endmodule", "`define", "a[0]", "a0", "x" * 3000]),
)


def test_a_pin_keeps_its_name_wherever_verilog_can_spell_it():
    layout = pins(["a", "a b", "a_b", "clk", "CLK", "1GAT(0)", "xor"], ["logic", "φ", "a//b"])
    assert port_names(layout) == {
        **{"a": "a", "a b": "a_b_2", "a_b": "a_b", "clk": "clk_2", "CLK": "CLK", "1GAT(0)": "\\1GAT(0) "},
        **{"xor": "\\xor ", "logic": "\\logic ", "φ": "phi", "a//b": "\\a/_b "},
    }
    assert port_names(pins("clk clk_2", "")) == {"clk": "clk_3", "clk_2": "clk_2"}


def test_a_module_can_have_any_name():
    names = [identifier(text) for text in ("adder", "full adder", "4-bit", "table", "")]
    assert names == ["adder", "full_adder", "\\4-bit ", "\\table ", "_"]


@needs_yosys
@needs_icarus
@settings(max_examples=15)
@given(st.lists(LABELS, min_size=12, max_size=40, unique=True))
@example([*SIGNS, *(first + second for first in SIGNS for second in SIGNS)])
@example(sorted(verilog_names._RESERVED))
def test_icarus_and_yosys_take_any_label_and_each_port_finds_its_pin(tmp_path_factory, labels):
    half = len(labels) // 2
    layout = pins(labels[:half], labels[half : 2 * half])
    names = port_names(layout)
    ports = [f"input {names[pin]}" for pin in layout.inputs] + [f"output {names[pin]}" for pin in layout.outputs]
    lines = [f"assign {names[y]} = {names[a]};" for a, y in zip(layout.inputs, layout.outputs)]
    header = f"module {identifier(labels[0])}(input clk, {', '.join(ports)});"
    path = tmp_path_factory.mktemp("names") / "names.sv"
    path.write_text("\n".join([header, *lines, "endmodule\n"]), encoding="ascii")

    for generation in "-g2005", "-g2012":
        icarus = subprocess.run(["iverilog", generation, "-tnull", path], capture_output=True, text=True)
        assert (icarus.returncode, icarus.stderr) == (0, "")
    specification = read_verilog(path, layout)
    assert [promise.value for promise in specification.outputs.values()] == list(specification.inputs.values())
