"""Users' text in any script: the encodings that it comes in, and the formats that take only ASCII."""

import shutil
import subprocess
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest
from circuits import drawn, saved, wire
from vcd.reader import TokenKind, tokenize

import qcacmm
from qcacmm.formats.files import read_text
from qcacmm.formats.spelling import to_latex
from qcacmm.model.layout import Bus, Function

TABLE = "Größe\tÜber\r\n0\t0\r\n1\t1\r\n"


@pytest.fixture
def layout(cli):
    return saved(drawn(">Größe 0 0 1 1 2 2 3 3 0 0Über"), Path("w.qca"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_unicode_text_is_read_as_a_layout_and_as_a_table(cli, layout, encoding):
    layout.write_bytes(("\ufeff" + layout.read_text("utf-8")).encode(encoding))
    Path("w.csv").write_bytes(("\ufeff" + TABLE).encode(encoding))
    assert list(qcacmm.read_layout(layout).pins) == ["Größe", "Über"]
    assert cli("verify w.qca").stdout.startswith("PASS")


def test_a_windows_code_page_is_named_with_its_line_and_nothing_is_written(cli, layout):
    Path("w.csv").write_bytes(TABLE.encode("cp1252"))
    assert "w.csv:1: this line is not UTF-8" in cli("verify w.qca", 2).output
    text = layout.read_text("utf-8")
    layout.write_bytes(text.encode("cp1252"))
    message = cli("convert w.qca out.qca", 2).output
    assert f"w.qca:{text.splitlines().index('psz=Größe') + 1}: " in message and "Windows-1252" in message
    assert not Path("out.qca").exists()


def test_a_stray_byte_far_into_a_file_has_its_own_line(tmp_path):
    (tmp_path / "long").write_bytes(b"0,1\n" * 200_000 + "вход".encode("cp1251"))
    with pytest.raises(qcacmm.QcacmmError, match="long:200001: this line is not UTF-8"):
        read_text(tmp_path / "long")


def test_unicode_text_that_is_cut_inside_a_letter_is_refused(cli, layout):
    Path("w.csv").write_bytes(TABLE.encode("utf-16")[:-1])
    assert "UTF-16-LE text that is damaged" in cli("verify w.qca", 2).output


def test_a_workbook_is_to_be_saved_as_csv(cli, layout):
    with zipfile.ZipFile("w.xlsx", "w", zipfile.ZIP_DEFLATED) as workbook:
        workbook.writestr("xl/worksheets/sheet1.xml", TABLE)
    for line in "verify w.qca --expect w.xlsx", "recall w.xlsx":
        assert "save it as CSV" in cli(line, 2).output


def test_a_vcd_reader_takes_names_in_any_script_and_keeps_them_apart(tmp_path):
    layout = drawn(">é 0 0 0e\n.\n.\n>Größe 0 0 0Δφ\n.\n.\n>中 0 0 0文")
    layout = replace(layout, buses=(Bus("entrées", Function.INPUT, (0, 1)),))
    qcacmm.write_traces(qcacmm.simulate(layout), tmp_path / "r.vcd")
    with (tmp_path / "r.vcd").open("rb") as file:
        names = [token.var.reference for token in tokenize(file) if token.kind is TokenKind.VAR]
    assert names[0] == "entrees"
    assert names[-6:] == ["e_2", "Grosse", "(U+4E2D)", "e", "Deltaphi", "(U+6587)"]


def test_latex_spells_names_in_any_script(cli):
    saved(wire(), "Größe-e\u0301-\u03b1Ω\u0391-中.qca")
    table = cli(f"info {next(Path().iterdir())} --format latex").stdout
    assert r"Gr\"{o}\ss{}e-\'{e}-$\alpha$$\Omega$A-(U+4E2D).qca" in table


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_pdflatex_accepts_every_letter(tmp_path):
    letters = "\n".join(to_latex(chr(code)) for code in [*range(0x500), *range(0x1E00, 0x2030), 0x4E2D, 0x1F600])
    (tmp_path / "a.tex").write_text(rf"\documentclass{{article}}\begin{{document}}{letters}\end{{document}}", "ascii")
    done = subprocess.run(
        ["pdflatex", "-draftmode", "-interaction=nonstopmode", "a.tex"], cwd=tmp_path, capture_output=True
    )
    assert done.returncode == 0, done.stdout
