"""Tiles that hold several neurons, which meet a vector in the same cycle."""

import re
from dataclasses import replace

import pytest
from circuits import classic
from hypothesis import given
from hypothesis import strategies as st

import qcacmm
from qcacmm import QcacmmError, TileSet
from qcacmm.cmm import schedule
from qcacmm.cmm.spec import describe, find_design
from qcacmm.cmm.tile_text import format_tiles, parse_tiles

# Only lines and memory cells: enough to place and to time, though it computes nothing.
BLOCK = """\
[BLOCK] use=or rows=2 columns=2 memory=2,2,0/6,2,0/2,5,0/6,5,0
y1 .  . s5 y1 .  . s5 | . . . . . . . . | .  .  .  .  .  .  .  .
y1 .  . s5 y1 .  . s5 | . . . . . . . . | x1 x1 x2 x2 x3 x3 x4 x4
y2 . M6 s6 y2 . M6 s6 | . . . . . . . . | .  .  .  .  .  .  .  .
y3 .  . s7 y3 .  . s7 | . . . . . . . . | .  .  .  .  .  .  .  .
y3 .  . s7 y3 .  . s7 | . . . . . . . . | x1 x1 x2 x2 x3 x3 x4 x4
y4 . M6 s8 y4 . M6 s8 | . . . . . . . . | .  .  .  .  .  .  .  .
"""
SPINE = """\
[EDGE] use=spine rows=2
j1 .  . | . . . | .  .  .
j1 .  . | . . . | x0 x0 x0
j2 .  . | . . . | .  .  .
j3 .  . | . . . | .  .  .
j3 .  . | . . . | x0 x0 x0
j4 .  . | . . . | .  .  .
"""
TILES = TileSet("mine", parse_tiles(BLOCK))


def array(rows, columns, **more):
    return qcacmm.generate(rows=rows, columns=columns, threshold=1, **{"tiles": TILES, **more})


def described(layout, old, new):
    (note,) = layout.notes
    assert old in note.text
    return replace(layout, notes=(note._replace(text=note.text.replace(old, new)),))


def test_the_neurons_of_a_tile_share_their_cycle():
    design = find_design(array(3, 5, skew="stimulus"))
    assert schedule.input_delays(design).tolist() == [0, 0, 1, 0, 0, 1, 1, 2]
    assert schedule.memory_delays(design).reshape(3, 5).tolist() == [[1, 1, 2, 2, 3], [1, 1, 2, 2, 3], [2, 2, 3, 3, 4]]
    assert schedule.z_delays(design).tolist() == [2, 2, 3, 3, 4]


@pytest.mark.parametrize(("rows", "columns", "latency"), [(1, 1, 1), (2, 2, 2), (3, 2, 2), (4, 3, 4), (4, 4, 4)])
def test_an_array_may_end_inside_a_tile(rows, columns, latency):
    """A sum wire leaves a tile's first row at time 6, and its second at time 8."""
    layout = array(rows, columns)
    assert find_design(layout).timing.latency == latency
    sites = [layout.site(layout.pins[name]) for name in find_design(layout).spec.memory_names]
    places = [((site.y_nm - sites[0].y_nm) / 60, (site.x_nm - sites[0].x_nm) / 80) for site in sites]
    assert places == [(row, column) for row in range(rows) for column in range(columns)]


def test_a_spine_must_have_the_rows_of_its_tile():
    keeping = BLOCK.replace("use=or", "use=or clear=yes")
    keeping = re.sub(r"(M6 s. \| .* \| ).*", r"\1k1 k1 k2 k2 k3 k3 k4 k4", keeping)
    layout = array(3, 1, clear=True, tiles=TileSet("mine", parse_tiles(keeping + SPINE)))
    assert layout.site(layout.pins["x2_in"]).y_nm - layout.site(layout.pins["x1_in"]).y_nm == 60
    with pytest.raises(QcacmmError, match="no spine"):
        array(3, 1, clear=True, tiles=TileSet("mine", parse_tiles(keeping + SPINE.replace(" rows=2", ""))))


def test_only_a_period_needs_the_second_version_of_the_description():
    plain = classic(neurons=2).notes[0].text
    assert plain.startswith("qcacmm/1 ") and plain.endswith(" reads=old")
    layout = array(2, 2)
    text = layout.notes[0].text
    assert text.startswith("qcacmm/2 ") and text.endswith(" row_period=2 column_period=2")
    assert describe(find_design(layout)) == text


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (" row_period=2", "", "lacks 'row_period'"),
        ("column_period=2", "column_period=0", "out of range"),
        ("qcacmm/2", "qcacmm/3", "upgrade qcacmm"),
    ],
)
def test_a_damaged_period_is_refused(old, new, cause):
    with pytest.raises(QcacmmError, match=cause):
        find_design(described(array(2, 2), old, new))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("rows=2", "rows=0", "from 1 to 8"),
        ("columns=2", "columns=3", "do not divide into 2 by 3"),
        ("use=or", "use=count", "holds one neuron"),
        ("/6,5,0", "", "of which this tile has 4"),
        ("2,2,0/6,2,0", "6,2,0/2,2,0", "the neuron's bit"),
        ("y2 . M6 s6 y2", "y2 . M6 s6 Y2", "no y line runs from the top edge to the bottom of its neuron 2"),
        ("y4 . M6 s8 |", "y4 . M8 s8 |", "in the same cycle"),
        ("M6 s6 |", "M6 s7 |", "at the same time"),
    ],
)
def test_a_tile_that_cannot_be_cut_or_timed_is_refused(old, new, cause):
    assert old in BLOCK
    with pytest.raises(QcacmmError, match=cause):
        parse_tiles(BLOCK.replace(old, new))


def test_serial_rows_and_a_spines_columns_have_no_period():
    with pytest.raises(QcacmmError, match="a cycle each"):
        parse_tiles(BLOCK.replace("use=or", "use=serial").replace("y4", "y8"))
    with pytest.raises(QcacmmError, match="one column"):
        parse_tiles(SPINE.replace("rows=2", "columns=3"))


def test_the_text_keeps_the_period():
    assert parse_tiles(format_tiles(TILES.tiles)) == parse_tiles(BLOCK.replace("/", " / ")) == TILES.tiles


@given(st.integers(0, len(BLOCK) - 1), st.sampled_from(["", " ", ".", "/", ",", "1", "3", "y", "s9"]))
def test_any_slip_gives_a_layout_or_a_message(place, slip):
    try:
        layout = array(3, 3, tiles=TileSet("mine", parse_tiles(BLOCK[:place] + slip + BLOCK[place + 1 :])))
    except QcacmmError:
        return
    assert len({layout.site(cell) for cell in range(len(layout.cells))}) == len(layout.cells)
