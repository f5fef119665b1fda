"""Verifies any circuit against a truth table or a sequence of vectors."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.model.cells import Array
from qcacmm.model.checks import Method, Report, TruthTable
from qcacmm.model.samples import exhaustive_pace
from qcacmm.model.sampling import specification_of, table_of
from qcacmm.model.signals import UNKNOWN, VectorTable
from qcacmm.model.specification import Scene, Specification
from qcacmm.netlist.delays import earliest_answers
from qcacmm.simulation.circuit import Circuit
from qcacmm.verification.claims import Claim, Promises
from qcacmm.verification.comparison import compare, count_vectors
from qcacmm.verification.examination import Examination, Examiner, Simulate
from qcacmm.verification.latency import LatencySearch, TableRun, is_varied
from qcacmm.verification.promises import SpecifiedPromises
from qcacmm.verification.proving import IDLE_SLOTS
from qcacmm.verification.stimuli import Plan, Stimulus, plan_stimuli
from qcacmm.verification.timing import Delay, Timing

_RETRIED_MISMATCHES = 8


class TableExaminer(Examiner):
    def __init__(self, circuit: Circuit, table: TruthTable) -> None:
        super().__init__(circuit)
        self.table = table
        self.hold = self.check.cycles_a_row
        self.timing = Timing(table, self.check.latency, circuit.zones)

    @cached_property
    def _plan(self) -> Plan:
        return plan_stimuli(self.table, self.check.seed)

    def examine(self, simulate: Simulate, hold: int | None = None) -> Examination:
        """Apply the table's vectors, and judge every output at its own latency. Delay early pins if that helps."""
        examinations = []
        for delay in self._delays(hold or self.hold):
            examinations.append(self._examine(simulate, hold or self.hold, delay))
            if not examinations[-1].failures:
                break
        best = min(examinations, key=_wrongness)
        if best.failures and self.table.sequence and not self.timing.proven_earliest and self.recovery:
            self.timing.proven_earliest = earliest_answers(self.recovery.logic)
            if self.timing.proven_earliest:
                return self.examine(simulate, hold)
        return best

    def _delays(self, hold: int) -> list[Delay]:
        return self.timing.delays

    def _longest(self) -> int:
        return self.timing.longest

    @cached_property
    def specification(self) -> Specification:
        return specification_of(self.table)

    def _promises(self, scene: Scene) -> Promises:
        return SpecifiedPromises(self.specification, scene)

    def claim(self, examination: Examination) -> Claim | None:
        if not self._plan.is_sample:
            return None
        return Claim(self._promises, examination.latencies, self.hold, examination.method.input_delays)

    def _example(self, vectors: Array) -> Stimulus:
        names = self.layout.input_names
        table = table_of(self.specification, vectors[:, [names.index(name) for name in self.table.input_names]])
        if not table.sequence:
            # An example starts with idle vectors, and what comes before those is the noise of power-up.
            table.outputs[:IDLE_SLOTS] = UNKNOWN
        return Stimulus(table.inputs, table.outputs, table.inputs[-1])

    def _examine(self, simulate: Simulate, hold: int, delay: Delay) -> Examination:
        table = self.table
        longest = self._longest() + hold
        limits.check("cycles", sum(len(stimulus.inputs) for stimulus in self._plan.stimuli) * hold, limits.CYCLES)
        plan = self._plan
        examples = [self._example(vectors) for vectors in self.examples]
        stimuli = [*plan.stimuli[: plan.repeated], *examples, *plan.stimuli[plan.repeated :]]
        runs = [self._run(stimulus, simulate, hold, delay, longest) for stimulus in stimuli]
        search = LatencySearch(runs, not table.sequence or is_varied(table.inputs), table.source)
        latencies = choose_latencies(table, self.timing, search, delay, longest, shuffled=not table.sequence)
        reports = [compare(run.testbench(latencies), run.traces) for run in runs]
        basic = plan.basic if plan.basic < plan.repeated else plan.basic + len(examples)
        return Examination(
            reports=reports,
            repeated=plan.repeated + len(examples),
            basic=[reports[basic].testbench],
            latencies=latencies,
            method=describe_method(table, hold, delay, reports),
        )

    def _run(self, stimulus: Stimulus, simulate: Simulate, hold: int, delay: Delay, longest: int) -> TableRun:
        held = np.repeat(stimulus.inputs, hold, axis=0)
        tail = np.tile(stimulus.after, (longest + 1, 1))
        vectors = VectorTable(self.table.input_names, np.vstack([held, tail]))
        wanted = np.full((len(self.table.output_names), len(vectors.bits)), UNKNOWN, np.int8)
        wanted[:, : len(held) : hold] = stimulus.outputs.T
        applied = shift_pins(vectors, delay.pins, 1)
        return TableRun(applied, vectors, self.table.output_names, wanted, simulate(applied))

    def explain(self, report: Report, simulate: Simulate) -> Report:
        remarks = [*self._plan.remarks, *self.timing.remarks(report)]
        # A stated latency that is wrong would be excused by a longer hold too.
        could_mix = report.status == "fail" and not self.table.sequence and not self.timing.stated
        if could_mix and (hold := self._least_hold(report, simulate)):
            remarks.append(f"its inputs take different times to arrive, so vectors mix; it passes with --hold {hold}")
            report = replace(report, needed_hold=hold)
        return report.with_remarks(*remarks)

    def _least_hold(self, report: Report, simulate: Simulate) -> int | None:
        """Return the shortest hold at which the circuit passes, if there is one."""
        longest = self.timing.longest + self.hold
        if not _right_when_held(report, simulate, longest + 1):
            return None

        def passes(hold: int) -> bool:
            try:
                return not self.examine(simulate, hold).failures
            except QcacmmError:
                return False

        too_short = self.hold
        enough = self.hold + 1
        while not passes(enough):
            if enough >= longest:
                return None
            too_short = enough
            enough = min(2 * enough, longest)
        while enough - too_short > 1:
            middle = (too_short + enough) // 2
            if passes(middle):
                enough = middle
            else:
                too_short = middle
        return enough

    def table_as_met(self, examination: Examination) -> TruthTable:
        """Return a table that can stand for the check in a file."""
        return self.table

    def covering_vectors(self, delayed: Sequence[str]) -> VectorTable:
        """Return each row once, for its hold, and then the last until every answer is out."""
        held = np.repeat(self.table.inputs.clip(0), self.hold, axis=0)
        bits = np.pad(held, ((0, self.timing.longest), (0, 0)), "edge")
        return shift_pins(VectorTable(self.table.input_names, bits), delayed, 1)


def _wrongness(examination: Examination) -> tuple[int, int]:
    """A wrong gate spoils the same few vectors each time. Inputs that arrive in different cycles spoil others too."""
    vectors = {mismatch.inputs for report in examination.reports for mismatch in report.mismatches}
    return len(vectors), examination.failures


def shift_pins(vectors: VectorTable, pins: Sequence[str], cycles: int) -> VectorTable:
    """Return `vectors` with some pins driven later, or earlier. Their first or last value fills the gap."""
    bits = vectors.bits.copy()
    rows = (np.arange(len(bits)) - cycles).clip(0, len(bits) - 1)
    columns = np.isin(vectors.names, pins)
    bits[:, columns] = vectors.bits[rows][:, columns]
    return VectorTable(vectors.names, bits)


def choose_latencies(
    table: TruthTable, timing: Timing, search: LatencySearch, delay: Delay, longest: int, *, shuffled: bool
) -> dict[str, int]:
    """Return the latency of each output that the table expects anything of."""
    latencies = {}
    # A specification may expect something where its sample does not.
    is_expected = (table.outputs != UNKNOWN).any(axis=0) | (table.specification is not None)
    for output in np.flatnonzero(is_expected).tolist():
        name = table.output_names[output]
        if name in timing.stated:
            latencies[name] = timing.stated[name]
        else:
            latencies[name] = search.find(output, timing.expect(name, delay, longest, shuffled))
    return latencies


def describe_method(table: TruthTable, hold: int, delay: Delay, reports: Sequence[Report]) -> Method:
    return Method(
        reading="sequence" if table.sequence else "truth table",
        reason=table.reason,
        hold=hold,
        input_delays=dict.fromkeys(delay.pins, 1),
        inputs=len(table.input_names),
        vectors=count_vectors(reports),
        samples_per_cycle=exhaustive_pace(len(table.input_names)),
    )


def _right_when_held(report: Report, simulate: Simulate, cycles: int) -> bool:
    """Tell whether the first wrong answers come right under a steady vector. This is a quick test, before a search."""
    vectors = report.testbench.vectors
    wrong = report.mismatches[: min(len(vectors.bits) // cycles, _RETRIED_MISMATCHES)]
    steady = vectors.bits[[mismatch.vector for mismatch in wrong]].repeat(cycles, axis=0)
    traces = simulate(VectorTable(vectors.names, steady))
    return all(
        traces.bits[traces.rows[mismatch.signal], place * cycles - 2] == mismatch.expected
        for place, mismatch in enumerate(wrong, 1)
    )
