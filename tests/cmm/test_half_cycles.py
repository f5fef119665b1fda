"""Maps of one neuron whose lines take half a cycle."""

import re
from dataclasses import replace
from itertools import product

import pytest
from circuits import without

import qcacmm
from qcacmm import QcacmmError, TileSet
from qcacmm.cmm import schedule
from qcacmm.cmm.floorplan import Floorplan
from qcacmm.cmm.half_cycles import unfold
from qcacmm.cmm.readouts import Threshold
from qcacmm.cmm.spec import CmmSpec, describe, find_design
from qcacmm.cmm.tile_text import parse_tiles
from qcacmm.model.layout import Site
from qcacmm.search.tile_subject import TileSubject
from qcacmm.verification import faults

CLASSIC = {tile.name: tile for tile in TileSet.named("classic").tiles}
ACROSS = {"x": "11233333", "k": "44556666"}
DOWN = {"y": "2233333333", "s": "5567777777"}


def retimed(name, **times):
    """Return a classic tile whose lines have other times, site by site."""

    def retime(spot):
        if spot.role not in times:
            return spot
        return spot._replace(time=int(times[spot.role][spot.x if spot.role in "xk" else spot.y]))

    return replace(CLASSIC[name], spots=tuple(map(retime, CLASSIC[name].spots)))


def later(tile, quarters):
    return replace(tile, spots=tuple(spot.delayed(quarters) for spot in tile.spots))


def tile_set(*tiles):
    return TileSet("mine", parse_tiles(TileSet("mine", tiles).as_text()))


FAST = retimed("ORC", **ACROSS, **DOWN)
FAST_SPINE = replace(retimed("SPINE", j="0000011111"), name="FAST_SPINE")
BOTH = tile_set(FAST, CLASSIC["SPINE"], FAST_SPINE)

# Only lines and a memory cell: enough to place and to time, though it computes nothing.
BARE = """\
[BARE] use=or memory=2,2,0
y1 .  . s10 | . . . . | .  .  .  .
y1 .  . s10 | . . . . | x1 x1 x2 x2
y2 . M5 s11 | . . . . | .  .  .  .
"""


def array(rows, columns, tiles=BOTH, **more):
    return qcacmm.generate(rows=rows, columns=columns, tiles=tiles, **{"threshold": 1, "clear": True, **more})


def bare(rows, columns, text=BARE, **more):
    return array(rows, columns, TileSet("mine", parse_tiles(text)), clear=False, **more)


@pytest.mark.parametrize(("memory", "times"), [(4, [4, 6, 6, 8]), (5, [5, 7, 7, 9]), (6, [8, 10, 10, 12])])
def test_each_copy_is_half_a_cycle_later_and_the_first_memory_cell_is_early_in_its_cycle(memory, times):
    (tile,) = parse_tiles(BARE.replace("M5", f"M{memory}"))
    whole = unfold(tile)
    assert (whole.rows, whole.columns, whole.step("x"), whole.step("y"), whole.step("s")) == (2, 2, 1, 1, 1)
    assert [variant.memory_spot.time for variant in whole.variants] == times
    assert [variant.spots for variant in whole.variants] == [later(tile, time - memory).spots for time in times]


def test_other_tiles_and_unfolded_ones_stay_as_they_are():
    for tile in *CLASSIC.values(), *TileSet.named("paper").tiles, unfold(BOTH.tiles[0]):
        assert unfold(tile).spots == tile.spots and unfold(tile) == tile


def test_an_odd_row_and_an_odd_column_add_up_to_a_cycle():
    design = find_design(bare(3, 5, skew="stimulus"))
    assert schedule.input_delays(design).tolist() == [0, 0, 1, 0, 0, 1, 1, 2]
    assert schedule.memory_delays(design).reshape(3, 5).tolist() == [[1, 1, 2, 2, 3], [1, 2, 2, 3, 3], [2, 2, 3, 3, 4]]
    assert schedule.z_delays(design).tolist() == [4, 4, 5, 5, 6]


@pytest.mark.parametrize(("rows", "columns"), [*product([1, 2, 3, 4], repeat=2), (16, 16)])
def test_the_answers_leave_together_one_zone_after_the_last_neuron(rows, columns):
    layout = bare(rows, columns)
    design = find_design(layout)
    time = 11 + 2 * (rows - 1) + 2 * (columns - 1) + 1
    assert design.timing.latency == time // 4
    assert {layout.cells["zone"][layout.pins[name]] for name in design.spec.z_names} == {time % 4}


@pytest.mark.parametrize(
    ("tiles", "rows", "columns", "more"),
    [
        (BOTH, 3, 2, {}),
        (BOTH, 2, 3, {"skew": "stimulus"}),
        (BOTH, 1, 1, {}),
        (tile_set(retimed("ORC", **DOWN), FAST_SPINE), 2, 2, {}),
        (tile_set(retimed("ORC", **ACROSS), FAST_SPINE, CLASSIC["SPINE"]), 2, 2, {}),
        (tile_set(later(FAST, -2), later(FAST_SPINE, -2)), 2, 2, {}),
    ],
)
def test_the_cells_do_what_the_description_says(tiles, rows, columns, more):
    assert qcacmm.verify(array(rows, columns, tiles, **more), confirm=False).passed


def test_a_serial_array_may_be_fast_across():
    serial = BARE.replace("use=or", "use=serial").replace("y2", "y8").replace("s11", "s13")
    design = find_design(bare(2, 3, serial, threshold=None, skew="stimulus"))
    assert schedule.input_delays(design).tolist() == [0, 2, 0, 0, 1]
    assert schedule.memory_delays(design).tolist() == [1, 1, 2, 3, 3, 4]
    assert schedule.z_delays(design).tolist() == [5, 5, 6]


@pytest.mark.parametrize("stacks", [False, True])
@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (1, 40), (41, 1), (9, 8)])
def test_no_cells_coincide_and_their_bound_holds(rows, columns, stacks):
    tiles = tile_set(replace(FAST, stacks=stacks), FAST_SPINE)
    plan = Floorplan(CmmSpec(rows=rows, columns=columns, readout=Threshold(1), clear=True), tiles)
    places = plan.place()[["x", "y", "layer"]].tolist()
    assert len(set(places)) == len(places) <= plan.most_cells()


def test_the_spine_is_the_one_that_meets_the_keep_line():
    neuron = BOTH.neuron(CmmSpec(clear=True))
    others = later(FAST_SPINE, 2), replace(FAST_SPINE, name="WANTED")
    spine = TileSet("mine", others).spine(neuron)
    assert spine.name == "WANTED"
    for row in 0, 1:
        last = max(spot.time for spot in spine.variant(row, 0).spots if spot.role == "k")
        assert last + 1 == neuron.variant(row, 0).entry("k").time
    with pytest.raises(QcacmmError, match="no spine"):
        TileSet("mine", (CLASSIC["SPINE"],)).spine(neuron)


@pytest.mark.parametrize("name", ["M2_2", "M3_2", "M2_1"])
def test_a_broken_readout_is_traced_to_its_neuron(name, monkeypatch):
    monkeypatch.setattr(faults, "find_tile", lambda design: BOTH.neuron(design.spec))
    layout = array(3, 2)
    x, y, _ = layout.site(layout.pins[name])
    gate = [Site(x + 20 * (spot.x - 2), y + 20 * (spot.y - 5), spot.layer) for spot in FAST.spots if spot.role == "B"]
    report = qcacmm.verify(without(layout, [layout.cell_at(site) for site in gate]), confirm=False)
    assert f"the readout of neuron {name}" in report.remarks[0]


def test_only_two_fast_directions_need_a_word_in_the_description():
    layout = bare(2, 2)
    (note,) = layout.notes
    assert note.text.endswith(" row_period=2 column_period=2 half_cycles=yes")
    assert describe(find_design(layout)) == note.text
    assert bare(2, 2, BARE.replace("x2 x2", "x2 x4")).notes[0].text.endswith(" row_period=2 column_period=1")
    for old, new, cause in ("cycles=yes", "cycles=2", "not yes or no"), ("row_step=1", "row_step=2", "steps of 1"):
        with pytest.raises(QcacmmError, match=cause):
            find_design(replace(layout, notes=(note._replace(text=note.text.replace(old, new)),)))


@pytest.mark.parametrize(
    ("tile", "cause"),
    [
        (retimed("ORC", x=ACROSS["x"]), "half a cycle, but the k line takes longer"),
        (retimed("ORC", s=DOWN["s"]), "half a cycle, but the y line takes longer"),
        (replace(FAST, use="serial"), "y line enters at time 2 and leaves at 3; it must leave at 9 or 10"),
        (replace(FAST, use="count"), "must leave at 4 or 5"),
        (replace(FAST, grid=(0, 0)), "must leave at 4 or 5"),
        (replace(FAST, rows=2), "must leave at 4 or 5"),
    ],
)
def test_a_line_that_cannot_take_half_a_cycle_is_refused(tile, cause):
    with pytest.raises(QcacmmError, match=re.escape(cause)):
        tile_set(tile)


def test_the_optimiser_edits_the_map_of_one_neuron():
    subject = TileSubject(BOTH, "ORC", {})
    assert len(subject.start.cells) == len(FAST.spots)
    assert subject.tiles(subject.start) == BOTH
    assert find_design(subject.build(subject.start)).timing.half_cycles
