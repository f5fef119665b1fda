"""Runs a specification: its answers to given vectors, and a table of some of them. Also the way back, from a table."""

import numpy as np
from numpy.random import RandomState

from qcacmm.errors import QcacmmError
from qcacmm.model.cells import Array
from qcacmm.model.checks import TruthTable
from qcacmm.model.gates import Gates, counting, invert, pack_cases, unpack_cases
from qcacmm.model.signals import UNKNOWN
from qcacmm.model.specification import Promise, Specification

_MOST_OPEN_REGISTERS = 8
"""Up to this many, every state at power-up is followed. With more, as many random states are."""

_WARM_UP = 4
"""Answers that are not checked where power-up is open, as the circuit may wake with weak values."""

_LONGEST_SEQUENCE = 128
_DENSITIES = 0.5, 0.15, 0.5, 0.85
"""The shares of ones in random vectors. An even share would hardly ever set a wide AND, or clear a wide OR."""

_SEQUENCE_STRETCH = 8


def sample_table(specification: Specification, rows: int, seed: int) -> TruthTable:
    """Return a table of every vector if they fit in `rows`, or else of random ones. With registers it is a sequence."""
    count = len(specification.inputs)
    random = RandomState(seed)
    if specification.registers:
        vectors = _random_vectors(random, min(rows, _LONGEST_SEQUENCE), count, _SEQUENCE_STRETCH)
    elif 1 << count <= rows:
        vectors = every_vector(count)
    else:
        vectors = _random_vectors(random, rows, count, 1)
        vectors[:2] = [[0], [1]]
        vectors = np.unique(vectors, axis=0)
    return table_of(specification, vectors)


def every_vector(inputs: int) -> Array:
    """Return all vectors in counting order. The first input is the most significant."""
    return np.arange(1 << inputs)[:, None] >> np.arange(inputs)[::-1] & 1


def _random_vectors(random: RandomState, rows: int, inputs: int, stretch: int) -> Array:
    """Return vectors whose share of ones changes after each `stretch`."""
    densities = np.roll(_DENSITIES, random.randint(len(_DENSITIES)))
    return random.rand(rows, inputs) < np.resize(densities.repeat(stretch), rows)[:, None]


def table_of(specification: Specification, vectors: Array) -> TruthTable:
    """Return `vectors` with the answers that hold whatever the state at power-up."""
    return TruthTable(
        input_names=tuple(specification.inputs),
        output_names=tuple(specification.outputs),
        inputs=vectors.astype(np.int8),
        outputs=_agreed(possible_answers(specification, vectors)),
        sequence=bool(specification.registers),
        source=specification.source,
        specification=specification,
    )


def possible_answers(specification: Specification, vectors: Array) -> Array:
    """Return the answers for each state at power-up that makes a difference, shaped (states, vectors, outputs)."""
    if not specification.registers:
        values = dict(zip(specification.inputs.values(), map(pack_cases, vectors.T)))
        return _answers(specification, values, len(vectors))[None]

    registers = specification.registers
    open_ones = [register.now for register in registers if register.start is None]
    cases = 1 << min(len(open_ones), _MOST_OPEN_REGISTERS)
    ones = (1 << cases) - 1
    state = {register.now: ones * (register.start or 0) for register in registers}
    is_sampled = len(open_ones) > _MOST_OPEN_REGISTERS
    if is_sampled:
        state.update(zip(open_ones, map(pack_cases, RandomState(0).randint(2, size=(len(open_ones), cases)))))
    else:
        state.update(zip(open_ones, counting(len(open_ones))))
    nexts = [register.next for register in registers]
    steps = []
    for vector in vectors.astype(int).tolist():
        given = {variable: ones * bit for variable, bit in zip(specification.inputs.values(), vector)}
        state = dict(zip(state, specification.gates.evaluate(nexts, given | state, cases)))
        steps.append(_answers(specification, given | state, cases))
    answers = np.stack(steps, axis=1)
    if open_ones:
        answers[:, :_WARM_UP] = UNKNOWN
    return _agreed(answers)[None] if is_sampled else np.unique(answers, axis=0)


def _answers(specification: Specification, values: dict[int, int], cases: int) -> Array:
    literals = [literal for promise in specification.outputs.values() for literal in promise]
    bits = np.array([unpack_cases(value, cases) for value in specification.gates.evaluate(literals, values, cases)])
    return np.where(bits[1::2], bits[::2], UNKNOWN).T


def _agreed(answers: Array) -> Array:
    return np.where((answers == answers[0]).all(axis=0), answers[0], UNKNOWN)


def require_answers(table: TruthTable) -> None:
    """Refuse a specification's table that could not fail."""
    assert table.specification
    if (possible_answers(table.specification, table.inputs) == UNKNOWN).all():
        causes = "its outputs are don't-cares, or hang on registers that have no value at power-up"
        raise QcacmmError(f"it expects nothing of any of the vectors that were tried: {causes}", table.source)


def specification_of(table: TruthTable) -> Specification:
    """Return what a truth table says of every vector."""
    gates = Gates()
    inputs = {name: gates.variable() for name in table.input_names}
    rows = []
    for bits in table.inputs.tolist():
        cared = [(variable, bit) for variable, bit in zip(inputs.values(), bits) if bit != UNKNOWN]
        rows.append(gates.all_of(variable if bit else invert(variable) for variable, bit in cared))
    outputs = {}
    for name, column in zip(table.output_names, table.outputs.T):
        ones = gates.any_of(rows[row] for row in np.flatnonzero(column == 1))
        zeros = gates.any_of(rows[row] for row in np.flatnonzero(column == 0))
        outputs[name] = Promise(ones, gates.either(ones, zeros))
    return Specification(gates=gates, inputs=inputs, outputs=outputs, source=table.source)
