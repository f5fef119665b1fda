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
