from dataclasses import replace

import numpy as np
import pytest
from circuits import classic, edited
from hypothesis import given, settings
from hypothesis import strategies as st

import qcacmm
from qcacmm.cmm import reference, streams
from qcacmm.cmm.generator import build
from qcacmm.cmm.readouts import READOUTS
from qcacmm.cmm.spec import SKEWS, CmmSpec, find_design
from qcacmm.cmm.tile_sets import CLASSIC, STANDARD, TileSet
from qcacmm.verification.comparison import compare
from qcacmm.verification.memories import MemoryExaminer
from qcacmm.workers import open_workers

WHOLE_STYLES = sorted({STANDARD, CLASSIC})
"""Those that must have a tile for every memory."""

FEWEST_SAMPLES = {CLASSIC: 64, "sturdy": 128}
"""A cycle, as docs/styles.md states them."""

KINDS = [
    {"style": style, "rows": rows, "readout": readout, "threshold": threshold, "clear": clear}
    for style in WHOLE_STYLES
    for rows, readout, threshold in [
        (1, "serial", None),
        (4, "serial", None),
        (4, "willshaw", None),
        (4, "threshold", 3),
    ]
    for clear in (False, True)
]


@st.composite
def specs(draw, largest=7):
    rows, readout = draw(st.integers(1, largest)), draw(st.sampled_from(list(READOUTS)))
    return CmmSpec(
        rows=rows,
        columns=draw(st.integers(1, largest)),
        readout=qcacmm.Readout.named(readout, draw(st.integers(1, rows)) if readout == "threshold" else None),
        clear=draw(st.booleans()),
        skew=draw(st.sampled_from(SKEWS)),
        pitch_nm=draw(st.sampled_from([20, 1, 2.5, 33.3])),
    )


@pytest.mark.parametrize("style", WHOLE_STYLES)
@settings(max_examples=40)
@given(specs(), st.integers(0, 1000))
def test_any_array_describes_itself_looks_sound_and_verifies(style, spec, seed):
    layout = build(spec, TileSet.named(style))
    assert find_design(layout).spec == spec
    assert qcacmm.diagnose(layout) == []
    report = qcacmm.verify(layout, seed=seed, confirm=False)
    assert report.passed and report.weakest > 0.8


@pytest.mark.long
@pytest.mark.parametrize("style", WHOLE_STYLES)
@settings(max_examples=20)
@given(specs(largest=4), st.integers(0, 1000))
def test_any_small_array_passes_in_qcadesigners_runs_too(style, spec, seed):
    report = qcacmm.verify(build(spec, TileSet.named(style)), seed=seed)
    assert report.passed and len(report.runs) > 1


@pytest.mark.parametrize("kind", KINDS, ids=str)
@pytest.mark.parametrize("samples", ["fewest", pytest.param(1024, marks=pytest.mark.long)])
def test_every_tile_passes_in_qcadesigners_engine_on_eight_seeds(kind, samples):
    """The stimulus is the basic one, which takes every neuron through its life."""
    if samples == "fewest":
        samples = FEWEST_SAMPLES[kind["style"]]
    circuit = qcacmm.Circuit(qcacmm.generate(columns=2, **kind), engine="qcadesigner", samples_per_cycle=samples)
    testbenches = MemoryExaminer(circuit).basic

    def passes(seed):
        simulator = qcacmm.Simulator(circuit, seed=seed, threads=1)
        return all(compare(each, simulator.record(each.table)).passed for each in testbenches)

    with open_workers() as workers:
        assert list(workers.map(passes, range(1, 9))) == [True] * 8


@pytest.mark.long
@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_tile_passes_the_random_power_ups_too_on_eight_seeds_at_the_pace_that_generate_prints(kind):
    assert qcacmm.verify(qcacmm.generate(columns=2, **kind), engine="qcadesigner", seeds=8).passed


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_tile_passes_in_qcadesigners_run_on_windows(kind):
    layout = qcacmm.generate(columns=2, **kind)
    assert qcacmm.verify(layout, options=qcacmm.WindowsReplayOptions(samples_per_cycle=128)).passed


@pytest.mark.parametrize("kind", KINDS, ids=str)
def test_every_tile_passes_in_the_coherence_engine(kind):
    assert qcacmm.verify(qcacmm.generate(columns=2, **kind), options=qcacmm.CoherenceOptions()).passed


@pytest.mark.parametrize(
    ("size", "inputs", "outputs"),
    [
        ({}, "x_in y_in", "M1 z_out"),
        ({"rows": 2}, "x1_in x2_in y_in", "M1 M2 z1_out z2_out"),
        ({"rows": 2, "readout": "willshaw", "clear": True}, "x1_in x2_in y_in clear_in", "M1 M2 z_out"),
        ({"rows": 2, "columns": 2}, "x1_in x2_in y1_in y2_in", "M1_1 M1_2 M2_1 M2_2 z1_out z2_out"),
    ],
)
def test_pins_have_the_papers_names(size, inputs, outputs):
    layout = qcacmm.generate(**size)
    assert (set(layout.input_names), set(layout.output_names)) == (set(inputs.split()), set(outputs.split()))


@pytest.mark.parametrize(("readout", "sites"), [("willshaw", 42), ("serial", 96)])
def test_tiles_are_dense_and_folded_delays_at_most_double_the_box(readout, sites):
    chip, bare = (qcacmm.measure(classic(rows=8, columns=8, readout=readout, skew=skew)) for skew in SKEWS)
    assert chip.tile_sites <= sites and chip.area_um2 <= 2 * bare.area_um2


@pytest.mark.parametrize(
    "spec",
    [
        {"rows": 0},
        {"readout": "threshold", "threshold": 2},
        {"readout": "serial", "threshold": 1},
        {"pitch_nm": 0},
        {"rows": 999, "columns": 999},
    ],
)
def test_a_senseless_array_is_refused(spec):
    with pytest.raises(qcacmm.QcacmmError):
        qcacmm.generate(**spec)


def test_a_damaged_description_or_a_missing_pin_cannot_be_checked():
    layout = classic()
    (note,) = layout.notes
    for broken, cause in [
        (replace(layout, notes=()), "nothing to check against"),
        (replace(layout, notes=(note, note)), "2 qcacmm descriptions"),
        (replace(layout, notes=(note._replace(text=note.text.replace("/1", "/9")),)), "upgrade"),
        (replace(layout, notes=(note._replace(text=note.text.replace("latency", "l")),)), "lacks 'latency'"),
        (edited(layout, layout.pins["z_out"], label="z"), "the output z_out"),
    ]:
        with pytest.raises(qcacmm.QcacmmError, match=cause):
            qcacmm.verify(broken)


def test_the_examination_takes_every_neuron_through_its_life():
    (stream,) = streams.examinations(find_design(qcacmm.generate(rows=5, columns=4, readout="willshaw")), seed=3)
    before, after = reference.remember(stream)
    x, y, only_row = stream.x[:, :, None], stream.y[:, None], (stream.x.sum(axis=1) == 1)[:, None, None]
    for event in (
        x & ~y & ~before,
        ~x & y & ~before,
        after & ~before,
        ~x & ~y & before,
        x & only_row & ~after,
        x & only_row & before,
    ):
        assert event.any(axis=0).all()
    assert (after[:, 1:] != after[:, :-1]).any(axis=0).all() and (after[..., 1:] != after[..., :-1]).any(axis=0).all()


def test_the_boolean_rules():
    sums, cues = np.array([[2, 1, 0, 2], [0, 0, 0, 0]]), np.array([[1, 1, 0], [0, 0, 0]])
    assert reference.willshaw(sums, cues).astype(int).tolist() == [[1, 0, 0, 1], [1, 1, 1, 1]]
    assert reference.l_max(sums, 1).astype(int).tolist() == [[1, 0, 0, 1], [0, 0, 0, 0]]
    assert reference.at_least(sums, 1).astype(int).tolist() == [[1, 1, 0, 1], [0, 0, 0, 0]]
