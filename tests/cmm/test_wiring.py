from dataclasses import replace

import pytest

import qcacmm
from qcacmm import QcacmmError, ReplayOptions, TileSet
from qcacmm.cmm.tile_text import format_tiles, parse_tiles
from qcacmm.cmm.tiles import Spot
from qcacmm.cmm.wiring import input_line, most_wire_cells, output_line, sum_source

TILE = TileSet.named("classic").tiles[0]
STRAIGHT = replace(TILE, wires=3, fold=False, seeds="beside")
STACKED = replace(TILE, stacks=True)
PORT = Spot(0, 4, 0, "x")


def test_a_tile_chooses_straight_wires_and_their_cells_a_zone():
    wire = output_line(STRAIGHT, PORT, spacing=8, zones=3)
    assert [spot.place for spot in wire] == [(0, y, 0) for y in range(5, 14)]
    assert [spot.time for spot in wire] == [1, 1, 1, 2, 2, 2, 3, 3, 3]


def test_seeds_beside_a_wire_stand_in_its_plane_two_sites_from_each_cell_of_zone_2():
    wire = input_line(STRAIGHT, PORT, "left", spacing=8, time=8)
    assert [(*spot.place, spot.role) for spot in wire if spot.is_fixed] == [
        (x, 2, 0, "-") for x in (-4, -5, -6, -16, -17, -18)
    ]
    assert len(wire) == most_wire_cells(STRAIGHT, 2, 0) + 1


def test_a_zone_parts_a_straight_sum_wire_from_its_fixed_cell():
    cells = sum_source(STRAIGHT, PORT, "+")
    assert [(spot.y, spot.role, spot.time) for spot in cells] == [(3, "x", -1), (2, "x", -1), (1, "x", -1), (0, "+", 0)]


@pytest.mark.parametrize("layer", [0, 2])
def test_a_stack_is_one_site_with_the_inverse_on_the_middle_layer(layer):
    wire = output_line(STACKED, PORT._replace(layer=layer), spacing=6, zones=5)
    flat = [spot for spot in wire if spot.layer == layer]
    assert [spot.time for spot in flat] == [1, 1, 2, 3, 4, 5] and wire[-1] == flat[-1]
    assert [spot for spot in wire if spot.layer != layer] == [spot._replace(layer=1) for spot in flat[2:]]


def test_the_zones_that_need_seeds_stay_flat():
    wire = input_line(STACKED, PORT, "top", spacing=7, time=9)
    assert [spot.time for spot in wire if spot.layer == 1] == [7, 5, 4, 3, 1, 0]
    seeded = [spot._replace(layer=2, role="+", time=0) for spot in wire if spot.time in (2, 6)]
    assert [spot for spot in wire if spot.is_fixed] == seeded and len(seeded) == 4
    assert len(input_line(STACKED, PORT, "top", spacing=7, time=8)) == most_wire_cells(STACKED, 2, 0) + 1


def test_the_straight_wire_of_the_clear_has_no_stacks():
    assert input_line(STACKED, PORT, "top", spacing=0, time=4) == input_line(TILE, PORT, "top", spacing=0, time=4)


def test_an_array_with_stacks_works_and_wakes_as_0():
    layout = qcacmm.generate(rows=3, columns=3, readout="willshaw", tiles=TileSet("mine", (STACKED,)))
    assert qcacmm.verify(layout, options=ReplayOptions(samples_per_cycle=128), seeds=3).passed


def test_stacks_refuse_a_line_on_their_middle_layer():
    (tile,) = parse_tiles("[T] use=slice\n. | s1\n. | s4")
    with pytest.raises(QcacmmError, match="where a stack has its inverse"):
        parse_tiles(format_tiles([replace(tile, stacks=True)]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"fold": True}, "add fold=no"), ({"wires": 1}, "from 2 to 9"), ({"stacks": True}, "only folded wires")],
)
def test_wires_that_cannot_be_laid_are_refused(change, cause):
    with pytest.raises(QcacmmError, match=cause):
        parse_tiles(format_tiles([replace(STRAIGHT, **change)]))
