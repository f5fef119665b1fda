"""The truth table that a circuit settles to when each vector is held."""

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.model.cells import Array
from qcacmm.model.checks import TruthTable
from qcacmm.model.gates import Gates, counting, unpack_cases
from qcacmm.model.sampling import every_vector
from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.logic import Logic
from qcacmm.netlist.unrolling import AnyPast, Moment, Unrolled

_DEEPEST = 8
"""The most cycles for which a loop is followed. One that has not forgotten its past by then counts as remembering."""

_MOST_VARIABLES = 22


def steady_table(logic: Logic) -> TruthTable:
    """Return every vector with its answers. One that is unsure, or that depends on the past, is a don't-care."""
    layout = logic.netlist.layout
    count = len(layout.inputs)
    limits.check("inputs in a truth table", count, limits.EXHAUSTIVE_INPUTS, "write Verilog", layout.source)
    vectors = every_vector(count)
    columns, holds = zip(*(_column(logic, name) for name in layout.output_names))
    outputs = np.stack(columns, axis=1)
    if (outputs == UNKNOWN).all():
        raise QcacmmError("no output has a value that the inputs alone decide, so there is no table", layout.source)
    return TruthTable(layout.input_names, layout.output_names, vectors.astype(np.int8), outputs, hold=max(holds))


def _column(logic: Logic, name: str) -> tuple[Array, int]:
    """Return an output's bit for each vector, and the hold after which it has that."""
    best = _after(logic, name, 1)
    for depth in range(2, min(len(logic.states), _DEEPEST) + 1):
        column, hold = _after(logic, name, depth)
        if (column != best[0]).any():
            best = column, hold
    return best


def _after(logic: Logic, name: str, depth: int) -> tuple[Array, int]:
    gates = Gates()
    past = AnyPast(logic, gates, depth)
    bit = Unrolled(logic, gates, past).output(name, 0)
    moments: dict[int, Moment] = {variable: past.moments[variable] for variable in gates.support(bit)}
    # The first pin is the most significant, and the states are above all pins.
    places = {pin: place for place, pin in enumerate(reversed(logic.netlist.inputs))}
    states = [moment for moment in moments.values() if moment.signal not in places]
    count = len(places) + len(states)
    if count > _MOST_VARIABLES:
        return np.full(1 << len(places), UNKNOWN, np.int8), 1
    counts = counting(count)
    values = {
        variable: counts[places[moment.signal] if moment.signal in places else len(places) + states.index(moment)]
        for variable, moment in moments.items()
    }
    rails = [unpack_cases(value, 1 << count) for value in gates.evaluate(bit, values, 1 << count)]
    may_be_one, may_be_zero = (rail.reshape(-1, 1 << len(places)).max(axis=0) for rail in rails)
    cycles = [moment.cycle for moment in moments.values() if moment.signal in places] or [0]
    return np.where(may_be_one & may_be_zero, UNKNOWN, may_be_one).astype(np.int8), max(cycles) - min(cycles) + 1
