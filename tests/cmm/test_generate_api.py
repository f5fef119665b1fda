from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from circuits import wire

import qcacmm
from qcacmm import QcacmmError, Readout, TileSet
from qcacmm.cmm.spec import find_design


@pytest.mark.parametrize(
    ("flags", "keywords"),
    [
        ("--rows 1", {}),
        ("--neurons 2", {"neurons": 2}),
        ("--rows 2 --pitch 1", {"rows": np.int64(2), "pitch": 1}),
        ("--rows 2 --cols 3 --threshold 2", {"rows": 2, "cols": 3, "readout": Readout.named("threshold", 2)}),
        ("--cols 2 --readout Willshaw --clear", {"columns": 2, "readout": "Willshaw", "clear": True}),
        ("--rows 2 --skew stimulus --pitch 2.5", {"rows": 2, "skew": "stimulus", "pitch_nm": 2.5}),
        ("--neurons 2 --vertical", {"neurons": 2, "vertical": True}),
        ("--neurons 2 --clear", {"neurons": 2, "clear": True}),
    ],
)
def test_the_api_writes_what_the_command_writes(cli, flags, keywords):
    cli(f"generate {flags} -o command.qca")
    files = qcacmm.write_memory(qcacmm.generate(**keywords))
    for path in files.layout_path, files.vectors_path, files.options_path:
        assert path.read_bytes() == path.with_stem("command").read_bytes()


def test_a_threshold_implies_its_readout():
    assert find_design(qcacmm.generate(rows=2, threshold=2)).spec.readout == Readout.named("threshold", 2)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"rows": "2"}, "rows is of type str"),
        ({"neurons": 2.5}, "neurons is of type float"),
        ({"cols": True}, "cols is True"),
        ({"clear": "no"}, "clear is of type str"),
        ({"pitch": "1"}, "pitch is of type str"),
        ({"skew": None}, "skew is of type NoneType"),
        ({"skew": "wire"}, "one of chip, stimulus"),
        ({"readout": 2}, "readout is of type int"),
        ({"readout": "lmax"}, "one of serial, willshaw, threshold"),
        ({"readout": "threshold"}, "needs a threshold"),
        ({"threshold": 0}, "threshold from 1 to 1"),
        ({"tiles": "classic"}, "give a TileSet"),
        ({"neurons": 2, "rows": 2}, "not both"),
        ({"columns": 2, "cols": 2}, "not both"),
        ({"pitch": 2, "pitch_nm": 2}, "not both"),
        ({"rows": 2, "vertical": True}, "give the size as neurons"),
        ({"readout": Readout.named("serial"), "threshold": 1}, "disagree"),
    ],
)
def test_a_wrong_or_idle_argument_is_refused(keywords, cause):
    with pytest.raises(QcacmmError, match=cause):
        qcacmm.generate(**keywords)


def test_a_memory_replaces_no_other_file_unless_forced(tmp_path):
    path = tmp_path / "m.qca"
    path.with_suffix(".vt").write_text("mine")
    with pytest.raises(QcacmmError, match="did not write it"):
        qcacmm.write_memory(qcacmm.generate(), path)
    assert not path.exists()
    files = qcacmm.write_memory(qcacmm.generate(), path, force=True)
    assert files.vectors_path.read_text().startswith("%%VECTOR TABLE%%")


def test_only_a_memory_is_written_as_one(tmp_path):
    with pytest.raises(QcacmmError, match="use write_layout"):
        qcacmm.write_memory(wire(), tmp_path / "w.qca")
    with pytest.raises(QcacmmError, match="needs a name"):
        qcacmm.write_memory(qcacmm.generate(), Path(tmp_path, "m.vt"))


def test_a_memory_is_built_from_the_tiles_that_are_given():
    classic = {tile.name: tile for tile in TileSet.named("classic").tiles}
    gate = classic["OR"]
    unbiased = replace(gate, name="BARE", spots=tuple(spot for spot in gate.spots if spot.role not in "+-"))
    tiles = TileSet("mine", (unbiased, classic["WC"], classic["SPINE_SC"]))
    layout = qcacmm.generate(tiles=tiles)
    assert find_design(layout).timing.tile == "own:BARE"
    # The expected bits do not follow the tile.
    assert not qcacmm.verify(layout, options=qcacmm.BistableOptions(samples_per_cycle=32)).passed
    with pytest.raises(QcacmmError, match="'mine' has no or tile with a clear"):
        qcacmm.generate(tiles=tiles, clear=True)
    with pytest.raises(QcacmmError, match="'mine' has no spine"):
        qcacmm.generate(tiles=tiles, readout="willshaw", clear=True)


@pytest.mark.parametrize(
    ("readout", "cycles", "bits"),
    [
        (Readout.named("serial"), 2, [[1, 1, 0], [1, 0, 0]]),
        (Readout.named("willshaw"), 1, [[1, 0, 0], [1, 1, 1]]),
        (Readout.named("threshold", 1), 1, [[1, 1, 0], [0, 0, 0]]),
        (Readout.named("threshold", 2), 1, [[1, 0, 0], [0, 0, 0]]),
    ],
)
def test_each_readout_answers_a_cue_and_an_idle_cycle(readout, cycles, bits):
    cues = np.array([[1, 1], [0, 0]], bool)
    matrices = np.array([[[1, 1, 0], [1, 0, 0]]] * 2, bool)
    assert readout.answers(cues, matrices).bits.tolist() == bits
    assert readout.cue_cycles(rows=2) == cycles
