"""Runs an engine over a stimulus and collects its traces."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np

from qcacmm import limits
from qcacmm.engines.packing.blocks import Packing
from qcacmm.engines.clocking import Chunk, chunks, clock_for
from qcacmm.engines.packing.building import pack
from qcacmm.engines.stimulus import Drive, drive_for
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import Array, Function, Layout
from qcacmm.model.options import QCADESIGNER_SAMPLES, BistableOptions, CoherenceOptions, CosineOptions, ReplayOptions
from qcacmm.model.signals import Signal, Traces, VectorTable, read_samples

Progress = Callable[[float], None]
"""Called now and then with the finished share of a job."""

_FEWEST_SAMPLES_A_CYCLE = 8
_SAMPLES_A_CYCLE = 400
_COHERENCE_POINTS = 3000
_COHERENCE_POINTS_A_CYCLE = 64
COHERENCE_PERIOD_S = 8.75e-12


class _Engine(Protocol):
    def advance(self, chunk: Chunk) -> tuple[Array, Array]: ...


def complete(options: CosineOptions, cycles: int, exhaustive: bool) -> CosineOptions:
    """Return `options` with the number of samples, and the duration, that a run of `cycles` uses."""
    samples = max(QCADESIGNER_SAMPLES, _SAMPLES_A_CYCLE * cycles)
    if isinstance(options, CoherenceOptions):
        samples = 4 * cycles * max(-(-_COHERENCE_POINTS // (4 * cycles)), _COHERENCE_POINTS_A_CYCLE // 4)
        duration_s = float(f"{cycles * (options.period_s or COHERENCE_PERIOD_S):.12g}")
        if exhaustive and options.period_s is None:
            duration_s = options.usual_duration_s
        options = replace(options, duration_s=options.duration_s or duration_s)
    samples = options.samples or (options.samples_per_cycle or 0) * cycles or samples
    if samples < _FEWEST_SAMPLES_A_CYCLE * cycles:
        remedy = f"use {128 * cycles:,} or more, or leave the number unset"
        raise QcacmmError(f"{samples:,} samples are too few for {cycles:,} clock cycles; {remedy}")
    return replace(options, samples=samples)


def same_pace(traces: Traces) -> CosineOptions:
    """Return the options of a finished run, fit for a stimulus of another length."""
    assert isinstance(traces.options, CosineOptions)
    options = replace(traces.options, samples=None, samples_per_cycle=traces.samples // traces.cycles)
    if isinstance(options, CoherenceOptions) and options.duration_s:
        return replace(options, duration_s=None, period_s=options.duration_s / traces.cycles)
    return options


def run(
    layout: Layout,
    vectors: VectorTable | None,
    options: CosineOptions,
    *,
    probes: Mapping[str, int] | None = None,
    every_cell: bool = False,
    keep: Callable[[int, int], Array] | None = None,
    progress: Progress | None = None,
    threads: int | None = None,
    packing: Packing | None = None,
) -> Traces:
    """Simulate `layout` under `vectors`, or exhaustively, and record its pins and the cells in `probes`.

    `keep` takes the numbers of cycles and samples and returns the samples to record, in order; the default is all.
    With `every_cell`, unnamed rows for all the cells follow the signals' in `values`, and the run stops at the last
    sample that is kept. `packing` spares that work to a caller with several runs on the same cells and inputs.
    """
    drive = drive_for(layout, vectors)
    options = complete(options, drive.cycles, drive.exhaustive)
    samples = options.samples or 0
    if isinstance(options, CoherenceOptions):
        # An exhaustive input lags its cycle by one of QCADesigner's time steps, which is nothing on this grid.
        drive = drive._replace(exhaustive=False)
    cells = {**layout.pins, **(probes or {})}
    watched = np.array([*cells.values(), *range(len(layout.cells) * every_cell)], np.int64)
    kept = keep(drive.cycles, samples) if keep else None
    count = samples if kept is None else len(kept)
    limits.check(
        "samples times traces", count * (len(watched) + 4), limits.TRACE_VALUES, "use fewer samples or vectors"
    )

    engine = _start(layout, drive, watched, options, samples, threads, packing)
    values = np.empty((len(watched), count), np.float64 if isinstance(options, ReplayOptions) else np.float32)
    clocks_j, converged = np.empty((4, count)), np.empty(count, bool)
    done = unconverged = 0
    for chunk in chunks(drive, samples, clock_for(options), len(layout.cells), kept):
        recorded, settled = engine.advance(chunk)
        span = slice(done, done := done + len(recorded))
        values[:, span], clocks_j[:, span], converged[span] = (
            recorded.T,
            chunk.clocks_j[chunk.keep].T,
            settled[chunk.keep],
        )
        unconverged += int((~settled).sum())
        if progress:
            progress((chunk.start + len(settled)) / samples)
        if every_cell and done == count:
            break
    return Traces(
        signals=list_signals(layout, cells),
        cycles=drive.cycles,
        samples=samples,
        kept=np.arange(samples) if kept is None else kept,
        values=values,
        clocks_j=clocks_j,
        converged=converged,
        unconverged=unconverged,
        buses=layout.buses,
        options=options,
    )


def logic_only(cycles: int, samples: int) -> Array:
    """A `keep` for `run` that records just the samples at which logic is read."""
    reads = np.unique(read_samples(cycles, samples))
    return reads[reads < samples]


def list_signals(layout: Layout, cells: Mapping[str, int]) -> tuple[Signal, ...]:
    indices = list(cells.values())
    functions, zones = layout.cells["function"][indices], layout.cells["zone"][indices]
    functions[len(layout.pins) :] = Function.NORMAL
    return tuple(map(Signal, cells, map(Function, functions.tolist()), zones.tolist()))


def _start(
    layout: Layout,
    drive: Drive,
    watched: Array,
    options: CosineOptions,
    samples: int,
    threads: int | None,
    packing: Packing | None,
) -> _Engine:
    # Imported here so that commands which simulate nothing start without numba, and others load one engine only.
    if isinstance(options, ReplayOptions):
        from qcacmm.engines.replay import ReplayEngine

        return ReplayEngine(layout, drive, watched, options, threads)
    packing = packing or pack(layout, drive.cells, options)
    if isinstance(options, BistableOptions):
        from qcacmm.engines.bistable import BistableEngine

        return BistableEngine(packing, drive, watched, options, threads)
    if isinstance(options, CoherenceOptions):
        from qcacmm.engines.coherence import CoherenceEngine

        return CoherenceEngine(packing, drive, watched, options, samples)
    raise TypeError(f"{type(options).__name__} selects no engine")
