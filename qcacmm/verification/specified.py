"""Verifies a circuit against a formula or a Verilog module."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.model.checks import Report, TruthTable
from qcacmm.model.sampling import possible_answers, sample_table, table_of
from qcacmm.model.signals import UNKNOWN, Traces
from qcacmm.model.specification import Specification
from qcacmm.netlist.delays import PinDelays, pin_delays
from qcacmm.simulation.circuit import Circuit
from qcacmm.verification.claims import Claim
from qcacmm.verification.examination import Examination, Simulate
from qcacmm.verification.latency import TableRun
from qcacmm.verification.proving import prove
from qcacmm.verification.stimuli import Plan, Stimulus, plan_one_pass, plan_stimuli
from qcacmm.verification.tables import TableExaminer
from qcacmm.verification.timing import Delay, Timing

_POWER_UPS = 3
_MOST_CELL_CYCLES = 300_000
"""If one pass through the rows takes more, the shuffled passes are left to the proof."""


class SpecificationExaminer(TableExaminer):
    """Its table is only a sample, so the timing is taken from the netlist wherever that has no loops."""

    def __init__(self, circuit: Circuit, table: TruthTable, specification: Specification) -> None:
        super().__init__(circuit, table)
        self.specification = specification

    @cached_property
    def _plan(self) -> Plan:
        table = self.table
        seed = self.check.seed
        if table.sequence:
            others = [sample_table(self.specification, len(table.inputs), seed ^ run) for run in range(1, _POWER_UPS)]
            stimuli = [Stimulus(each.inputs, each.outputs, each.inputs[-1]) for each in (table, *others)]
            return Plan(stimuli, _POWER_UPS, 0, is_sample=True)
        is_costly = len(table.inputs) * self.hold * len(self.layout.cells) > _MOST_CELL_CYCLES
        plan = plan_one_pass(table, seed) if is_costly else plan_stimuli(table, seed)
        return plan._replace(is_sample=True)

    @cached_property
    def _pin_delays(self) -> PinDelays | None:
        if self.table.sequence or not self.recovery or self.recovery.logic.states:
            return None
        every_output = pin_delays(self.recovery.logic)
        delays = {name: every_output[name] for name in self.table.output_names}
        is_sure = not any(gate.cause and not gate.taps for gate in self.recovery.logic.gates.values())
        return delays if is_sure else None

    def _spans(self, delay: Delay) -> dict[str, range]:
        """Return the cycles after a vector in which each output depends on it, with some pins driven late."""
        spans = {}
        for name, pins in (self._pin_delays or {}).items():
            cycles = [each + (pin in delay.pins) for pin, ends in pins.items() for each in ends]
            if cycles:
                spans[name] = range(min(cycles), max(cycles) + 1)
        return spans

    def _hold_needed(self, delay: Delay) -> int:
        return max(map(len, self._spans(delay).values()), default=1)

    def _delays(self, hold: int) -> list[Delay]:
        delays = self.timing.delays
        if not self._pin_delays:
            return delays
        suited = [delay for delay in delays if self._hold_needed(delay) <= hold] or [min(delays, key=self._hold_needed)]
        timed = []
        for delay in suited:
            last_cycles = {name: span[-1:] for name, span in self._spans(delay).items()}
            timed.append(Delay(delay.pins, {**delay.likely, **last_cycles}))
        return timed

    def _longest(self) -> int:
        ends = [span.stop for span in self._spans(Delay((), {})).values()]
        return max([self.timing.longest, *ends])

    def _run(self, stimulus: Stimulus, simulate: Simulate, hold: int, delay: Delay, longest: int) -> TableRun:
        run = super()._run(stimulus, simulate, hold, delay, longest)
        if self.table.sequence:
            answers = fitting_answers(self.specification, stimulus.inputs, run.traces, hold, self.timing)
            run.wanted[:, : len(answers) * hold : hold] = answers.T
        return run

    def table_as_met(self, examination: Examination) -> TruthTable:
        """A table cannot leave power-up open, so it gets the state that the circuit woke in."""
        traces = examination.reports[0].traces
        answers = fitting_answers(self.specification, self.table.inputs, traces, self.hold, self.timing)
        return replace(self.table, outputs=answers, hold=self.hold)

    def _least_hold(self, report: Report, simulate: Simulate) -> int | None:
        """A proof at the hold that the netlist needs saves a search."""
        if not self._pin_delays or not self.recovery:
            return super()._least_hold(report, simulate)
        delay = min(self.timing.delays, key=self._hold_needed)
        hold = self._hold_needed(delay)
        latencies = dict.fromkeys(self.table.output_names, 0)
        latencies |= {name: span[-1] for name, span in self._spans(delay).items()}
        claim = Claim(self._promises, latencies, hold, dict.fromkeys(delay.pins, 1))
        return hold if hold > self.hold and prove(self.recovery, claim).proof.proved else None


def choose_table_examiner(circuit: Circuit, table: TruthTable) -> TableExaminer:
    if table.specification:
        return SpecificationExaminer(circuit, table, table.specification)
    return TableExaminer(circuit, table)


def table_for_run(
    specification: Specification, applied: Array, traces: Traces, hold: int, timing: Timing
) -> TruthTable:
    """Return a table of the vectors of a run that we did not choose."""
    if not specification.registers:
        return table_of(specification, np.unique(applied, axis=0))
    table = table_of(specification, applied[::hold])
    return replace(table, outputs=fitting_answers(specification, table.inputs, traces, hold, timing))


def fitting_answers(specification: Specification, vectors: Array, traces: Traces, hold: int, timing: Timing) -> Array:
    """Return the answers from that state at power-up which suits a run best, where the specification leaves it open.

    A counter fits at any latency, each from another state. So among equals the likeliest latency decides.
    """
    candidates = possible_answers(specification, vectors)
    costs = np.zeros(len(candidates))
    for output, name in enumerate(specification.outputs):
        latencies = np.array(timing.likeliest_first(name, hold))
        cycles = np.arange(len(vectors)) * hold + latencies[:, None]
        bits = traces.bits[traces.rows[name]]
        wanted = candidates[:, None, :, output]
        is_wrong = (wanted != UNKNOWN) & (wanted != bits.take(cycles, mode="clip")) & (cycles < len(bits))
        ranks = np.arange(len(latencies)) / (len(latencies) * len(specification.outputs))
        costs += (is_wrong.sum(axis=2) + ranks).min(axis=1)
    return candidates[costs.argmin()]
