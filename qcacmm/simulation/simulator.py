"""Runs one circuit: a whole stimulus at once, or cycle by cycle."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from threading import Lock
from typing import Any

import numpy as np

from qcacmm.engines.clocking import Pace, clock_for
from qcacmm.engines.engine import Engine, Progress, check_size, record
from qcacmm.engines.packing.repeats import Repeats
from qcacmm.engines.registry import engine_for
from qcacmm.engines.stimulus import Drive, drive_for
from qcacmm.errors import QcacmmError
from qcacmm.formats.files import PathLike
from qcacmm.model.layout import Array, Layout, Site
from qcacmm.model.options import CosineOptions
from qcacmm.model.signals import Traces, VectorTable, list_signals, logic_only
from qcacmm.simulation.circuit import Circuit, Source
from qcacmm.simulation.settings import refuse_checks
from qcacmm.simulation.stepping import Stepper

Keep = Callable[[int, int], Array]
"""Takes the numbers of cycles and samples of a run, and returns the samples to record, in order."""

_USUAL_CYCLES = 32
"""A run whose length is not known goes at the pace of one of this many cycles."""


class _Engines:
    """A layout's engines, each packed once for all the runs that can share it."""

    def __init__(self, layout: Layout, repeats: Repeats | None) -> None:
        self._layout = layout
        self._repeats = repeats
        self._packed: dict[object, Engine[Any]] = {}
        self._lock = Lock()

    def get(self, options: CosineOptions, driven: Array) -> Engine[Any]:
        kind = engine_for(options)
        physics = options.radius_nm, options.layer_separation_nm, options.permittivity, options.clock_high_j
        key = kind, driven.tobytes(), physics
        with self._lock:
            if key not in self._packed:
                self._packed[key] = kind(self._layout, driven, options, self._repeats)
            return self._packed[key]


class Simulator:
    """One circuit, packed once. `run` applies a whole stimulus from power-up, and `step` goes on by one cycle.

    `options` and `settings` are as for `Circuit.changed`. `seed` is that of an engine with randomness, and `threads`
    limits the cores that one run uses.
    """

    def __init__(
        self,
        circuit: Source,
        options: CosineOptions | PathLike | None = None,
        *,
        seed: int | None = None,
        threads: int | None = None,
        repeats: Repeats | None = None,
        **settings: Any,
    ) -> None:
        refuse_checks(settings)
        self.circuit = Circuit.open(circuit, options=options, **settings)
        self.options = self.circuit.options
        if seed is not None:
            if self.options.seed_used is None:
                engine = self.options.engine
                raise QcacmmError(f"the {engine} engine has no randomness to seed; add --engine qcadesigner")
            self.options = self.options.reseeded(seed)
        self._threads = threads
        self._engines = _Engines(self.circuit.layout, repeats)
        self._stepper: Stepper | None = None

    def __repr__(self) -> str:
        return f"<Simulator of {self.circuit.layout!r}: {self.options.engine} engine, cycle {self.cycle}>"

    def fork(self, options: CosineOptions | None = None, threads: int | None = None) -> "Simulator":
        """Return another simulator at power-up, which shares this one's packing. Each thread needs its own."""
        other = Simulator(self.circuit, options=options or self.options, threads=threads or self._threads)
        other._engines = self._engines
        return other

    def reset(self) -> None:
        """Go back to power-up."""
        self._stepper = None

    @property
    def cycle(self) -> int:
        """The number of cycles since power-up."""
        return self._stepper.cycle if self._stepper else 0

    @property
    def state(self) -> Array:
        """Every cell's polarization now, in the order of the layout's cells."""
        return self._running().solver.polarizations()

    def step(self, inputs: Mapping[str, int | str] | None = None, /, **more: int | str) -> dict[str, int | None]:
        """Run one clock cycle, and return the newest bit that each output has held.

        An input is a pin with its bit, or a bus with a number or a string of bits. One that is left out keeps its
        value, which is 0 at power-up. An output is None if it is weak, or while it still shows power-up noise.
        """
        return self._running().step(inputs, more, self.circuit.valid_from)

    def _running(self) -> Stepper:
        if not self._stepper:
            layout = self.circuit.layout
            if whole := [name for name, each in self.options.rivals.items() if getattr(self.options, name)]:
                remedy = f"set {self.options.rivals[whole[0]]} in its place"
                raise QcacmmError(f"{whole[0]} is for a whole run, whose length is not known in steps; {remedy}")
            # A copy, since numba would compile its kernels again for a read-only array.
            drive = Drive(layout.inputs.copy(), np.empty((0, len(layout.inputs)), np.int8), exhaustive=False)
            self._stepper = self._power_up(drive, self.options.for_run(_USUAL_CYCLES), _USUAL_CYCLES)
        return self._stepper

    def _power_up(self, drive: Drive, options: CosineOptions, cycles: int) -> Stepper:
        pace = Pace(clock_for(options), cycles, options.samples or 0)
        solver = self._engines.get(options, drive.cells).start(options, pace, self._threads)
        return Stepper(self.circuit.layout, solver, pace, drive)

    def run(
        self,
        vectors: VectorTable | PathLike | None = None,
        *,
        exhaustive: bool = False,
        probes: Sequence[Site] = (),
        waveforms: bool = True,
        progress: Progress | None = None,
    ) -> Traces:
        """Power up, apply `vectors`, and return the traces of the pins and of the cells at `probes`.

        Without `vectors`, a generated layout gets its demonstration and any other an exhaustive run. Without
        `waveforms`, only the samples at which logic is read are kept.
        """
        layout = self.circuit.layout
        cells = [layout.cell_at(site) for site in probes]
        named = {f"cell({layout.site(cell)})": cell for cell in cells}
        stimulus = self.circuit.stimulus(vectors, exhaustive)
        traces = self.record(stimulus, probes=named, keep=None if waveforms else logic_only, progress=progress)
        return replace(traces, valid_from=self.circuit.valid_from, layout=layout)

    def record(
        self,
        vectors: VectorTable | None,
        *,
        probes: Mapping[str, int] | None = None,
        keep: Keep | None = logic_only,
        progress: Progress | None = None,
    ) -> Traces:
        """Run `vectors`, or exhaustively, and record the pins and some cells by index. `keep=None` keeps all."""
        layout = self.circuit.layout
        drive, options = self._plan(vectors)
        samples = options.samples or 0
        cells = {**layout.pins, **(probes or {})}
        watched = np.array(list(cells.values()), np.int64)
        kept = keep(drive.cycles, samples) if keep else None
        count = samples if kept is None else len(kept)
        check_size(count, len(watched))
        self._stepper = None
        stepper = self._power_up(drive, options, drive.cycles)
        chunks = stepper.pace.chunks(drive, range(drive.cycles), len(layout.cells), kept)
        recording = record(stepper.solver, chunks, watched, count, samples, progress)
        self._stepper = stepper
        return Traces(
            signals=list_signals(layout, cells),
            cycles=drive.cycles,
            samples=samples,
            kept=np.arange(samples) if kept is None else kept,
            buses=layout.buses,
            options=options,
            **recording._asdict(),
        )

    def snapshots(self, vectors: VectorTable | None, keep: Keep, progress: Progress | None = None) -> Array:
        """Return every cell's polarization at some samples, shaped (cells, kept). The run stops after the last."""
        everything = np.arange(len(self.circuit.layout.cells))
        drive, options = self._plan(vectors)
        kept = keep(drive.cycles, options.samples or 0)
        check_size(len(kept), len(everything))
        stepper = self._power_up(drive, options, drive.cycles)
        chunks = stepper.pace.chunks(drive, range(drive.cycles), len(everything), kept)
        needed = takewhile(lambda chunk: chunk.start <= kept[-1], chunks)
        return record(stepper.solver, needed, everything, len(kept), options.samples or 0, progress).values

    def _plan(self, vectors: VectorTable | None) -> tuple[Drive, CosineOptions]:
        drive = drive_for(self.circuit.layout, vectors)
        options = self.options.for_run(drive.cycles, drive.exhaustive)
        return drive._replace(exhaustive=drive.exhaustive and engine_for(options).exhaustive_lag), options
