"""Figures, pages and tables: they open, they show the facts, and users' text stays text."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest
from circuits import classic, drawn, edited, saved, turned, two_wires
from lxml import etree, html
from PIL import Image

LABELS = ["<b>", "$x$", "a_b", "=1+1"]


@pytest.fixture
def odd(cli):
    layout = two_wires()
    saved(turned(edited(layout, list(layout.pins.values()), label=LABELS), "=1+1"), "odd.qca")
    Path("odd.csv").write_text(",".join(LABELS) + "\n0,0,0,0\n0,1,0,1\n1,0,1,0\n1,1,1,1\n")


def svg_texts(name):
    return {"".join(text.itertext()) for text in etree.parse(name).iter("{*}text")}


def pixels(name):
    with Image.open(name) as image:
        return np.asarray(image.convert("RGB")).reshape(-1, 3).astype(int)


@pytest.mark.parametrize(
    "line",
    [
        "draw odd.qca -o",
        "draw odd.qca --at 2.5 -o",
        "simulate odd.qca --plot",
        "energy odd.qca --duration 2e-11 --expect ok.csv --plot",
    ],
)
def test_labels_stay_text_in_figures(cli, odd, line):
    Path("ok.csv").write_text("<b>,$x$,a_b\n0,x,0\n1,x,1\n")
    cli(f"{line} figure.svg")
    assert set(LABELS) <= svg_texts("figure.svg")


def test_a_layout_has_its_colours_legend_and_scale_bar_or_none_of_the_colours(cli):
    cli("generate --neurons 1 --style classic")
    for flags in "-o a.svg", "-o a.png", "-o a.pdf", "--grey --overlay -o grey.png":
        cli(f"draw layout.qca {flags}")
    assert {"clock 3", "via", "x_in", "50 nm", "layer 2: Crossover Layer"} <= svg_texts("a.svg")
    assert (pixels("a.png") == (255, 0, 255)).all(axis=1).any() and np.ptp(pixels("grey.png"), axis=1).max() == 0
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")


def test_an_animation_moves(cli):
    saved(two_wires(), "w.qca")
    cli("draw w.qca --cycles 1:3 -o a.gif")
    with Image.open("a.gif") as image:
        first = np.asarray(image.convert("RGB")).astype(int)
        image.seek(4)
        assert image.n_frames == 16 and (abs(np.asarray(image.convert("RGB")) - first) > 100).mean() > 0.005


def test_a_large_array_becomes_a_small_file(cli):
    saved(classic(rows=32, columns=32, readout="willshaw"), "big.qca")
    cli("draw big.qca -o big.svg")
    assert Path("big.svg").stat().st_size < 5e6 and "x1_in" in svg_texts("big.svg")


def test_an_empty_layout_and_a_stray_cell_can_be_drawn(cli):
    saved(drawn("."), "empty.qca")
    saved(edited(two_wires(), 1, x_nm=-4e10), "stray.qca")
    cli("draw empty.qca -o a.svg")
    cli("draw stray.qca -o b.svg")
    assert any("far outside" in text for text in svg_texts("b.svg"))


def test_waveforms_show_clocks_and_words(cli):
    cli("generate --neurons 4")
    cli("simulate layout.qca --plot w.svg --signals z")
    texts = svg_texts("w.svg")
    assert {"1001", "clock 0", "z [4]"} <= texts and "x_in" not in texts


def test_reports_hold_every_verdict_as_text(cli, odd):
    cli("generate --neurons 1")
    Path("<i>.qca" if "/" in str(Path("a/b")) else "i.qca").write_text("\x01")
    cli("verify --junit j.xml --report r.html", 2)
    suite = etree.parse("j.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert "signal =1+1" in suite.find("testcase/failure").text
    page = html.parse("r.html").getroot()
    assert [badge.text for badge in page.xpath("//h2/span[@class]")] == ["FAIL", "ERROR", "PASS"]
    summary = page.body[1]
    assert [row[0].text_content() for row in summary[1:]] == ["FAIL", "ERROR", "PASS"]
    assert page.get_element_by_id(summary[1][1][0].get("href")[1:]).find("h2").text_content() == "FAILodd.qca"
    assert not page.xpath("//b | //i | //script | //link") and "<b>=" in page.text_content()
    assert len(page.xpath("//img")) == 4 and all(source.startswith("data:") for source in page.xpath("//@src"))
    assert hashlib.sha256(Path("odd.qca").read_bytes()).hexdigest() in page.text_content()


def test_file_names_stay_text_in_comparison_tables(cli):
    name = "=1+1 $x$ a_b&.qca"
    saved(two_wires(), name)
    cli("generate --neurons 1")
    tables = {
        kind: cli(f"info '{name}' layout.qca --format {kind}").stdout for kind in ("latex", "markdown", "csv", "json")
    }
    assert r"=1+1 \$x\$ a\_b\&.qca" in tables["latex"] and "nm$^2$" in tables["latex"]
    assert r"=1+1 \$x\$ a\_b\&.qca" in tables["markdown"]
    assert tables["csv"].splitlines()[1].startswith(f"'{name},16,")
    assert [result["neurons"] for result in json.loads(tables["json"])["results"]] == [None, 1]
