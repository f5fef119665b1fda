"""Recovers a circuit's netlist, and holds it against runs of the full engines."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError
from qcacmm.model.cells import Array
from qcacmm.model.checks import Check, Finding
from qcacmm.model.options import BistableOptions, CosineOptions
from qcacmm.model.samples import exhaustive_pace
from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.causes import MARGINAL, RACE, UNEXPECTED
from qcacmm.netlist.checking import Observation, find_surprises, finish_split_nets, observe
from qcacmm.netlist.doubts import find_doubts
from qcacmm.netlist.extraction import extract
from qcacmm.netlist.learning import every_history, learn_races
from qcacmm.netlist.logic import Logic
from qcacmm.netlist.netlist import Node
from qcacmm.simulation.simulator import Simulator
from qcacmm.workers import open_workers

_MOST_CYCLES = 96
_FEWEST_CYCLES = 4
_CELL_CYCLES = 1e6
_CELL_SAMPLES = 4e7
"""What a check may take in the converged model, and in QCADesigner's run: under a second, and about one."""

_FINER_PACE = 4
_RACE_SEEDS = 3


class Recovery:
    """A circuit's netlist, checked against the converged model. A table that fails a check is sure of nothing."""

    def __init__(self, simulator: Simulator, progress: Progress | None = None, seed: int = Check.seed) -> None:
        options = simulator.options
        if not isinstance(options, BistableOptions):
            raise QcacmmError(f"tables come from the bistable model, not from the {options.engine} engine")
        layout = simulator.circuit.layout
        self.pace = options.samples_per_cycle or exhaustive_pace(len(layout.inputs))
        self.options = options.converged.changed({"samples_per_cycle": self.pace})
        self.simulator = simulator.fork(self.options)
        self.remarks: list[str] = []
        self.seed = seed
        self._progress = progress
        self.netlist = extract(layout, self.options)
        observation = self.observe(self._random_vectors(_CELL_CYCLES / max(len(layout.cells), 1)))
        self._distrust(find_surprises(self.netlist, observation), UNEXPECTED)

    @cached_property
    def logic(self) -> Logic:
        return Logic(self.netlist)

    @cached_property
    def doubts(self) -> dict[str, Finding]:
        """Each output that can be unsure, with the place and the cause."""
        return find_doubts(self.logic)

    def observe(self, vectors: Array) -> Observation:
        return observe(self.netlist, self.simulator, vectors, self._progress)

    def replay(
        self, runs: Sequence[CosineOptions], cell_samples: float = _CELL_SAMPLES, *, strict: bool = True
    ) -> list[list[int]]:
        """Return the signals that defy their tables in each of some runs of QCADesigner.

        Unless `strict`, a net whose cells disagree is let pass where that does the next zone no harm.
        """
        samples = max(run.samples_per_cycle or self.pace for run in runs)
        vectors = self._random_vectors(cell_samples / (max(len(self.netlist.layout.cells), 1) * samples))
        observations = self.observe_all(runs, vectors)
        if not strict:
            observations = [finish_split_nets(self.netlist, each) for each in observations]
        return [find_surprises(self.netlist, each) for each in observations]

    def confirm(self) -> None:
        """Hold the tables against QCADesigner's first run too, and settle close races where runs can."""
        first, _ = self.options.first_runs
        if self.replay([first], strict=False) != [[]]:
            pace = _FINER_PACE * self.pace
            (surprises,) = self.replay([first.changed({"samples_per_cycle": pace})], strict=False)
            self._distrust(surprises, MARGINAL)
            if not surprises:
                self.remarks.append(f"QCADesigner went wrong at {self.pace:,} samples a cycle, and not at {pace:,}")
        races = {doubt.site for doubt in self.doubts.values() if doubt.kind == RACE}
        if races and (vectors := every_history(self.logic)) is not None:
            runs = dict.fromkeys([self.options, *self.options.first_runs, *self.options.replays(1, _RACE_SEEDS)])
            observations = self.observe_all(list(runs), vectors)
            self._change(learn_races(self.netlist, observations))
            self._distrust([each for run in observations for each in find_surprises(self.netlist, run)], MARGINAL)
            if not self.doubts:
                outcome = f"it ended alike for every history of inputs in {len(runs)} runs"
                self.remarks += [f"there is a close race at {site}, but {outcome}" for site in sorted(races)]

    def observe_all(self, runs: Sequence[CosineOptions], vectors: Array) -> list[Observation]:
        def run(options: CosineOptions) -> Observation:
            simulator = self.simulator.fork(options, threads=1 if len(runs) > 1 else None)
            return observe(self.netlist, simulator, vectors, self._progress if options == runs[0] else None)

        with open_workers() as workers:
            return list(workers.map(run, runs))

    def _random_vectors(self, affordable_cycles: float) -> Array:
        cycles = int(np.clip(affordable_cycles, _FEWEST_CYCLES, _MOST_CYCLES))
        random = np.random.RandomState(self.seed)
        return random.randint(2, size=(cycles, len(self.netlist.inputs)))

    def _distrust(self, signals: list[int], cause: str) -> None:
        self._change(dict.fromkeys(signals, Node((), (UNKNOWN,), cause)))

    def _change(self, nodes: dict[int, Node]) -> None:
        if nodes:
            self.netlist = self.netlist.with_nodes(nodes)
            self.__dict__.pop("logic", None)
            self.__dict__.pop("doubts", None)
