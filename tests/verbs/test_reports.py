"""`verify_files` and `write_report` give what `verify` gives as a command."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from circuits import COPY, saved, turned, wire
from lxml import etree, html

import qcacmm
from qcacmm import QcacmmError
from qcacmm.model.layout import Note


@pytest.fixture
def folder(cli):
    Path("all").mkdir()
    for name, layout in ("bad", turned(wire(), "y")), ("good", wire()):
        saved(layout, f"all/{name}.qca")
        Path(f"all/{name}.csv").write_text("a,y\n0,0\n1,1\n")
    Path("all/junk.qca").write_text("junk")
    saved(wire(), "all/no-table.qca")


def test_a_folder_gives_the_commands_verdicts_and_files(cli, folder):
    shares = []
    verdicts = qcacmm.verify_files("all", engine="bistable", seed=5, waveforms=True, progress=shares.append)
    assert [verdict.status for verdict in verdicts] == ["fail", "pass", "error", "error"] and shares[-1] == 1
    printed = cli("verify all --engine bistable --seed 5 --json --report command.html", 2).stdout
    for name in "api.json", "api.html":
        qcacmm.write_report(verdicts, name)
    assert Path("api.json").read_text() == printed
    assert [result["seed"] for result in json.loads(printed)["results"]] == [5] * 4
    assert Path("api.html").read_bytes() == Path("command.html").read_bytes()


def test_a_layout_whose_check_cannot_run_keeps_its_picture(cli, folder):
    saved(replace(wire(), notes=(Note("qcacmm/1 rows=x", 0, 0),)), "damaged.qca")
    qcacmm.write_report(qcacmm.verify_files(["all/no-table.qca", "damaged.qca", "all/junk.qca"]), "r.html")
    sections = html.parse("r.html").xpath("//section")
    assert [section.xpath(".//h3/text()") for section in sections] == [
        ["Layout", "Metrics", "Run"],
        ["Layout", "Run"],
        ["Run"],
    ]


def test_a_report_is_written_without_simulating(cli, folder, monkeypatch):
    edited = turned(qcacmm.read_layout("all/good.qca"), "y")
    report = qcacmm.verify(edited, COPY, engine="bistable")
    monkeypatch.delattr(qcacmm.Simulator, "record")
    qcacmm.write_report(report, "r.html")
    qcacmm.write_report([report, report], "r.xml")
    page = html.parse("r.html").getroot()
    assert page.xpath("//img/@alt") == ["Waveforms", "Layout"] and "against the table" in page.text_content()
    assert "SHA-256" not in page.text_content(), "the file is not the layout that was checked"
    assert etree.parse("r.xml").getroot().get("failures") == "2"


def test_saved_traces_bring_their_layout_or_stand_alone(cli, folder):
    cli("simulate all/good.qca -o all/good.sim")
    (verdict,) = qcacmm.verify_files(traces="all/good.sim")
    assert (Path(verdict.path).name, verdict.status) == ("good.qca", "pass")
    Path("all/good.sim").rename("alone.sim")
    (verdict,) = qcacmm.verify_files(traces="alone.sim", expect="all/good.csv", latency=1)
    assert (verdict.path, verdict.status, verdict.layout) == ("alone.sim", "pass", None)


@pytest.mark.parametrize(
    ("paths", "keywords", "message"),
    [
        ("all", {"radis": 50}, "try radius"),
        ([], {}, "the list of paths is empty"),
        (wire(), {}, "`verify` takes a Layout"),
        ([wire()], {}, "`verify` takes a Layout"),
        ("all", {"traces": "a.sim"}, "at most one layout"),
        (None, {"traces": "a.sim", "seed": 2}, "simulates nothing"),
    ],
)
def test_a_mistake_in_the_call_is_raised_and_is_no_verdict(folder, paths, keywords, message):
    with pytest.raises(QcacmmError, match=message):
        qcacmm.verify_files(paths, **keywords)


@pytest.mark.parametrize(
    ("results", "name", "message"),
    [([], "r.xml", "nothing to report"), ([wire()], "r.xml", "of type Layout"), ([], "r.txt", "use one of .html")],
)
def test_write_report_refuses_what_is_no_report(cli, results, name, message):
    with pytest.raises(QcacmmError, match=message):
        qcacmm.write_report(results, name)
    assert not Path(name).exists()
