"""Verifies a generated memory against the Boolean model."""

from dataclasses import replace
from functools import partial

from qcacmm.cmm import schedule, streams
from qcacmm.cmm.promises import MemoryPromises
from qcacmm.cmm.reference import Stream
from qcacmm.cmm.spec import Design, require_pins
from qcacmm.errors import QcacmmError
from qcacmm.model.cells import Array
from qcacmm.model.checks import Method, Report, Testbench
from qcacmm.model.options import BistableOptions
from qcacmm.model.signals import UNKNOWN, Traces, VectorTable
from qcacmm.simulation.circuit import Circuit
from qcacmm.simulation.settings import defaults_for
from qcacmm.verification import faults
from qcacmm.verification.claims import Claim
from qcacmm.verification.comparison import compare, count_vectors
from qcacmm.verification.examination import Examination, Examiner, Simulate

_NOTHING = (
    "nothing to check against: it has no qcacmm description; "
    "give a formula, Verilog or a table with --expect, or save one beside it as NAME.v or NAME.csv"
)


class MemoryExaminer(Examiner):
    def __init__(self, circuit: Circuit) -> None:
        super().__init__(circuit)
        self.design = _design_of(circuit)

    @property
    def basic(self) -> list[Testbench]:
        """The power-ups that expose any signal that is stuck."""
        return [self._testbench(stream) for stream in streams.examinations(self.design, self.check.seed)]

    def _testbench(self, stream: Stream) -> Testbench:
        return schedule.to_testbench(self.design, schedule.to_table(self.design, stream))

    def examine(self, simulate: Simulate) -> Examination:
        basic = self.basic
        examples = [self._stream(vectors) for vectors in self.examples]
        further = [*examples, streams.demonstration(self.design), *streams.random_lives(self.design, self.check.seed)]
        testbenches = [*basic, *map(self._testbench, further)]
        reports = [compare(testbench, simulate(testbench.table)) for testbench in testbenches]
        return self._examination(reports, basic, repeated=len(basic) + len(examples) + 2)

    def _stream(self, vectors: Array) -> Stream:
        names = self.layout.input_names
        return schedule.to_stream(self.design, vectors[:, [names.index(name) for name in self.design.spec.input_names]])

    def claim(self, examination: Examination) -> Claim:
        latencies = dict(zip(self.design.spec.memory_names, schedule.memory_delays(self.design).tolist()))
        promises = partial(MemoryPromises, self.design)
        return Claim(promises, latencies | examination.latencies, 1, examination.method.input_delays)

    def judge(self, applied: VectorTable, traces: Traces) -> Report:
        """Return the verdict on traces of any stimulus."""
        testbench = schedule.to_testbench(self.design, applied)
        if (testbench.expected[-1, :-1] == UNKNOWN).all():
            cycles = self.design.timing.latency
            raise QcacmmError(
                f"the traces end before the first answer, which takes {cycles} cycles", self.layout.source
            )
        report = self._examination([compare(testbench, traces)], [testbench], repeated=1).report
        return self.explain(report)

    def _examination(self, reports: list[Report], basic: list[Testbench], repeated: int) -> Examination:
        spec = self.design.spec
        delays = zip(spec.input_names, schedule.input_delays(self.design).tolist())
        method = Method(
            reading="memory",
            input_delays={name: cycles for name, cycles in delays if cycles},
            inputs=len(spec.input_names),
            vectors=count_vectors(reports),
            samples_per_cycle=defaults_for(self.design, BistableOptions).samples_per_cycle or 0,
        )
        latencies = dict(zip(spec.z_names, schedule.z_delays(self.design).tolist()))
        return Examination(reports=reports, repeated=repeated, basic=basic, latencies=latencies, method=method)

    def explain(self, report: Report, simulate: Simulate | None = None) -> Report:
        remarks = [] if report.passed else list(faults.explain(self.circuit, self.design, report))
        if self.check.hold not in (None, 1):
            remarks.append(f"the hold of {self.check.hold} is for tables: a memory gets a vector in every cycle")
        return report.with_remarks(*remarks)


def _design_of(circuit: Circuit) -> Design:
    """Return a memory's description, with any asserted latency in place of its own."""
    layout = circuit.layout
    latency = circuit.check.latency
    if not (design := circuit.design):
        raise QcacmmError(_NOTHING, layout.source)
    require_pins(layout, design.spec)
    if latency is None:
        return design
    if not isinstance(latency, int) or latency < 0:
        raise QcacmmError("a generated memory has one latency; give it as a number from 0", layout.source)
    return design._replace(timing=replace(design.timing, latency=latency))
