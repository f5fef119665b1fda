"""Short runs that a failing layout gets wrong. They sift its repairs before any gets a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from qcacmm.analysis.zones import ZoneGraph
from qcacmm.engines.registry import engine_for
from qcacmm.model.checks import Report
from qcacmm.model.layout import Layout
from qcacmm.model.options import CosineOptions
from qcacmm.search.copies import number_roles
from qcacmm.simulation.lanes import Damaged, Lanes
from qcacmm.simulation.simulator import Simulator
from qcacmm.verification.repairs.exercises import Exercise
from qcacmm.verification.repairs.trials import SHORT_VECTORS
from qcacmm.verification.timing import Delay


@dataclass(frozen=True, eq=False)
class Exam:
    """An exercise in one engine. Each of the `delays` is a set of inputs that may be driven a cycle late."""

    exercise: Exercise
    options: CosineOptions
    delays: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, report: Report, graph: ZoneGraph) -> "Exam":
        """Return a part of a failing run that shows the failure, or else all of it."""
        exercise = Exercise.of(report, graph)
        delays = exercise.delays(graph, report.method.input_delays if report.method else ())
        whole = cls(exercise, report.traces.pace, tuple(delay.pins for delay in delays))
        errors = exercise.find_errors(report.traces)
        if not errors.any():
            return whole
        short = replace(whole, exercise=exercise.excerpt(errors, SHORT_VECTORS))
        return short if short.count_errors([graph.layout]) != [0] else whole

    @property
    def batch_size(self) -> int:
        return engine_for(self.options).lanes

    def widened(self, layouts: Sequence[Layout]) -> "Exam":
        """Return this exam with the input delays that some other layouts call for, too."""
        more = [delay.pins for layout in layouts for delay in self.exercise.delays(ZoneGraph(layout), ())]
        return replace(self, delays=tuple(dict.fromkeys([*self.delays, *more])))

    def count_errors(self, layouts: Sequence[Layout]) -> list[int]:
        """Return how many answers each layout gets wrong, at its best timing. This is a job for a worker."""
        stimuli = [self.exercise.vectors(Delay(pins, {})) for pins in self.delays]
        if len(layouts) == 1:
            simulator = Simulator(layouts[0], self.options, threads=1)
            runs = [[simulator.record(vectors)] for vectors in stimuli]
        else:
            copies = [Damaged(layout.cells, roles) for layout, roles in zip(layouts, number_roles(layouts))]
            lanes = Lanes(layouts[0], copies, self.exercise.table.input_names, self.options)
            runs = [lanes.simulate(vectors, self.options) for vectors in stimuli]
        return [min(int(self.exercise.find_errors(traces).sum()) for traces in own) for own in zip(*runs)]
