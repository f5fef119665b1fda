import json

import numpy as np
import pytest
from circuits import ROOT, turned

import qcacmm
from qcacmm import Rule

X, Y = ["1100", "0110", "0001"], ["100", "010", "001"]


@pytest.mark.parametrize(
    ("rule", "answers"),
    [
        (None, ["100", "110", "000", "000"]),
        (Rule("threshold", 2), ["100", "000", "100", "000"]),
        (Rule("lmax", 1), ["100", "110", "100", "000"]),
    ],
)
def test_each_rule_recalls_through_the_simulation(rule, answers):
    recalls = qcacmm.recall(X, Y, ["1100", "0100", "1101", "0000"], rule=rule)
    assert [each.recalled for each in recalls] == [each.ideal for each in recalls] == answers
    assert (recalls[0].status, recalls[0].pair, recalls[3].status) == ("match", 1, "empty cue")


def test_crosstalk_is_told_from_a_layout_fault():
    layout = qcacmm.generate(rows=4, columns=3, readout="willshaw")
    statuses = [qcacmm.recall(X, Y, ["0100"], layout=each)[0].status for each in (layout, turned(layout, "z1_out"))]
    assert statuses == ["crosstalk", "layout fault"]


def test_a_vertical_array_recalls_from_its_last_tap():
    recalls = qcacmm.recall(["110"], ["1"], ["100", "101"], layout=qcacmm.generate(rows=3))
    assert [each.recalled for each in recalls] == ["1", "0"]


def test_a_rule_that_the_chip_lacks_is_refused():
    with pytest.raises(qcacmm.QcacmmError, match="fixed on the chip"):
        qcacmm.recall(X, Y, X, rule=Rule("lmax", 1), layout=qcacmm.generate(rows=4, columns=3, readout="willshaw"))


def test_accuracy_falls_with_damage():
    points = qcacmm.recall_accuracy(X, Y, erase=[0, 1], noise=[0.3], trials=12)
    assert [(point.pairs, point.accuracy) for point in points if point.damage == "erase"] == [
        (pairs, accuracy) for accuracy in (1, 0) for pairs in (1, 2, 3)
    ]
    assert 0 < np.mean([point.accuracy for point in points if point.damage == "noise"]) < 1
    assert all(point.faults == 0 and point.accuracy == point.ideal_accuracy for point in points)


def test_the_example_recalls_every_damaged_glyph(cli):
    folder = (ROOT / "examples").as_posix()
    result = cli(f"recall '{folder}/glyphs.csv' --cues '{folder}/damaged-glyphs.csv' --json")
    assert [each["pair"] for each in json.loads(result.stdout)["recalls"]] == [1, 2, 3, 4, 5]


def test_another_rows_y_is_marked_wrong_and_counted(cli, tmp_path):
    (tmp_path / "pairs.csv").write_text("x,y\n1100,11\n0010,10\n0011,01\n")
    lines = cli("recall pairs.csv").stdout.splitlines()
    assert lines[2].endswith("  pair 1") and lines[3].endswith("wrong: the y of pair 1; wanted 10")
    assert lines[-1].startswith("2 of 3 ")


@pytest.mark.parametrize(
    ("cue", "status", "wanted"),
    [("001000", "wrong pair", "10"), ("100000", "match", "11"), ("000001", "no match", None)],
)
def test_a_damaged_cue_wants_the_y_of_the_x_that_it_overlaps_most(cue, status, wanted):
    (result,) = qcacmm.recall(["110000", "001100", "001010"], ["11", "10", "01"], [cue])
    assert (result.status, result.wanted) == (status, wanted)


def test_of_two_rows_with_one_x_only_the_one_whose_y_comes_back_is_right():
    assert [each.status for each in qcacmm.recall(["11", "11"], ["10", "11"])] == ["wrong pair", "match"]
