import ctypes
import platform
from dataclasses import replace

import numpy as np
import pytest
from circuits import (
    bits_of,
    classic,
    cosine_clocks,
    drawn,
    edited,
    kink_matrix,
    majority,
    scattered_wires,
    start_state,
    two_wires,
    wire,
)
from hypothesis import given, settings
from hypothesis import strategies as st

import qcacmm
from qcacmm import BistableOptions, ReplayOptions, VectorTable, limits
from qcacmm.engines import clocking, replay
from qcacmm.engines.coupling import couple
from qcacmm.engines.packing import strips
from qcacmm.engines.packing.building import pack
from qcacmm.engines.pass_order import LAG, first_order
from qcacmm.model.layout import Bus, Function, Layout, make_cells


@settings(max_examples=20)
@given(st.integers(0, 2**32 - 1), st.floats(15, 150))
def test_couplings_follow_the_definition_for_scattered_cells(seed, radius):
    random, options = np.random.default_rng(seed), BistableOptions(radius_nm=radius)
    cells = make_cells(*random.uniform(-150, 150, (2, 40)))
    cells["layer"], cells["dot_count"] = np.sort(random.integers(3, size=40)), random.choice([0, 3, 4, 4], 40)
    cells["x_nm"][0] -= 4e10
    layout = Layout(cells, ("a", "b", "c"))
    network, found = couple(layout, options), np.zeros((40, 40))
    found[np.repeat(np.arange(40), np.diff(network.starts)), network.neighbours] = network.energies_j
    assert np.allclose(found, kink_matrix(layout, options), rtol=1e-6, atol=1e-32)


def run(layout, vectors, options, threads):
    return qcacmm.Simulator(layout, options=options, threads=threads).run(vectors)


def test_the_radius_is_strict():
    assert [len(couple(drawn("0 . . 0"), BistableOptions(radius_nm=r)).neighbours) for r in (60, 60.001)] == [0, 2]


@pytest.mark.parametrize("size", [1, 4])
def test_every_cell_is_at_its_fixed_point_in_both_kinds_of_block(size):
    layout, options = classic(rows=size, columns=size), BistableOptions(samples_per_cycle=64)
    assert pack(layout, layout.inputs, options).blocks.aligned.any() == (size == 4)
    traces = qcacmm.simulate(layout, options=options, probes=[layout.site(cell) for cell in range(len(layout.cells))])
    state, (free, _) = traces.values[len(layout.pins) :].astype(float), start_state(layout)
    x = kink_matrix(layout, options) @ state / (2 * traces.clocks_j[layout.cells["zone"]])
    residuals = abs(x / np.sqrt(1 + x * x) - state)[free].max(axis=0)
    assert traces.unconverged == 0 and np.median(residuals) < 1.5e-3 and residuals.max() < 0.01


def test_results_depend_neither_on_threads_nor_on_chunks(monkeypatch):
    layout, options = classic(rows=10, columns=10, readout="willshaw"), BistableOptions(samples_per_cycle=200)
    assert len(pack(layout, layout.inputs, options).blocks.strips) > 4
    alone = run(layout, None, options, threads=1).values
    monkeypatch.setattr(clocking, "_CHUNK_UPDATES", 1)
    assert np.array_equal(run(layout, None, options, threads=2).values, alone)


def test_threads_that_take_each_others_strips_change_no_result(monkeypatch):
    monkeypatch.setattr(strips, "_STRIP_BLOCKS", 8)
    layout, options = scattered_wires(5, 12, 12), BistableOptions(samples_per_cycle=200)
    table = VectorTable(layout.input_names, np.random.default_rng(1).integers(2, size=(6, len(layout.inputs))))
    assert len(pack(layout, layout.inputs, options).blocks.strips) > 8
    alone = run(layout, table, options, threads=1).values
    assert np.array_equal(run(layout, table, options, threads=2).values, alone)
    monkeypatch.setattr(clocking, "_CHUNK_UPDATES", 100_000)
    assert np.array_equal(run(layout, table, options, threads=3).values, alone)


@settings(max_examples=12)
@given(st.integers(0, 2**32 - 1), st.integers(8, 30), st.floats(30, 200), st.booleans())
def test_a_strip_acts_only_on_the_two_beside_it(seed, rows, radius, regular):
    layout = classic(rows=rows, columns=120 // rows) if regular else scattered_wires(seed, rows, 120 // rows)
    options = BistableOptions(radius_nm=radius)
    packing, network = pack(layout, layout.inputs, options), couple(layout, options)
    blocks, (free, _) = packing.blocks, start_state(layout)
    strip = np.full(len(free), np.nan)
    strip[free] = blocks.strips.searchsorted(np.argsort(blocks.offsets)[packing.slots[free] // 16 - 1], side="right")
    assert np.nanmax(abs(strip.repeat(np.diff(network.starts)) - strip[network.neighbours])) <= 1
    assert len(blocks.strips) % 2 == 1 and blocks.strips[-1] == len(blocks.zones)


def test_interpolated_samples_are_close_to_solved_ones():
    fast, exact = (qcacmm.simulate(majority(), options=BistableOptions(tolerance=t)).values for t in (1e-3, 1e-6))
    assert abs(fast - exact).max() > 0 and (abs(fast - exact)[-1] < 0.01).mean() > 0.99


def test_samples_that_do_not_converge_are_reported():
    traces = qcacmm.simulate(qcacmm.generate(columns=4), options=BistableOptions(max_iterations=1, tolerance=1e-6))
    assert traces.unconverged > 0 and (traces.bits[~traces.settled] == -1).all() and not traces.settled.all()


def test_an_exhaustive_run_counts_twice_with_buses_first():
    plain = qcacmm.simulate(majority())
    assert [bits_of(plain, name) for name in "ac"] == ["00001111" * 2, "01" * 8]
    assert bits_of(plain, "y")[1:] == ("00010111" * 2)[:-1]
    assert plain.values[2, 799:802].tolist() == [-1, -1, 1]
    bused = qcacmm.simulate(replace(majority(), buses=(Bus("w", Function.INPUT, (2, 0)),)))
    assert [bits_of(bused, name)[:8] for name in "cab"] == ["00001111", "00110011", "01010101"]


def test_an_inactive_input_is_an_ordinary_cell():
    traces = qcacmm.simulate(
        edited(wire(), 2, function=Function.INPUT, label="b"), VectorTable(("a",), [[0], [1], [1], [0]])
    )
    assert (bits_of(traces, "b"), bits_of(traces, "y")[1:]) == ("0110", "011")


def test_many_inputs_get_enough_samples_and_too_few_are_refused():
    layout = drawn("\n.\n.\n.\n".join(f">i{n} 0 0o{n}" for n in range(8)))
    assert qcacmm.simulate(layout, waveforms=False).samples == 400 * 512
    with pytest.raises(qcacmm.QcacmmError, match="too few for 512 clock cycles"):
        qcacmm.simulate(layout, options=BistableOptions(samples=1000))


@pytest.mark.parametrize("limit", ["NEIGHBOURS", "COUPLINGS", "EXHAUSTIVE_INPUTS", "TRACE_VALUES"])
def test_a_job_past_a_limit_is_refused(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 2)
    with pytest.raises(qcacmm.QcacmmError, match="the limit"):
        qcacmm.simulate(majority())


def test_dots_in_one_place_are_refused():
    with pytest.raises(qcacmm.QcacmmError, match="a dot in the same place"):
        qcacmm.simulate(edited(wire(), 2, dots_nm=wire().cells["dots_nm"][1]))


@pytest.mark.parametrize("kind", [BistableOptions, ReplayOptions, qcacmm.CoherenceOptions])
@pytest.mark.parametrize("picture", [".", ">a", "+", "0y"])
def test_layouts_with_next_to_nothing_in_them_run(kind, picture):
    traces = qcacmm.simulate(drawn(picture), options=kind())
    assert len(traces.values) == (picture in (">a", "0y")) and np.isfinite(traces.values).all()


def glibc_numbers(seed):
    numbers = first_order(wire(), seed).random[:LAG].tolist()
    while True:
        numbers.append((numbers[-31] + numbers[-3]) % 2**32)
        yield numbers[-1] >> 1


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it compares with glibc itself")
@pytest.mark.parametrize("seed", [0, 1, 12345, 2**31 + 7, 2**32 - 1])
def test_the_random_numbers_are_glibcs(seed):
    library, numbers = ctypes.CDLL(None), glibc_numbers(seed)
    library.srand(ctypes.c_uint(seed))
    assert [library.rand() for _ in range(100)] == [next(numbers) for _ in range(100)]


@pytest.mark.parametrize(
    ("layout", "samples", "randomize", "threads"),
    [(majority("+"), 600, True, 1), (majority("+"), 600, False, 2), (scattered_wires(1, 4, 3), 90, True, 2)],
)
def test_the_replay_is_a_plain_shuffled_pass_with_a_last_cell_test(layout, samples, randomize, threads, monkeypatch):
    monkeypatch.setattr(replay, "_QUEUED_CELLS", 1000)
    options, pace = ReplayOptions(samples=samples, seed=7, randomize=randomize), samples // 3
    table = VectorTable(layout.input_names, np.resize([0, 1, 0, 0, 1], (3, len(layout.inputs))))
    energies, (free, state), numbers = kink_matrix(layout, options), start_state(layout), glibc_numbers(7)
    order, expected = list(range(len(state)))[::-1], []
    for sample in range(samples):
        for _ in range((randomize + (sample == 0)) * len(order)):
            a, b = next(numbers) % len(order), next(numbers) % len(order)
            order[a], order[b] = order[b], order[a]
        state[layout.inputs], change = 2 * table.bits[sample // pace] - 1, 1
        clocks = cosine_clocks(options, sample / pace)[layout.cells["zone"]]
        while change > 1e-3:
            for cell in filter(free.__getitem__, order):
                x = energies[cell] @ state / (2 * clocks[cell])
                change, state[cell] = abs(x / np.hypot(1, x) - state[cell]), x / np.hypot(1, x)
        expected.append(state[layout.outputs])
    found = run(layout, table, options, threads=threads).values[len(layout.inputs) :]
    assert np.allclose(found.T, expected, atol=1e-6) and abs(found).max() > 0.9


def test_a_probe_records_any_cell():
    traces = qcacmm.simulate(two_wires(), probes=[qcacmm.Site(161, 179, 0)])
    assert bits_of(traces, "cell(160,180,0)") == bits_of(traces, "b")
