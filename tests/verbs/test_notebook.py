"""Values have a short repr, and show in Jupyter at a bounded size."""

import subprocess
import sys

import numpy as np
from circuits import COPY, drawn, turned, wire
from lxml import html

import qcacmm
from qcacmm.verbs import notebook


def shown(value):
    return html.fromstring(value._repr_html_())


def test_a_layout_and_a_circuit_show_as_a_picture():
    for value in wire(), qcacmm.Circuit(wire()):
        (source,) = shown(value).xpath("//img/@src")
        assert source.startswith("data:image/png") and repr(value) in shown(value).text_content()


def test_a_layout_beyond_the_limit_is_not_drawn_unasked(monkeypatch):
    monkeypatch.setattr(notebook, "_MOST_CELLS", 10)
    assert not shown(wire()).xpath("//img") and "qcacmm.draw" in shown(wire()).text_content()


def test_traces_show_their_first_rows_and_labels_stay_text():
    vectors = qcacmm.VectorTable(("<b>",), np.ones((100, 1), int))
    traces = qcacmm.simulate(drawn("><b> 0 0 1 1y"), vectors, waveforms=False)
    assert repr(traces) == "<Traces: 2 signals (<b>, y), 100 cycles, bistable engine>"
    page = shown(traces)
    assert page.xpath("//th/text()") == ["cycle", "<b>", "y"] and not page.xpath("//b")
    assert len(page.xpath("//tr[td]")) == 40 and "60 later cycles" in page.text_content()


def test_a_memorys_traces_show_its_steps():
    assert "train" in shown(qcacmm.simulate(qcacmm.generate())).xpath("//td/text()")


def test_a_report_shows_its_verdict_and_a_failure_its_mismatches():
    good = qcacmm.verify(wire(), COPY, engine="bistable")
    assert repr(good) == f"<Report PASS: {good.checks} checks on 1 signal>"
    assert shown(good).xpath("//strong/text()") == ["PASS"] and not shown(good).xpath("//table")
    bad = qcacmm.verify(turned(wire(), "y"), COPY, engine="bistable")
    assert repr(bad).startswith(f"<Report FAIL: {bad.failures} of ")
    assert "expected" in shown(bad).xpath("//th/text()") and shown(bad).xpath("//img/@alt") == ["Waveforms"]


def test_matplotlib_is_loaded_only_when_something_is_shown_and_pyplot_never():
    script = """
import sys, qcacmm
layout = qcacmm.generate()
repr(layout)
assert not {"matplotlib", "lxml"} & set(sys.modules)
assert layout._repr_html_() and qcacmm.draw(layout)._repr_png_()
assert "matplotlib.pyplot" not in sys.modules"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
