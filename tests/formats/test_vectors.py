import numpy as np
import pytest
from circuits import wire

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
