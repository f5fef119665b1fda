"""Text grids as people type them."""

import contextlib
import os
import re
import threading

import numpy as np
import pytest
from circuits import ROOT, assert_same, majority, turned
from hypothesis import given
from hypothesis import strategies as st

import qcacmm
from qcacmm import limits
from qcacmm.cmm.tile_sets import STYLES
from qcacmm.cmm.tile_text import parse_tiles
from qcacmm.formats.grid_reader import parse_grid
from qcacmm.model.layout import Bus, Function, Mode, Note, polarization_of

TYPED = """\
# Every part of the syntax.
[gate] pitch=2.5 origin=10,20
layers: ground "top #1"
x: mode=crossover
  .  a>0  .   . | .  .  .  .
b>1   c1 c2  2> | . x1 x2 0>z  : "y 1"(turn=90)
  .    -  .  *3 | .  . r0  .   : (fixed=0.5)
inputs: b a
bus ab: a b
note 1.5,-2: "a note"
order 0: 5,10 ... 5,9
saved 0: 5,9=1.6e-19,0
"""


def read(tmp_path, text):
    (tmp_path / "file").write_bytes(text.encode() if isinstance(text, str) else text)
    return qcacmm.read_layout(tmp_path / "file")


def test_a_few_rows_are_a_whole_layout(tmp_path):
    text = """
          . . . a>0 . . . . . . . .
          . . . 0   . . . . . . . .
          . . . 0   . . . . . . . .
        b>0 0 0 1   1 1 2 2 3 3 0 0>y
          . . . 0   . . . . . . . .
          . . . 0   . . . . . . . .
          . . . c>0 . . . . . . . .
    """
    assert_same(read(tmp_path, text), majority())
    assert_same(read(tmp_path, text.replace("0>y", "0> : y(turn=-90)")), turned(majority(), "y"))


def test_every_part_of_the_syntax_has_its_effect(tmp_path):
    layout = read(tmp_path, TYPED)
    cells = layout.cells
    assert (layout.input_names, layout.output_names) == (("b", "a"), ("y 1", "z"))
    assert layout.layers == ("ground", "top #1")
    assert layout.buses == (Bus("ab", Function.INPUT, (1, 0)),)
    assert layout.notes == (Note("a note", 1.5, -2),)
    assert layout.site(layout.pins["z"]) == (17.5, 22.5, 1)
    assert cells["zone"].tolist() == [0, 1, 0, 2, 2, 3, 1, 1, 2, 0, 0]
    assert polarization_of(cells).round(2).tolist() == [-1, 0, 0, 0, 0, 0.5, 1, 0, 0, 0, 0]
    assert cells["label"][cells["function"] == Function.FIXED].tolist() == ["-1.00", "0.50"]
    assert np.flatnonzero(cells["mode"] == Mode.CROSSOVER).tolist() == [7, 8]
    assert cells["dots_nm"][-1, 0].tolist() == [15.795495, 25]


@pytest.mark.parametrize("style", STYLES)
def test_each_tile_reads_as_a_layout_with_or_without_its_head(tmp_path, style):
    text = (ROOT / "qcacmm" / "cmm" / "styles" / f"{style}.txt").read_text()
    maps = re.findall(r"(?m)^(\[.*\n)((?:.+\n)+)", text)
    for tile, (head, rows) in zip(parse_tiles(text), maps, strict=True):
        layout = read(tmp_path, head + rows)
        wanted = {(100 + 20 * spot.x, 100 + 20 * spot.y, spot.layer, spot.time % 4) for spot in tile.spots}
        assert set(layout.cells[["x_nm", "y_nm", "layer", "zone"]].tolist()) == wanted
        assert (layout.cells["function"] == Function.FIXED).sum() == sum(spot.role in "+-" for spot in tile.spots)
        assert (layout.cells["dots_nm"][:, 0, 0] - layout.cells["x_nm"] == 4.5).all()
        assert_same(read(tmp_path, rows), layout)


QUIRKS = {
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "no final newline": str.rstrip,
    "byte order mark": lambda t: "\ufeff" + t,
    "utf-16": lambda t: t.encode("utf-16"),
    "tabs": lambda t: t.replace("  ", "\t"),
    "indents, blank lines and comments": lambda t: t.replace("\n", "  # it's a \" | : remark\n\n  "),
    "letter case": lambda t: re.sub(r"x1|c2|r0|pitch|inputs|mode=crossover", lambda word: word[0].upper(), t),
    "spaces around signs": lambda t: t.replace("origin=10,20", ", origin = 10, 20").replace("inputs:", "inputs :"),
    "no spaces around signs": lambda t: t.replace(" | ", "|").replace("  : ", ":"),
    "decimal commas": lambda t: t.replace("2.5", "2,5").replace("0.5", "0,5"),
    "commas between names": lambda t: t.replace("b a", "b, a"),
    "a typeset minus": lambda t: t.replace(" - ", " \N{MINUS SIGN} "),
    "a short row of dots": lambda t: t.replace("| .  .  .  .", "| .").replace("inputs", ".\ninputs"),
    "times beyond a cycle": lambda t: t.replace("c1", "c5").replace("c2", "c-2"),
    "the legend last": lambda t: t.replace("x: mode=crossover\n", "") + "x: mode=crossover",
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_quirky_grid_reads_as_the_clean_one(tmp_path, quirk):
    assert QUIRKS[quirk](TYPED) != TYPED
    assert_same(read(tmp_path, QUIRKS[quirk](TYPED)), read(tmp_path, TYPED))


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("c1 c2", "c1", 6, "layer 0 of this row has 3 sites, but line 5 has 4"),
        (" | .  . r0  . ", "", 7, "has 1 layer, but line 5 has 2"),
        ("b>1", "| b>1", 6, "layer 0 of this row is blank"),
        ("c1 c2", "c1c2 .", 6, "'c1c2' is no word"),
        ("a>0", ">a", 5, "a>0 for an input"),
        ("c1", "7", 6, "the zone 7"),
        ("c1", "01", 6, "a space between cells"),
        ("b>1", "b>4", 6, "the zone 4"),
        ("0>z", "0>a", 6, "a second pin is named 'a'; the first is on line 5"),
        ("0>z", "0>", 6, "2 words like >0.* and 1 named"),
        ("*3", "c3", 7, "0 words like >0.* and 1 named"),
        ('"y 1"(', "(", 6, "a pin of this row has no name"),
        ("(fixed", "f(fixed", 7, "takes only"),
        ("turn=90", "fixed=1", 6, "a pin cannot be fixed"),
        ("turn=90)", "turn=90", 6, "expected a pin's name"),
        ("fixed=0.5", "fixed=2", 7, "from -1 to 1"),
        ("fixed=0.5", "fixed=1,0,1,0", 7, "in coulombs"),
        ("fixed=0.5", "fixed=1 charges=0,0", 7, "from fixed="),
        ("fixed=0.5", "shift=0,-2.5", 7, "coincides with one of line 6"),
        ("fixed=0.5", "ignore_energy=maybe", 7, "yes or no"),
        ("inputs: b a", "inputs: b q", 8, "'q' is not in the map"),
        ("inputs: b a", "inputs: b z", 8, "'z' is no input"),
        ("inputs: b a", "inputs: b a b", 8, "listed twice"),
        ("inputs: b a", 'outputs: z "y 1"', 8, "before the outputs on higher layers"),
        ("inputs:", "input:", 8, "no keyword"),
        ("inputs:", "inputs", 8, "write this line as `inputs: PIN PIN`"),
        ("ab: a b", "ab: a z", 9, "not both"),
        ("bus ab", "bus a b", 9, "one name"),
        ('"a note"', "a note", 10, "in quotes"),
        ('"a note"', '"a note', 10, "expected a name"),
        ('"a note"', r'"C:\qca"', 10, "inside quotes"),
        ('"a note"', r'"a\nb"', 10, "line break"),
        ("pitch=2.5", "pitch=0", 2, "from 0.01 to 1000"),
        ("pitch=2.5", "pitch=2 pitch=3", 2, "twice"),
        ("pitch", "pich", 2, "'pich' is no fact"),
        ("10,20", "10,nan", 2, "x,y in nm"),
        ("[gate]", "[gate", 2, "closing bracket"),
        ("inputs: b a", "[other]", 8, "one layout"),
        ("=crossover", "=bridge", 4, "one of normal"),
        ("inputs: b a", "X: turn=45", 8, "line 4 already says"),
        ("5,10 ...", "5,10..6,11", 11, "not along a row"),
        ("5,10 ...", "0,0..0,99999999999", 11, "more than 4,000,000 sites"),
        ("order 0", "order 0.5", 11, "whole numbers"),
        ("saved 0: 5,9=1.6e-19,0", "order 0: 5,9", 12, "line 11 already gives"),
    ],
)
def test_a_slip_is_refused_with_its_line_and_cause(tmp_path, old, new, line, cause):
    assert old in TYPED
    with pytest.raises(qcacmm.QcacmmError, match=f"file:{line}: .*{cause}"):
        read(tmp_path, TYPED.replace(old, new, 1))


def test_a_head_without_a_map_is_no_layout(tmp_path):
    with pytest.raises(qcacmm.QcacmmError, match=r"file:1: .*no row of cells"):
        read(tmp_path, "[gate] pitch=20\n")


def test_content_tells_the_format_and_a_grids_name_only_sharpens_a_message(tmp_path):
    qcacmm.write_layout(majority(), tmp_path / "a.qca")
    assert_same(qcacmm.read_layout((tmp_path / "a.qca").rename(tmp_path / "a.grid")), majority())
    (tmp_path / "b.grid").write_text("a0000y\n")
    with pytest.raises(qcacmm.QcacmmError, match="'a0000y' is no word"):
        qcacmm.read_layout(tmp_path / "b.grid")


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="Windows has no named pipes among its files")
def test_a_grid_comes_through_a_pipe(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    threading.Thread(target=(tmp_path / "pipe").write_text, args=[TYPED], daemon=True).start()
    assert_same(qcacmm.read_layout(tmp_path / "pipe"), read(tmp_path, TYPED))


def test_a_line_may_span_chunks():
    assert_same(parse_grid(list(TYPED), ""), parse_grid([TYPED], ""))


@pytest.mark.parametrize(("limit", "value"), [("CELLS", 10), ("GRID_SITES", 23), ("GRID_LAYERS", 1)])
def test_a_grid_past_a_limit_is_refused(tmp_path, monkeypatch, limit, value):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(qcacmm.QcacmmError, match="the limit is"):
        read(tmp_path, TYPED)


@given(st.data())
def test_a_mangled_grid_is_refused_or_gives_a_layout_that_can_be_saved(tmp_path, data):
    pieces = re.split(r"([ \n=,])", TYPED)
    junk = st.sampled_from([*pieces, "", '"', "(", "1e999", "-1", "|", ":", "dots=none", "9" * 30]) | st.text()
    for _ in range(data.draw(st.integers(1, 3))):
        pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(junk)
    layout = None
    with contextlib.suppress(qcacmm.QcacmmError):
        layout = read(tmp_path, "".join(pieces))
    if layout:
        qcacmm.write_layout(layout, tmp_path / "again.qca")
        assert np.array_equal(qcacmm.read_layout(tmp_path / "again.qca").cells["dots_nm"], layout.cells["dots_nm"])
