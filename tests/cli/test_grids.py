"""The commands on text grids."""

import shutil
from pathlib import Path

import pytest
from circuits import ROOT, moved, saved, wire


@pytest.mark.parametrize("name", ["a.grid", "a.txt", "A.TXT"])
def test_a_layout_goes_to_a_grid_and_back_byte_for_byte(cli, name):
    shutil.copy(ROOT / "layouts" / "two-vertical.qca", "a.qca")
    cli(f"convert a.qca {name}")
    assert "[layout]" in Path(name).read_text()
    cli(f"convert {name} back.qca")
    assert Path("back.qca").read_bytes() == Path("a.qca").read_bytes()


def test_an_edited_grid_is_read_but_not_overwritten(cli):
    saved(wire(), Path("a.qca"))
    cli("convert a.qca a.grid")
    cli("convert a.qca a.grid")
    edit = Path("a.grid").read_text().replace("c1 c1", "c1  .")
    Path("a.grid").write_text(edit)
    assert "10 cells" in cli("convert a.grid b.qca").output
    assert "--force" in cli("convert a.qca a.grid", 2).output
    assert Path("a.grid").read_text() == edit
    cli("convert a.qca a.grid --force")
    assert Path("a.grid").read_text() != edit


def test_a_refused_layout_leaves_the_earlier_grid(cli):
    cli(f"convert {saved(wire(), Path('a.qca'))} a.grid")
    before = Path("a.grid").read_text()
    assert "share a site" in cli(f"convert {saved(moved(wire(), 2, -17, 0), Path('a.qca'))} a.grid", 2).output
    assert Path("a.grid").read_text() == before


def test_a_memory_is_generated_as_a_grid_that_verify_finds(cli):
    assert "`convert` it" in cli("generate --neurons 1 -o memory.grid").output
    assert "PASS memory.grid" in cli("verify --engine bistable").output
    cli("simulate memory.grid --vectors memory.vt")


def test_a_folders_grid_is_checked_beside_its_twin_and_with_their_table(cli):
    Path("parts").mkdir()
    for name in "wire.qca", "wire.csv", "wire.txt":
        shutil.copy(ROOT / "examples" / name, "parts")
    shutil.copy(ROOT / "examples" / "inverter.txt", "parts/wire.grid")
    printed = cli("verify parts --engine bistable", 1).output.replace("\\", "/")
    assert "FAIL parts/wire.grid" in printed and "PASS parts/wire.qca" in printed and "wire.txt" not in printed


def test_a_grid_has_the_settings_beside_it(cli):
    shutil.copy(ROOT / "examples" / "wire.txt", "wire.grid")
    cli("simulate wire.grid --permittivity 13 --save-options wire.settings")
    assert "Using the settings in wire.settings" in cli("simulate wire.grid").output
