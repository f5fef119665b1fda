import contextlib
import csv
from dataclasses import replace

import numpy as np
import pytest
from circuits import edited, two_wires
from hypothesis import given
from hypothesis import strategies as st
from vcd.reader import TokenKind, tokenize

import qcacmm
from qcacmm.formats.floats import format_floats, join_floats
from qcacmm.model.layout import Bus, Function


@pytest.fixture(scope="module")
def traces():
    layout = edited(edited(two_wires(), 0, label="=1+1"), 4, label='é "p", $end')
    layout = replace(layout, buses=(Bus("in", Function.INPUT, (0, 1)),))
    return qcacmm.simulate(layout, options=qcacmm.BistableOptions(samples=512))


@given(st.lists(st.floats(-1e6, 1e6) | st.sampled_from([0.99999996, 1e-22, 9.9999994e-5, 0.1]), min_size=1))
def test_samples_are_written_to_seven_digits(values):
    texts = format_floats(np.array(values))
    texts["end"] = b" "
    assert [float(word) for word in join_floats(texts).split()] == pytest.approx(values, rel=6e-7, abs=1e-97)


def test_saved_results_read_back_with_their_cycles_zones_and_buses(traces, tmp_path):
    qcacmm.write_traces(traces, tmp_path / "r.sim")
    back = qcacmm.read_traces(tmp_path / "r.sim")
    assert (back.cycles, back.signals[2:], back.buses) == (8, traces.signals[2:], traces.buses)
    assert np.allclose(back.values, traces.values, atol=1e-6) and np.allclose(back.clocks_j, traces.clocks_j, atol=0)


@given(st.floats(0, 1), st.integers(1, 300), st.sampled_from(["", "x", "\n", "nan", "[TRACE]\n", "0 "]))
def test_mangled_results_are_read_or_refused(traces, tmp_path, share, length, junk):
    qcacmm.write_traces(traces, tmp_path / "r.sim")
    text = (tmp_path / "r.sim").read_text(encoding="utf-8")
    at = int(share**3 * len(text))
    (tmp_path / "r.sim").write_text(text[:at] + junk + text[at + length :], encoding="utf-8")
    with contextlib.suppress(qcacmm.QcacmmError):
        assert qcacmm.read_traces(tmp_path / "r.sim").cycles == 8


def test_csv_holds_every_sample_and_no_formula(traces, tmp_path):
    qcacmm.write_traces(traces, tmp_path / "r.CSV")
    header, *rows = csv.reader((tmp_path / "r.CSV").read_text(encoding="utf-8").splitlines())
    assert header[:6] == ["sample", "cycle", "'=1+1", "b", 'é "p", $end', "q"]
    assert np.allclose(np.array(rows, float)[:, 2:6].T, traces.values, atol=1e-6)


def test_npz_needs_no_pickle(traces, tmp_path):
    qcacmm.write_traces(traces, tmp_path / "r.npz")
    with np.load(tmp_path / "r.npz") as file:
        assert file["names"][0] == "=1+1" and np.array_equal(file["values"], traces.values)


def test_vcd_parses_and_counts_on_the_bus(traces, tmp_path):
    qcacmm.write_traces(traces, tmp_path / "r.vcd")
    with (tmp_path / "r.vcd").open("rb") as file:
        tokens = list(tokenize(file))
    assert len([token for token in tokens if token.kind is TokenKind.VAR]) == 1 + 4 + 4 + 4
    assert [token.data.value for token in tokens if token.kind is TokenKind.CHANGE_VECTOR] == [0, 1, 2, 3] * 2
