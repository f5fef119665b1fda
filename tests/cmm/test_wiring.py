from dataclasses import replace

import pytest

from qcacmm import QcacmmError, TileSet
from qcacmm.cmm.tile_text import format_tiles, parse_tiles
from qcacmm.cmm.tiles import Spot
from qcacmm.cmm.wiring import input_line, most_wire_cells, output_line, sum_source

TILE = TileSet.named("classic").tiles[0]
STRAIGHT = replace(TILE, wires=3, fold=False, seeds="beside")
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


@pytest.mark.parametrize(("change", "cause"), [({"fold": True}, "add fold=no"), ({"wires": 1}, "from 2 to 9")])
def test_wires_that_cannot_be_laid_are_refused(change, cause):
    with pytest.raises(QcacmmError, match=cause):
        parse_tiles(format_tiles([replace(STRAIGHT, **change)]))
