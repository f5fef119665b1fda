"""The name of a gate, from its table."""

from functools import lru_cache
from itertools import permutations, product
from string import ascii_lowercase

import numpy as np

from qcacmm.model.signals import UNKNOWN
from qcacmm.netlist.expressions import spell
from qcacmm.netlist.familiar import name_gate
from qcacmm.netlist.shortening import shortest
from qcacmm.netlist.truths import Truth

AND = "AND"
OR = "OR"
MAJORITY = "majority"
WIDE_MAJORITY = "5-input majority"
PARITIES = "XOR", "XNOR", "3-input XOR", "3-input XNOR"

_VOTINGS = [
    (AND, (1, 1), -1),
    (OR, (1, 1), 1),
    (MAJORITY, (1, 1, 1), 0),
    ("3-input AND", (1, 1, 1), -2),
    ("3-input OR", (1, 1, 1), 2),
    (WIDE_MAJORITY, (2, 1, 1, 1), 0),
    (WIDE_MAJORITY, (1, 1, 1, 1), -1),
    (WIDE_MAJORITY, (1, 1, 1, 1), 1),
    (WIDE_MAJORITY, (1, 1, 1, 1, 1), 0),
]
"""What a gate of three or five votes can be: its name, the votes of each input, and those of its fixed cells."""

_MOST_SPELT_INPUTS = 4
_REMEMBERED = 1024


@lru_cache(_REMEMBERED)
def name_majority(truth: Truth) -> str:
    """Return the name of a majority gate, some of whose inputs may be fixed or inverted. Any other gate has none."""
    count = len(truth).bit_length() - 1
    table = np.array(truth)
    levels = 2 * (np.arange(len(truth))[:, None] >> np.arange(count) & 1) - 1
    for name, votes, fixed in _VOTINGS:
        if len(votes) == count:
            for order, signs in product(set(permutations(votes)), product((1, -1), repeat=count)):
                results = levels @ np.multiply(order, signs) + fixed > 0
                if ((table == results) | (table == UNKNOWN)).all():
                    return name
    return ""


def name_familiar(truth: Truth) -> str:
    """Return the usual name of a function whose unsure rows are all 0 or all 1, or nothing. An XOR wins."""
    filled = [tuple(bit if each == UNKNOWN else each for each in truth) for bit in (0, 1)]
    found = [name_gate(each) for each in filled]
    return next((name for name in found if name in PARITIES), found[0] or found[1])


@lru_cache(_REMEMBERED)
def name_function(truth: Truth) -> str:
    """Return a function's usual name, or else its formula, or else the number of its inputs."""
    count = len(truth).bit_length() - 1
    if name := name_familiar(truth):
        return name
    if count > _MOST_SPELT_INPUTS:
        return f"{count}-input gate"
    return spell(shortest(truth), ascii_lowercase.__getitem__)
