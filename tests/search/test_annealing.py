"""The rough model on which tiles are annealed, and the search that uses it."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest

import qcacmm
from qcacmm import TileSet
from qcacmm.cmm.tiles import Spot
from qcacmm.engines.coupling import couple
from qcacmm.model.cells import make_cells
from qcacmm.search.annealing import exams
from qcacmm.search.annealing.board import Board
from qcacmm.search.annealing.chain import start_chains
from qcacmm.search.annealing.couplings import find_couplings
from qcacmm.search.annealing.moves import Mover
from qcacmm.search.effort import Effort
from qcacmm.search.judging import Judge
from qcacmm.search.tile_subject import TileSubject
from qcacmm.verification.power_ups import count_woken

OPTIONS = qcacmm.BistableOptions()
DRAFTS = qcacmm.read_tiles(qcacmm.__path__[0] + "/../benchmarks/drafts.txt")
STURDY = TileSet.named("sturdy")
MAPS = {tile.name: tile for tile in DRAFTS.tiles}

CONVERGED = exams.Test(lags=False, wakes=False, share=0, stray=0, penalty=1)
LAGGING = CONVERGED._replace(lags=True)
WAKING = LAGGING._replace(wakes=True)


def edited(tile, remove=(), add=()):
    gone = {*remove, *(spot.place for spot in add)}
    return tile.with_spots([*(spot for spot in tile.spots if spot.place not in gone), *add])


def with_map(tiles, tile):
    return replace(tiles, name="mine", tiles=tuple(tile if old.name == tile.name else old for old in tiles.tiles))


def board_of(tile, tiles=DRAFTS):
    subject = TileSubject(with_map(tiles, tile), tile.name, {})
    return Board(subject.set, subject.tile, subject.specs[0], OPTIONS)


def failing(board, test, radius_nm=0.0, rounds=8):
    """Return the share of the lanes in which the parts of each letter fail."""
    examiner = exams.Examiner(board, OPTIONS, [test])
    costs = examiner.mark(examiner.set_exam(rounds, radius_nm, "y", np.random.default_rng(1)), board.start).sum(axis=0)
    shares = {}
    for (_, letter), cost in zip(board.parts, costs):
        shares[letter] = shares.get(letter, 0) + cost / (16 * rounds * board.copies)
    return {letter: share for letter, share in shares.items() if share}


@pytest.mark.parametrize("tile", [tile for tile in STURDY.tiles if tile.use != "spine"], ids=lambda tile: tile.name)
def test_the_model_passes_each_sound_tile(tile):
    assert failing(board_of(tile, STURDY), CONVERGED) == {}


def test_a_gate_without_its_bias_fails_there_and_not_before():
    shares = failing(board_of(edited(MAPS["STURDY_OR"], remove=[(8, 6, 2)])), CONVERGED)
    assert shares["S"] > 0.05
    assert not shares.keys() & set("xyAGMOPB")


def test_a_line_that_only_keeps_its_last_bit_fails():
    """On a torus without twists, x would never change, and so would seem to jump any gap."""
    cut = edited(MAPS["STURDY_OR"], remove=[(2, 0, 2), (3, 0, 2)], add=[Spot(4, 1, 2, "N", 4), Spot(4, 2, 2, "N", 4)])
    assert failing(board_of(cut), CONVERGED)["x"] > 0.2


def test_a_loop_without_seeds_wakes_wrong():
    tile = MAPS["STURDY_OR"]
    assert failing(board_of(tile), WAKING).get("M", 0) < 0.01
    assert failing(board_of(edited(tile, remove=[(3, 6, 2), (1, 5, 2)])), WAKING)["M"] > 0.1


def test_displacement_shows_which_gates_are_weak():
    classic = TileSet.named("classic")
    displaced = CONVERGED._replace(share=1)
    weak = failing(board_of(classic.tiles[0], classic), displaced, 0.7)
    sturdy = failing(board_of(STURDY.tiles[1], STURDY), displaced, 0.7)
    assert sum(weak.values()) > 0.2 and sum(sturdy.values()) < 0.02


@pytest.mark.parametrize("shift_nm", [(1.5, 0), (-2, 0.5), (0.7, -1.8)])
def test_the_curves_give_the_coupling_of_displaced_cells(shift_nm):
    couplings = find_couplings(3, OPTIONS)
    dx, dy = shift_nm
    for (x, y, layer), weight, curve in zip(*couplings):
        cells = make_cells([0, 20 * x + dx], [0, 20 * y + dy])
        cells["layer"][1] = abs(layer)
        exact = couple(qcacmm.Layout(cells, ("a", "b", "c")), OPTIONS).energies_j[0] / OPTIONS.clock_high_j
        assert weight * (1 + curve @ [dx, dy, dx * dx, dy * dy, dx * dy]) ** 2 == pytest.approx(exact, rel=0.04)


def test_an_exam_is_given_up_once_it_passes_a_bar():
    board = board_of(edited(MAPS["STURDY_OR"], remove=[(8, 6, 2)]))
    examiner = exams.Examiner(board, OPTIONS)
    exam = examiner.set_exam(1, 1.0, "y", np.random.default_rng(1))
    costs = examiner.mark(exam, board.start)
    so_far = costs.sum(axis=1).cumsum()
    assert np.array_equal(examiner.mark_under(exam, board.start, so_far + 0.01), costs)
    assert examiner.mark_under(exam, board.start, so_far / 2) is None


@pytest.mark.parametrize("name", ["STURDY_W", "STURDY_SC", "STURDY_SLICE"])
@pytest.mark.parametrize("seeds_only", [False, True])
def test_moves_keep_the_lines_the_memory_cell_and_every_stage(name, seeds_only):
    tile = MAPS[name]
    board = board_of(tile)
    mover = Mover(board)
    random = Random(1)
    draft = board.start
    for _ in range(400):
        draft = mover.move(draft, range(len(draft)), seeds_only, random)
    moved = board.as_tile(draft)
    clocked = [{spot for spot in each.spots if not spot.is_fixed} for each in (tile, moved)]
    assert moved != tile and (clocked[0] == clocked[1]) == seeds_only
    assert all(moved.lines(role) == tile.lines(role) for role in "xyks")
    assert {spot for spot in moved.spots if spot.place in tile.anchors} == {
        spot for spot in tile.spots if spot.place in tile.anchors
    }
    assert {spot.time for spot in clocked[0]} == {spot.time for spot in clocked[1]}


def test_a_leg_depends_only_on_its_chain():
    first, second = start_chains(board_of(edited(MAPS["STURDY_OR"], remove=[(3, 6, 2)])), OPTIONS, 1.0, 5, 2)
    drafts = [chain.run_leg(0, 50).draft.tolist() for chain in (first, second, first)]
    assert drafts[0] == drafts[2] != drafts[1]


def test_a_cell_that_a_search_has_added_gets_a_letter_that_the_model_knows():
    tile = MAPS["STURDY_OR"]
    board = board_of(edited(tile, add=[Spot(3, 4, 1, "e", 5)]))
    assert board.as_tile(board.start) == tile


def test_letters_that_spell_no_neuron_leave_the_search_to_single_edits():
    tile = TileSet.named("classic").tiles[0]
    scrambled = tile.with_spots(spot._replace(role="z") if spot.role in "AG" else spot for spot in tile.spots)
    result = qcacmm.optimize(TileSet("mine", (scrambled,)), "yield", work=3000, time=1, trials=16)
    assert result.passed and result.stopped == "time"


def test_a_tile_that_sometimes_wakes_as_1_is_not_kept(monkeypatch):
    unseeded = edited(MAPS["STURDY_OR"], remove=[(4, 3, 0), (4, 3, 2), (6, 3, 0), (6, 3, 2), (1, 5, 2)])
    subject = TileSubject(with_map(DRAFTS, unseeded), unseeded.name, {})
    assert sum(count_woken(subject.circuits[0], range(1, 60))) > 0
    judge = Judge(subject, Effort(lambda jobs: (job() for job in jobs), 1000, 600, None))
    sound = Judge(TileSubject(STURDY, unseeded.name, {}), judge.effort)
    # The verdict is left out, since its few power-ups catch such a tile only by luck.
    passing = sound.rule(sound.subject.start)
    monkeypatch.setattr(Judge, "try_draft", lambda self, draft: passing._replace(draft=draft))
    assert not judge.offer(subject.start)
    assert sound.offer(sound.subject.start)


@pytest.mark.long
def test_annealing_mends_a_map_whose_loop_wakes_as_1():
    bare = edited(MAPS["STURDY_S"], remove=[(3, 7, 1)], add=[Spot(3, 5, 2, "-")])
    result = qcacmm.optimize(with_map(DRAFTS, bare), "yield", tile=bare.name, displace=1, work=3000, trials=32)
    assert not result.passed_before and result.passed
    assert result.yield_after.share > 0.6 > result.yield_before.share
