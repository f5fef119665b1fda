"""Writes a netlist as a Verilog module.

Zone 1 is the last that one vector alone decides, so its nets are the registers. From them and the next vector follow
zones 2 and 3 of their cycle, and zones 0 and 1 of the next.
"""

import logging
from collections.abc import Iterator, Sequence

from qcacmm.formats.truth_table import pins_of
from qcacmm.formats.verilog_names import CLOCK, identifier, port_names, unescaped_port_names
from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.expressions import TERM, Expression, negated, spell, substituted, term
from qcacmm.netlist.graphs import sources_first
from qcacmm.netlist.netlist import Tap
from qcacmm.netlist.recovery import Recovery
from qcacmm.netlist.shortening import shortest
from qcacmm.netlist.truths import COPY, INVERSE, Truth
from qcacmm.netlist.waking import first_bits, qcadesigner_wakes_otherwise

_HEAD = """\
// The netlist of a QCA layout, as `qcacmm explain` recovered it from the cells.
// After the rising edge of clk that takes vector c, each output holds its value in clock cycle c.
// latency=0
"""

_WAKING = "its loops wake as in the converged model. QCADesigner can wake them otherwise, so write before you read."
_UNSURE = "1'bx"


def format_verilog(recovery: Recovery, name: str) -> str:
    return "".join(f"{line}\n" for line in _Module(recovery).lines(name))


class _Module:
    def __init__(self, recovery: Recovery) -> None:
        self._recovery = recovery
        self._netlist = netlist = recovery.netlist
        pins = pins_of(netlist.layout)
        self._ports = port_names(pins)
        self._prefix = ""
        while any(port.startswith(f"{self._prefix}q_") for port in unescaped_port_names(pins).values()):
            self._prefix += "q"
        self._wires: list[str] = []
        self._values: dict[int, Expression] = {}
        self._earlier_pins: dict[int, str] = {}

        signals = [signal for signal in netlist.needed if signal in netlist.nodes]
        shown = set(netlist.outputs.values())
        last_zones = {signal: (0, 1) if signal in shown else (1,) for signal in signals}
        kept = [signal for signal in signals if netlist.zone_of(signal) in last_zones[signal]]
        self._registers = {signal: self._name(f"r{number}") for number, signal in enumerate(kept, 1)}
        for signal in sources_first(signals, self._wire_sources):
            self._add(signal)

    def _name(self, text: str) -> str:
        return f"{self._prefix}q_{text}"

    def _wire_sources(self, signal: int) -> list[int]:
        sources = self._netlist.sources(signal)
        return [source for source in sources if source in self._netlist.nodes and source not in self._registers]

    def _add(self, signal: int) -> None:
        """Work out a signal's value. A gate gets a wire, and a mere copy does not."""
        node = self._netlist.nodes[signal]
        inputs = [self._read(tap, self._netlist.zone_of(signal)) for tap in node.taps]
        if node.truth in (COPY, INVERSE):
            self._values[signal] = inputs[0] if node.truth == COPY else negated(inputs[0])
            return
        wire = self._name(f"g{len(self._wires) + 1}")
        # Without doubts, no output ever shows an unsure row, so any bit will do there.
        text = _spell_table(node.truth, inputs, marks_unsure=bool(self._recovery.doubts))
        self._wires.append(f"  wire {wire} = {text};  // {self._place(signal)}")
        self._values[signal] = term(wire)

    def _read(self, tap: Tap, zone: int) -> Expression:
        pin = self._netlist.inputs.get(tap.signal)
        if pin is None:
            return term(self._registers[tap.signal]) if tap.signal in self._registers else self._values[tap.signal]
        if zone == 2 and tap.delay == 0:
            return term(self._earlier_pins.setdefault(tap.signal, self._name(f"p{len(self._earlier_pins) + 1}")))
        return term(self._ports[pin])

    def _place(self, signal: int) -> str:
        site = self._netlist.layout.site(self._netlist.cell_of(signal))
        return f"at {site}, zone {self._netlist.zone_of(signal)}"

    def lines(self, name: str) -> Iterator[str]:
        layout = self._netlist.layout
        ports = [f"input {CLOCK}", *(f"input {self._ports[pin]}" for pin in layout.input_names)]
        ports += [f"output {self._ports[pin]}" for pin in layout.output_names]
        yield f"{_HEAD}module {identifier(name)} ("
        yield ",\n".join(f"  {port}" for port in ports)
        yield ");"
        yield from (f"  reg {register};  // {self._place(signal)}" for signal, register in self._registers.items())
        yield from (f"  reg {register};" for register in self._earlier_pins.values())
        yield from self._wires
        yield from self._clocked_lines()
        for pin, signal in self._netlist.outputs.items():
            yield f"  assign {self._ports[pin]} = {self._registers.get(signal) or _spell(self._values[signal])};"
        yield "endmodule"

    def _clocked_lines(self) -> Iterator[str]:
        steps = [f"{register} <= {_spell(self._values[signal])};" for signal, register in self._registers.items()]
        for pin, register in self._earlier_pins.items():
            steps.append(f"{register} <= {self._ports[self._netlist.inputs[pin]]};")
        if starts := self._starts():
            awake = self._name("awake")
            yield f"  reg {awake} = 1'b0;"
            steps += [f"{awake} <= 1'b1;", f"if (!{awake}) begin  // What the cells hold after their first cycle."]
            steps += [*(f"  {start}" for start in starts), "end"]
        if qcadesigner_wakes_otherwise(self._recovery):
            logging.getLogger("qcacmm").warning("Warning: %s", _WAKING)
            yield f"  // {_WAKING}"
        if steps:
            yield f"  always @(posedge {CLOCK}) begin"
            yield from (f"    {step}" for step in steps)
            yield "  end"

    def _starts(self) -> list[str]:
        """Return the first value of each register that depends on others, which have none yet."""
        netlist = self._netlist
        has_past: dict[int, bool] = {}
        for signal in sources_first(self._registers, self._wire_sources):
            sources = netlist.sources(signal)
            has_past[signal] = netlist.zone_of(signal) > 1 or any(has_past.get(source) for source in sources)
        signals = [signal for signal in self._registers if has_past[signal]]
        if not signals:
            return []
        pins = [term(self._ports[pin]) for pin in netlist.layout.input_names]
        texts = [_spell_table(truth, pins, marks_unsure=True) for truth in first_bits(self._recovery, signals)]
        return [f"{self._registers[signal]} <= {text};" for signal, text in zip(signals, texts)]


def _spell_table(truth: Truth, inputs: Sequence[Expression], marks_unsure: bool) -> str:
    if set(truth) == {UNKNOWN}:
        return _UNSURE
    text = _spell(substituted(shortest(truth), inputs.__getitem__))
    if not marks_unsure or UNKNOWN not in truth:
        return text
    unsure = substituted(shortest(tuple(int(bit == UNKNOWN) for bit in truth)), inputs.__getitem__)
    condition = _spell(unsure) if unsure.operator == TERM else f"({_spell(unsure)})"
    return f"{condition} ? {_UNSURE} : ({text})"


def _spell(expression: Expression) -> str:
    return spell(expression, str, verilog=True)
