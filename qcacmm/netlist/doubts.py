"""Finds the unsure rows of tables that matter: those that some inputs reach, and that an output then shows."""

from collections import defaultdict

from qcacmm.errors import listing
from qcacmm.model.checks import Finding
from qcacmm.model.gates import Gates
from qcacmm.netlist.causes import REASONS
from qcacmm.netlist.logic import Logic
from qcacmm.netlist.satisfying import TooHardError, satisfy
from qcacmm.netlist.unrolling import AnyPast, Moment, Unrolled

_DEPTHS = 1, 2, 4, 8
"""A state that leads to an unsure row may be one that never comes about, which a longer past shows."""

_MOST_TERMS = 8


def find_doubts(logic: Logic) -> dict[str, Finding]:
    """Return each output that can be unsure, with the place and the cause."""
    if not any(gate.cause for gate in logic.gates.values()):
        return {}
    doubts = {}
    suspected = list(logic.outputs)
    for depth in _DEPTHS if logic.states else _DEPTHS[:1]:
        found = {name: _find_doubt(logic, name, depth) for name in suspected}
        doubts = {name: doubt for name, doubt in found.items() if doubt}
        suspected = list(doubts)
    return doubts


def _find_doubt(logic: Logic, name: str, depth: int) -> Finding | None:
    gates = Gates()
    past = AnyPast(logic, gates, depth)
    unrolled = Unrolled(logic, gates, past)
    source = logic.outputs[name].source
    unrolled.output(name, 0)
    ends = [moment for moment in unrolled.bits if moment.signal == source]
    # A state that is taken as sure must stay so.
    ends += past.latest_states(unrolled)
    try:
        values = satisfy(gates, gates.any_of(unrolled.unsure(unrolled.at(end)) for end in ends))
    except TooHardError:
        unsure = next(moment for moment in unrolled.bits if _cause(logic, moment.signal))
        return describe_doubt(logic, unsure.signal)
    if values is None:
        return None
    origin = trace_doubt(unrolled, ends, values)
    return describe_doubt(logic, origin.signal, _condition(unrolled, past, origin, values))


def _cause(logic: Logic, signal: int) -> str:
    return logic.gates[signal].cause if signal in logic.gates else ""


def trace_doubt(unrolled: Unrolled, ends: list[Moment], values: dict[int, int]) -> Moment:
    """Follow an unsure one of `ends` upstream, under some values of the variables, to the gate where that begins."""
    literals = [unrolled.unsure(bit) for bit in unrolled.bits.values()]
    is_unsure = dict(zip(unrolled.bits, unrolled.gates.evaluate(literals, defaultdict(int, values), 1)))
    moment = next(end for end in ends if is_unsure[end])
    while earlier := [each for each in unrolled.inputs(moment) if is_unsure[each]]:
        moment = earlier[0]
    return moment


def _condition(unrolled: Unrolled, past: AnyPast, origin: Moment, values: dict[int, int]) -> str:
    """Return the values of the pins under which a gate is unsure, unless it always is."""
    bit = unrolled.at(origin)
    names = unrolled.logic.netlist.inputs
    moments = {past.moments[variable]: values.get(variable, 0) for variable in unrolled.gates.support(bit)}
    pins = {moment: value for moment, value in sorted(moments.items()) if moment.signal in names}
    newest = max((moment.cycle for moment in pins), default=0)
    terms = []
    for moment, value in pins.items():
        age = f"[{moment.cycle - newest}]" if moment.cycle < newest else ""
        terms.append(f"{names[moment.signal]}{age}={value}")
    return f", as with {listing(terms, _MOST_TERMS)}" if terms else ""


def describe_doubt(logic: Logic, signal: int, condition: str = "") -> Finding:
    netlist = logic.netlist
    cause = logic.gates[signal].cause
    return Finding(cause, netlist.layout.site(netlist.cell_of(signal)), REASONS[cause] + condition)
