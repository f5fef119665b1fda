import json
from pathlib import Path

import numpy as np
import pytest
from circuits import ROOT, turned, wire

import qcacmm
from qcacmm import Rule
from qcacmm.verification.association import open_association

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


@pytest.fixture
def pairs(cli):
    Path("pairs.csv").write_text("x,y\n" + "".join(f"{x},{y}\n" for x, y in zip(X, Y)))
    Path("cues.txt").write_text("1101\n")
    return "pairs.csv"


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--readout lmax", {"rule": "lmax"}),
        ("--lmax 2", {"readout": "LMAX", "lmax": 2}),
        ("--threshold 2", {"threshold": 2}),
    ],
)
def test_the_api_takes_the_commands_words(cli, pairs, flags, keywords):
    printed = json.loads(cli(f"recall {pairs} --cues cues.txt --erase 0.5 --trials 2 --seed 3 {flags} --json").stdout)
    (answer,) = qcacmm.recall(pairs, cues="cues.txt", **keywords)
    points = qcacmm.recall_accuracy(Path(pairs), erase=0.5, trials=2, seed=3, **keywords)
    assert [answer._asdict()] == printed["recalls"] and answer.recalled != "000"
    assert [point._asdict() for point in points] == printed["accuracy"]


@pytest.mark.parametrize(
    "cues", ["1101", "11 01", "cues.txt", Path("cues.txt"), ["1101"], [[1, 1, 0, 1]], np.array([[1.0, 1, 0, 1]])]
)
def test_cues_are_a_path_a_string_or_a_list(pairs, cues):
    assert open_association(pairs).parse_cues(cues).tolist() == [[True, True, False, True]]


def test_settings_change_the_arrays_own_defaults(pairs):
    layout = qcacmm.generate(rows=4, columns=3, readout="willshaw", pitch=1)
    qcacmm.write_layout(layout, "small.qca")
    for source in layout, "small.qca", qcacmm.Circuit(layout):
        assert qcacmm.recall(pairs, cues="1100", layout=source, tolerance=0.002)[0].status == "match"
    assert qcacmm.recall(pairs, cues="1100", layout=layout, permittivity=99)[0].status == "layout fault"


def test_an_array_that_is_sized_to_fit_has_the_pitch_of_its_settings(pairs):
    assert qcacmm.recall(pairs, cues="1100", pitch=1)[0].status == "match"


@pytest.mark.parametrize(
    ("arguments", "keywords", "message"),
    [
        ((["1x0"], ["1"]), {}, "x is '1x0'; use a string of 0 and 1"),
        (([[1, 0.5]], [[1]]), {}, "x has the bit 0.5"),
        (([1, 0], [1, 0]), {}, "one x is of type int"),
        ((["10", "011"], ["1", "1"]), {}, "has 2 bits, not 3"),
        ((X,), {}, "y is of type NoneType"),
        (([], []), {}, "x is empty"),
        ((X, Y[:2]), {}, "give them in pairs"),
        (("pairs.csv", ["1100"]), {}, "cues then go by name"),
        ((X, Y, "1x00"), {}, "cue is '1x00'"),
        ((X, Y, "absent.txt"), {}, "absent.txt: No such file"),
        ((X, Y, 5), {}, "cues is of type int"),
        ((X, Y), {"rule": 3}, "rule is of type int"),
        ((X, Y), {"rule": "largest"}, "use one of willshaw"),
        ((X, Y), {"rule": "threshold"}, "needs --threshold"),
        ((X, Y), {"rule": "lmax", "threshold": 2}, "different readouts"),
        ((X, Y), {"rule": Rule("lmax", 1), "lmax": 2}, "leave out readout"),
        ((X, Y), {"lmax": 1.5}, "a whole number"),
        ((X, Y), {"layout": 7}, "layout is of type int"),
        ((X, Y), {"layout": wire()}, "no qcacmm description"),
        ((X, Y), {"hold": 2}, "no argument or setting 'hold'"),
        ((X, Y), {"seed": 2}, "no use for a seed"),
    ],
)
def test_a_wrong_argument_is_named(arguments, keywords, message):
    with pytest.raises(qcacmm.QcacmmError, match=message):
        qcacmm.recall(*arguments, **keywords)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [({"noise": "0.1"}, "of type str"), ({"erase": 2}, "probabilities"), ({"erase": 1, "trials": 0}, "1 or more")],
)
def test_wrong_levels_or_trials_are_named(keywords, message):
    with pytest.raises(qcacmm.QcacmmError, match=message):
        qcacmm.recall_accuracy(X, Y, **keywords)


def test_a_seed_that_has_no_effect_is_pointed_out(cli, tmp_path):
    (tmp_path / "pairs.csv").write_text("x,y\n10,01\n")
    assert "nothing here is random" in cli("recall pairs.csv --seed 2").stderr
    assert "nothing here is random" not in cli("recall pairs.csv --seed 2 --erase 0.5 --trials 1").stderr
