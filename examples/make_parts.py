"""Builds the small circuits of docs/tutorial.md cell by cell: a wire, an inverter, a clocked wire and a memory loop.

Run it with `python examples/make_parts.py`. It writes NAME.qca for each, beside itself.
"""

from pathlib import Path

import qcacmm
from qcacmm.model.layout import make_cells

PITCH_NM = 20
MARGIN_NM = 100

# A digit is a cell in that clock zone. An input is `a`, an output is `y`, and + and - are fixed cells.
MAPS = {
    "wire": ["a0000y"],
    "inverter": [
        "..000....",
        "a00..000y",
        "..000....",
    ],
    "clocked-wire": ["a001112223330y"],
    # The - is two sites from zone 2, and tips it to 0 at power-up.
    "loop": [
        "...+.......",
        "a0011122y.-",
        "...0..3....",
        "...0..3....",
        "...0333....",
    ],
}
OUTPUT_ZONES = {"wire": 0, "inverter": 0, "clocked-wire": 0, "loop": 2}


def build(lines: list[str], output_zone: int) -> qcacmm.Layout:
    layout = qcacmm.Layout(make_cells([], []), ("Main Cell Layer",))
    for row, line in enumerate(lines):
        for column, mark in enumerate(line):
            place = (MARGIN_NM + PITCH_NM * column, MARGIN_NM + PITCH_NM * row, 0)
            if mark == "a":
                layout = layout.add_cell(place, zone=0, function="input", label=mark)
            elif mark == "y":
                layout = layout.add_cell(place, zone=output_zone, function="output", label=mark)
            elif mark == "+":
                layout = layout.add_cell(place, zone=0, polarization=1)
            elif mark == "-":
                layout = layout.add_cell(place, zone=0, polarization=-1)
            elif mark != ".":
                layout = layout.add_cell(place, zone=int(mark))
    return layout


def main() -> None:
    for name, lines in MAPS.items():
        qcacmm.write_layout(build(lines, OUTPUT_ZONES[name]), Path(__file__).with_name(f"{name}.qca"))


if __name__ == "__main__":
    main()
