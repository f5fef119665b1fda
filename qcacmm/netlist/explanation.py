"""What `explain` says of a circuit."""

from dataclasses import dataclass, field
from typing import Any

from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError, counted, listing, require_type
from qcacmm.formats.files import PathLike, as_path, write_text
from qcacmm.formats.table_writer import format_truth_table
from qcacmm.model.checks import Finding, TruthTable
from qcacmm.model.display import Displayed
from qcacmm.model.layout import Layout
from qcacmm.model.options import CosineOptions
from qcacmm.netlist.delays import balancing_delays
from qcacmm.netlist.equations import Equation, Equations
from qcacmm.netlist.familiar import name_parts
from qcacmm.netlist.recovery import Recovery
from qcacmm.netlist.steady import steady_table
from qcacmm.netlist.verilog import format_verilog
from qcacmm.simulation.advice import pitch_advice
from qcacmm.simulation.circuit import Source
from qcacmm.simulation.simulator import Simulator

_MOST_OUTPUTS_TO_MATCH = 64
_NAMES_IN_REPR = 3
_NAMES_IN_REMARK = 16


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Explanation(Displayed):
    """An equation for each output, and then for each state that no output shows.

    `parts` names what several outputs form together. `doubts` says, for each output that has no dependable function,
    where and why.
    """

    equations: dict[str, Equation]
    parts: tuple[tuple[str, tuple[str, ...]], ...]
    doubts: dict[str, Finding]
    remarks: tuple[str, ...]
    recovery: Recovery = field(compare=False)

    def __repr__(self) -> str:
        equations = listing([str(equation) for equation in self.equations.values()], _NAMES_IN_REPR)
        return f"<Explanation: {equations}{'; ' + counted(len(self.doubts), 'doubt') if self.doubts else ''}>"

    @property
    def layout(self) -> Layout:
        return self.recovery.netlist.layout

    @property
    def hold(self) -> int:
        """The cycles for which each vector must stay, so that no output mixes two."""
        return max(equation.hold or 1 for equation in self.equations.values())

    @property
    def input_delays(self) -> dict[str, int] | None:
        """The cycles by which to drive some pins late, in place of a hold; or None if no such delays would do."""
        if self.hold == 1:
            return {}
        if self.recovery.logic.states:
            return None
        return balancing_delays([equation.delays for equation in self.equations.values()])

    @property
    def early_outputs(self) -> list[str]:
        """The outputs that depend on the vector after their cycle's, which no clocked module can know."""
        outputs = [self.equations[name] for name in self.layout.output_names]
        return [each.name for each in outputs if any(min(cycles) < 0 for cycles in each.delays.values())]

    def truth_table(self) -> TruthTable:
        """Return the answers to every vector that is held. One that depends on the past is a don't-care."""
        return steady_table(self.recovery.logic)

    def verilog(self, name: str) -> str:
        """Return the text of a module with that name."""
        require_type("name", name, str, "the module's name")
        return format_verilog(self.recovery, name)

    def write_verilog(self, path: PathLike) -> None:
        """Write a module that is named after its file."""
        write_text(path, [self.verilog(as_path(path).stem)], stamp=True, comment="//")

    def write_table(self, path: PathLike) -> None:
        """Write `truth_table` as the CSV that `verify` reads, with the hold that it needs."""
        write_text(path, [format_truth_table(self.truth_table())], stamp=True)


def explain(
    layout: Source,
    options: CosineOptions | PathLike | None = None,
    *,
    progress: Progress | None = None,
    **settings: Any,
) -> Explanation:
    """Recover what a layout computes from its cells. `options` and `settings` are as for `Circuit.changed`."""
    simulator = Simulator(layout, options, **settings)
    names = simulator.circuit.layout.output_names
    if not names:
        raise QcacmmError("it has no output pin to explain; make a cell an output", simulator.circuit.layout.source)
    recovery = Recovery(simulator, progress)
    recovery.confirm()
    found = Equations(recovery.logic, [name for name in names if name not in recovery.doubts])
    equations = {name: Equation(name=name) for name in names} | found.list_all()
    parts = name_parts(found.steady) if len(found.steady) <= _MOST_OUTPUTS_TO_MATCH else []
    remarks = pitch_advice(simulator.circuit) if recovery.doubts else _idle_inputs(simulator.circuit.layout, equations)
    return Explanation(
        equations=equations,
        parts=tuple(parts),
        doubts=recovery.doubts,
        remarks=(*recovery.remarks, *remarks),
        recovery=recovery,
    )


def _idle_inputs(layout: Layout, equations: dict[str, Equation]) -> list[str]:
    used = {pin for equation in equations.values() for pin in equation.delays}
    idle = [pin for pin in layout.input_names if pin not in used]
    return [f"no output depends on {listing(idle, _NAMES_IN_REMARK)}"] if idle else []
