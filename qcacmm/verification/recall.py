"""Using a simulated array as an associative memory: store pairs, recall them, and measure how well that goes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from qcacmm import limits
from qcacmm.cmm.generator import generate
from qcacmm.cmm.session import Rule, Session, share_exact
from qcacmm.engines.engine import Progress
from qcacmm.errors import QcacmmError
from qcacmm.model.layout import Array, Layout
from qcacmm.model.options import CosineOptions
from qcacmm.model.signals import spell
from qcacmm.simulation.simulator import Simulator

_CHECKPOINTS = 5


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


def array_for(rows: int, columns: int, rule: Rule) -> Layout:
    """Return the smallest array that can apply `rule` to patterns of this size."""
    readout, threshold = ("serial", None) if rule.name == "lmax" else (rule.name, rule.level)
    return generate(rows=rows, columns=columns, readout=readout, threshold=threshold, skew="stimulus")


def _answers(session: Session, layout: Layout, options: CosineOptions | None, progress: Progress | None) -> Array:
    return session.answers(Simulator(layout, options=options).record(session.table, progress=progress))


def _as_bits(patterns: ArrayLike, what: str) -> Array:
    rows = [list(map(int, row)) for row in patterns]  # type: ignore[union-attr, arg-type]
    if not rows or len({len(row) for row in rows}) > 1 or not np.isin(rows, (0, 1)).all():
        raise QcacmmError(f"{what} must be one or more rows of 0 and 1, all of one length")
    return np.array(rows, bool)


def _prepare(
    x: ArrayLike, y: ArrayLike, rule: Rule | None, layout: Layout | None
) -> tuple[Array, Array, Layout, Session]:
    keys, values = _as_bits(x, "x"), _as_bits(y, "y")
    if len(keys) != len(values):
        raise QcacmmError(f"there are {len(keys)} x patterns and {len(values)} y patterns; give them in pairs")
    layout = layout or array_for(keys.shape[1], values.shape[1], rule or Rule())
    return keys, values, layout, Session(layout, rule)


def recall(
    x: ArrayLike,
    y: ArrayLike,
    cues: ArrayLike | None = None,
    *,
    rule: Rule | None = None,
    layout: Layout | None = None,
    options: CosineOptions | None = None,
    progress: Progress | None = None,
) -> list[Recall]:
    """Train an array on the pairs (x, y), and present each cue; by default, each x.

    Patterns are rows of bits, or strings of 0 and 1.
    """
    keys, values, layout, session = _prepare(x, y, rule, layout)
    asked = keys if cues is None else _as_bits(cues, "cues")
    session.train(keys, values)
    session.ask(asked)
    answers = _answers(session, layout, options, progress)
    results = []
    for place, (cue, got, ideal) in enumerate(zip(asked, answers, session.ideal)):
        meant = np.array([place]) if cues is None else _pairs_meant(keys, cue)
        gave = np.flatnonzero((values == got).all(axis=1))
        right = np.intersect1d(meant, gave)
        pair = _nearest(keys, right if len(right) else gave, cue) if got.any() else None
        source = _nearest(keys, right if len(right) else meant, cue)
        if (got != ideal).any():
            status = "layout fault"
        elif not got.any():
            status = "no match" if cue.any() else "empty cue"
        elif pair is None:
            status = "crosstalk"
        else:
            status = "match" if len(right) else "wrong pair"
        number = None if pair is None else pair + 1
        wanted = None if source is None else spell(values[source])
        results.append(Recall(spell(cue), spell(got), spell(ideal), status, number, wanted))
    return results


def _pairs_meant(keys: Array, cue: Array) -> Array:
    """Return the rows whose x is `cue`, or else those whose x shares the most 1s with it."""
    equal = (keys == cue).all(axis=1)
    if equal.any():
        return np.flatnonzero(equal)
    shared = (keys & cue).sum(axis=1)
    return np.flatnonzero((shared == shared.max()) & (shared > 0))


def _nearest(keys: Array, rows: Array, cue: Array) -> int | None:
    """Return the one of `rows` whose x differs least from `cue`."""
    return int(rows[(keys[rows] != cue).sum(axis=1).argmin()]) if len(rows) else None


def recall_accuracy(
    x: ArrayLike,
    y: ArrayLike,
    *,
    noise: Sequence[float] = (),
    erase: Sequence[float] = (),
    trials: int = 20,
    seed: int = 1,
    rule: Rule | None = None,
    layout: Layout | None = None,
    options: CosineOptions | None = None,
    progress: Progress | None = None,
) -> list[Accuracy]:
    """Measure recall from damaged cues as the memory fills, with `trials` cues for each level and number of pairs.

    `noise` flips each bit with a probability, and `erase` turns each 1 into 0 with one.
    """
    keys, values, layout, session = _prepare(x, y, rule, layout)
    damages = [("noise", level) for level in noise] + [("erase", level) for level in erase]
    if not damages or not all(0 <= level <= 1 for _, level in damages):
        raise QcacmmError("noise and erase levels are probabilities; give one or more from 0 to 1")
    limits.check("cues", trials * len(damages) * _CHECKPOINTS, limits.CYCLES)
    random, stored, points = np.random.RandomState(seed), 0, []
    for count in np.unique(np.ceil(np.linspace(0, len(keys), _CHECKPOINTS + 1)[1:]).astype(int)).tolist():
        session.train(keys[stored:count], values[stored:count])
        stored = count
        for damage, level in damages:
            chosen = np.resize(random.permutation(count), trials)
            hits = random.rand(trials, keys.shape[1]) < level
            session.ask(keys[chosen] ^ hits if damage == "noise" else keys[chosen] & ~hits)
            points.append((damage, level, count, values[chosen]))
    answers = (np.split(bits, len(points)) for bits in (_answers(session, layout, options, progress), session.ideal))
    results = [
        Accuracy(
            damage,
            level,
            count,
            trials,
            share_exact(got, wanted),
            share_exact(ideal, wanted),
            int((got != ideal).any(axis=1).sum()),
        )
        for (damage, level, count, wanted), got, ideal in zip(points, *answers)
    ]
    return sorted(results, key=lambda result: damages.index(result[:2]))
