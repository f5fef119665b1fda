"""`info` gives the table that papers have."""

import csv
import io
import json
from pathlib import Path

import pytest
from circuits import AND, COPY, drawn, majority, saved, wire
from hypothesis import given
from hypothesis import strategies as st

import qcacmm
from qcacmm import QcacmmError
from qcacmm.reports.published import read_published

CROSSED = """
    .  . . >b .
    .  . . 2  .
    .  . . 2  .
    >a 0 0 2  0 0 . .
    .  . . 2  . . 1 1p
    .  . . 2q
"""


def results(cli, line):
    return json.loads(cli(f"info {line} --json").stdout)["results"]


@pytest.mark.parametrize(
    ("picture", "whole", "fractional"),
    [
        (">a 0 0y", 0, 0.25),
        (">a 0 0 1 1y", 0, 0.5),
        (">a 1 1 2 2y", 0, 0.5),
        (">a 3 3 0 0y", 0, 0.5),
        (">a 0 0 1 1 2 2 3 3 0 0y", 1, 1.25),
        (">a 0 0 1 1 2 2 3 3 3y\n. . . . . . . 3\n. . . . . . . >b", 0, 1),
        (">a 0 0", None, None),
    ],
)
def test_latency_counts_a_quarter_for_each_zone(picture, whole, fractional):
    metrics = qcacmm.measure(drawn(picture))
    assert (metrics.latency_cycles, metrics.latency_fractional_cycles) == (whole, fractional)


def test_the_cost_follows_from_the_figures_beside_it(cli):
    saved(drawn(CROSSED), "x.qca")
    cli("generate --neurons 2")
    crossed, memory = results(cli, "x.qca layout.qca")
    assert (crossed["inverters"], crossed["crossing_kinds"], crossed["cost"]) == (1, {"clock-zone coplanar": 1}, 0.5)
    terms = memory["majority_gates"] ** 2 + memory["inverters"] + memory["crossings"] ** 2
    assert memory["cost"] == terms * memory["latency_fractional_cycles"] ** 2 > 0
    assert 0 < memory["latency_fractional_cycles"] - memory["latency_cycles"] <= 1


def test_the_figures_of_the_clock_stand_beside_those_of_other_papers(cli):
    cli("generate --neurons 2")
    Path("p.csv").write_text("name,Clocking scheme,Smallest zone,fixed cells a neuron\nt,USE,5,2.5\n", encoding="utf-8")
    ours, theirs = results(cli, "layout.qca --add p.csv")
    keys = "clock_scheme", "smallest_zone_cells", "fixed_cells_per_neuron"
    assert [theirs[key] for key in keys] == ["USE", 5, 2.5]
    assert (ours["clock_scheme"], ours["fixed_cells_per_neuron"]) == ("none", ours["fixed_cells"] / 2)
    assert "clock scheme none USE" in " ".join(cli("info layout.qca --add p.csv").stdout.split())


def test_a_layout_whose_parts_are_unknown_keeps_its_other_figures(cli):
    saved(drawn("\n".join(f">i{row} 0" for row in range(20)) + " 0 0y"), "wide.qca")
    (result,) = results(cli, "wide.qca")
    assert (result["cells"], result["majority_gates"], result["cost"]) == (42, None, None)
    reason = "wide.qca: no count of its parts: signals meet at"
    assert reason in cli("info wide.qca").stdout and reason in cli("info wide.qca --format latex").stderr


def test_settings_beside_a_layout_apply_to_its_parts_and_its_temperature(cli):
    saved(drawn(CROSSED), "x.qca")
    saved(wire(), "w.qca")
    (usual,) = results(cli, "w.qca --max-temperature")
    qcacmm.write_options(qcacmm.BistableOptions(radius_nm=30), "x.settings")
    qcacmm.write_options(qcacmm.BistableOptions(permittivity=6.45), "w.settings")
    assert results(cli, "x.qca")[0]["crossings"] == 0 < results(cli, "x.qca --radius 65")[0]["crossings"]
    assert results(cli, "w.qca --max-temperature")[0]["max_temperature_k"] > 1.5 * usual["max_temperature_k"]


def test_energy_is_the_commands_and_is_withheld_from_a_circuit_that_fails():
    def measured(layout, **keywords):
        metrics = qcacmm.measure(qcacmm.Circuit(layout, **keywords), energy=True)
        return metrics.energy_per_cycle_ev, metrics.energy_logic

    average_ev = qcacmm.energy(wire()).dissipation.average_ev
    assert measured(wire(), expect=COPY) == (average_ev, "pass")
    assert measured(wire()) == (average_ev, "not checked")
    assert measured(majority("+"), expect=AND) == (None, "fail")


def test_the_highest_temperature_is_where_verify_changes_its_verdict():
    highest_k = qcacmm.measure(qcacmm.Circuit(majority("-"), expect=AND), max_temperature=True).max_temperature_k
    verdicts = [qcacmm.verify(majority("-"), AND, engine="coherence", temperature=k * highest_k) for k in (1, 1.021)]
    assert [verdict.passed for verdict in verdicts] == [True, False]
    assert qcacmm.measure(majority("-"), max_temperature=True).max_temperature_k == pytest.approx(highest_k, rel=0.05)


@pytest.mark.parametrize(
    ("circuit", "reason"),
    [
        (qcacmm.Circuit(majority("+"), expect=AND), "it fails its logic in the coherence engine even at 1 K"),
        (drawn(">a 0 0"), "it has no output pin"),
        (drawn(">a 0 0 . . . . . 1y"), "its output y shows no logic value"),
    ],
)
def test_a_circuit_that_never_works_has_no_highest_temperature(circuit, reason):
    metrics = qcacmm.measure(circuit, max_temperature=True)
    assert metrics.max_temperature_k is None and reason in metrics.remarks[0]


@pytest.mark.parametrize(
    "text",
    [
        "layout,cells,area_um2,latency_fractional_cycles,majority_gates,inverters,crossings\n[1],61,0.06,0.75,3,2,1\n",
        "Design;Cell count;Area (µm²);Delay;MAJORITY GATES;Inverters;Crossings;cost\r\n[1];61;0,06;0,75;3;2;1;n/a\r\n",
        "\tcells\tarea of the whole layout (um^2)\tlatency (cycles)\tmajority gates\tinverters\tcrossings\n"
        "[1]\t61\t0.06\t0.75\t3\t2\t1\n",
    ],
)
def test_rows_of_other_papers_are_added_with_their_cost(cli, text):
    saved(wire(), "w.qca")
    Path("papers.csv").write_text(text, encoding="utf-8-sig", newline="")
    _, theirs = results(cli, "w.qca --add papers.csv")
    assert [theirs[key] for key in ("layout", "cells", "area_um2", "cost", "loops")] == ["[1]", 61, 0.06, 6.75, None]
    assert (
        qcacmm.format_comparison("w.qca", "csv", add="papers.csv")
        == cli("info w.qca --add papers.csv --format csv").stdout
    )


def test_our_own_csv_reads_back_and_a_stated_cost_stands(cli):
    saved(drawn(CROSSED), "=x.qca")
    Path("ours.csv").write_text(cli("info =x.qca --format csv").stdout, encoding="utf-8")
    Path("theirs.csv").write_text(
        "name,majority_gates,inverters,crossings,latency,cost\nt,1,1,1,1,7\n", encoding="utf-8"
    )
    _, ours, again, theirs = cli("info =x.qca --add ours.csv --add theirs.csv --format csv").stdout.splitlines()
    assert again == ours and ",7.0," in theirs


def test_their_text_stays_text(cli):
    saved(wire(), "w.qca")
    Path("p.csv").write_text('name,crossing kinds,cells,@a|b\n"=1&\n2",*x*|$y$,5,+1_\n', encoding="utf-8")
    tables = {kind: cli(f"info w.qca --add p.csv --format {kind}").stdout for kind in ("markdown", "latex", "csv")}
    assert all(text in tables["markdown"] for text in (r"=1\& 2", r"\*x\*\|\$y\$", r"@a\|b", r"+1\_"))
    assert all(text in tables["latex"] for text in (r"=1\& 2", r"\$y\$", r"+1\_"))
    header, _, row = csv.reader(io.StringIO(tables["csv"]))
    assert (header[-1], row[0], row[-1]) == ("'@a|b", "'=1& 2", "'+1_")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name;cells\na;many", "p.csv:2: cells is 'many'; give a number"),
        ("name;cells\na;-1", "0 or more"),
        ("name;cost\na;inf", "give a number"),
        ("name;cells\na;2,5", "give a whole number"),
        ("name;cells\na;1.000", "may be thousands"),
        ("name;cost\na;1,125", "may be thousands"),
        ("name;cells;cell count\na;1;2", "p.csv:1: the columns 'cells' and 'cell count' are the same"),
        ("name;;cells\na;x;2", "has no title"),
        ("name;findings\na;x", "use another title"),
        ("a;b\n1;2", "no header row"),
        ("name;cells\n" + "a;1\n" * 1001, "the limit is 1,000"),
    ],
    ids=range(11),
)
def test_a_bad_row_is_refused_with_its_line(cli, text, message):
    Path("p.csv").write_text(text, encoding="utf-8")
    with pytest.raises(QcacmmError, match=message):
        read_published("p.csv")


def test_three_decimals_are_a_fraction_where_other_cells_have_decimal_commas(cli):
    Path("p.csv").write_text("name;cost;latency\n-;-;n/a\na;1,125;0,75", encoding="utf-8")
    assert read_published("p.csv")[0].values["cost"] == 1.125


@given(
    st.lists(st.sampled_from(["name", "cells", "cost", "remarks", "x", "1", "0,5", "1e9", *';;;\n\n"-']), max_size=20)
)
def test_any_table_is_read_or_refused(cli, words):
    Path("p.csv").write_text("name;cost;" + "".join(words), encoding="utf-8")
    try:
        rows = read_published("p.csv")
    except QcacmmError as error:
        assert str(error).startswith("p.csv")
    else:
        assert all(row.name and (row.values["cost"] or 0) >= 0 for row in rows)
