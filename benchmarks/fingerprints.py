"""Prints a digest of each engine's raw results on a few layouts, to compare before and after a change.

Digests go to the standard output and CPU times to the standard error, so that `diff` compares the digests alone.
They depend on the processor, so compare two runs on one machine.
"""

import hashlib
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import qcacmm
from qcacmm.engines.energy import dissipate
from qcacmm.model.options import ENGINES

_RUNS = 3
"""The first run also loads the kernels and packs the layout. The quickest is reported."""

_CYCLES = 4


def layouts():
    """Yield layouts that between them have both kinds of block, fixed cells, several layers and several strips."""
    yield "majority", qcacmm.read_layout(Path(__file__).parents[1] / "examples" / "majority.qca")
    yield "1x2", qcacmm.generate(rows=1, columns=2, style="classic")
    yield "4x4", qcacmm.generate(rows=4, columns=4, readout="willshaw", style="classic")
    yield "10x10", qcacmm.generate(rows=10, columns=10, readout="willshaw", style="classic")


def waveforms(simulator, vectors):
    traces = simulator.run(vectors)
    return traces.values, traces.converged, simulator.state


def energies(layout, vectors):
    options = qcacmm.EnergyOptions(period_s=1e-12, slope_s=0.25e-12, duration_s=None if vectors else 4e-12)
    result = dissipate(layout, vectors, options)
    return result.per_cycle_ev, result.per_cell_ev, np.array(result.error_ev), result.traces.values


def report(name, run):
    seconds = []
    for _ in range(_RUNS):
        start = time.process_time()
        arrays = run()
        seconds.append(time.process_time() - start)
    digest = hashlib.sha256(b"".join(array.tobytes() for array in arrays))
    print(f"{name:32} {digest.hexdigest()[:16]}")
    print(f"{name:32} {1000 * min(seconds):8.1f} ms", file=sys.stderr)


def main():
    for name, layout in layouts():
        bits = np.random.default_rng(1).integers(2, size=(_CYCLES, len(layout.inputs)))
        vectors = qcacmm.VectorTable(layout.input_names, bits)
        for engine in ENGINES:
            simulator = qcacmm.Simulator(layout, engine=engine, threads=1)
            report(f"{name} {engine}", partial(waveforms, simulator, vectors))
        # The energy model takes tens of thousands of steps, which is slow on a large layout.
        if len(layout.cells) < 2000:
            report(f"{name} energy", partial(energies, layout, vectors))
            report(f"{name} energy, exhaustive", partial(energies, layout, None))


if __name__ == "__main__":
    main()
