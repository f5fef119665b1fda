"""Users' own tiles: their text, its faults, and the layouts that come of it."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import qcacmm
from qcacmm import QcacmmError, TileSet
from qcacmm.cmm.tile_sets import STYLES
from qcacmm.cmm.tile_text import format_tiles, parse_tiles

(WILLSHAW,) = (tile for tile in TileSet.named("classic").tiles if tile.name == "W42")
TEXT = format_tiles([WILLSHAW])


@pytest.mark.parametrize("style", STYLES)
def test_every_style_reads_back_from_its_text(style):
    tiles = TileSet.named(style)
    assert parse_tiles(tiles.as_text()) == tiles.tiles


def test_no_two_styles_have_a_tile_of_one_name():
    """A description gives only the tile's name."""
    names = [tile.name for style in STYLES for tile in TileSet.named(style).tiles]
    assert len(set(names)) == len(names)


@pytest.mark.parametrize(
    "text",
    [
        "My tile\n\n" + TEXT.replace("\n", "  # a note\n\n"),
        TEXT.replace(" ", "\t"),
        TEXT.replace("use=willshaw", "USE = Willshaw").replace("3,5,2", "3, 5, 2").replace("[W42]", "[ W42 ]"),
    ],
)
def test_a_tile_as_people_type_it_is_the_same_tile(text):
    assert parse_tiles(text) == (WILLSHAW,)


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("[W42]", "[my tile]", 1, "a name in brackets"),
        ("[W42] use=willshaw memory=3,5,2 reads=new", "", 2, "needs a head"),
        ("use=willshaw", "", 1, "needs use="),
        ("use=willshaw", "use=and", 1, "one of or, serial"),
        ("reads=new", "read=new", 1, "'read' is no fact"),
        ("reads=new", "reads=new reads=old", 1, "twice"),
        ("3,5,2", "3,5", 1, "x, y and layer"),
        ("3,5,2", "0,0,0", 1, "the neuron's bit"),
        ("reads=new", "clear=yes", 1, "no k line"),
        ("x5 x5", "x5", 3, "5 | 6 | 6 sites in its layers, not 6 | 6 | 6"),
        ("x5 x5", "x5 5", 3, "'5' is no cell"),
        ("x5 x5", "x5 .", 1, "no x line runs"),
        ("x5 x5", "x5 x2", 3, "must leave at 5"),
        ("y4  . O7", "y8  . O7", 8, "must leave at 4"),
    ],
)
def test_a_malformed_tile_gets_its_line_and_cause(cli, tmp_path, old, new, line, cause):
    assert old in TEXT
    (tmp_path / "bad.txt").write_text(TEXT.replace(old, new))
    printed = cli("generate --rows 2 --readout willshaw --tile bad.txt", 2).output
    assert f"bad.txt:{line}: " in printed
    assert cause in printed
    assert not (tmp_path / "layout.qca").exists()


def test_a_line_on_the_middle_layer_needs_its_seeds_beside_it():
    lifted = tuple(spot._replace(layer=1) if spot.role == "x" else spot for spot in WILLSHAW.spots)
    text = format_tiles([replace(WILLSHAW, spots=lifted)])
    with pytest.raises(QcacmmError, match="x line enters on layer 1"):
        parse_tiles(text)
    assert parse_tiles(text.replace("reads=new", "reads=new seeds=beside fold=no"))


def test_two_tiles_of_one_name_and_a_huge_map_are_refused():
    with pytest.raises(QcacmmError, match="earlier tile"):
        parse_tiles(TEXT + TEXT)
    with pytest.raises(QcacmmError, match="limit"):
        parse_tiles("[BIG] use=or\n" + (". " * 600 + "\n") * 600)


@given(st.integers(0, len(TEXT) - 1), st.sampled_from(["", " ", "\n", ".", "|", "[", "x", "y9", "s-7", "=", "99"]))
def test_any_slip_gives_a_layout_or_a_message(place, slip):
    try:
        tiles = TileSet("mine", parse_tiles(TEXT[:place] + slip + TEXT[place + 1 :]))
        layout = qcacmm.generate(rows=2, columns=2, readout="willshaw", tiles=tiles)
    except QcacmmError:
        return
    sites = [layout.site(cell) for cell in range(len(layout.cells))]
    assert len(set(sites)) == len(sites)
    assert qcacmm.Circuit(layout).design.spec.neurons == 4


def test_a_layout_of_ones_own_tile_verifies_without_the_file(cli, tmp_path):
    """It has the name of one of ours, and must not be compared with that."""
    (tmp_path / "mine.txt").write_text(format_tiles([replace(TileSet.named("classic").tiles[1], name="W42")]))
    cli("generate --cols 2 --tile mine.txt")
    (tmp_path / "mine.txt").unlink()
    assert "proved" in cli("verify layout.qca --engine bistable").output
    (result,) = json.loads(cli("verify --engine bistable --permittivity 90 --json", 1).stdout)["results"]
    assert "its cells are not compared, since its tile own:W42 is none of this version's" in result["remarks"]


def test_the_tile_file_is_never_the_output(cli, tmp_path):
    (tmp_path / "mine.txt").write_text(TEXT)
    cli("generate --rows 2 --readout willshaw --tile mine.txt -o mine.txt --force", 2)
    assert (tmp_path / "mine.txt").read_text() == TEXT
    assert "not both" in cli("generate --rows 2 --tile mine.txt --style classic", 2).output
