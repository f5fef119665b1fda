"""The cells of a module from Yosys: which of them the outputs need, in what order, and what is wrong with them."""

from collections import defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from qcacmm.errors import QcacmmError, quote
from qcacmm.formats.verilog_ports import Net, Port
from qcacmm.formats.verilog_source import Sources
from qcacmm.formats.yosys import Module, unescape

FLIP_FLOP = "$_DFF_P_"
BUFFER = "$_BUF_"

_INPUTS = {
    **{BUFFER: "A", "$_NOT_": "A", "$_MUX_": "SBA", FLIP_FLOP: "DC"},
    **dict.fromkeys(("$_AND_", "$_OR_", "$_XOR_", "$_XNOR_"), "AB"),
}
_OUTPUTS = ("Y", "Q")


class Cell(NamedTuple):
    """A multiplexer's `inputs` are its select, then what 1 and 0 choose. A flip-flop's are its data and its clock."""

    kind: str
    inputs: list[Net]
    place: str


class Netlist:
    """`cells` has the driver of each net that an output depends on, and `starts` the initial bits of nets."""

    def __init__(self, module: Module, ports: list[Port], sources: Sources) -> None:
        self._module = module
        self._sources = sources
        self._inputs = {net for port in ports if port.direction == "input" for net in port.nets}
        self.starts = _initial_bits(module)
        self._outputs = [net for port in ports if port.direction == "output" for net in port.nets]
        self.cells = self._needed_cells(self._drivers())
        self.flip_flops = {net: cell for net, cell in self.cells.items() if cell.kind == FLIP_FLOP}

    def gates_in_order(self) -> list[Net]:
        """Return the nets that gates drive, each after its inputs."""
        inputs = {net: cell.inputs for net, cell in self.cells.items() if cell.kind != FLIP_FLOP}
        try:
            return [net for net in TopologicalSorter(inputs).static_order() if net in inputs]
        except CycleError as error:
            problem = "is part of a combinational loop; describe state with always @(posedge clk)"
            raise self.error(error.args[1], problem) from None

    def downstream_of(self, nets: Iterable[Net]) -> set[Net]:
        """Return `nets`, and all that depend on them in this cycle or a later one."""
        readers = defaultdict(list)
        for net, cell in self.cells.items():
            for source in cell.inputs:
                readers[source].append(net)
        found = set(nets)
        waiting = list(found)
        while waiting:
            new = set(readers[waiting.pop()]) - found
            found |= new
            waiting += new
        return found

    def origin(self, net: Net) -> Net:
        """Follow a net back through `assign` statements that only copy it. There must be no loop."""
        while net in self.cells and self.cells[net].kind == BUFFER:
            net = self.cells[net].inputs[0]
        return net

    def is_data(self, port: Port) -> bool:
        """Tell whether an input reaches an output in any way but as the clock of flip-flops."""
        read = set(self._outputs)
        for cell in self.cells.values():
            if cell.kind != BUFFER:
                read.update(cell.inputs[:1] if cell.kind == FLIP_FLOP else cell.inputs)
        return not {self.origin(net) for net in read}.isdisjoint(port.nets)

    def error(self, nets: Iterable[Net], problem: str, place: str = "") -> QcacmmError:
        """Return an error about one of `nets` that has a name of the user's, at `place` or else at its declaration."""
        wanted = set(nets)
        # A gate or flip-flop drives a net of Yosys' own, which a buffer copies to the user's.
        buffers = [cell["connections"] for cell in self._module["cells"].values() if cell["type"] == BUFFER]
        copies = {buffer["Y"][0] for buffer in buffers if buffer["A"][0] in wanted}
        for candidates in wanted, copies:
            for name, wire in self._module["netnames"].items():
                if not wire["hide_name"] and not candidates.isdisjoint(wire["bits"]):
                    subject = quote(unescape(name))
                    if not candidates.issuperset(wire["bits"]):
                        subject = f"a bit of {subject}"
                    return self._sources.error(f"{subject} {problem}", f"{place} {wire['attributes'].get('src', '')}")
        return self._sources.error(f"a signal {problem}", place)

    def _drivers(self) -> dict[Net, Cell]:
        drivers: dict[Net, Cell] = {}
        for cell in self._module["cells"].values():
            kind = cell["type"]
            place = cell["attributes"].get("src", "")
            if not kind.startswith("$"):
                problem = f"the module {quote(unescape(kind))} is not defined; add it, or `include its file"
                raise self._sources.error(problem, place)
            connections = cell["connections"]
            inputs = [connections[name][0] for name in _INPUTS.get(kind, "")]
            for net in (net for name in _OUTPUTS for net in connections.get(name, ())):
                if net in drivers or net in self._inputs:
                    raise self.error([net], "has more than one driver")
                drivers[net] = Cell(kind, inputs, place)
        return drivers

    def _needed_cells(self, drivers: dict[Net, Cell]) -> dict[Net, Cell]:
        named = {net for wire in self._module["netnames"].values() if not wire["hide_name"] for net in wire["bits"]}
        cells: dict[Net, Cell] = {}
        waiting = list(self._outputs)
        while waiting:
            net = waiting.pop()
            if net in cells or net in self._inputs or isinstance(net, str):
                continue
            if net not in drivers and net not in self.starts and net in named:
                raise self.error([net], "is never given a value")
            # What else has no driver is a `reg` with only an initial value, or an address beyond a memory.
            cell = drivers.get(net) or Cell(BUFFER, [str(self.starts.get(net, "x"))], "")
            cells[net] = cell
            if cell.kind not in _INPUTS:
                raise self.error([net], _unsupported(cell.kind), cell.place)
            waiting += cell.inputs
        return cells


def _initial_bits(module: Module) -> dict[Net, int]:
    starts: dict[Net, int] = {}
    for wire in module["netnames"].values():
        digits = wire["attributes"].get("init", "")
        starts |= {net: int(digit) for net, digit in zip(wire["bits"], reversed(digits)) if digit in "01"}
    return starts


def _unsupported(kind: str) -> str:
    if kind.startswith(("$_DLATCH", "$_SR_")):
        return "is a latch; give it a value in every branch, or describe state with always @(posedge clk)"
    if kind == "$_DFF_N_":
        return "changes on a falling edge; use posedge"
    if kind.startswith(("$_DFF", "$_ALDFF")):
        return "has an asynchronous set or reset; leave only the clock in always @(posedge clk)"
    return f"needs Yosys' cell {kind}, which has no meaning as plain gates"
