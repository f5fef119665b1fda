"""Rebuilds every figure in the docs with the command line, and prints each command. `make figures` runs it."""

import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

PAPER = [
    "draw {layouts}/four-horizontal.qca --overlay -o {out}/layout.png",
    "simulate {layouts}/four-horizontal.qca --plot {out}/waveforms.png",
    "draw {layouts}/one-neuron.qca -o {out}/paper-4.png",
    "simulate {layouts}/one-neuron.qca --plot {out}/paper-5.png",
    "draw {layouts}/two-horizontal.qca -o {out}/paper-6a.png",
    "draw {layouts}/two-vertical.qca -o {out}/paper-6b.png",
    "simulate {layouts}/two-vertical.qca --plot {out}/paper-7.png",
    "draw {layouts}/four-horizontal.qca -o {out}/paper-8.png",
    "simulate {layouts}/two-horizontal.qca --plot {out}/paper-9.png",
    "simulate {layouts}/four-horizontal.qca --signals x_in,y?_in,M? --plot {out}/paper-10.png",
    "simulate {layouts}/four-horizontal.qca --signals x_in,M,z?_out --cycles 5: --plot {out}/paper-11.png",
    "energy {layouts}/one-neuron.qca --plot {out}/energy.png",
    "recall {examples}/glyphs.csv --noise 0,0.02,0.05,0.1 --erase 0:0.8:5 --trials 40 --plot {out}/recall.png",
]
READOUTS = {
    "or": "--threshold 1",
    "serial": "--readout serial",
    "willshaw": "--readout willshaw",
    "threshold": "--threshold 2",
}
ROBUSTNESS = [
    "generate --rows 2 --cols 2 --skew stimulus {flags} -o {name}.qca",
    "sweep {name}.qca --displace 0:2:5 --rotate 0:0.03:4 --missing 0:0.006:4 --clock-skew 0:30:4 "
    "--trials 64 --plot {out}/yield-{name}.png",
    "sweep {name}.qca --single-faults --plot {out}/critical-{name}.png",
    "sweep {name}.qca --engine coherence --vary temperature=1,17",
]


def main() -> None:
    places = {
        name: shlex.quote(path.as_posix())
        for name, path in [("out", HERE), ("layouts", ROOT / "layouts"), ("examples", ROOT / "examples")]
    }
    lines = [line.format(**places) for line in PAPER]
    for name, flags in READOUTS.items():
        for ending, more in ("", ""), ("-clear", " --clear"):
            lines += [line.format(name=name + ending, flags=flags + more, **places) for line in ROBUSTNESS]
    with tempfile.TemporaryDirectory() as folder:
        for line in lines:
            print(f"$ qcacmm {line}", flush=True)
            subprocess.run([sys.executable, "-m", "qcacmm", *shlex.split(line), "--force"], cwd=folder, check=True)


if __name__ == "__main__":
    main()
