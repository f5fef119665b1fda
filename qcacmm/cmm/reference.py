"""The Boolean correlation matrix memory. It knows nothing of cells, tiles or engines."""

from typing import NamedTuple

import numpy as np

from qcacmm.model.layout import Array


class Stream(NamedTuple):
    """One vector a row: `x` shaped (vectors, rows), `y` (vectors, columns) and `clear` (vectors,), all boolean."""

    x: Array
    y: Array
    clear: Array


def remember(stream: Stream) -> tuple[Array, Array]:
    """Return the matrix before and after each vector's write, shaped (vectors, rows, columns).

    A clear takes effect after its vector's write.
    """
    matrix = np.zeros((stream.x.shape[1], stream.y.shape[1]), bool)
    before = np.empty((len(stream.x), *matrix.shape), bool)
    after = np.empty_like(before)
    for vector, (x, y, clear) in enumerate(zip(*stream)):
        before[vector] = matrix
        after[vector] = matrix | np.outer(x, y)
        matrix = after[vector] & ~clear
    return before, after


def column_sums(cues: Array, matrices: Array) -> Array:
    """Return, for each cue, how many of its active rows hold a 1 in each column."""
    return (cues[..., None] & matrices).sum(axis=-2, dtype=np.int32)


def willshaw(sums: Array, cues: Array) -> Array:
    """Fire where every active row holds a 1. An empty cue fires everywhere."""
    return sums == cues.sum(axis=-1, keepdims=True)


def at_least(sums: Array, threshold: int) -> Array:
    return sums >= threshold


def l_max(sums: Array, count: int) -> Array:
    """Fire the `count` columns with the largest sums above 0, and any that tie with the last of them."""
    last_to_fire = np.sort(sums, axis=-1)[..., [-count]]
    return sums >= np.maximum(last_to_fire, 1)
