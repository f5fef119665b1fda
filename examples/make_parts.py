"""Converts the small circuits of docs/tutorial.md from the text grids in which they are drawn.

Run it with `python examples/make_parts.py`. It writes NAME.qca for each NAME.txt beside itself.
"""

from pathlib import Path

import qcacmm

PARTS = "wire", "inverter", "clocked-wire", "loop"


def main() -> None:
    folder = Path(__file__).parent
    for name in PARTS:
        layout = qcacmm.read_layout(folder / f"{name}.txt")
        qcacmm.write_layout(layout, folder / f"{name}.qca")


if __name__ == "__main__":
    main()
