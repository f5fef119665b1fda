"""Simulating a layout, with the stimulus and settings that suit it."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from typing import Any, TypeVar

import numpy as np

from qcacmm import limits
from qcacmm.cmm import schedule, streams
from qcacmm.cmm.spec import find_design, require_pins
from qcacmm.engines.running import COHERENCE_PERIOD_S, Progress, logic_only, run
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import STANDARD_PITCH_NM, Array, Layout, Site
from qcacmm.model.options import (
    AnyOptions,
    BistableOptions,
    CosineOptions,
    ReplayOptions,
    WindowsReplayOptions,
    settings_at_pitch,
    settings_of,
)
from qcacmm.model.signals import Traces, VectorTable
from qcacmm.workers import open_workers

Result = TypeVar("Result")

_ARRAY_SAMPLES_A_CYCLE = 128


def default_options(
    layout: Layout, kind: type[AnyOptions], *, pitch_nm: float | None = None, **changes: Any
) -> AnyOptions:
    """Return QCADesigner's defaults for an engine, scaled to cells that are `pitch_nm` apart, with `changes`.

    Without `pitch_nm`, a generated layout has its own pitch, and any other QCADesigner's 20 nm.
    """
    design = find_design(layout)
    if pitch_nm is None:
        pitch_nm = design.spec.pitch_nm if design else STANDARD_PITCH_NM
    options = replace(kind(), **settings_at_pitch(pitch_nm, kind))
    if design:
        if isinstance(options, BistableOptions):
            changes = {"samples_per_cycle": _ARRAY_SAMPLES_A_CYCLE} | changes
        elif isinstance(options, CosineOptions):
            changes = {"period_s": COHERENCE_PERIOD_S} | changes
    return replace(options, **changes)


def default_vectors(layout: Layout) -> VectorTable | None:
    """Return a generated layout's train-and-recall demonstration, or None for any other layout."""
    if not (design := find_design(layout)):
        return None
    require_pins(layout, design.spec)
    return schedule.to_table(design, streams.demonstration(design))


def choose_stimulus(layout: Layout, vectors: VectorTable | None, exhaustive: bool) -> VectorTable | None:
    """Return the vectors of a run, or None if it is exhaustive."""
    if vectors and exhaustive:
        raise QcacmmError("give vectors or ask for an exhaustive run, not both")
    return None if exhaustive else vectors or default_vectors(layout)


def simulate(
    layout: Layout,
    vectors: VectorTable | None = None,
    options: CosineOptions | None = None,
    *,
    exhaustive: bool = False,
    probes: Sequence[Site] = (),
    waveforms: bool = True,
    progress: Progress | None = None,
) -> Traces:
    """Simulate the cells of `layout`, and return the traces of its pins and of the cells at `probes`.

    Without `vectors`, a generated layout gets its demonstration and any other an exhaustive run. Without `waveforms`,
    only the samples at which logic is read are kept.
    """
    vectors = choose_stimulus(layout, vectors, exhaustive)
    cells = [layout.cell_at(Site(*site)) for site in probes]
    return run(
        layout,
        vectors,
        options or default_options(layout, BistableOptions),
        probes={f"cell({layout.site(cell)})": cell for cell in cells},
        keep=None if waveforms else logic_only,
        progress=progress,
    )


def snapshots(
    layout: Layout,
    moments: Sequence[float],
    vectors: VectorTable | None,
    options: CosineOptions,
    progress: Progress | None = None,
) -> Array:
    """Return every cell's polarization at each of `moments`, in clock cycles, shaped (moments, cells)."""
    columns = np.zeros(len(moments), int)

    def keep(cycles: int, samples: int) -> Array:
        if not 0 <= min(moments) <= max(moments) <= cycles:
            raise QcacmmError(f"the run lasts {cycles} cycles; choose a moment from 0 to {cycles}")
        kept, columns[:] = np.unique(
            (np.array(moments) * samples / cycles).astype(int).clip(max=samples - 1), return_inverse=True
        )
        return kept

    return (
        run(layout, vectors, options, keep=keep, every_cell=True, progress=progress)
        .values[len(layout.pins) :, columns]
        .T
    )


def seeded(options: CosineOptions, seeds: int, first: int = 1) -> list[ReplayOptions]:
    """Return QCADesigner's runs with these settings for `seeds` seeds from `first`."""
    if not isinstance(options, BistableOptions):
        raise QcacmmError("seeds belong to QCADesigner's bistable engine; the coherence engine has none")
    limits.check("seeds", seeds, limits.SEEDS)
    shared: dict[str, Any] = {name: getattr(options, name) for name in settings_of(options)}
    replay = options if isinstance(options, ReplayOptions) else ReplayOptions(**shared)
    return [replace(replay, seed=(first + offset) % 2**32) for offset in range(seeds)]


def in_parallel(
    job: Callable[[CosineOptions], Result], runs: Sequence[CosineOptions], progress: Progress | None
) -> list[Result]:
    """Do `job` for each of `runs`, on every core."""
    results = []
    with open_workers() as workers:
        for result in workers.map(job, runs):
            results.append(result)
            if progress:
                progress(len(results) / len(runs))
    return results


def find_races(
    layout: Layout,
    vectors: VectorTable | None,
    traces: Traces,
    seeds: int,
    *,
    first: int = 1,
    progress: Progress | None = None,
) -> Array:
    """Mark the pins' values in `traces.bits` on which the default engine and QCADesigner's runs disagree.

    Those are its runs on `seeds` seeds, and the first run that Windows users see. `vectors` is the stimulus of
    `traces`, or None if it was exhaustive.
    """
    assert isinstance(traces.options, CosineOptions)
    replays = seeded(traces.options, seeds, first)
    windows = replace(WindowsReplayOptions(**asdict(replays[0])), seed=1)
    converged = BistableOptions(**{name: getattr(traces.options, name) for name in settings_of(BistableOptions)})
    runs: list[CosineOptions] = [*replays, windows, converged]
    others = [options for options in runs if options != traces.options]
    races, pins = np.zeros(traces.bits.shape, bool), len(layout.pins)
    for bits in in_parallel(
        lambda options: run(layout, vectors, options, keep=logic_only, threads=1).bits, others, progress
    ):
        races[:pins] |= bits != traces.bits[:pins]
    return races
