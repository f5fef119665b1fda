"""Simulating a circuit once, and comparing that run with QCADesigner's."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError
from qcacmm.formats.files import PathLike
from qcacmm.model.layout import Array, Site
from qcacmm.model.options import CosineOptions, ReplayOptions
from qcacmm.model.signals import Traces, VectorTable
from qcacmm.simulation.circuit import Source
from qcacmm.simulation.simulator import Simulator
from qcacmm.workers import open_workers


def simulate(
    layout: Source,
    vectors: VectorTable | PathLike | None = None,
    options: CosineOptions | PathLike | None = None,
    *,
    exhaustive: bool = False,
    probes: Sequence[Site] = (),
    waveforms: bool = True,
    seed: int | None = None,
    seeds: int = 0,
    progress: Progress | None = None,
    **settings: Any,
) -> Traces:
    """Simulate the cells of `layout`, and return the traces of its pins and of the cells at `probes`.

    Without `vectors`, a generated layout gets its demonstration and any other an exhaustive run. Without `waveforms`,
    only the samples at which logic is read are kept. With `seeds`, the traces' `races` mark the values on which the
    default engine, that many of QCADesigner's runs from `seed` on, and its first run on Windows disagree.
    """
    simulator = Simulator(layout, options, **settings)
    # Beside an engine without randomness, the seed is the first of those that are compared.
    if seed is not None and (not seeds or simulator.options.seed_used is not None):
        simulator = Simulator(simulator.circuit, seed=seed)
    replays = simulator.options.replays(1 if seed is None else seed, seeds) if seeds else []
    stimulus = simulator.circuit.stimulus(vectors, exhaustive)
    traces = simulator.run(stimulus, exhaustive=not stimulus, probes=probes, waveforms=waveforms, progress=progress)
    if not replays:
        return traces
    return replace(traces, races=_find_races(simulator, stimulus, traces, replays, progress))


def _find_races(
    simulator: Simulator,
    vectors: VectorTable | None,
    traces: Traces,
    replays: Sequence[ReplayOptions],
    progress: Progress | None,
) -> Array:
    _, windows = replays[0].first_runs
    runs = dict.fromkeys([*replays, windows, replays[0].converged])
    others = [options for options in runs if options != simulator.options]
    pins = len(simulator.circuit.layout.pins)
    races = np.zeros(traces.bits.shape, bool)
    with open_workers() as workers:
        results = workers.map(lambda options: simulator.fork(options, threads=1).record(vectors).bits, others)
        for done, bits in enumerate(results, 1):
            races[:pins] |= bits != traces.bits[:pins]
            if progress:
                progress(done / len(others))
    return races


def polarizations_at(
    simulator: Simulator, vectors: VectorTable | None, moments: Sequence[float], progress: Progress | None = None
) -> Array:
    """Return every cell's polarization at each of `moments`, in clock cycles, shaped (moments, cells)."""
    columns = np.zeros(len(moments), int)

    def keep(cycles: int, samples: int) -> Array:
        if not 0 <= min(moments) <= max(moments) <= cycles:
            raise QcacmmError(f"the run lasts {cycles} cycles; choose a moment from 0 to {cycles}")
        wanted = (np.array(moments) * samples / cycles).astype(int).clip(max=samples - 1)
        kept, columns[:] = np.unique(wanted, return_inverse=True)
        return kept

    return simulator.snapshots(vectors, keep, progress)[:, columns].T
