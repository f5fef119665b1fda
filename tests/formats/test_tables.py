import contextlib
from dataclasses import replace

import numpy as np
import pytest
from circuits import drawn, majority
from hypothesis import given
from hypothesis import strategies as st

import qcacmm
from qcacmm.formats.options import read_engine
from qcacmm.formats.patterns import read_cues, read_pairs
from qcacmm.model.layout import Bus, Function
from qcacmm.model.signals import spell

LAYOUT = replace(majority(), buses=(Bus("word", Function.INPUT, (2, 1, 0)),))


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "file").write_bytes(text.encode())
        return tmp_path / "file"

    return write


def rows(*arrays):
    return [spell(row) for row in np.hstack(arrays)]


@pytest.mark.parametrize(
    "text",
    [
        "a,b,c,y\n1,0,0,0\n0,1,1,x\n",
        "\ufeffMajority of a b c\r\n\r\n;;;\r\nA;B;C;Y;\r\n1,0;0,0;0,0;0,0;\r\n;;;\r\n0;1;1;;\r\n",
        'sep=\t\n"y"\t"c"\t"b"\t"a"\nFALSE\tFALSE\tFALSE\tTRUE\n-\tTRUE\tTRUE\tFALSE',
        "```\na,b,c,y,Remarks\n-,-,-,-,\n1,0,0,0,checked\n0,1,1,x,\n```\n",
        "a  b  c  y\n# a comment\n1  0  0  0\n0  1  1  ?\n",
        "| a | b | c | y |\n|---|---|---|---|\n| 1 | 0 | 0 | 0 |\n| 0 | 1 | 1 | X |\n",
        ",word,y,notes\n0,1,0,first\n1,6,x,\n",
        "word,y\n0x1,0\n0b110,x\n",
        "word,y\n'001,0\n110,x\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(file, text):
    table = qcacmm.read_truth_table(file(text), LAYOUT)
    assert (rows(table.inputs, table.outputs), table.sequence) == (["1000", "011?"], False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c,y\n0,0,2,0\n", ":2: c is '2'"),
        ("a,b,c,y\n0,0,,0\n", ":2: c is ''"),
        ("a,b,y\n0,0,0\n", ":1: the input 'c' has no column"),
        ("a,b,c,y,z\n0,0,0,0,0\n", ":1: column 'z' is no pin"),
        ("a,b,c,y\n0,0,0,0,1\n", ":2: this row has 5 values"),
        ("a,b,c,y\n0,0,0,x\n", ":1: the table expects nothing"),
        ("a,b,c,y\n#N/A,0,0,0\n0,0,0,0\n", ":2: a is '#N/A'"),
        ("a,b,c,y\n", ":1: the table has no rows"),
        ("word,y\n8,0\n", r":2: word is '8'; use a number below 2\^3"),
        ("word,y\n101,0\n10,0\n", ":3: .*leading zeros"),
        ("word,a,y\n1,0,0\n", ":2: two columns disagree"),
        ("p,q\n0,0\n", ":1: no header row"),
    ],
)
def test_a_bad_table_is_refused_with_its_line(file, text, message):
    with pytest.raises(qcacmm.QcacmmError, match=message):
        qcacmm.read_truth_table(file(text), LAYOUT)


@pytest.mark.parametrize("text", ["cycle,word,y\n0,1,0\n1,2,1\n", "word,y\n1,0\n1,1\n"])
def test_a_cycle_column_or_a_repeated_vector_makes_a_sequence(file, text):
    assert qcacmm.read_truth_table(file(text), LAYOUT).sequence


def test_a_header_may_repeat_a_label_as_the_layout_does(file):
    table = qcacmm.read_truth_table(file("a,a,y\n0,1,1\n"), drawn(">a 0 0y 0 >a"))
    assert (table.input_names, rows(table.inputs)) == (("a", "a_2"), ["01"])


@given(st.lists(st.lists(st.integers(0, 1), min_size=2, max_size=2), min_size=1), st.permutations("abc"))
def test_vectors_survive_writing_and_reading_with_an_inactive_input(tmp_path, bits, order):
    qcacmm.write_vectors(qcacmm.VectorTable(tuple(order[:2]), bits), LAYOUT, tmp_path / "v", stamp=True)
    table = qcacmm.read_vectors(tmp_path / "v", LAYOUT)
    assert set(table.names) == set(order[:2])
    assert table.bits[:, [table.names.index(name) for name in order[:2]]].tolist() == bits


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("%%VECTOR TABLE%%\n111\n01\n", ":3: this row has 2 bits, but the layout has 3 inputs"),
        ("%%VECTOR TABLE%%\n111\n# c\n0x1\n", ":4: 'x' is not a bit"),
        ("%%VECTOR TABLE%%\n111\n", ":2: the table has no vectors"),
        ("111\n000\n", ":1: start the file with"),
        ("a,b,c\n0,x,1\n", ":2: b is 'x'"),
    ],
)
def test_a_bad_stimulus_is_refused_with_its_line(file, text, message):
    with pytest.raises(qcacmm.QcacmmError, match=message):
        qcacmm.read_vectors(file(text), LAYOUT)


def test_an_option_file_gives_its_keys_and_leaves_the_rest_at_their_defaults(file):
    text = (
        "[BISTABLE_OPTIONS]\nnumber_of_samples= -1\nepsilonR= 11,5\nclock_low=4,0e-023\nrandomize_cells=0\ndelay = 0\n"
    )
    options = qcacmm.read_options(file(text + "[#BISTABLE_OPTIONS]"), qcacmm.ReplayOptions())
    assert options == qcacmm.ReplayOptions(permittivity=11.5, clock_low_j=4e-23, randomize=False)


@pytest.mark.parametrize("line", ["radius_of_effect=-3", "epsilonR=wet", "number_of_samples=12,800", "clock_low=nan"])
def test_a_senseless_option_is_refused_with_its_line(file, line):
    with pytest.raises(qcacmm.QcacmmError, match="file:2: "):
        qcacmm.read_options(file(f"[BISTABLE_OPTIONS]\n{line}\n[#BISTABLE_OPTIONS]\n"), qcacmm.BistableOptions())


@given(st.floats(1, 100), st.integers(1, 10**6), st.booleans())
def test_options_survive_writing_and_reading(tmp_path, value, count, flag):
    for options in (
        qcacmm.BistableOptions(radius_nm=value, samples=count, lag2_deg=value / 2),
        qcacmm.ReplayOptions(samples_per_cycle=count + 8, seed=count, randomize=flag),
        qcacmm.CoherenceOptions(temperature_k=value, duration_s=value * 1e-12, qcadesigner_thermal=flag),
    ):
        qcacmm.write_options(options, tmp_path / "o")
        assert (read_engine(tmp_path / "o"), qcacmm.read_options(tmp_path / "o", type(options)())) == (
            options.engine,
            options,
        )


def test_pairs_and_cues_are_read_as_people_write_them(file):
    assert rows(*read_pairs(file('Pairs\n\nname;X;Y\nfirst;01 10;="01"\nsecond;0b0011;\'10\n'))) == ["011001", "001110"]
    for text in "011\n\n100\n", "My cues\n011\n100", "name,Cue\np,011\nq,100\n":
        assert rows(read_cues(file(text), 3)) == ["011", "100"]


@pytest.mark.parametrize(
    ("row", "cause"), [("11,10", "leading zeros"), ("1.01E+3,10", "made a number"), ("10a1,10", "0 and 1")]
)
def test_damaged_bit_strings_get_a_message_that_names_the_cause(file, row, cause):
    with pytest.raises(qcacmm.QcacmmError, match=f":3: .*{cause}"):
        read_pairs(file(f"x,y\n1001,10\n{row}\n"))


PIECES = "a b c y x word cue , ; \t \n \n \n 0 1 1 0x 0b - \" ' = . e9 # %%VECTOR TABLE%% epsilonR".split(" ")  # noqa: SIM905
STARTS = "", "a,b,c,y\n", "word;y\n", "x,y\n", "%%VECTOR TABLE%%\n", "[BISTABLE_OPTIONS]\nepsilonR="


@given(st.sampled_from(STARTS), st.lists(st.sampled_from([*PIECES, "\n[#BISTABLE_OPTIONS]"]), max_size=25))
def test_no_text_crashes_a_reader(file, start, pieces):
    path = file(start + "".join(pieces))
    for read in (
        lambda: qcacmm.read_truth_table(path, LAYOUT).inputs,
        lambda: qcacmm.read_vectors(path, LAYOUT).bits,
        lambda: read_pairs(path)[0],
        lambda: read_cues(path, 2),
        lambda: [qcacmm.read_options(path, qcacmm.BistableOptions()).permittivity > 0],
    ):
        with contextlib.suppress(qcacmm.QcacmmError):
            assert np.isin(read(), (-1, 0, 1)).all()
