"""What every engine offers, and the one loop that runs them all."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from qcacmm import limits
from qcacmm.engines.clocking import ZONES, Chunk, Pace
from qcacmm.engines.packing.blocks import WIDTH, Packing
from qcacmm.engines.packing.building import pack
from qcacmm.engines.packing.repeats import Repeats
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import CosineOptions

Progress = Callable[[float], None]
"""Called now and then with the finished share of a job."""

Settings = TypeVar("Settings", bound=CosineOptions)


class Solver(ABC):
    """A run in progress."""

    precision: ClassVar[type[np.floating[Any]]] = np.float32

    @abstractmethod
    def advance(self, chunk: Chunk, watched: Array) -> tuple[Array, Array]:
        """Run some samples. Return the kept values of the `watched` cells, shaped (kept, watched), and whether each
        sample converged."""

    @abstractmethod
    def polarizations(self) -> Array:
        """Return every cell's polarization now."""


class Engine(ABC, Generic[Settings]):
    """A layout, laid out for one solver with the cells in `driven` as its inputs. Threads may share it.

    Its runs can differ in every setting but those of the couplings and the clock's high level. `repeats` says that
    the layout is copies of one circuit.
    """

    lanes: ClassVar[int] = 1
    """How many copies of a small circuit it can run for the price of one."""

    exhaustive_lag: ClassVar[bool] = True
    """Whether an exhaustive run's inputs switch a sample late, as QCADesigner's do."""

    @abstractmethod
    def __init__(self, layout: Layout, driven: Array, options: Settings, repeats: Repeats | None) -> None:
        """Find the couplings, and lay them out."""

    @abstractmethod
    def start(self, options: Settings, pace: Pace, threads: int | None) -> Solver:
        """Power up. `options` give the length of a run of the pace's cycles."""


class BlockEngine(Engine[Settings]):
    """An engine whose kernel works on blocks of cells."""

    lanes = WIDTH

    def __init__(self, layout: Layout, driven: Array, options: Settings, repeats: Repeats | None) -> None:
        self.packing: Packing = pack(layout, driven, options, repeats)


class Recording(NamedTuple):
    """The kept samples of a run: `values` shaped (watched, kept), `clocks_j` (4, kept), and `converged` (kept,).

    `unconverged` counts among all samples.
    """

    values: Array
    clocks_j: Array
    converged: Array
    unconverged: int


def check_size(kept: int, watched: int) -> None:
    """Refuse a recording that is too large, before any work is done for it."""
    limits.check("samples times traces", kept * (watched + ZONES), limits.TRACE_VALUES, "use fewer samples or vectors")


def record(
    solver: Solver, chunks: Iterable[Chunk], watched: Array, kept: int, samples: int, progress: Progress | None
) -> Recording:
    """Run `chunks`, which have `samples` samples in all and keep `kept` of them."""
    values = np.empty((len(watched), kept), solver.precision)
    clocks_j = np.empty((ZONES, kept))
    converged = np.empty(kept, bool)
    done = 0
    unconverged = 0
    for chunk in chunks:
        recorded, settled = solver.advance(chunk, watched)
        if len(recorded) > 0:
            span = slice(done, done + len(recorded))
            values[:, span] = recorded.T
            clocks_j[:, span] = chunk.clocks_j[chunk.keep].T
            converged[span] = settled[chunk.keep]
            done = span.stop
        unconverged += len(settled) - int(np.count_nonzero(settled))
        if progress:
            progress((chunk.start + len(settled)) / samples)
    return Recording(values, clocks_j, converged, unconverged)
