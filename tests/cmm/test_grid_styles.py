from dataclasses import replace

import numpy as np
import pytest

import qcacmm
from qcacmm import QcacmmError, ReplayOptions, TileSet
from qcacmm.analysis.schemes import find_scheme
from qcacmm.cmm.tile_text import format_tiles, parse_tiles

READOUTS = [{"readout": "willshaw"}, {"threshold": 1}]
STYLES = ["use", "planar"]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize(("rows", "columns", "skew"), [(2, 2, "chip"), (1, 3, "stimulus")])
def test_the_style_is_a_memory(style, readout, rows, columns, skew):
    layout = qcacmm.generate(rows=rows, columns=columns, skew=skew, style=style, **readout)
    assert qcacmm.verify(layout, confirm=False).failures == 0


@pytest.mark.parametrize("style", STYLES)
def test_a_serial_row_works_in_qcadesigners_run(style):
    layout = qcacmm.generate(neurons=2, style=style)
    assert qcacmm.verify(layout, options=ReplayOptions(samples_per_cycle=128)).failures == 0


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize("skew", ["chip", "stimulus"])
def test_every_cell_of_a_use_memory_has_the_zone_of_its_square(readout, skew):
    layout = qcacmm.generate(rows=3, columns=4, skew=skew, style="use", **readout)
    scheme = find_scheme(layout)
    assert (scheme.name, scheme.square_sites, scheme.is_plain) == ("USE", 5, True)
    # find_scheme leaves out inputs and fixed cells.
    assert np.array_equal(scheme.zones_at(layout.cells["x_nm"], layout.cells["y_nm"]), layout.cells["zone"])


@pytest.mark.parametrize("readout", READOUTS)
def test_a_planar_memory_has_one_layer(readout):
    layout = qcacmm.generate(rows=3, columns=4, style="planar", **readout)
    assert len(layout.layers) == 1
    assert not layout.cells["layer"].any()
    assert qcacmm.measure(layout).tile_sites <= 200


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"grid": (8, 5)}, "is over a square of zone"),
        ({"wires": 4}, "need fold=no and wires=5"),
        ({"grid": (7,)}, "as in 2,0"),
    ],
)
def test_a_tile_that_is_off_its_grid_is_refused(change, cause):
    tile = replace(TileSet.named("use").tiles[0], **change)
    with pytest.raises(QcacmmError, match=cause):
        parse_tiles(format_tiles([tile]))


def test_a_tile_that_does_not_repeat_with_its_grid_is_refused():
    tile = replace(TileSet.named("planar").tiles[0], grid=(0, 0), wires=5)
    with pytest.raises(QcacmmError, match="a multiple of 20 sites"):
        parse_tiles(format_tiles([tile]))
