"""What a search may edit, in a tile or on a clock grid, and how it compares layouts."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from circuits import COPY, drawn, wire

import qcacmm
from qcacmm.analysis.schemes import PATTERNS, find_scheme
from qcacmm.model.cells import Site
from qcacmm.search.copies import prepare_alike
from qcacmm.search.effort import Effort
from qcacmm.search.hardening import _carry_over, is_convincing
from qcacmm.search.judging import Judge
from qcacmm.search.proposals import list_proposals
from qcacmm.search.subjects import CircuitSubject
from qcacmm.search.tile_subject import TileSubject
from qcacmm.sweeps.trials import Trial
from qcacmm.verification.repairs import edits

CLASSIC = qcacmm.TileSet.named("classic")
W42 = next(tile for tile in CLASSIC.tiles if tile.name == "W42")


def allowed_drafts(subject):
    start = subject.start
    proposed = [propose() for propose in list_proposals(start, np.arange(len(start.cells)))]
    return [edit.apply(start) for edit in proposed if subject.allows(start, edit)], len(proposed)


@pytest.mark.parametrize("name", ["W42", "S", "ORC", "HEAD", "SLICE"])
def test_an_unedited_tile_comes_back_as_it_was(name):
    subject = TileSubject(CLASSIC, name, {})
    assert subject.tiles(subject.start) == CLASSIC


def test_every_edit_of_a_tile_keeps_its_size_its_lines_and_its_memory_cell():
    subject = TileSubject(qcacmm.TileSet("mine", (W42,)), None, {})
    drafts, proposed = allowed_drafts(subject)
    assert 200 < len(drafts) < proposed
    for draft in drafts:
        (tile,) = subject.tiles(draft).tiles
        assert tile != W42 and tile.memory_spot == W42.memory_spot
        assert all(tile.lines(role) == W42.lines(role) for role in "xys")
        assert all(spot.x in range(W42.width) and spot.y in range(W42.height) for spot in tile.spots)


def test_a_tile_is_repaired_in_every_copy_and_written_as_a_tile_file(cli):
    broken = replace(W42, spots=tuple(spot for spot in W42.spots if spot.place != (2, 4, 0)))
    Path("bad.txt").write_text(qcacmm.TileSet("bad", (broken,)).as_text())
    assert "1 change; 50 cells before" in cli("optimize bad.txt --for repair -o good.txt").stdout
    cli("generate --rows 2 --cols 3 --readout willshaw --tile good.txt")
    cli("verify layout.qca --engine bistable")


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("-o out.txt", "say which tile"),
        ("-o out.txt --tile SPINE", "no neuron or slice called 'SPINE'"),
        ("-o out.qca --tile w42", "is a tile file"),
        ("-o out.txt --tile W42 --hold 2", "leave out `hold`"),
    ],
)
def test_a_tile_needs_a_name_and_takes_no_table(cli, flags, message):
    assert message in cli(f"optimize classic --for cells {flags}", 2).output


def test_every_edit_keeps_a_clock_grid():
    rows = [[str(PATTERNS["USE"][y // 5][x // 5]) if y % 5 == 2 else "." for x in range(20)] for y in range(20)]
    layout = drawn("\n".join(map(" ".join, rows)))
    scheme = find_scheme(layout)
    drafts, proposed = allowed_drafts(CircuitSubject(qcacmm.Circuit(layout)))
    assert 0 < len(drafts) < proposed
    for draft in drafts:
        cells = draft.cells[draft.cells["function"] != qcacmm.Function.FIXED]
        assert (scheme.zones_at(cells["x_nm"], cells["y_nm"]) == cells["zone"]).all()


def test_a_draft_that_passes_at_another_latency_is_turned_down():
    slow = drawn(">a 0 0 1 1 2 2 3 3 0 0y")
    fast = drawn(">a 0 0 0 0 0 0 0 0 0 0y")
    effort = Effort(None, 1000, 600, None)
    assert Judge(CircuitSubject(qcacmm.Circuit(slow, expect=COPY)), effort).offer(fast)
    judge = Judge(CircuitSubject(qcacmm.Circuit(slow, expect=COPY)), effort)
    assert judge.offer(slow) and not judge.offer(fast)


def test_the_cells_that_an_edit_leaves_get_the_same_defects():
    base = wire()
    added = edits.add(base, Site(140, 120, 0), 0).apply(base)
    layouts = [base, base.remove_cell(1), base.rezone_cell(3, 0), added]
    prepared = prepare_alike(qcacmm.plan_study(base, COPY), layouts, [Trial("displace", 2.0, 7)] * 4)
    same, fewer, rezoned, more = (each.damaged.cells["x_nm"].tolist() for each in prepared)
    assert same != base.cells["x_nm"].tolist()
    assert fewer == same[:1] + same[2:] and rezoned == same and more[:-1] == same and more[-1] != 140


def test_a_lead_that_chance_could_give_does_not_convince():
    def outcomes(wins, losses):
        after = np.array([True] * wins + [False] * losses + [True] * 50)
        return np.r_[~after[: wins + losses], after[wins + losses :]], after

    assert is_convincing(*outcomes(9, 1))
    assert not is_convincing(*outcomes(12, 8)) and not is_convincing(*outcomes(0, 0))


def test_a_finalist_edits_the_same_cell_after_another_has_been_taken():
    old = wire()
    new = old.remove_cell(1)
    assert _carry_over(edits.remove(old, 4), old, new).apply(new).cells["x_nm"].tolist() == (
        np.delete(old.cells, [1, 4])["x_nm"].tolist()
    )
    assert _carry_over(edits.remove(old, 1), old, new) is None
