"""Raises a tile's yield by annealing. Its model is rough, so a draft counts only once it has won in the real engine."""

import logging
from functools import partial

from qcacmm.cmm.tile_checks import check_tile
from qcacmm.model.layout import Layout
from qcacmm.search.hardening import is_better
from qcacmm.search.judging import Judge
from qcacmm.search.tile_subject import TileSubject
from qcacmm.search.trying import Trying

_CHAINS = 2
_SHARE_OF_WORK = 0.7

_RUNS_A_LEG = 20
"""A leg takes about as long as this many runs."""

_FEWEST_LEGS = 50
"""A shorter chain gets nowhere, so a smaller budget is left to the rounds of single edits."""

_STOPS = 0.6, 1
"""At these shares of their length, the chains show what they have."""

_LARGEST_SITES = 2_000
"""Over all layers. In a larger map the moves are spread too thinly."""


def redraw(judge: Judge, subject: TileSubject, trying: Trying, radius_nm: float, seed: int) -> None:
    """Improve the judge's best, or find the first. Does nothing for a map that the model cannot read."""
    tile = subject.tile
    legs = int(_SHARE_OF_WORK * judge.effort.work / (_CHAINS * _RUNS_A_LEG))
    if legs < _FEWEST_LEGS or tile.grid or tile.width * tile.height * tile.layers > _LARGEST_SITES:
        return
    from qcacmm.search.annealing.board import Board
    from qcacmm.search.annealing.chain import start_chains

    options = subject.circuits[0].options
    try:
        board = Board(subject.set, tile, subject.specs[0], options)
    except KeyError:
        logging.getLogger("qcacmm").info("The letters of this map spell no neuron, so it gets single edits only.")
        return
    chains = start_chains(board, options, radius_nm, seed, _CHAINS)
    # A map that passes its verdict may still wake wrong now and then. Any sound draft beats that.
    rival = subject.start if judge.best and subject.wakes_right(subject.start, judge.effort) else None
    stops = {round(share * legs) for share in _STOPS}
    for leg in range(legs):
        judge.effort.spend(_CHAINS * _RUNS_A_LEG)
        chains = list(judge.effort.pool(partial(chain.run_leg, leg, legs) for chain in chains))
        if leg + 1 not in stops:
            continue
        for chain in chains:
            drawn = board.as_tile(chain.draft)
            if not check_tile(drawn):
                _challenge(judge, subject.as_draft(drawn), rival, trying, radius_nm)


def _challenge(judge: Judge, draft: Layout, rival: Layout | None, trying: Trying, level: float) -> None:
    """Offer a draft if it beats the `rival`. Of two drafts the later is preferred, as it has met longer exams."""
    subject = judge.subject
    layout = subject.build(draft)
    if not all(trying.run_sound([layout])):
        return
    if judge.best and (rival or judge.best.draft is not subject.start):
        best = subject.build(judge.best.draft)
        level = trying.look(best, level).level
        if judge.best.draft is rival:
            wins = is_better(trying, best, layout, level)
        else:
            wins = not is_better(trying, layout, best, level)
        if not wins:
            return
    judge.offer(draft)
