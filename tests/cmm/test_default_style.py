"""Which tiles `generate` takes unless it is told, and that all which release 0.1.1 built can still be built."""

import hashlib
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from circuits import ROOT, classic

import qcacmm
from qcacmm import QcacmmError, TileSet, limits
from qcacmm.cmm import tile_sets
from qcacmm.cmm.floorplan import Floorplan
from qcacmm.cmm.spec import SKEWS, CmmSpec, find_design
from qcacmm.cmm.tile_sets import STANDARD, STYLES, find_style

RELEASED = {
    "--neurons 1": "b11de89726895905",
    "--neurons 2": "10499b1d38c3a2a9",
    "--neurons 4": "ec538c60258b1c96",
    "--neurons 2 --vertical": "de84ed0260ee2a52",
    "--neurons 3 --clear --pitch 1": "39627541883eec3a",
    "--rows 3 --cols 2 --clear": "03e0ca7fda5ce0a1",
    "--rows 3 --cols 3 --readout willshaw": "84fce53d64d4816f",
    "--rows 2 --cols 3 --readout willshaw --clear --skew stimulus": "137276acfefec18d",
    "--rows 3 --cols 2 --threshold 2": "01a6899f5251daeb",
    "--rows 3 --cols 2 --threshold 3 --clear": "69176c67cf96ee7c",
}
"""The start of the SHA-256 of the layout that release 0.1.1 wrote for these flags. Never regenerate them."""

READOUTS = {"serial": {}, "or": {"threshold": 1}, "count": {"threshold": 2}, "willshaw": {"readout": "willshaw"}}


def style_of(layout):
    return find_style(find_design(layout)).name


@pytest.mark.parametrize("flags", RELEASED)
def test_the_classic_style_gives_the_layouts_of_release_0_1_1(cli, flags):
    cli(f"generate {flags} --style classic")
    assert hashlib.sha256(Path("layout.qca").read_bytes()).hexdigest().startswith(RELEASED[flags])


@pytest.mark.parametrize("readout", READOUTS)
@pytest.mark.parametrize(
    ("size", "shape"),
    [
        ({"neurons": 1}, (1, 1)),
        ({"neurons": 3}, (1, 3)),
        ({"neurons": 3, "vertical": True}, (3, 1)),
        ({}, (1, 1)),
        ({"columns": 3}, (1, 3)),
        ({"rows": 3}, (3, 1)),
        ({"rows": 3, "columns": 2}, (3, 2)),
    ],
    ids=str,
)
def test_neurons_get_the_paper_style_where_it_has_a_tile_and_all_else_the_standard(size, shape, readout):
    for clear, skew in product((False, True), SKEWS):
        keywords = {**size, **READOUTS[readout], "clear": clear, "skew": skew}
        if readout == "count" and shape[0] == 1:
            with pytest.raises(QcacmmError, match="threshold from 1 to 1"):
                qcacmm.generate(**keywords)
            continue
        layout = qcacmm.generate(**keywords)
        is_papers = "neurons" in size and readout in ("serial", "or") and not clear
        assert style_of(layout) == ("paper" if is_papers else STANDARD)
        spec = find_design(layout).spec
        assert ((spec.rows, spec.columns), spec.clear, spec.skew) == (shape, clear, skew)


def test_a_style_that_would_pass_the_limit_gives_way_unless_it_was_asked_for(monkeypatch):
    spec = CmmSpec(rows=3)
    monkeypatch.setattr(limits, "CELLS", Floorplan(spec, TileSet.named("classic")).most_cells())
    assert style_of(qcacmm.generate(neurons=3, vertical=True)) != "paper"
    with pytest.raises(QcacmmError, match="the limit"):
        qcacmm.generate(neurons=3, vertical=True, style="paper")
    with pytest.raises(QcacmmError, match="the limit"):
        qcacmm.generate(neurons=30, vertical=True)


def test_the_classic_tiles_stand_in_where_larger_standard_ones_would_pass_the_limit(monkeypatch):
    monkeypatch.setattr(tile_sets, "STANDARD", "use")
    assert style_of(qcacmm.generate(columns=3)) == "use"
    monkeypatch.setattr(limits, "CELLS", Floorplan(CmmSpec(columns=3), TileSet.named("classic")).most_cells())
    assert style_of(qcacmm.generate(columns=3)) == "classic"


@pytest.mark.parametrize("style", STYLES)
def test_a_description_leads_back_to_its_own_style(style):
    """Two styles must not give one name to their tiles, or a failing layout is compared with the wrong cells."""
    found = set()
    for readout, clear in product(READOUTS.values(), (False, True)):
        try:
            layout = qcacmm.generate(rows=2, style=style, clear=clear, **readout)
        except QcacmmError:
            continue
        found.add(style_of(layout))
    assert found == {style}


def test_a_counting_tile_is_named_after_its_head():
    tiles = [replace(tile, name=f"BIG_{tile.name}") for tile in TileSet.named("classic").tiles]
    layout = qcacmm.generate(rows=2, threshold=2, tiles=TileSet("mine", tuple(tiles)))
    assert find_design(layout).timing.tile == "own:BIG_T2"


@pytest.mark.parametrize(
    ("flags", "style"),
    [
        ("--neurons 2", "paper"),
        ("--neurons 2 --clear", STANDARD),
        ("--cols 2", STANDARD),
        ("--neurons 2 --style Planar", "planar"),
        ("--neurons 2 --tile mine.txt", "your own, from mine.txt"),
    ],
)
def test_the_command_says_which_style_it_used(cli, flags, style):
    Path("mine.txt").write_text(TileSet.named("classic").as_text())
    assert f"Style    {style}" in cli(f"generate {flags}").stdout.splitlines()


@pytest.mark.parametrize(
    ("make", "zones_later"),
    [
        (lambda: qcacmm.generate(neurons=2), 2),
        (lambda: qcacmm.generate(columns=2), 1),
        (lambda: classic(neurons=2), 2),
        (lambda: qcacmm.read_layout(ROOT / "tests" / "stored" / "description-1.qca"), 2),
    ],
    ids=["paper", "standard", "classic", "stored"],
)
def test_a_fault_is_located_whatever_the_default_is(make, zones_later):
    layout = make()
    memory = layout.pins[find_design(layout).spec.memory_names[-1]]
    site = layout.site(memory)
    zone = layout.cells["zone"][memory]
    wrong_zone = int(zone + zones_later) % 4
    report = qcacmm.verify(layout.rezone_cell(site, wrong_zone), confirm=False, suspects=False)
    assert report.remarks[1:] == (f"the cell at {site} is in clock zone {wrong_zone}, not {zone}",)
