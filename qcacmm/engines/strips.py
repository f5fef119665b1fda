"""Cuts the blocks into strips for threads to share. A strip acts only on the two beside it.

The cut depends on the layout alone, so that results do not depend on the number of threads.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from qcacmm.model.layout import Array

_FEWEST_BLOCKS = 64
_STRIP_BLOCKS = 256
_MOST_PAIRS = 32
_WORST_WAIT = 1.7


def choose_strips(count: int, axes: Sequence[Array], radius_nm: float) -> tuple[Array, Array]:
    """Return each block's strip, and where each of an even number of strips starts and the last one ends.

    For each direction in which to try cuts, `axes` has the coordinates of the cells, shaped (count, lanes).
    """
    least, strips, cuts = _WORST_WAIT, np.zeros(count, np.int64), np.array([0, count, count])
    for places in axes if count >= _FEWEST_BLOCKS else ():
        lows, highs = places.min(axis=1), places.max(axis=1)
        order = np.argsort(lows + highs, kind="stable")
        for candidate in _candidates(lows[order], highs[order] + radius_nm):
            sizes = np.diff(candidate)
            # Threads wait for the longest strip of each turn. More strips serve more cores, and get a small bonus.
            wait = (sizes[::2].max() + sizes[1::2].max()) * len(sizes) / 2 / count * (4 / len(sizes)) ** 0.1
            if wait < least:
                least, cuts, strips[order] = wait, candidate, np.repeat(np.arange(len(sizes)), sizes)
    return strips, cuts


def _candidates(lows: Array, reaches: Array) -> Iterator[Array]:
    """Yield cuts of blocks that lie in this order, each from its entry in `lows` and acting up to that in `reaches`."""
    count = len(lows)
    # The first k blocks act on none from `beyond[k]` on.
    rest_starts = np.minimum.accumulate(lows[::-1])[::-1]
    beyond = np.append(0, rest_starts.searchsorted(np.maximum.accumulate(reaches), side="right"))
    for pairs in range(2, min(max(count // (2 * _STRIP_BLOCKS), 2), _MOST_PAIRS) + 1, 2):
        for even_share in 0.5, 0.4, 0.6, 0.3, 0.7, 0.8:
            cuts = [0]
            for strip in range(2 * pairs):
                ideal = (strip // 2 + (1 if strip & 1 else even_share)) * count / pairs
                cuts.append(max(round(ideal), int(beyond[cuts[-1]]), cuts[-1]))
            yield np.array(cuts)
