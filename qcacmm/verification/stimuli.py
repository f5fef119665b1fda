"""Chooses the vectors that test a circuit against a table."""

from typing import NamedTuple

import numpy as np
from numpy.random import RandomState

from qcacmm.model.checks import TruthTable
from qcacmm.model.layout import Array
from qcacmm.model.signals import UNKNOWN
from qcacmm.verification.lookup import ContradictionError, look_up, matches

_WARM_UP = 8
"""Unchecked vectors that flush the power-up state."""

_FEWEST_VECTORS = 96
_MOST_EXPANDED_ROWS = 4096
_LONGEST_REPEATED_SHUFFLE = 1024
"""Vectors. Above this, QCADesigner's runs take each vector once, and leave the shuffled passes to the first engine."""

_VECTORS_A_POWER_UP = 4096
_MOST_VECTORS = 1 << 17
"""A table that stands for more vectors than this is sampled."""

_RANDOM_FILLS = 2
_FEWEST_SEQUENCE_FILLS = 8
_MOST_SEQUENCE_FILLS = 64
_REPEATED_SEQUENCES = 4


class Stimulus(NamedTuple):
    """One power-up: inputs shaped (vectors, inputs) and the outputs that they call for. `after` is applied last."""

    inputs: Array
    outputs: Array
    after: Array


class Plan(NamedTuple):
    """The power-ups of a test. Slow engines take the `repeated` first, and a sweep the one at `basic`.

    If it `is_sample`, it leaves out vectors that something is expected of.
    """

    stimuli: list[Stimulus]
    repeated: int
    basic: int
    remarks: tuple[str, ...] = ()
    is_sample: bool = False


def plan_stimuli(table: TruthTable, seed: int) -> Plan:
    random = RandomState(seed)
    if table.sequence:
        stimuli = _sequences(table, random)
        return Plan(stimuli, min(len(stimuli), _REPEATED_SEQUENCES), 0)
    try:
        return _plan_truth_table(table, random)
    except ContradictionError as error:
        # No circuit can pass, so it is enough to show that vector under each of its rows.
        rows = [row for row, found in enumerate(matches(table, error.vector[None])) if len(found)]
        inputs = np.tile(error.vector, (len(rows), 1))
        return Plan([_shuffle(inputs, table.outputs[rows], random)], 1, 0, (str(error),))


def _plan_truth_table(table: TruthTable, random: RandomState) -> Plan:
    rows, filled = _expand(table, random)
    look_up(table, filled)  # To find any contradiction.
    shuffled = _shuffle(filled, table.outputs[rows], random)
    if len(shuffled.inputs) <= _LONGEST_REPEATED_SHUFFLE:
        return Plan([shuffled], 1, 0)
    stimuli = _each_vector_once(table, random)
    ways = _ways(table)
    is_sample = min(ways.sum(), 2.0 ** min(len(table.input_names), 60)) > max(_MOST_VECTORS, len(ways))
    return Plan([*stimuli, shuffled], 1, len(stimuli), is_sample=is_sample)


def plan_one_pass(table: TruthTable, seed: int) -> Plan:
    """Return each row of a table without don't-cares once, in a random order."""
    order = RandomState(seed).permutation(len(table.inputs))
    return Plan([_in_order(table.inputs, table.outputs, np.append(np.resize(order, _WARM_UP), order))], 1, 0)


def _ways(table: TruthTable) -> Array:
    """Return how many vectors each row stands for, up to 2^60."""
    return 2.0 ** (table.inputs == UNKNOWN).sum(axis=1).clip(max=60)


def _fill_by_counting(inputs: Array, counts: Array) -> Array:
    """Return `inputs` with the bits of a count in the don't-cares of each row."""
    free = inputs == UNKNOWN
    places = (free.cumsum(axis=1) - 1).clip(0, 60)
    return np.where(free, counts[:, None] >> places & 1, inputs)


def _copy_rows(copies: Array) -> tuple[Array, Array]:
    """Return the row that each copy is of, and its number among that row's copies."""
    rows = np.repeat(np.arange(len(copies)), copies)
    firsts = np.repeat(copies.cumsum() - copies, copies)
    return rows, np.arange(len(rows)) - firsts


def _expand(table: TruthTable, random: RandomState) -> tuple[Array, Array]:
    """Return rows and vectors of theirs: all that a row stands for if those are few, and random ones otherwise."""
    ways = _ways(table)
    copies = np.minimum(ways, max(_MOST_EXPANDED_ROWS // len(ways), 8)).astype(int)
    rows, counts = _copy_rows(copies)
    inputs = table.inputs[rows]
    at_random = np.where(inputs == UNKNOWN, random.randint(2, size=inputs.shape), inputs)
    return rows, np.where((copies == ways)[rows, None], _fill_by_counting(inputs, counts), at_random)


def _shuffle(inputs: Array, outputs: Array, random: RandomState) -> Stimulus:
    """Return the vectors in their own order, and then in random orders."""
    count = len(inputs)
    passes = max(-(-_FEWEST_VECTORS // count), 2)
    warm_up = random.randint(count, size=_WARM_UP)
    # One shuffle of several copies also lets a vector follow itself.
    shuffled = random.permutation(count * passes) % count
    return _in_order(inputs, outputs, np.concatenate([warm_up, np.arange(count), shuffled]))


def _in_order(inputs: Array, outputs: Array, order: Array) -> Stimulus:
    """Return the vectors at `order`, whose first ones are the warm-up."""
    outputs = outputs[order]
    outputs[:_WARM_UP] = UNKNOWN
    return Stimulus(inputs[order], outputs, inputs[order[-1]])


def _each_vector_once(table: TruthTable, random: RandomState) -> list[Stimulus]:
    """Return the vectors at the edges of the rows, and then all the others, or as many as is feasible."""
    candidates = random.permutation(_edges(table, random))
    ways = _ways(table)
    if 1 << len(table.input_names) <= min(ways.sum(), _MOST_VECTORS):
        everything = np.full((1 << len(table.input_names), len(table.input_names)), UNKNOWN, np.int8)
        others = _fill_by_counting(everything, np.arange(len(everything)))
    elif ways.sum() <= max(_MOST_VECTORS, len(ways)):
        rows, counts = _copy_rows(ways.astype(int))
        others = _fill_by_counting(table.inputs[rows], counts)
    else:
        others = _expand(table, random)[1]
    candidates = np.vstack([candidates, random.permutation(others).astype(np.int8)])
    firsts = np.unique(np.packbits(candidates == 1, axis=1), axis=0, return_index=True)[1]
    inputs = candidates[np.sort(firsts)]
    outputs = look_up(table, inputs)
    known = np.flatnonzero((outputs != UNKNOWN).any(axis=1))
    parts = np.split(known, range(_VECTORS_A_POWER_UP, len(known), _VECTORS_A_POWER_UP))
    return [_in_order(inputs, outputs, np.append(random.choice(part, _WARM_UP), part)) for part in parts]


def _edges(table: TruthTable, random: RandomState) -> Array:
    """Return a few vectors of each row, and their neighbours across each input that the row cares about.

    An input that is cut off shows only where it decides the answer, which may be one vector in all: an edge of a row.
    """
    inputs = table.inputs.astype(np.int8)
    free = inputs == UNKNOWN
    if not free.any():
        return inputs
    fills = [np.zeros_like(inputs), np.ones_like(inputs)]
    fills += [random.randint(2, size=inputs.shape, dtype=np.int8) for _ in range(_RANDOM_FILLS)]
    rows, columns = np.nonzero(~free)
    chosen = random.permutation(len(rows))[: _MOST_VECTORS // len(fills)]
    parts = []
    for fill in fills:
        vectors = np.where(free, fill, inputs).astype(np.int8)
        neighbours = vectors[rows[chosen]]
        neighbours[np.arange(len(chosen)), columns[chosen]] ^= 1
        parts += [vectors, neighbours]
    return np.vstack(parts)


def _sequences(table: TruthTable, random: RandomState) -> list[Stimulus]:
    """Return a sequence several times, with other values in its don't-cares each time."""
    free = table.inputs == UNKNOWN
    stimuli = []
    # What follows the end differs between two runs, so that an output read too late cannot fit both.
    for filler in 0, 1:
        inputs = np.where(free, filler, table.inputs)
        stimuli.append(Stimulus(inputs, table.outputs, inputs[-1] ^ filler))
    if not free.any():
        return stimuli
    runs = int(np.clip(_ways(table).max(), _FEWEST_SEQUENCE_FILLS, _MOST_SEQUENCE_FILLS))
    runs = max(min(runs, _MOST_VECTORS // len(free)), _RANDOM_FILLS)
    # Each row counts through its don't-cares in an order of its own. Those that the count cannot reach are random.
    counts = random.rand(runs, len(free)).argsort(axis=0)
    counted = free & (2.0 ** free.cumsum(axis=1).clip(max=60) <= runs)
    for count in counts:
        inputs = np.where(free & ~counted, random.randint(2, size=free.shape), _fill_by_counting(table.inputs, count))
        stimuli.append(Stimulus(inputs, table.outputs, inputs[-1]))
    return stimuli
