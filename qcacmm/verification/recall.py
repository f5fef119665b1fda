"""Using a simulated array as an associative memory: store pairs, recall them, and measure how well that goes."""

from collections.abc import Iterable
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.random import RandomState

from qcacmm import limits
from qcacmm.cmm.session import Rule, share_exact
from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError, require_type
from qcacmm.model.layout import Array
from qcacmm.model.levels import as_levels
from qcacmm.model.signals import spell
from qcacmm.simulation.circuit import Source
from qcacmm.verification.association import Association, Patterns, open_association

USUAL_TRIALS = 20

_STAGES = 5
"""Accuracy is measured up to this many times as the memory fills. Each gives a curve in a plot."""


class Recall(NamedTuple):
    """One cue, with the array's answer and the ideal memory's.

    `pair` counts from 1 and names the y that came back. `wanted` is the y that was stored with the cue, or with the x
    that shares the most 1s with it; None if no x shares any.
    """

    cue: str
    recalled: str
    ideal: str
    status: str
    pair: int | None
    wanted: str | None = None


class Accuracy(NamedTuple):
    """The share of `cues` damaged cues that gave back exactly their y, and how many answers differed from the ideal."""

    damage: str
    level: float
    pairs: int
    cues: int
    accuracy: float
    ideal_accuracy: float
    faults: int


class _Damage(NamedTuple):
    """Noise flips each bit of a cue with the chance `level`, and erasure turns each 1 into 0 with it."""

    kind: str
    level: float

    def apply(self, cues: Array, random: RandomState) -> Array:
        hit = random.rand(*cues.shape) < self.level
        return cues ^ hit if self.kind == "noise" else cues & ~hit


class _Question(NamedTuple):
    """Damaged cues for a memory that holds so many `pairs`, by the y that each should give."""

    damage: _Damage
    pairs: int
    wanted: Array


def recall(
    x: Patterns,
    y: Patterns | None = None,
    cues: Patterns | None = None,
    *,
    rule: Rule | str | None = None,
    layout: Source | None = None,
    seed: int | None = None,
    progress: Progress | None = None,
    **keywords: Any,
) -> list[Recall]:
    """Train an array on the pairs (x, y), or on those in the CSV file `x`, and present each cue; by default, each x.

    Patterns are rows of bits, or strings of 0 and 1. `cues` may also be one string, or the path of a file. `rule`, or
    `readout`, is "willshaw", "threshold" or "lmax", and `threshold` and `lmax` give the level. Without a `layout`, an
    array is sized to fit. `options`, `engine` and the engine settings are as for `Circuit.changed`.
    """
    association = open_association(x, y, rule=rule, layout=layout, seed=seed, **keywords)
    if seed is not None and association.circuit.options.seed_used != seed:
        raise QcacmmError("this recall has no use for a seed; name the qcadesigner engine, or seed its options")
    return present_cues(association, cues, progress)


def present_cues(association: Association, cues: Patterns | None, progress: Progress | None) -> list[Recall]:
    asked = association.x if cues is None else association.parse_cues(cues)
    session = association.start()
    session.train(association.x, association.y)
    session.ask(asked)
    answers = association.simulate(session, progress)
    results = []
    for row, (cue, answer, ideal) in enumerate(zip(asked, answers, session.ideal)):
        meant = np.array([row]) if cues is None else _pairs_meant(association.x, cue)
        results.append(_judge(association, cue, answer, ideal, meant))
    return results


def _judge(association: Association, cue: Array, answer: Array, ideal: Array, meant: Array) -> Recall:
    """Say what an answer is. `meant` has the rows of the pairs that the cue stands for."""
    recalled = np.flatnonzero((association.y == answer).all(axis=1))
    right = np.intersect1d(meant, recalled)
    if len(right):
        recalled = right
        meant = right
    recalled_row = _nearest(association.x, recalled, cue) if answer.any() else None
    meant_row = _nearest(association.x, meant, cue)
    if (answer != ideal).any():
        status = "layout fault"
    elif not answer.any():
        status = "no match" if cue.any() else "empty cue"
    elif recalled_row is None:
        status = "crosstalk"
    else:
        status = "match" if len(right) else "wrong pair"
    return Recall(
        cue=spell(cue),
        recalled=spell(answer),
        ideal=spell(ideal),
        status=status,
        pair=None if recalled_row is None else recalled_row + 1,
        wanted=None if meant_row is None else spell(association.y[meant_row]),
    )


def _pairs_meant(x: Array, cue: Array) -> Array:
    """Return the rows whose x is `cue`, or else those whose x shares the most 1s with it."""
    equal = (x == cue).all(axis=1)
    if equal.any():
        return np.flatnonzero(equal)
    shared = (x & cue).sum(axis=1)
    return np.flatnonzero((shared == shared.max()) & (shared > 0))


def _nearest(x: Array, rows: Array, cue: Array) -> int | None:
    """Return the one of `rows` whose x differs least from `cue`."""
    if not len(rows):
        return None
    distances = (x[rows] != cue).sum(axis=1)
    return int(rows[distances.argmin()])


def recall_accuracy(
    x: Patterns,
    y: Patterns | None = None,
    *,
    noise: Iterable[float] | float = (),
    erase: Iterable[float] | float = (),
    trials: int = USUAL_TRIALS,
    seed: int | None = None,
    rule: Rule | str | None = None,
    layout: Source | None = None,
    progress: Progress | None = None,
    **keywords: Any,
) -> list[Accuracy]:
    """Measure recall from damaged cues as the memory fills, with `trials` cues for each level and number of pairs.

    `noise` flips each bit with a probability, and `erase` turns each 1 into 0 with one. `seed` is 1 by default. The
    other arguments are those of `recall`.
    """
    association = open_association(x, y, rule=rule, layout=layout, seed=seed, **keywords)
    return measure_accuracy(association, noise, erase, trials, progress)


def measure_accuracy(
    association: Association, noise: Any, erase: Any, trials: int, progress: Progress | None
) -> list[Accuracy]:
    damages = [*_list_damages("noise", noise), *_list_damages("erase", erase)]
    if not damages or not all(0 <= damage.level <= 1 for damage in damages):
        raise QcacmmError("noise and erase levels are probabilities; give one or more from 0 to 1")
    require_type("trials", trials, Integral, "a whole number")
    if trials < 1:
        raise QcacmmError(f"{trials} trials: use 1 or more")
    limits.check("cues", trials * len(damages) * _STAGES, limits.CYCLES)

    random = RandomState(association.circuit.check.seed)
    session = association.start()
    questions = []
    stored = 0
    for pairs in _stages(len(association.x)):
        session.train(association.x[stored:pairs], association.y[stored:pairs])
        stored = pairs
        for damage in damages:
            # Each stored pair is asked for about equally often.
            rows = np.resize(random.permutation(pairs), trials)
            session.ask(damage.apply(association.x[rows], random))
            questions.append(_Question(damage, pairs, association.y[rows]))

    answers = np.split(association.simulate(session, progress), len(questions))
    ideals = np.split(session.ideal, len(questions))
    results = list(map(_score, questions, answers, ideals))
    return sorted(results, key=lambda result: damages.index(_Damage(result.damage, result.level)))


def _list_damages(kind: str, levels: Any) -> list[_Damage]:
    return [_Damage(kind, level) for level in as_levels(kind, levels)]


def _stages(pairs: int) -> list[int]:
    """Return the numbers of stored pairs at which accuracy is measured."""
    evenly = np.linspace(0, pairs, _STAGES + 1)[1:]
    return np.unique(np.ceil(evenly).astype(int)).tolist()


def _score(question: _Question, answers: Array, ideal: Array) -> Accuracy:
    return Accuracy(
        damage=question.damage.kind,
        level=question.damage.level,
        pairs=question.pairs,
        cues=len(answers),
        accuracy=share_exact(answers, question.wanted),
        ideal_accuracy=share_exact(ideal, question.wanted),
        faults=int((answers != ideal).any(axis=1).sum()),
    )
