"""`verify` against formulas and Verilog, and the proofs that go beyond its vectors."""

import json
from dataclasses import replace

import numpy as np
import pytest
from circuits import ROOT, VARIED, classic, drawn, majority, moved, saved, table, wire
from specifications import needs_yosys

import qcacmm
from qcacmm import QcacmmError
from qcacmm.analysis.zones import ZoneGraph
from qcacmm.cmm import schedule, streams
from qcacmm.cmm.promises import MemoryPromises
from qcacmm.model.gates import FALSE, TRUE, Gates
from qcacmm.netlist import extraction, recovery, satisfying
from qcacmm.netlist.netlist import Node
from qcacmm.verification import replays
from qcacmm.verification.memories import MemoryExaminer

LOOP = ROOT / "examples" / "loop.qca"
TOGGLE = "y' = y ^ a"


def chain(count):
    """The AND of a0, a1, ..., a gate a cycle. So it needs a hold of `count` - 1."""
    tops = [f". . >a{pin} . . . . . ." for pin in range(1, count)]
    rows = [
        ". " + " ".join(tops),
        *[". " + ". . 0 . . . . . . " * (count - 1)] * 2,
        ">a0 " + "0 0 1 1 1 2 2 3 3 " * (count - 1) + "3y",
        ". " + ". . - . . . . . . " * (count - 1),
    ]
    return drawn("\n".join(rows))


def check(layout, expect, **keywords):
    return qcacmm.verify(layout, expect, engine="bistable", **keywords)


def test_a_formula_passes_with_a_proof_and_a_wrong_one_fails(cli):
    saved(majority(), "m.qca")
    assert cli("verify m.qca --expect 'y = maj(a, b, c)'").output.splitlines()[0].endswith("; proved")
    result = json.loads(cli("verify m.qca --expect 'a & b | c' --json --engine bistable", 1).stdout)["results"][0]
    assert result["evidence"] == "tested"
    assert {each["inputs"] for each in result["mismatches"]} == {"a=0 b=0 c=1"}


def test_a_table_that_is_run_whole_is_tested(cli):
    printed = cli(f"verify {ROOT / 'examples' / 'majority.qca'} --engine bistable").output
    assert printed.splitlines()[0].endswith("; tested")
    assert "proved" not in printed


def test_a_wide_circuit_is_proved_on_a_sample_of_its_vectors():
    report = check(chain(24), "y = a == 0xffffff", hold=23)
    assert report.evidence == "proved"
    assert report.method.vectors < 300


@pytest.mark.parametrize("formula", ["y = (a == 0xffffff) | (a == 0x5a3c96)", "y = (a == 0xffffff) & (a != 0xffffff)"])
def test_one_wrong_vector_in_2_to_the_24_is_found_and_run(formula):
    report = check(chain(24), formula, hold=23)
    assert report.status == "fail"
    wrong = report.mismatches[0]
    vector = dict(word.split("=") for word in wrong.inputs.split())
    number = sum(int(vector[f"a{place}"]) << place for place in range(24))
    assert number == (0x5A3C96 if "5a" in formula else 0xFFFFFF)
    assert report.traces.bits[report.traces.rows["y"], wrong.cycle] != wrong.expected


def test_a_table_with_too_many_vectors_is_proved_too(monkeypatch):
    monkeypatch.setattr("qcacmm.verification.stimuli._MOST_VECTORS", 8)
    monkeypatch.setattr("qcacmm.verification.stimuli._MOST_EXPANDED_ROWS", 8)
    monkeypatch.setattr("qcacmm.verification.stimuli._LONGEST_REPEATED_SHUFFLE", 8)
    names = [f"a{pin}" for pin in range(12)]
    rows = [f"{'x' * place}0{'x' * (11 - place)}0" for place in range(12)]
    assert check(chain(12), table(names, "y", " ".join(rows)), hold=11).evidence == "proved"
    assert check(chain(12), table(names, "y", f"{'x' * 12}0"), hold=11).status == "fail"


def test_too_short_a_hold_fails_even_where_no_sampled_vector_shows_it():
    report = check(chain(16), "y = a == 0xffff")
    assert report.status == "fail"
    assert (report.needed_hold, "passes with --hold 15" in " ".join(report.remarks)) == (15, True)
    assert check(chain(16), "# hold=15\ny = a == 0xffff").evidence == "proved"


def test_a_counterexample_that_the_cells_do_not_bear_out_fails_nothing(monkeypatch):
    """The lie is in a row that only one vector in 2^16 reaches."""

    def lie(layout, options):
        netlist = extraction.extract(layout, options)
        last = [signal for signal in netlist.needed if len(netlist.sources(signal)) == 2][-1]
        return netlist.with_nodes({last: Node(netlist.nodes[last].taps, (0, 0, 0, 0))})

    monkeypatch.setattr(recovery, "extract", lie)
    monkeypatch.setattr(recovery, "find_surprises", lambda *_: [])
    report = check(chain(16), "y = a == 0xffff", hold=15)
    assert (report.status, report.evidence) == ("pass", "tested")
    assert report.proof.reason


def test_a_solver_that_gives_up_proves_nothing(monkeypatch):
    monkeypatch.setattr(satisfying, "_MOST_CALLS", 0)
    report = check(chain(10), "y = a * 3 > 3066", hold=9)
    assert (report.evidence, report.proof.reason) == ("tested", "the SAT solver gave up")


def test_other_engines_only_test():
    report = qcacmm.verify(wire(), "y = a", engine="qcadesigner", samples_per_cycle=200)
    assert (report.status, report.evidence) == ("pass", "tested")


def test_a_large_layout_is_replayed_table_by_table_unless_a_table_disagrees(monkeypatch):
    monkeypatch.setattr(replays, "_MOST_UPDATES", 1000)
    report = qcacmm.verify(majority(), "maj(a, b, c)")
    assert (report.evidence, len(report.runs)) == ("proved", 1)
    assert "agree with every table" in report.remarks[0]
    assert len(qcacmm.verify(majority(), "maj(a, b, c)", seeds=1).runs) == 3
    monkeypatch.setattr(recovery.Recovery, "replay", lambda *_: [[], [1]])
    assert len(qcacmm.verify(majority(), "maj(a, b, c)").runs) == 3


def test_a_next_state_equation_is_proved_and_a_wrong_one_fails():
    assert check(LOOP, "y' = y | a").evidence == "proved"
    for formula in TOGGLE, "y' = a", "y' = y & a":
        assert check(LOOP, formula).status == "fail"


@pytest.mark.parametrize("seed", ["+", "-"])
def test_a_state_that_is_never_overwritten_may_wake_as_either_bit(seed):
    ring = drawn(f"0 0 1 1 1 . .\n0 . . . 2 . .\n0 . . . 2y . {seed}\n. 3 3 3 2 . .")
    report = check(ring, "y' = ~y", latency=0)
    assert (report.evidence, report.latencies) == ("proved", {"y": 0})
    assert check(ring, "y' = y", latency=0).status == "fail"


@needs_yosys
def test_an_output_that_is_a_dont_care_in_every_sampled_vector_is_still_proved(tmp_path):
    layout = chain(16).add_cell((100, 180, 0), function="output", label="copy")
    module = "module m(input [15:0] a, output y, copy); assign y = a == 16'h1234 ? 1 : 1'bx, copy = a[0]; endmodule"
    (tmp_path / "m.v").write_text(module)
    assert check(layout, tmp_path / "m.v", hold=15).failed_signals == ("y",)


def test_a_sequence_may_answer_as_soon_as_the_netlist_allows(monkeypatch):
    """The zones take the surest path for the shortest, and so can miss one that crosses a gap."""
    layout = wire()
    rows = " ".join(f"{bit}{bit}" for bit in VARIED)
    monkeypatch.setattr(ZoneGraph, "earliest", {"y": 2})
    monkeypatch.setattr(ZoneGraph, "latencies", lambda *_: {"y": range(2, 3)})
    report = check(layout, table("a", "y", rows, sequence=True))
    assert (report.status, report.latencies) == ("pass", {"y": 1})


def test_a_specification_that_could_not_fail_is_refused():
    with pytest.raises(QcacmmError, match="expects nothing"):
        check(wire(), "n[11:0]' = n + 1; y = n[11]")


def test_text_is_a_file_or_a_formula_as_it_looks(cli, tmp_path):
    saved(wire(), "w.qca")
    assert "No such file" in cli("verify w.qca --expect 'table(1).csv'", 2).output
    (tmp_path / "y=a").write_text("a,y\n0,1\n1,0\n")
    cli("verify w.qca --engine bistable --expect y=a", 1)
    cli("verify w.qca --engine bistable --expect 'y = a'")
    assert "is empty" in cli("verify w.qca --expect ''", 2).output
    assert "for tables" in cli("verify w.qca --expect 'y = a' --sequence", 2).output


@needs_yosys
def test_verilog_beside_a_layout_is_found_and_a_table_comes_first(cli, tmp_path):
    saved(chain(3), "and3.qca")
    module = "// hold=2\nmodule and3(input [2:0] a, output y); assign y = {}a; endmodule"
    (tmp_path / "and3.v").write_text(module.format("&"))
    assert "against and3.v" in cli("verify --engine bistable").output
    assert "reads or writes" in cli("verify --junit and3.v --force", 2).output
    (tmp_path / "and3.v").write_text(module.format("|"))
    cli("verify --engine bistable", 1)
    (tmp_path / "and3.csv").write_text("a0,a1,a2,y\n1,1,1,1\n0,1,1,0\n# hold=2\n")
    assert "against and3.csv" in cli("verify --engine bistable").output


@needs_yosys
def test_a_module_with_hidden_state_is_held_to_its_power_up(tmp_path):
    module = "module m(input clk, a, output y); reg n = {}; always @(posedge clk) n <= n & ~a; assign y = ~n; endmodule"
    for start, status in ("1", "pass"), ("0", "fail"):
        (tmp_path / "m.v").write_text(module.format(start))
        assert check(LOOP, tmp_path / "m.v").status == status


def test_traces_sweeps_and_energy_take_a_formula(cli):
    saved(majority(), "m.qca")
    cli("simulate m.qca -o m.sim")
    cli("verify m.qca --traces m.sim --expect 'maj(a, b, c)'")
    cli("verify m.qca --traces m.sim --expect 'a & b'", 1)
    cli("energy m.qca --expect 'a & b'", 1)
    cli("sweep m.qca --single-faults --expect 'maj(a, b, c)' --save-failures bad")
    assert "0 passed" in cli("verify bad --engine bistable", 1).output
    traces = qcacmm.simulate(LOOP, qcacmm.VectorTable(("a",), np.eye(12, dtype=int)[:, [7]]))
    assert qcacmm.verify_traces(traces, "y' = y | a", LOOP).passed
    assert not qcacmm.verify_traces(traces, TOGGLE.replace("^", "&"), LOOP).passed


MEMORIES = [
    {"columns": 2},
    {"rows": 3},
    {"rows": 3, "columns": 2, "clear": True},
    {"rows": 3, "columns": 2, "readout": "willshaw", "skew": "stimulus"},
    {"rows": 2, "columns": 2, "readout": "willshaw", "clear": True},
    {"rows": 4, "columns": 1, "readout": "threshold", "threshold": 3},
]


@pytest.mark.parametrize("memory", MEMORIES, ids=str)
def test_a_memory_is_proved(memory):
    assert check(qcacmm.generate(**memory), None).evidence == "proved"


@pytest.mark.parametrize("memory", MEMORIES, ids=str)
def test_the_memory_as_gates_is_the_boolean_model(memory):
    design = qcacmm.Circuit(qcacmm.generate(**memory | {"skew": "chip"})).design
    testbench = schedule.to_testbench(design, schedule.to_table(design, streams.random_lives(design, 1)[1]))
    delays = dict(zip(testbench.signals, np.append(schedule.memory_delays(design), schedule.z_delays(design))))

    class Scene:
        gates = Gates()

        def pin(self, name, slot):
            return (FALSE, TRUE)[testbench.vectors.bits[slot, testbench.vectors.names.index(name)]]

        def shown(self, name, slot):
            return (FALSE, TRUE)[testbench.expected[testbench.signals.index(name), slot + delays[name]]]

    promises = MemoryPromises(design, Scene())
    for slot in range(5, 40):
        assert [promises(name, slot).value for name in delays] == [Scene().shown(name, slot) for name in delays]


def test_the_proof_finds_a_memorys_fault_that_its_stimulus_misses(monkeypatch):
    """This cell fails only under one pattern of its neighbours, which the random power-ups happen to contain."""
    layout = classic(rows=3, columns=3, readout="willshaw")
    layout = moved(layout, layout.cell_at((280, 540, 2)), 0.43, 3.23)
    monkeypatch.setattr(streams, "random_lives", lambda *_: [])
    circuit = qcacmm.Circuit(layout)
    assert not MemoryExaminer(circuit).examine(qcacmm.Simulator(circuit).record).failures
    assert "M3_1" in check(layout, None).failed_signals


def test_a_table_object_keeps_its_specification():
    checked = qcacmm.Circuit(majority(), expect="maj(a, b, c)").check
    assert check(majority(), None, check=replace(checked, seed=2)).evidence == "proved"
