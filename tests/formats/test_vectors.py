import numpy as np
import pytest
from circuits import drawn, two_wires, wire

import qcacmm


def written(path, vectors, **keywords):
    qcacmm.write_vectors(qcacmm.VectorTable(("a",), np.ones((vectors, 1))), wire(), path, **keywords)
    return path.read_text()


@pytest.mark.parametrize(("vectors", "samples", "stated"), [(4, None, 12800), (100, None, 40000), (100, 6400, 6400)])
def test_a_table_states_its_samples_in_a_comment(tmp_path, vectors, samples, stated):
    text = written(tmp_path / "v.vt", vectors, samples=samples)
    assert text.startswith(f"%%VECTOR TABLE%%\n# Number Of Samples: {stated}\n")
    assert len(qcacmm.read_vectors(tmp_path / "v.vt", wire()).bits) == vectors


def test_a_table_says_when_its_samples_would_crash_qcadesigner(tmp_path):
    assert "crashes" not in written(tmp_path / "v.vt", 4096, samples=128 * 4096)
    assert "crashes" in written(tmp_path / "v.vt", 4097, samples=128 * 4097)


def read(tmp_path, header, layout=None, mask="11"):
    """Return each input's bit in the vector 10."""
    (tmp_path / "v.vt").write_text(f"%%VECTOR TABLE%%\n{header}\n{mask}\n10\n")
    table = qcacmm.read_vectors(tmp_path / "v.vt", layout or two_wires())
    return dict(zip(table.names, table.bits[0].tolist()))


def ours(*names):
    return "\n".join(f"# {line}" for line in ["Columns, from the left:", *names, "Active inputs:"])


@pytest.mark.parametrize(
    "header",
    [
        ours("b", "a"),
        "# ... to Least Significant Bit:\n# b\n# a\n# The following vector is the active input mask.",
        "# My test\n#B\n#A\n# That is all",
        "# b a",
        "# inputs: b, a",
    ],
)
def test_columns_follow_the_names_in_the_header_and_qcadesigner_is_said_not_to(tmp_path, caplog, header):
    assert read(tmp_path, header) == {"a": 0, "b": 1}
    assert "QCADesigner ignores the header, and would drive a, b" in caplog.text


def test_the_active_flags_follow_the_names_too(tmp_path):
    assert read(tmp_path, ours("b", "a"), mask="10") == {"b": 1}


@pytest.mark.parametrize("header", ["", ours("a", "b"), "# b changes after a", "# b"])
def test_any_other_header_leaves_the_columns_in_file_order(tmp_path, caplog, header):
    assert read(tmp_path, header) == {"a": 1, "b": 0}
    assert not caplog.text


def test_repeated_labels_keep_their_order(tmp_path, caplog):
    assert read(tmp_path, ours("a", "a"), drawn(">a 0 0y 0 >a")) == {"a": 1, "a_2": 0}
    assert not caplog.text


def test_a_renamed_pin_is_bound_by_position_with_a_warning(tmp_path, caplog):
    assert read(tmp_path, ours("a", "old")) == {"a": 1, "b": 0}
    assert "its header names a, old, but the inputs are a, b" in caplog.text


def test_a_header_that_both_moves_and_renames_pins_is_refused(tmp_path):
    with pytest.raises(qcacmm.QcacmmError, match=r"v\.vt:1: its header names b, old"):
        read(tmp_path, ours("b", "old"))
