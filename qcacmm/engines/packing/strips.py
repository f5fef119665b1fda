"""Cuts the blocks into strips for threads to share. A strip acts only on the two beside it.

The cut depends on the layout alone, so that results do not depend on the number of threads.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from qcacmm.model.layout import Array

_FEWEST_BLOCKS = 64
_STRIP_BLOCKS = 256
_MOST_PAIRS = 32
_WORST_WAIT = 1.6
"""Cuts at which threads would take longer than this, as a multiple of an even share, are worse than no cut."""


def choose_strips(costs: Array, axes: Sequence[Array], radius_nm: float) -> tuple[Array, Array]:
    """Return each block's strip, and where each of an even number of strips starts and the last one ends.

    `costs` estimates each block's work. For each direction in which to try cuts, `axes` has the coordinates of the
    cells, shaped (blocks, lanes).
    """
    count = len(costs)
    least, strips, cuts = _WORST_WAIT, np.zeros(count, np.int64), np.array([0, count, count])
    for places in axes if count >= _FEWEST_BLOCKS else ():
        lows, highs = places.min(axis=1), places.max(axis=1)
        order = np.argsort(lows + highs, kind="stable")
        # In this order, the first k blocks have the share `shares[k]` of the work, and act on none from `beyond[k]` on.
        shares = np.append(0, costs[order].cumsum()) / costs.sum()
        rest_starts = np.minimum.accumulate(lows[order][::-1])[::-1]
        beyond = np.append(0, rest_starts.searchsorted(np.maximum.accumulate(highs[order]) + radius_nm, side="right"))
        for candidate in _candidates(shares, beyond):
            if (wait := _wait(np.diff(shares[candidate]), (beyond[candidate] - candidate)[2] / count)) < least:
                least, cuts = wait, candidate
                strips[order] = np.repeat(np.arange(len(cuts) - 1), np.diff(cuts))
    return strips, cuts


def _candidates(shares: Array, beyond: Array) -> Iterator[Array]:
    count = len(shares) - 1
    for pairs in range(2, min(max(count // (2 * _STRIP_BLOCKS), 2), _MOST_PAIRS) + 1, 2):
        for even_share in 0.5, 0.4, 0.6, 0.3, 0.7, 0.8:
            cuts = [0]
            for strip in range(2 * pairs):
                ideal = shares.searchsorted((strip // 2 + (1 if strip & 1 else even_share)) / pairs)
                cuts.append(max(int(ideal), int(beyond[cuts[-1]]), cuts[-1]))
            yield np.array(cuts)


def _wait(work: Array, border: float) -> float:
    """Return the time that strips with these shares of the work take, as a multiple of an even share.

    Threads wait for the longest strip of each turn, and for the `border`: the share of the blocks that two of them
    read. More strips serve more cores, and stay in their caches, so they get a bonus.
    """
    return (work[::2].max() + work[1::2].max()) * len(work) / 2 * (4 / len(work)) ** 0.3 + border
