"""Tries edits in the converged model, within a budget of work.

Work is counted, not timed, so that the outcome is the same on every machine. Its unit is one cell for one cycle, which
takes about 2 microseconds.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.model.cells import distances_nm
from qcacmm.model.checks import Report
from qcacmm.model.layout import Layout
from qcacmm.model.options import BistableOptions, CosineOptions, settings_of
from qcacmm.simulation.circuit import Circuit
from qcacmm.simulation.lanes import Lanes
from qcacmm.simulation.simulator import Simulator
from qcacmm.verification.repairs.edits import Edit
from qcacmm.verification.repairs.exercises import Exercise

SHORT_VECTORS = 12
"""Enough that a wrong edit seldom passes. One that does is caught by the longer run."""

_LONG_SHARE = 0.25
"""The share of the budget that the longer run may take."""

_MOST_EXEMPT = 3
_BESIDE = 1.5
"""In pitches. It takes in the sides and the corners of a cell."""

# Measured: sixteen copies in lanes take as long as 2.7 layouts alone, packing one as long as a cycle or two of it, and
# Python's share of any run as long as 1,500 units.
_LANES_FACTOR = 2.7
_PACKING_CYCLES = 1.5
_OVERHEAD = 1500


class Mend(NamedTuple):
    """An edit that has passed a run of so many `checks`, which `is_whole` if it is all of the failing run."""

    edit: Edit
    checks: int
    is_whole: bool


class Trials:
    """Tries edits on the run that a report shows: many at once on a short part of it, and the best alone on more.

    `errors` counts what the layout as it stands gets wrong in the short run, and `errors_after` the same for each edit
    that was screened. `errors` is 0 if nothing can be tried: the converged model passes, or the budget is too small.
    The `refuted` edits have failed the longer run.
    """

    def __init__(self, report: Report, circuit: Circuit, budget: float) -> None:
        self.errors = 0
        self.errors_after: dict[Edit, int] = {}
        self.refuted: set[Edit] = set()
        self._layout = circuit.layout
        self._left = budget
        affordable_cycles = budget / len(self._layout.cells)
        if affordable_cycles < SHORT_VECTORS:
            return
        self._options = _converged(report.traces.pace)
        self._whole = whole = Exercise.of(report, circuit.zones)
        self._delays = whole.delays(circuit.zones, report.method.input_delays if report.method else ())
        errors = whole.find_errors(report.traces)
        if not errors.any():
            return
        long_cycles = int(_LONG_SHARE * affordable_cycles)
        long_vectors = max((long_cycles - whole.longest) // whole.hold, SHORT_VECTORS)
        self._long = whole if whole.cycles <= long_cycles else whole.excerpt(errors, long_vectors)
        # A failure that needs a longer past does not show in the short run, and the longer one must stand in for it.
        for exercise in whole.excerpt(errors, SHORT_VECTORS), self._long:
            if not self.errors and self._cost(exercise) + self._cost(self._long) <= self._left:
                self._short = exercise
                self._left -= self._cost(exercise)
                traces = Simulator(self._layout, self._options).record(exercise.vectors(self._delays[0]))
                self.errors = int(exercise.find_errors(traces).sum())

    def _cost(self, exercise: Exercise, copies: int = 1) -> float:
        factor = 1 if copies == 1 else _LANES_FACTOR
        return _OVERHEAD + len(self._layout.cells) * (factor * exercise.cycles + _PACKING_CYCLES * copies)

    def screen(self, edits: Iterable[Edit]) -> Iterator[list[Edit]]:
        """Yield, batch by batch, those of some edits that are worth confirming, while the budget lasts.

        Where that has no room for lanes, the edits come one by one as they are.
        """
        edits = (edit for edit in edits if edit.can_be_tried(self._layout))
        while self.errors and self._left >= self._cost(self._long):
            has_room = self._cost(self._short, WIDTH) + self._cost(self._long) <= self._left
            batch = list(islice(edits, WIDTH if has_room else 1))
            if not batch:
                return
            yield self._survivors(batch) if len(batch) > 1 else batch

    def _survivors(self, batch: Sequence[Edit]) -> list[Edit]:
        copies = [edit.copy_for(self._layout, lane) for lane, edit in enumerate(batch)]
        lanes = Lanes(self._layout, copies, self._short.table.input_names, self._options)
        # An edit beside an input can call for other input delays than the lanes share. The best few get their own run.
        is_first = not self.errors_after
        exempt = [edit for edit in batch[:_MOST_EXEMPT] if is_first and is_beside_an_input(self._layout, edit)]
        counts = self._count_errors(lanes, self._short)
        self.errors_after |= zip(batch, counts)
        # Many that pass say that the short run is too easy. It is cheaper to sift them together than one by one.
        is_affordable = self._cost(self._long, WIDTH) + self._cost(self._long) <= self._left
        if counts.count(0) > _LANES_FACTOR and self._long is not self._short and is_affordable:
            counts = self._count_errors(lanes, self._long)
        return [edit for edit, count in zip(batch, counts) if not count or edit in exempt]

    def _count_errors(self, lanes: Lanes, exercise: Exercise) -> list[int]:
        """Run the lanes under each way to delay the inputs, and keep for later only the ways that did best."""
        results = []
        for delay in self._delays:
            self._left -= self._cost(exercise, WIDTH)
            runs = lanes.simulate(exercise.vectors(delay), self._options)
            results.append([int(exercise.find_errors(traces).sum()) for traces in runs])
            if 0 in results[-1] or self._left <= 0:
                break
        best = min(results, key=min)
        self._delays = [delay for delay, counts in zip(self._delays, results) if min(counts) == min(best)]
        return best

    def confirm(self, edit: Edit) -> Mend | None:
        """Run an edit that `screen` has yielded, alone and on the longer run."""
        circuit = Circuit(edit.apply(self._layout), options=self._options)
        simulator = Simulator(circuit)
        for delay in self._long.delays(circuit.zones, self._delays[0].pins):
            if self._left <= 0:
                return None
            self._left -= self._cost(self._long)
            if self._long.is_passed(simulator.record(self._long.vectors(delay)), delay, circuit.zones):
                return Mend(edit, self._long.checks, self._long is self._whole)
        self.refuted.add(edit)
        return None


def is_beside_an_input(layout: Layout, edit: Edit) -> bool:
    """Tell whether an edit may call for other input delays."""
    pins = layout.cells[layout.inputs]
    return bool((distances_nm(pins, edit.site) < _BESIDE * layout.cell_pitch_nm).any())


def _converged(options: CosineOptions) -> BistableOptions:
    """Return the converged model with the settings that it shares with any engine."""
    shared = settings_of(BistableOptions).keys() & settings_of(options).keys()
    return BistableOptions(**{name: getattr(options, name) for name in shared})
