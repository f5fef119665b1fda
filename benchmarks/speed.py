"""Times each command and the API, alone and beside QCADesigner. `make bench` runs it; run nothing else meanwhile."""

import contextlib
import platform
import shlex
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

import click
from irregular import irregular
from jobs import MEMORY_SAMPLES_PER_CYCLE, basic_vectors, random_vectors, willshaw
from peer import Peer, time_beside, time_large_verify
from timing import QCACMM, call, once, process, row, table

import qcacmm
from qcacmm import BistableOptions, VectorTable
from qcacmm.workers import cores

PARTS = "commands", "verify", "api", "peer", "scale", "peer-32x32"
EXAMPLES = Path(__file__).resolve().parents[1] / "examples"
SIDES = 16, 32, 64, 128

_MICROSECONDS = 1e6
_API_CYCLES = 32
_SCALE_CYCLES = 100

_FOR_EACH_LAYOUT = [
    "simulate {name}.qca",
    "info {name}.qca",
    "draw {name}.qca -o a.png",
    "convert {name}.qca a.qca --force",
]
_OTHER_COMMANDS = [
    "simulate large.qca -o a.sim",
    "simulate large.qca --plot a.png",
    "energy small.qca",
    "energy small-foreign.qca",
    "recall examples/glyphs.csv",
    "sweep small.qca --displace 0.5 --trials 128",
]
# The default verdict includes QCADesigner's runs, which take minutes on the large array.
_VERIFY_COMMANDS = [
    "verify small.qca",
    "verify examples/majority.qca",
    "verify medium.qca",
    "verify small.qca --report a.html",
    "verify small.qca --engine bistable",
    "verify medium.qca --engine bistable",
    "verify large.qca --engine bistable",
    "verify small.qca --engine coherence",
]


def time_command(line: str) -> None:
    row(f"`qcacmm {line}`", *process(QCACMM, line))


def time_commands() -> None:
    qcacmm.write_layout(irregular(100), "small-foreign.qca")
    qcacmm.write_layout(irregular(30_000), "large-foreign.qca")
    table("Commands", "Command", "Seconds", "Peak MB")
    row('`python -c "import numba"`', *process([sys.executable, "-c", "import numba"]))
    time_command("--help")
    time_command("generate --neurons 4 --style classic -o small.qca")
    time_command("generate --rows 32 --cols 32 --readout willshaw --style classic -o large.qca")
    for name in "small", "large", "small-foreign", "large-foreign":
        for line in _FOR_EACH_LAYOUT:
            time_command(line.format(name=name))
    for line in _OTHER_COMMANDS:
        time_command(line)


def time_verify() -> None:
    qcacmm.write_layout(qcacmm.generate(columns=4, style="classic"), "small.qca")
    qcacmm.write_layout(willshaw(16), "medium.qca")
    qcacmm.write_layout(willshaw(32), "large.qca")
    table("Verifying", "Command", "Seconds", "Peak MB")
    for line in _VERIFY_COMMANDS:
        time_command(line)
    cold = once(QCACMM, "verify small.qca", NUMBA_CACHE_DIR="empty-cache")
    row("`qcacmm verify small.qca`, with nothing compiled yet", *cold)


def time_api() -> None:
    layouts = {
        "1x4": qcacmm.generate(columns=4, style="classic"),
        "32x32": willshaw(32),
        "irregular": irregular(100),
        "large irregular": irregular(30_000),
    }
    header = "Layout", "Cells", "write_layout", "read_layout", "simulate, a cycle", "diagnose"
    table("API, in microseconds a cell", *header)
    for name, layout in layouts.items():
        vectors = random_vectors(layout, _API_CYCLES)
        times_s = [
            call(partial(qcacmm.write_layout, layout, "api.qca")),
            call(partial(qcacmm.read_layout, "api.qca")),
            call(partial(qcacmm.simulate, layout, vectors, waveforms=False)) / _API_CYCLES,
            call(partial(qcacmm.diagnose, layout)),
        ]
        cell_count = len(layout.cells)
        row(name, cell_count, *(seconds * _MICROSECONDS / cell_count for seconds in times_s))


def time_scale(largest: int) -> None:
    header = "Array", "Cells", "generate s", "Read s", "verify s", "verify peak MB", "Engine us a cell a cycle"
    table("Scale: Willshaw arrays, and verify --engine bistable", *header)
    for side in SIDES:
        if side <= largest:
            time_array(side)


def time_array(side: int) -> None:
    memory = f"--rows {side} --cols {side} --readout willshaw --style classic"
    generating = process(QCACMM, f"generate {memory} -o scale.qca --force")
    reading_s = call(partial(qcacmm.read_layout, "scale.qca"))
    verifying = process(QCACMM, "verify scale.qca --engine bistable")

    layout = willshaw(side)
    vectors = basic_vectors(layout)
    first_vectors = VectorTable(vectors.names, vectors.bits[:_SCALE_CYCLES])
    options = BistableOptions(samples=MEMORY_SAMPLES_PER_CYCLE * _SCALE_CYCLES)
    engine_s = call(partial(qcacmm.simulate, layout, first_vectors, options, waveforms=False))
    engine_us = engine_s * _MICROSECONDS / _SCALE_CYCLES / len(layout.cells)
    row(f"{side}x{side}", f"{len(layout.cells):,}", generating.seconds, reading_s, *verifying, engine_us)


def with_absolute_program(command: str) -> str:
    """Return a command that still works from another folder."""
    program, *words = shlex.split(command)
    path = Path(shutil.which(program) or program).absolute()
    return shlex.join([str(path), *words])


@click.command(help=__doc__)
@click.option(
    "--peer",
    "peer_command",
    help="A command that takes `simulate LAYOUT [--vectors F] [--samples N] [--engine coherence] -o OUT.sim`.",
)
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Run these parts only.")
@click.option(
    "--layout",
    "paths",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Also compare on this layout.",
)
@click.option("--largest", default=SIDES[-1], show_default=True, help="The side of the largest array.")
def main(peer_command: str | None, only: tuple[str, ...], paths: tuple[Path, ...], largest: int) -> None:
    more_layouts = {path.name: qcacmm.read_layout(path) for path in paths}
    peer = Peer(with_absolute_program(peer_command) if peer_command else None)
    parts = {
        "commands": time_commands,
        "verify": time_verify,
        "api": time_api,
        "peer": partial(time_beside, peer, more_layouts),
        "scale": partial(time_scale, largest),
        "peer-32x32": partial(time_large_verify, peer),
    }
    print(f"{platform.machine()}, {cores()} cores, Python {platform.python_version()}")
    for name in only or PARTS:
        # Each part has a folder of its own, since a command refuses to overwrite what another part wrote.
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            shutil.copytree(EXAMPLES, "examples")
            parts[name]()


if __name__ == "__main__":
    main()
