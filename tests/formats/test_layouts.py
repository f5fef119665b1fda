import contextlib
import re

import numpy as np
import pytest
from circuits import assert_same, edited, majority, saved, wire
from hypothesis import given
from hypothesis import strategies as st

import qcacmm
from qcacmm import limits
from qcacmm.formats.files import write_text
from qcacmm.formats.layout_writer import format_layout
from qcacmm.model.layout import Bus, Function, Layout, Note, charges_for, make_cells, name_pins

LABELS = st.text(st.characters(categories=["L", "N", "P", "S"]) | st.just(" "), max_size=8).map(str.strip)


@pytest.fixture
def text():
    layout = edited(majority("-"), 0, label="a,1 = é/2")
    return "".join(format_layout(Layout(layout.cells, layout.layers, (Bus("ab", Function.INPUT, (1, 0)),))))


def read(tmp_path, text):
    (tmp_path / "file").write_bytes(text.encode() if isinstance(text, str) else text)
    return qcacmm.read_layout(tmp_path / "file")


@given(st.integers(0, 2**32 - 1), st.lists(LABELS, min_size=1, max_size=12))
def test_any_layout_survives_writing_and_reading(tmp_path, seed, labels):
    random, count = np.random.default_rng(seed), len(labels)
    cells = make_cells(random.normal(0, 1e3, count), random.normal(0, 1e3, count), random.uniform(1, 30))
    for field, high in ("layer", 4), ("zone", 4), ("function", 4), ("mode", 3), ("dot_count", 5), ("ignore_energy", 2):
        cells[field] = np.sort(random.integers(high, size=count))
    cells["label"], cells["charges_c"] = labels, charges_for(random.uniform(-1, 1, count))
    absent = np.arange(4) >= cells["dot_count"][:, None]
    cells["dots_nm"][absent], cells["charges_c"][absent] = 0, 0
    inputs = tuple(random.permutation((cells["function"] == Function.INPUT).sum()).tolist())
    buses = (Bus(labels[0], Function.INPUT, inputs),) if inputs else ()
    layout = Layout(cells, ("a", labels[0], "", "d", "empty"), buses, (Note(labels[-1], 1.5, -2.0),))
    assert_same(qcacmm.read_layout(saved(layout, tmp_path / "any.qca")), layout)


QUIRKS = {
    "crlf": lambda t: t.replace("\n", "\r\n"),
    "cr": lambda t: t.replace("\n", "\r"),
    "no final newline": str.rstrip,
    "byte order mark": lambda t: "\ufeff" + t,
    "decimal commas": lambda t: re.sub(r"(?m)(=-?\d+)\.", r"\1,", t),
    "three-digit exponents": lambda t: t.replace("e-20", "e-020"),
    "nan in unused fields": lambda t: t.replace("spin=0.000000", "spin=-1.#QNAN0e+000").replace(
        "ial=0.000000", "ial=nan"
    ),
    "indents and padding": lambda t: "".join(f"\t {line} \n\n" for line in t.replace("\nx=", "\nx = ").splitlines()),
    "letter case": lambda t: t.replace("TYPE:QCADCell", "type:qcadcell").replace("QCAD_CELL_", "qcad_cell_"),
    "unknown keys and sections": lambda t: t.replace("number_of", "relax=1\n[NEW]\nx=0\n[#NEW]\n[ODD]\nnumber_of"),
    "unknown layer type": lambda t: t.replace(
        "[TYPE:DESIGN]\n", "[TYPE:DESIGN]\n[TYPE:QCADLayer]\ntype=7\n[#TYPE:QCADLayer]\n"
    ),
}


@pytest.mark.parametrize("quirk", QUIRKS)
def test_a_quirky_file_reads_as_the_clean_one(tmp_path, text, quirk):
    assert QUIRKS[quirk](text) != text
    assert_same(read(tmp_path, QUIRKS[quirk](text)), read(tmp_path, text))


def test_a_layout_knows_of_decimal_commas_and_a_comma_in_a_label_is_none(tmp_path, text):
    for clean in text, legacy_text(majority(), 0):
        assert not read(tmp_path, clean).decimal_commas
        assert read(tmp_path, QUIRKS["decimal commas"](clean)).decimal_commas


def legacy_text(layout, total):
    text = "[VERSION]\nqcadesigner_version=1.400000\n[#VERSION]\n"
    text += f"[DESIGN_PROPERTIES]\ntotal_number_of_cells={total}\n[#DESIGN_PROPERTIES]\n"
    for cell in layout.cells:
        flags = "".join(f"is_{kind.name.lower()}={int(cell['function'] == kind)}\n" for kind in list(Function)[1:])
        text += f"[QCELL]\nx={cell['x_nm']:e}\ny={cell['y_nm']:e}\nclock={cell['zone']}\n{flags}"
        text += f"label={cell['label'] or 'NO NAME'}\nnumber_of_dots=4\n"
        for (x, y), charge in zip(cell["dots_nm"], cell["charges_c"]):
            text += f"[QDOT]\nx={x:e}\ny={y:e}\ncharge={charge:.17e}\n[#QDOT]\n"
        text += "[#QCELL]\n"
    return text


def test_version_1_4_is_read_and_its_truncation_noticed(tmp_path):
    layout = majority("-")
    assert_same(read(tmp_path, legacy_text(layout, len(layout.cells))), layout)
    with pytest.raises(qcacmm.QcacmmError, match=r"file:5: .*truncated"):
        read(tmp_path, legacy_text(layout, 99))


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("cell_options.clock=3", "cell_options.clock=4", "a clock zone from 0 to 3"),
        ("\nx=160.000000", "\nx=inf", "a finite number"),
        ("\ny=95.500000", "\ny=-1.#QNAN0", "a finite number"),
        ("number_of_dots=4", "number_of_dots=3", "number of .*sections"),
        ("QCAD_CELL_OUTPUT", "QCAD_CELL_OUT", "one of QCAD_CELL_NORMAL"),
        ("\n1 0\n", "\n1 2\n", "there are 2 inputs"),
        ("[#TYPE:CELL_DOT]", "[#TYPE:QCADCell]", "out of place"),
    ],
)
def test_a_bad_value_is_refused_with_its_line(tmp_path, text, old, new, cause):
    line = text[: text.index(old) + 1].count("\n") + 1
    with pytest.raises(qcacmm.QcacmmError, match=f"file:{line}: .*{cause}"):
        read(tmp_path, text.replace(old, new, 1))


@pytest.mark.parametrize(
    ("content", "cause"), [(b"", "empty"), (b"\x89PNG\0\1", "binary"), (b"a,b\n0,1\n", "not a QCADesigner")]
)
def test_other_files_are_refused(tmp_path, content, cause):
    with pytest.raises(qcacmm.QcacmmError, match=f"file:1: .*{cause}"):
        read(tmp_path, content)


def test_coincident_cells_are_refused(tmp_path):
    with pytest.raises(qcacmm.QcacmmError, match=r":\d+: this cell coincides with that of line \d+, at x=120"):
        qcacmm.read_layout(saved(edited(wire(), 2, x_nm=120), tmp_path / "file"))


def test_too_many_cells_are_refused(tmp_path, text, monkeypatch):
    monkeypatch.setattr(limits, "CELLS", 16)
    with pytest.raises(qcacmm.QcacmmError, match="the limit is"):
        read(tmp_path, text)


@given(st.floats(0, 1))
def test_every_truncation_is_refused(tmp_path, text, share):
    with pytest.raises(qcacmm.QcacmmError, match=r"file:\d+: "):
        read(tmp_path, text[: int(share * (len(text) - 2))])


@given(st.data())
def test_a_mangled_file_is_read_or_refused_but_never_crashes(tmp_path, text, data):
    lines = text.splitlines()
    junk = (
        st.sampled_from(lines)
        | st.sampled_from(["", "[", "[]", "[#]", "=", "x=1e999", "number_of_dots=-1"])
        | st.text()
    )
    for _ in range(data.draw(st.integers(1, 4))):
        lines[data.draw(st.integers(0, len(lines) - 1))] = data.draw(junk)
    with contextlib.suppress(qcacmm.QcacmmError):
        layout = read(tmp_path, "\n".join(lines))
        assert np.isfinite(layout.cells["dots_nm"]).all() and set(layout.cells["zone"]) <= {0, 1, 2, 3}


@given(st.lists(st.sampled_from(["", "a", "a_2", "in1", "out1"]), max_size=8), st.integers(0, 8))
def test_pins_get_distinct_names_and_first_labels_stay(labels, inputs):
    names = name_pins(labels, inputs)
    assert len(set(names)) == len(labels) and all(names)
    assert all(names[labels.index(label)] == label for label in labels if label)


def test_a_failed_write_leaves_the_old_file_and_no_litter(tmp_path):
    def pieces():
        yield "new"
        raise OSError(28, "No space left on device")

    (tmp_path / "kept").write_text("old")
    with pytest.raises(qcacmm.QcacmmError, match="No space left"):
        write_text(tmp_path / "kept", pieces())
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("kept", "old")]
