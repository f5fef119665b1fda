"""Runs a module that `explain` wrote in Icarus Verilog."""

import subprocess

import numpy as np

from qcacmm.formats.truth_table import pins_of
from qcacmm.formats.verilog_names import identifier, port_names


def run_in_icarus(module, layout, vectors):
    """Return the outputs after each rising edge, shaped (outputs, vectors), with -1 for an x. Ports bind by name."""
    ports = port_names(pins_of(layout))
    inputs, outputs = layout.input_names, layout.output_names
    links = [f".{ports[name]}(given[{place}])" for place, name in enumerate(inputs)]
    links += [f".{ports[name]}(shown[{place}])" for place, name in enumerate(outputs)]
    steps = [
        f'given = \'b0{"".join(map(str, vector[::-1]))}; #1 clk = 1; #1 $display("%b", shown); clk = 0;'
        for vector in vectors.tolist()
    ]
    lines = [
        f"module testbench_; reg clk = 0; reg [{len(inputs)}:0] given; wire [{len(outputs) - 1}:0] shown;",
        f"{identifier(module.stem)} tested(.clk(clk), {', '.join(links)});",
        "initial begin",
        *steps,
        "end endmodule",
    ]
    bench = module.with_name("testbench_.v")
    bench.write_text("\n".join(lines), encoding="utf-8")
    program = module.with_suffix(".vvp")
    subprocess.run(["iverilog", "-o", program, bench, module], check=True)
    printed = subprocess.run(["vvp", "-n", program], check=True, capture_output=True, text=True).stdout
    return np.array([[{"0": 0, "1": 1}.get(letter, -1) for letter in word[::-1]] for word in printed.split()]).T
