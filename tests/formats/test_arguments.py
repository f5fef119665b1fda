import pytest
from circuits import majority, wire

import qcacmm
from qcacmm import BistableOptions, Circuit, QcacmmError, VectorTable

VECTORS = VectorTable(("a",), [[0], [1]])


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = tmp_path / "t.csv"
    path.write_text("a,y\n0,0\n1,1\n")
    return path


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (qcacmm.write_layout, ("t.csv", wire()), "layout is of type str"),
        (qcacmm.write_layout, (wire(), None), "path is of type NoneType"),
        (qcacmm.write_memory, ("t.csv", wire()), "path is of type Layout"),
        (qcacmm.read_layout, (wire(),), "path is of type Layout"),
        (qcacmm.read_traces, (3,), "path is of type int"),
        (qcacmm.read_vectors, (wire(), "t.csv"), "path is of type Layout"),
        (qcacmm.read_vectors, ("t.csv", "w.qca"), "layout is of type str"),
        (qcacmm.write_vectors, (wire(), VECTORS, "t.csv"), "table is of type Layout"),
        (qcacmm.write_vectors, (VECTORS, "t.csv", wire()), "layout is of type str"),
        (qcacmm.read_truth_table, (wire(), "t.csv"), "path is of type Layout"),
        (qcacmm.read_truth_table, ("t.csv", "w.qca"), "give a Layout, a Circuit or Traces"),
        (qcacmm.read_options, ("t.csv", BistableOptions), r"such as BistableOptions\(\)"),
        (qcacmm.write_options, ("t.csv", BistableOptions()), "options is of type str"),
        (qcacmm.write_traces, ("t.csv", None), "traces is of type str"),
        (qcacmm.read_steps, (wire(), "t.csv"), "traces is of type str"),
    ],
)
def test_a_wrong_type_is_named_and_nothing_is_written(table, function, arguments, cause):
    with pytest.raises(QcacmmError, match=cause):
        function(*arguments)
    assert list(table.parent.iterdir()) == [table]
    assert table.read_text() == "a,y\n0,0\n1,1\n"


def test_vectors_for_another_layout_are_refused():
    with pytest.raises(QcacmmError, match="the vectors drive 'd', but the inputs are a, b, c"):
        qcacmm.write_vectors(VectorTable(("d",), [[0]]), majority(), "v.vt")


@pytest.mark.parametrize("samples", [0, "many"])
def test_a_senseless_number_of_samples_is_refused(samples):
    with pytest.raises(QcacmmError, match="samples is"):
        qcacmm.write_vectors(VECTORS, wire(), "v.vt", samples=samples)


def test_a_circuit_stands_for_its_layout(table):
    circuit = Circuit(wire())
    qcacmm.write_layout(circuit, "w.qca")
    qcacmm.write_vectors(VECTORS, circuit, "v.vt")
    assert qcacmm.read_layout("w.qca").pins == circuit.layout.pins
    assert qcacmm.read_vectors("v.vt", circuit).bits.tolist() == [[0], [1]]
    assert qcacmm.read_truth_table(table, circuit).output_names == ("y",)
