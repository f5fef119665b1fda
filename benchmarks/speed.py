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
import numpy as np
from timing import QCACMM, call, once, process, row, table

import qcacmm
from qcacmm import BistableOptions, CoherenceOptions, Layout, ReplayOptions, VectorTable
from qcacmm.model.layout import Function, charges_for, make_cells
from qcacmm.verification.memories import MemoryExaminer
from qcacmm.workers import cores

PARTS = "commands", "api", "peer", "scale", "peer-32x32"
GLYPHS = (Path(__file__).parents[1] / "examples" / "glyphs.csv").resolve().as_posix()


def irregular(cells: int) -> Layout:
    """Return a layout with no tiles and no description: chains of gates, with wires and zones of random lengths."""
    random, spots, chains = np.random.default_rng(cells), [], max(round((cells / 25) ** 0.5), 1)
    for chain in range(chains):
        x, y, zone = 1, 7 * chain, 0
        while len(spots) < cells * (chain + 1) / chains:
            length = random.integers(3, 10)
            spots += [(x + step, y, zone, 0) for step in range(length)]
            if random.random() < 0.4:
                before = (zone - 1) % 4
                spots += [(x, y + side, before, 0) for side in (-1, 1)] + [(x, y - 2, 0, 1), (x, y + 2, 0, -1)]
            x, zone = x + length, (zone + 1) % 4
    spots += [(-1, y, 0, 0) for y in range(7 * chains - 6)]
    spots += [(0, 7 * chain, 0, 0) for chain in range(chains)] + [(-2, 0, 0, 0), (-2, 7 * chains - 7, 0, 0)][
        : min(chains, 2)
    ]
    x, y, zones, biases = np.array(spots).T
    layout = make_cells(20 * x + 200, 20 * y + 200)
    layout["zone"], layout["charges_c"] = zones, charges_for(biases)
    layout["function"] = np.select(
        [biases != 0, x == -2, x == x.max()], [Function.FIXED, Function.INPUT, Function.OUTPUT]
    )
    return Layout(layout, ("Main Cell Layer",))


def prepare(name: str, layout: Layout, vectors: VectorTable | int | None = None) -> VectorTable:
    """Write NAME.qca and NAME.vt. A number asks for that many random vectors, and None for the demonstration."""
    if isinstance(vectors, int):
        vectors = VectorTable(
            layout.input_names, np.random.default_rng(1).integers(2, size=(vectors, len(layout.inputs)))
        )
    vectors = vectors or qcacmm.Circuit(layout).stimulus()
    qcacmm.write_layout(layout, f"{name}.qca")
    qcacmm.write_vectors(vectors, layout, f"{name}.vt")
    return vectors


def willshaw(size: int) -> Layout:
    return qcacmm.generate(rows=size, columns=size, readout="willshaw")


def examination(layout: Layout) -> VectorTable:
    return MemoryExaminer(qcacmm.Circuit(layout)).basic[0].table


def time_commands() -> None:
    prepare("small-foreign", irregular(100), 8)
    prepare("large-foreign", irregular(30_000), 16)
    table("Commands", "Command", "Seconds", "Peak MB")
    row('python -c "import numba"', *process([sys.executable, "-c", "import numba"]))
    lines = [
        "--help",
        "generate --neurons 4 -o small.qca",
        "generate --rows 32 --cols 32 --readout willshaw -o large.qca",
    ]
    for name in "small", "large", "small-foreign", "large-foreign":
        lines += [
            f"simulate {name}.qca",
            f"info {name}.qca",
            f"draw {name}.qca -o a.png",
            f"convert {name}.qca a.qca --force",
        ]
    lines += [
        "verify small.qca",
        "verify large.qca",
        "verify small.qca --report a.html",
        "verify small.qca --engine coherence",
    ]
    lines += [
        "simulate large.qca -o a.sim",
        "simulate large.qca --plot a.png",
        "energy small.qca",
        "energy small-foreign.qca",
    ]
    for line in [*lines, f"recall {GLYPHS}", "sweep small.qca --displace 0.5 --trials 128"]:
        row(f"qcacmm {line.replace(GLYPHS, 'examples/glyphs.csv')}", *process(QCACMM, line))
    row(
        "qcacmm verify small.qca, with nothing compiled yet", *once(QCACMM, "verify small.qca", NUMBA_CACHE_DIR="cache")
    )


def time_api() -> None:
    layouts = {
        "1x4": qcacmm.generate(columns=4),
        "32x32": willshaw(32),
        "irregular": irregular(100),
        "large irregular": irregular(30_000),
    }
    table(
        "API, in microseconds a cell", "Layout", "Cells", "write_layout", "read_layout", "simulate, a cycle", "diagnose"
    )
    for name, layout in layouts.items():
        cycles = len(prepare("api", layout, 32).bits)
        simulate = partial(qcacmm.simulate, layout, qcacmm.read_vectors("api.vt", layout), waveforms=False)
        jobs = (
            partial(qcacmm.write_layout, layout, "api.qca"),
            partial(qcacmm.read_layout, "api.qca"),
            simulate,
            partial(qcacmm.diagnose, layout),
        )
        row(
            name,
            len(layout.cells),
            *(call(job) * 1e6 / len(layout.cells) / share for job, share in zip(jobs, (1, 1, cycles, 1))),
        )


class Rival:
    """QCADesigner behind a command, or our replay of it when there is none."""

    def __init__(self, command: str | None) -> None:
        self.real, self._program = bool(command), shlex.split(command) if command else QCACMM

    def start_table(self) -> None:
        name = "QCADesigner" if self.real else "our own qcadesigner engine (no PEER was given)"
        table(f"Beside {name}", "Job", "Cells", "Peer s", "qcacmm s", "Ratio")

    def process(self, name: str, samples: int | None) -> float:
        """Return the seconds of a whole run; with no `samples`, of the coherence engine's."""
        flags = (
            f"--samples {samples}" + ("" if self.real else " --engine qcadesigner") if samples else "--engine coherence"
        )
        return process(self._program, f"simulate {name}.qca --vectors {name}.vt {flags} -o peer.sim").seconds

    def engine(self, name: str, samples: int, cycles: int) -> float:
        """Return the seconds of the sweeps alone: a run of 8 samples a cycle measures loading and set-up."""
        return (self.process(name, samples) - self.process(name, 8 * cycles)) * samples / (samples - 8 * cycles)


def compare(job: str, layout: Layout, theirs: float, ours: float) -> None:
    row(job, f"{len(layout.cells):,}", theirs, ours, theirs / ours)


def time_beside(rival: Rival, extra: dict[str, Layout]) -> None:
    rival.start_table()
    time_bistable(rival, extra)
    time_trials_and_coherence(rival)


def time_large_verify(rival: Rival) -> None:
    rival.start_table()
    samples = 128 * len(prepare("a32", layout := willshaw(32), examination(layout)).bits)
    compare("whole `verify`, 32x32", layout, rival.process("a32", samples), process(QCACMM, "verify a32.qca").seconds)


def time_bistable(rival: Rival, extra: dict[str, Layout]) -> None:
    for label, layout in ({"7x7 array": willshaw(7), "irregular": irregular(3000)} | extra).items():
        vectors = prepare("mid", layout, 16)
        for samples in 25_600, 12_800:
            theirs = rival.engine("mid", samples, 16)
            ours = call(partial(qcacmm.simulate, layout, vectors, BistableOptions(samples=samples)))
            compare(f"bistable engine, {samples // 16} samples a cycle, {label}", layout, theirs, ours)
        compare(
            f"replay engine, {label}",
            layout,
            theirs,
            call(partial(qcacmm.simulate, layout, vectors, ReplayOptions(samples=12_800))),
        )
        ours = process(QCACMM, "simulate mid.qca --vectors mid.vt --samples 12800 -o a.sim").seconds
        compare(f"whole `simulate`, 12,800 samples, {label}", layout, rival.process("mid", 12_800), ours)

    samples = 128 * len(prepare("a16", layout := willshaw(16), 81).bits)
    ours = process(QCACMM, f"simulate a16.qca --vectors a16.vt --samples {samples} -o a.sim").seconds
    compare("whole `simulate`, 16x16, 81 cycles of 128 samples", layout, rival.process("a16", samples), ours)


def time_trials_and_coherence(rival: Rival) -> None:
    cycles = len(prepare("small", layout := qcacmm.generate(columns=4), examination(layout)).bits)
    for rate in 128, 1600:
        study = qcacmm.plan_study(layout, options=BistableOptions(samples_per_cycle=rate))
        ours = call(partial(qcacmm.sweep, study, {"displace": [0.25, 0.5]}, trials=96)) / 192
        compare(
            f"one trial of `sweep`, {rate} samples a cycle", layout, rival.engine("small", rate * cycles, cycles), ours
        )
    if rival.real:
        vectors = prepare("four", layout := qcacmm.generate(rows=2, columns=3), 8)
        theirs = rival.process("four", None)
        compare("coherence engine", layout, theirs, call(partial(qcacmm.simulate, layout, vectors, CoherenceOptions())))
        compare(
            "whole coherence process",
            layout,
            theirs,
            process(QCACMM, "simulate four.qca --vectors four.vt --engine coherence -o a.sim").seconds,
        )


def time_scale(largest: int) -> None:
    header = "Array", "Cells", "generate s", "read s", "verify s", "verify peak MB", "Engine us a cell a cycle"
    table("Scale, Willshaw arrays", *header)
    for size in (size for size in (16, 32, 64, 128) if size <= largest):
        made = process(QCACMM, f"generate --rows {size} --cols {size} --readout willshaw -o scale.qca --force")
        layout = willshaw(size)
        vectors = examination(layout)
        start = VectorTable(vectors.names, vectors.bits[:100])
        seconds = call(partial(qcacmm.simulate, layout, start, BistableOptions(samples=12_800), waveforms=False))
        costs = call(partial(qcacmm.read_layout, "scale.qca")), *process(QCACMM, "verify scale.qca")
        row(f"{size}x{size}", f"{len(layout.cells):,}", made.seconds, *costs, seconds * 1e6 / 100 / len(layout.cells))


@click.command(help=__doc__)
@click.option(
    "--peer", help="A command that takes `simulate LAYOUT [--vectors F] [--samples N] [--engine coherence] -o OUT.sim`."
)
@click.option("--only", type=click.Choice(PARTS), multiple=True, help="Run these parts only.")
@click.option(
    "--layout",
    "paths",
    type=click.Path(exists=True, path_type=Path),
    multiple=True,
    help="Also compare on this layout.",
)
@click.option("--largest", default=128, show_default=True, help="The side of the largest array.")
def main(peer: str | None, only: tuple[str, ...], paths: tuple[Path, ...], largest: int) -> None:
    extra = {path.name: qcacmm.read_layout(path) for path in paths}
    if peer:
        program, *words = shlex.split(peer)
        peer = shlex.join([str(Path(shutil.which(program) or program).absolute()), *words])
    print(f"{platform.machine()}, {cores()} cores, Python {platform.python_version()}")
    rival = Rival(peer)
    parts = (
        time_commands,
        time_api,
        partial(time_beside, rival, extra),
        partial(time_scale, largest),
        partial(time_large_verify, rival),
    )
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for name, part in zip(PARTS, parts):
            if name in (only or PARTS):
                part()


if __name__ == "__main__":
    main()
