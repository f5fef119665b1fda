"""Asks a SAT solver for values that make a literal 1."""

from numpy.random import RandomState

from qcacmm.model.gates import FALSE, TRUE, Gates

_CONFLICTS_A_CALL = 10_000
"""Ctrl-C waits for the end of a call."""

_MOST_CALLS = 30
"""With these, a search ends within about a minute."""


class TooHardError(Exception):
    """The solver found neither values nor a proof that there are none."""


def satisfy(gates: Gates, literal: int, random: RandomState | None = None) -> dict[int, int] | None:
    """Return a bit for each variable that `literal` depends on, such that it is 1; or None if there are none.

    With `random`, the solver leans to random bits, so that each call gives another answer.
    """
    if literal in (FALSE, TRUE):
        return {} if literal == TRUE else None
    from pysat.solvers import Cadical195

    nodes = gates.cone([literal])
    numbers = {node: number for number, node in enumerate(nodes, 1)}

    def signed(literal: int) -> int:
        return -numbers[literal // 2] if literal % 2 else numbers[literal // 2]

    clauses = [[signed(literal)]]
    for node, number in numbers.items():
        if pair := gates.nodes[node]:
            a, b = map(signed, pair)
            clauses += [[-number, a], [-number, b], [number, -a, -b]]
    with Cadical195(bootstrap_with=clauses) as solver:
        if random:
            solver.set_phases([number if random.rand() < 0.5 else -number for number in numbers.values()])
        for _ in range(_MOST_CALLS):
            solver.conf_budget(_CONFLICTS_A_CALL)
            is_possible = solver.solve_limited()
            if is_possible:
                ones = set(solver.get_model())
                return {2 * node: int(numbers[node] in ones) for node in nodes if not gates.nodes[node]}
            if is_possible is not None:
                return None
    raise TooHardError
