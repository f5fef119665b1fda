"""A Verilog module as a specification. Yosys does the parsing."""

from collections.abc import Iterator
from contextlib import contextmanager

from qcacmm.errors import QcacmmError, listing, quote
from qcacmm.formats.files import PathLike
from qcacmm.formats.truth_table import Pins
from qcacmm.formats.verilog_gates import CONSTANTS, Bit, apply_gate
from qcacmm.formats.verilog_names import CLOCK
from qcacmm.formats.verilog_netlist import BUFFER, Netlist
from qcacmm.formats.verilog_ports import Net, Port, PortMatcher, ports_of
from qcacmm.formats.verilog_source import Sources
from qcacmm.formats.words import loosely
from qcacmm.formats.yosys import INSTANTIATED, Module, read_modules
from qcacmm.model.gates import FALSE, TRUE, Gates
from qcacmm.model.specification import Promise, Register, Specification

_MOST_LISTED = 12


def read_verilog(path: PathLike, pins: Pins) -> Specification:
    """Return what the top module of a Verilog or SystemVerilog file says of a layout with these `pins`."""
    sources = Sources(path)
    module = _top_module(read_modules(sources), sources)
    ports = ports_of(module)
    for port in ports:
        if port.direction == "inout":
            raise sources.error(f"the port {quote(port.name)} is an inout; a pin is an input or an output", port.place)
    netlist = Netlist(module, ports, sources)
    order = netlist.gates_in_order()
    net_of = _match_ports(ports, pins, netlist, sources)

    gates = Gates()
    inputs = {pin: gates.variable() for pin in pins.inputs}
    bits = CONSTANTS | {net_of[pin]: Bit(variable) for pin, variable in inputs.items() if pin in net_of}
    # A flip-flop that can take an x has a second register, which says whether it holds one.
    doubtful = netlist.downstream_of(["x", "z"])
    for net in netlist.flip_flops:
        bits[net] = Bit(gates.variable(), gates.variable() if net in doubtful else TRUE)
    for net in order:
        cell = netlist.cells[net]
        # Only the buffers on the way to a flip-flop's clock have an input that is missing here.
        if cell.kind != BUFFER or cell.inputs[0] in bits:
            bits[net] = apply_gate(gates, cell.kind, [bits[source] for source in cell.inputs])

    registers = []
    for net, cell in netlist.flip_flops.items():
        now = bits[net]
        data = bits[cell.inputs[0]]
        registers.append(Register(now.value, data.value, netlist.starts.get(net)))
        if net in doubtful:
            registers.append(Register(now.known, data.known, 1))
    outputs = {pin: Promise(*bits[net_of[pin]]) for pin in pins.outputs if pin in net_of}
    if all(promise.cared == FALSE for promise in outputs.values()):
        raise sources.error(f"the module expects nothing of any output ({listing(pins.outputs, _MOST_LISTED)})")
    return Specification(gates=gates, inputs=inputs, outputs=outputs, registers=tuple(registers), source=str(path))


def _top_module(modules: dict[str, Module], sources: Sources) -> Module:
    stem = sources.paths[0].stem
    names = [name for name, module in modules.items() if module["ports"]]
    if not names:
        raise sources.error("there is no module with ports")
    exact = [name for name in names if name == stem]
    alike = [name for name in names if loosely(name) == loosely(stem)]
    unused = [name for name in names if INSTANTIATED not in modules[name]["attributes"]]
    for candidates in exact, alike, unused:
        if len(candidates) == 1:
            return modules[candidates[0]]
    choices = listing(unused or names, _MOST_LISTED)
    raise sources.error(f"the top module could be any of {choices}; give it and the file the same name")


def _match_ports(ports: list[Port], pins: Pins, netlist: Netlist, sources: Sources) -> dict[str, Net]:
    """Return the net of each pin that the module has a port for."""
    clock = _clock_net(ports, netlist)
    matcher = PortMatcher(pins, ports)
    net_of: dict[str, Net] = {}
    for port in ports:
        # The modules that we write have a clock even if they have no state.
        is_idle_clock = port.name == CLOCK and port.direction == "input" and not netlist.is_data(port)
        with _at(port, sources):
            if clock in port.nets:
                _require_only_clock(port, matcher, is_data=netlist.is_data(port))
            elif not is_idle_clock:
                net_of.update(zip(matcher.match(port), port.nets))
    return net_of


def _clock_net(ports: list[Port], netlist: Netlist) -> Net | None:
    inputs = {port.nets[0]: port.name for port in ports if port.direction == "input" and len(port.nets) == 1}
    clock = None
    for net, cell in netlist.flip_flops.items():
        origin = netlist.origin(cell.inputs[1])
        if origin not in inputs:
            problem = "has a clock that is no input port of one bit; use one clock, and an if for an enable"
            raise netlist.error([net], problem, cell.place)
        if clock not in (None, origin):
            clocks = " and ".join(sorted(quote(inputs[known]) for known in inputs if known in (clock, origin)))
            raise netlist.error([net], f"is on one of several clocks, {clocks}; use a single clock", cell.place)
        clock = origin
    return clock


def _require_only_clock(port: Port, matcher: PortMatcher, *, is_data: bool) -> None:
    pin = matcher.free_pin(port)
    if pin or is_data:
        other_use = f"the layout's pin {quote(pin)}" if pin else "read as data"
        remedy = "the clock ticks once a vector, so give it a port of its own, and test a pin with if"
        raise QcacmmError(f"the clock {quote(port.name)} is also {other_use}; {remedy}")


@contextmanager
def _at(port: Port, sources: Sources) -> Iterator[None]:
    """Give errors the line that declares a port."""
    try:
        yield
    except QcacmmError as error:
        raise sources.error(str(error), port.place) from None
