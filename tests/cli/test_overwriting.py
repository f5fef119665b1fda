"""A command replaces its own earlier output, and nothing else unasked."""

import re
from pathlib import Path

import numpy as np
import pytest
from circuits import saved, wire
from lxml import etree
from matplotlib.figure import Figure
from PIL import Image

SWEEP = "sweep w.qca --missing 1 --trials 1"
FORCIBLE = [
    *(f"simulate w.qca --samples 256 -o out.{suffix}" for suffix in ("sim", "csv", "npz", "vcd")),
    *(f"draw w.qca -o out.{suffix}" for suffix in ("svg", "png", "pdf")),
    "draw w.qca --cycles 0:1 -o out.gif",
    "simulate w.qca --save-options out.txt",
    "convert w.qca out.qca",
    f"{SWEEP} --plot out.png",
]
REPORTS = ["verify w.qca --junit out.xml", "verify w.qca --report out.html", "verify w.qca --save-vectors out.vt"]


@pytest.fixture(autouse=True)
def circuit(cli):
    saved(wire(), "w.qca")
    Path("w.csv").write_text("a,y\n0,0\n1,1\n")


def assert_kept(cli, line, path, cause="--force"):
    before = Path(path).read_bytes()
    assert cause in cli(line, 2).output
    assert Path(path).read_bytes() == before


@pytest.mark.parametrize("line", FORCIBLE + REPORTS)
def test_an_output_replaces_itself_but_not_a_users_file(cli, line):
    output = Path(line.split()[-1])
    cli(line)
    cli(line)
    output.write_text("A week of notes on qcacmm.\n")
    assert_kept(cli, line, output)
    if line in FORCIBLE:
        cli(f"{line} --force")
        assert b"A week of notes" not in output.read_bytes()


def test_an_empty_file_is_filled(cli):
    Path("out.xml").touch()
    cli("verify w.qca --junit out.xml")
    assert etree.parse("out.xml").getroot().get("tests") == "1"


@pytest.mark.parametrize("suffix", ["svg", "png", "pdf"])
def test_a_users_own_matplotlib_figure_is_kept(cli, suffix):
    figure = Figure()
    figure.suptitle("qcacmm")
    figure.savefig(f"out.{suffix}")
    assert_kept(cli, f"draw w.qca -o out.{suffix}", f"out.{suffix}")


def test_our_figure_is_kept_once_an_editor_has_saved_it(cli):
    cli("draw w.qca -o out.svg")
    etree.parse("out.svg").write("out.svg", xml_declaration=True, encoding="UTF-8")
    assert_kept(cli, "draw w.qca -o out.svg", "out.svg")


def test_other_programs_files_in_our_formats_are_kept(cli):
    np.savez("out.npz", names=["a"], values=[1.0])
    Path("out.csv").write_text("sample,cycle,a,y\n0,0,1,1\n")
    Path("out.vcd").write_text("$timescale 1 ps $end\n$version Icarus Verilog $end\n")
    for name in "out.npz", "out.csv", "out.vcd":
        assert_kept(cli, f"simulate w.qca -o {name}", name)
    Image.new("P", (4, 4)).save("out.gif", comment="mine")
    assert_kept(cli, "draw w.qca -o out.gif", "out.gif")
    Path("out.xml").write_text('<?xml version="1.0"?><testsuites><testsuite name="pytest"/></testsuites>')
    assert_kept(cli, "verify w.qca --junit out.xml", "out.xml")


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_results_in_qcadesigners_own_spacing_are_kept(cli, line_end):
    cli("simulate w.qca -o w.sim")
    theirs = re.sub(r"(e[+-]\d\d)\n(?!\[)", r"\1 \n", Path("w.sim").read_text())
    Path("w.sim").write_text(theirs, newline=line_end)
    assert_kept(cli, "simulate w.qca -o w.sim", "w.sim")


def test_our_file_of_another_kind_is_kept(cli):
    cli("generate --neurons 1")
    assert_kept(cli, "convert w.qca layout.vt", "layout.vt")
    assert_kept(cli, "verify w.qca --junit layout.qca", "layout.qca")
    cli(f"{SWEEP} -o trials.csv")
    assert_kept(cli, "simulate w.qca -o trials.csv", "trials.csv")


def test_force_lets_convert_rewrite_a_layout_in_place(cli):
    clean = Path("w.qca").read_text()
    Path("w.qca").write_text(clean.replace("00.000000", "00,000000"))
    assert "decimal commas" in cli("info w.qca").stdout
    cli("convert w.qca w.qca --force")
    assert "no likely mistakes" in cli("info w.qca").stdout


def test_not_even_force_replaces_an_input_under_any_name(cli):
    Path("link.qca").hardlink_to("w.qca")
    for target in "w.qca", "link.qca":
        assert_kept(cli, f"verify w.qca --junit {target} --force", target, "already reads")
        assert_kept(cli, f"convert w.qca {target}", target, "already reads")
    assert_kept(cli, "verify w.qca --junit w.csv --force", "w.csv", "already reads")
    assert_kept(cli, f"{SWEEP} -o w.csv --force", "w.csv", "already reads")
    Path("settings.svg").write_text("[COHERENCE_ENERGY_OPTIONS]\n[#COHERENCE_ENERGY_OPTIONS]\n")
    assert_kept(cli, "energy w.qca --options settings.svg --plot settings.svg --force", "settings.svg", "already reads")


def test_a_saved_failure_that_was_edited_needs_force(cli):
    line = f"{SWEEP} --save-failures failed"
    cli(line)
    cli(line)
    table = Path("failed/missing-1-trial-0.csv")
    table.write_text("# Checked.\n" + table.read_text())
    assert_kept(cli, line, table)
    cli(f"{line} --force")
    assert "Checked" not in table.read_text()
