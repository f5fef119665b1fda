"""Proves that a netlist keeps a claim for every sequence of vectors, or finds vectors on which it may not."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from qcacmm.model.cells import Array
from qcacmm.model.checks import Proof
from qcacmm.model.gates import invert
from qcacmm.netlist.doubts import describe_doubt, trace_doubt
from qcacmm.netlist.logic import Logic
from qcacmm.netlist.recovery import Recovery
from qcacmm.netlist.satisfying import TooHardError, satisfy
from qcacmm.verification.claims import Claim, Trial

_DEPTHS = 1, 2, 4, 8
"""The slots for which a circuit is taken to have been right already. More rule out states that never come about."""

_MOST_OUTPUTS = 8
_LONGEST_EXAMPLE = 64
_MOST_GATES = 2_000_000
_UNSURE_EXAMPLES = 6
"""An unsure row may fail under some patterns of its neighbours only, so it is tried under several."""

IDLE_SLOTS = 8
_FILLING = 0.3
"""The share of ones among the inputs that an example leaves open."""


class Attempt(NamedTuple):
    """`examples` are vectors from power-up, each shaped (vectors, inputs), on which the netlist is wrong or unsure."""

    proof: Proof
    examples: Sequence[Array] = ()


class _Gap(NamedTuple):
    """Outputs for which an induction fails. `doubt` names an unsure table, if nothing is surely wrong."""

    outputs: list[str]
    doubt: str


def prove(recovery: Recovery, claim: Claim) -> Attempt:
    """Show, by induction over the slots, that a circuit which has been right so far stays right."""
    try:
        for depth in _DEPTHS:
            gap = _find_gap(recovery.logic, claim, depth)
            if not gap:
                return Attempt(Proof(proved=True))
        assert gap
        examples = _find_examples(recovery, claim, gap)
    except TooHardError:
        return Attempt(Proof(proved=False, reason="the SAT solver gave up"))
    reason = gap.doubt or f"in the netlist, {gap.outputs[0]} goes wrong from a state that no run was found to reach"
    return Attempt(Proof(proved=False, reason=reason), examples)


def _find_gap(logic: Logic, claim: Claim, depth: int) -> _Gap | None:
    trial = Trial(logic, claim, depth)
    gates = trial.gates
    breaches = {name: trial.breach(name, 0) for name in claim.latencies}
    earlier = [trial.breach(name, -slots) for slots in range(1, depth) for name in claim.latencies]
    was_right = invert(gates.any_of(breach.maybe for breach in earlier))

    wrong, _ = _possible(trial, was_right, {name: breach.surely for name, breach in breaches.items()})
    if wrong:
        return _Gap(wrong, "")
    # A state that is taken as sure must stay so, even if no output shows it at once.
    states = trial.past.latest_states(trial.unrolled)
    unsure_state = gates.any_of(trial.unrolled.unsure(trial.unrolled.at(state)) for state in states)
    unsure, values = _possible(trial, was_right, {name: breach.maybe for name, breach in breaches.items()})
    ends = [moment for name in unsure if (moment := trial.moment(name, 0))]
    if not unsure:
        found = satisfy(gates, gates.both(was_right, unsure_state))
        if found is None:
            return None
        unsure, values, ends = list(claim.latencies)[:_MOST_OUTPUTS], found, states
    doubt = describe_doubt(logic, trace_doubt(trial.unrolled, ends, values).signal)
    return _Gap(unsure, f"the table at {doubt.site} is not sure: {doubt.text}")


def _possible(trial: Trial, premise: int, literals: dict[str, int]) -> tuple[list[str], dict[int, int]]:
    """Return some of the names whose literal can be 1, and values that make the first of them so."""
    gates = trial.gates
    names: list[str] = []
    first_values: dict[int, int] = {}
    while len(names) < _MOST_OUTPUTS:
        values = satisfy(gates, gates.both(premise, gates.any_of(literals.values())))
        if values is None:
            break
        first_values = first_values if names else values
        bits = gates.evaluate(list(literals.values()), defaultdict(int, values), 1)
        names += [name for name, bit in zip(literals, bits) if bit]
        literals = {name: literal for name, literal in literals.items() if name not in names}
    return names[:_MOST_OUTPUTS], first_values


def _find_examples(recovery: Recovery, claim: Claim, gap: _Gap) -> list[Array]:
    """Search ever longer runs that follow some idle slots, for one that breaks the claim."""
    names = list(recovery.netlist.inputs.values())
    idle = np.zeros((IDLE_SLOTS + max(*claim.latencies.values(), 0) // claim.hold, len(names)), np.int8)
    idle_cycles = idle.repeat(claim.hold, axis=0)
    idling = recovery.observe(idle_cycles) if recovery.logic.states else np.empty((0, 0))
    trial = Trial(recovery.logic, claim, len(idle) + 1, idling)
    random = np.random.RandomState(recovery.seed)
    slots = 1
    while slots <= _LONGEST_EXAMPLE and len(trial.gates.nodes) <= _MOST_GATES:
        breaches = [trial.breach(name, slots - 1) for name in gap.outputs]
        goals = [breach.maybe if gap.doubt else breach.surely for breach in breaches]
        reachable = [goal for goal in goals if satisfy(trial.gates, goal) is not None]
        if reachable:
            goals = np.resize(reachable, _UNSURE_EXAMPLES).tolist() if gap.doubt else reachable[:1]
            return [np.vstack([idle, _example(trial, goal, names, slots, random)]) for goal in goals]
        slots *= 2
    return []


def _example(trial: Trial, goal: int, names: list[str], slots: int, random: np.random.RandomState) -> Array:
    values = satisfy(trial.gates, goal, random)
    assert values is not None
    given = {place: values[variable] for place, variable in trial.pins.items() if variable in values}
    # An output can depend on vectors after its own, if its latency is longer than its quickest path.
    count = max([slots, *(slot + 1 for _, slot in given)])
    vectors = (random.rand(count, len(names)) < _FILLING).astype(np.int8)
    columns = {name: column for column, name in enumerate(names)}
    for (name, slot), bit in given.items():
        vectors[slot, columns[name]] = bit
    return vectors
