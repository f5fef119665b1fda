"""How many cycles the paths from each pin to each output take."""

from collections.abc import Mapping, Sequence

from qcacmm.netlist.logic import Logic

PinDelays = dict[str, dict[str, tuple[int, int]]]
"""For each output and each input pin that reaches it: the cycles of the shortest path and of the longest."""


def pin_delays(logic: Logic) -> PinDelays:
    """Return the delays of a circuit that has no loops."""
    found: dict[int | None, dict[str, tuple[int, int]]] = {None: {}}
    found |= {signal: {name: (0, 0)} for signal, name in logic.netlist.inputs.items()}
    for signal, gate in logic.gates.items():
        ends: dict[str, tuple[int, int]] = {}
        for tap in gate.taps:
            for pin, (least, most) in _later(found[tap.signal], tap.delay).items():
                known_least, known_most = ends.get(pin, (least, most))
                ends[pin] = min(least, known_least), max(most, known_most)
        found[signal] = ends
    return {name: _later(found[wire.source], wire.delay) for name, wire in logic.outputs.items()}


def earliest_answers(logic: Logic) -> dict[str, int]:
    """Return the cycles of the shortest path from any pin, for each output that one reaches. Loops are allowed."""
    found = dict.fromkeys(logic.netlist.inputs, 0)
    before = None
    while found != before:
        before = dict(found)
        for signal, gate in logic.gates.items():
            if cycles := [found[tap.signal] + tap.delay for tap in gate.taps if tap.signal in found]:
                found[signal] = min(cycles)
    return {name: found[source] + delay for name, (source, delay, _) in logic.outputs.items() if source in found}


def _later(ends: dict[str, tuple[int, int]], cycles: int) -> dict[str, tuple[int, int]]:
    return {pin: (least + cycles, most + cycles) for pin, (least, most) in ends.items()}


def balancing_delays(delays: Sequence[Mapping[str, Sequence[int]]]) -> dict[str, int] | None:
    """Return by how many cycles to drive some pins late, so that each output meets one vector; or None if none do.

    For each output, `delays` has the cycles by which it follows each pin.
    """
    waiting = [pins for pins in delays if pins]
    if any(len(cycles) > 1 for pins in waiting for cycles in pins.values()):
        return None
    late: dict[str, int] = {}
    while waiting:
        # An output that shares a pin with those before it has its latency fixed by that pin.
        place = next((place for place, pins in enumerate(waiting) if pins.keys() & late.keys()), 0)
        pins = {pin: cycles for pin, (cycles,) in waiting.pop(place).items()}
        latencies = {cycles + late[pin] for pin, cycles in pins.items() if pin in late} or {max(pins.values())}
        if len(latencies) > 1:
            return None
        late |= {pin: max(latencies) - cycles for pin, cycles in pins.items()}
    earliest = min(late.values(), default=0)
    return {pin: cycles - earliest for pin, cycles in late.items() if cycles > earliest}
