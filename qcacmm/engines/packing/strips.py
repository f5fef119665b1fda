"""Cuts the blocks into strips for threads to share. A strip acts only on the two beside it.

The cut depends on the layout alone, so that results do not depend on the number of threads. The tuned constants here
come from timing the bistable engine on two cores.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from qcacmm.model.layout import Array

_FEWEST_BLOCKS = 64
"""Below this, handing work to another thread takes longer than doing it. Tuned."""

_STRIP_BLOCKS = 256
"""A layout gets more than four strips only if each has about this many blocks. Tuned."""

_MOST_PAIRS = 32
"""A thread takes a pair of strips, so this is also the most threads that share one run."""

_EVEN_SHARES = 0.5, 0.4, 0.6, 0.3, 0.7, 0.8
"""The shares of a pair's work to try for its even strip. Unequal ones let the cuts fall between rows of tiles."""

_WORST_WAIT = 1.6
"""Cuts at which threads would take longer than this, as a multiple of an even share, are worse than no cut. Tuned."""

_FEWEST_STRIPS = 4
"""Two threads need two pairs."""

_BONUS_POWER = 0.3
"""More strips serve more cores and stay in their caches, so a wait counts less by this power of their number. Tuned."""


def choose_strips(costs: Array, axes_nm: Sequence[Array], radius_nm: float) -> tuple[Array, Array]:
    """Return each block's strip, and where each of an even number of strips starts and the last one ends.

    `costs` estimates each block's work. For each direction in which to try cuts, `axes_nm` has the coordinates of the
    cells, shaped (blocks, lanes).
    """
    count = len(costs)
    # No cut: one strip has every block, and the other of its pair is empty.
    strip_of = np.zeros(count, np.int64)
    best_cuts = np.array([0, count, count])
    if count < _FEWEST_BLOCKS:
        return strip_of, best_cuts
    least_wait = _WORST_WAIT
    for places_nm in axes_nm:
        order, beyond = _line_up(places_nm, radius_nm)
        # In this order, the first k blocks have the share `shares[k]` of the work.
        shares = np.append(0, costs[order].cumsum()) / costs.sum()
        for cuts in _candidates(shares, beyond):
            second_pair = cuts[2]
            border = (beyond[second_pair] - second_pair) / count
            wait = _wait(np.diff(shares[cuts]), border)
            if wait < least_wait:
                least_wait = wait
                best_cuts = cuts
                strip_of[order] = np.repeat(np.arange(len(cuts) - 1), np.diff(cuts))
    return strip_of, best_cuts


def _line_up(places_nm: Array, radius_nm: float) -> tuple[Array, Array]:
    """Return the blocks in the order of their middles, and `beyond`: the first k act on none from `beyond[k]` on."""
    lows_nm = places_nm.min(axis=1)
    highs_nm = places_nm.max(axis=1)
    order = np.argsort(lows_nm + highs_nm, kind="stable")
    reach_so_far_nm = np.maximum.accumulate(highs_nm[order]) + radius_nm
    lowest_from_here_nm = np.minimum.accumulate(lows_nm[order][::-1])[::-1]
    return order, np.append(0, lowest_from_here_nm.searchsorted(reach_so_far_nm, side="right"))


def _candidates(shares: Array, beyond: Array) -> Iterator[Array]:
    """Yield sets of cuts in which every strip is wide enough to part the two beside it."""
    count = len(shares) - 1
    fewest_pairs = _FEWEST_STRIPS // 2
    most_pairs = min(max(count // (2 * _STRIP_BLOCKS), fewest_pairs), _MOST_PAIRS)
    for pairs in range(fewest_pairs, most_pairs + 1, 2):
        for even_share in _EVEN_SHARES:
            cuts = [0]
            for pair in range(pairs):
                for share_of_pair in even_share, 1:
                    ideal = int(shares.searchsorted((pair + share_of_pair) / pairs))
                    start = cuts[-1]
                    cuts.append(max(ideal, int(beyond[start]), start))
            yield np.array(cuts)


def _wait(work: Array, border: float) -> float:
    """Return the time that strips with these shares of the work take, as a multiple of an even share.

    Threads wait for the longest strip of each turn, and for the `border`: the share of the blocks that two of them
    read.
    """
    both_turns = work[::2].max() + work[1::2].max()
    pairs = len(work) / 2
    bonus = (_FEWEST_STRIPS / len(work)) ** _BONUS_POWER
    return both_turns * pairs * bonus + border
