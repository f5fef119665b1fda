"""Runs an engine over a stimulus and collects its traces."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Protocol

import numpy as np

from qcacmm import limits
from qcacmm.engines.blocks import pack
from qcacmm.engines.clocking import Chunk, chunks, clock_for
from qcacmm.engines.repeats import Repeats
from qcacmm.engines.stimulus import Drive, drive_for
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import Array, Function, Layout
from qcacmm.model.options import BistableOptions, CoherenceOptions, CosineOptions, ReplayOptions
from qcacmm.model.signals import Signal, Traces, VectorTable, read_samples

Progress = Callable[[float], None]
"""Called now and then with the finished share of a job."""

FEWEST_SAMPLES_A_CYCLE = 8

_QCADESIGNER_SAMPLES = 12_800
_SAMPLES_A_CYCLE = 400
_COHERENCE_POINTS = 3000
_COHERENCE_POINTS_A_CYCLE = 64
_COHERENCE_DURATION_S = 70e-12
COHERENCE_PERIOD_S = 8.75e-12


class _Engine(Protocol):
    def advance(self, chunk: Chunk) -> tuple[Array, Array]: ...


def count_cycles(layout: Layout, vectors: VectorTable | None) -> int:
    return 2 << len(layout.inputs) if vectors is None else len(vectors.bits)


def complete(options: CosineOptions, cycles: int, exhaustive: bool) -> CosineOptions:
    """Return `options` with the number of samples, or the duration, that a run of `cycles` uses."""
    if isinstance(options, BistableOptions) and options.samples is None:
        return replace(options, samples=max(_QCADESIGNER_SAMPLES, _SAMPLES_A_CYCLE * cycles))
    if isinstance(options, CoherenceOptions) and options.duration_s is None:
        whole = exhaustive and options.period_s is None
        duration_s = _COHERENCE_DURATION_S if whole else float(f"{cycles * (options.period_s or COHERENCE_PERIOD_S):.12g}")
        return replace(options, duration_s=duration_s, period_s=None)
    return options


def count_samples(options: CosineOptions, cycles: int) -> int:
    """Return the samples in a run with completed options. The coherence engine's are points that it reports."""
    if isinstance(options, BistableOptions) and options.samples:
        if options.samples < FEWEST_SAMPLES_A_CYCLE * cycles:
            raise QcacmmError(
                f"{options.samples:,} samples are too few for {cycles:,} clock cycles; use {128 * cycles:,} or more, "
                "or leave the number unset"
            )
        return options.samples
    return 4 * cycles * max(-(-_COHERENCE_POINTS // (4 * cycles)), _COHERENCE_POINTS_A_CYCLE // 4)


def run(
    layout: Layout,
    vectors: VectorTable | None,
    options: CosineOptions,
    *,
    probes: Mapping[str, int] | None = None,
    keep: Callable[[int, int], Array] | None = None,
    progress: Progress | None = None,
    threads: int | None = None,
    repeats: Repeats | None = None,
) -> Traces:
    """Simulate `layout` under `vectors`, or exhaustively, and record its pins and the cells in `probes`.

    `keep` takes the numbers of cycles and samples and returns the samples to record, in order; the default is all.
    """
    drive = drive_for(layout, vectors)
    options = complete(options, drive.cycles, drive.exhaustive)
    samples = count_samples(options, drive.cycles)
    cells = {**layout.pins, **(probes or {})}
    kept = keep(drive.cycles, samples) if keep else None
    count = samples if kept is None else len(kept)
    limits.check("samples times traces", count * (len(cells) + 4), limits.TRACE_VALUES, "use fewer samples or vectors")

    watched = np.array(list(cells.values()), np.int64)
    engine = _start(layout, drive, watched, options, samples, threads, repeats)
    values = np.empty((len(cells), count), np.float64 if isinstance(options, ReplayOptions) else np.float32)
    clocks_j, converged = np.empty((4, count)), np.empty(count, bool)
    done = unconverged = 0
    for chunk in chunks(drive, samples, clock_for(options), len(layout.cells), kept):
        recorded, settled = engine.advance(chunk)
        span = slice(done, done := done + len(recorded))
        values[:, span], clocks_j[:, span], converged[span] = recorded.T, chunk.clocks_j[chunk.keep].T, settled[chunk.keep]
        unconverged += int((~settled).sum())
        if progress:
            progress((chunk.start + len(settled)) / samples)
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
        duration_s=options.duration_s if isinstance(options, CoherenceOptions) else None,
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
    repeats: Repeats | None,
) -> _Engine:
    # Imported here so that commands which simulate nothing start without numba, and others load one engine only.
    if isinstance(options, ReplayOptions):
        from qcacmm.engines.replay import ReplayEngine

        return ReplayEngine(layout, drive, watched, options)
    packing = pack(layout, drive.cells, options, repeats)
    if isinstance(options, BistableOptions):
        from qcacmm.engines.bistable import BistableEngine

        return BistableEngine(packing, drive, watched, options, threads)
    if isinstance(options, CoherenceOptions):
        from qcacmm.engines.coherence import CoherenceEngine

        return CoherenceEngine(packing, drive, watched, options, samples)
    raise TypeError(f"{type(options).__name__} selects no engine")
