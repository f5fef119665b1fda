from specifications import pins

from qcacmm.formats.verilog_names import identifier, port_names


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
