"""The commands and the API open a circuit the same way."""

import json
from pathlib import Path

import pytest
from circuits import AND, COPY, majority, saved, wire

import qcacmm
from qcacmm import BistableOptions, Circuit, CoherenceOptions, QcacmmError, ReplayOptions

QUICK = {"engine": "bistable"}


@pytest.fixture
def files(cli):
    saved(wire(), "w.qca")
    Path("w.csv").write_text("a,y\n0,0\n1,1\n")
    return cli


SOURCES = [str, Path, qcacmm.read_layout, Circuit.open]


@pytest.mark.parametrize("source", SOURCES)
def test_the_files_beside_a_layout_apply_to_the_api_as_to_the_command(files, source):
    assert qcacmm.verify(source("w.qca"), **QUICK).passed
    qcacmm.write_options(BistableOptions(permittivity=200), "w.settings")
    (result,) = json.loads(files("verify --engine bistable --json", 1).stdout)["results"]
    report = qcacmm.verify(source("w.qca"), **QUICK)
    assert (report.status, report.failures) == ("fail", result["failures"])
    assert qcacmm.simulate(source("w.qca"), waveforms=False).options.permittivity == 200
    assert qcacmm.verify(source("w.qca"), permittivity=12.9, **QUICK).passed
    assert qcacmm.verify(source("w.qca"), options=BistableOptions()).passed


def test_a_table_is_read_only_when_it_is_needed(files):
    Path("w.csv").write_text("nonsense\n")
    assert qcacmm.simulate("w.qca", waveforms=False).cycles == 4
    with pytest.raises(QcacmmError, match=r"w\.csv:1"):
        qcacmm.verify("w.qca")


def test_settings_by_keyword_change_the_layouts_own_defaults():
    circuit = Circuit(qcacmm.generate(pitch_nm=1), permittivity=13)
    assert (circuit.options.radius_nm, circuit.options.permittivity, circuit.options.samples_per_cycle) == (
        3.25,
        13,
        128,
    )
    assert qcacmm.verify(circuit.layout, permittivity=13, **QUICK).passed


def test_a_setting_goes_by_its_flag_or_its_field():
    by_flag = Circuit(wire(), engine="Coherence", temperature=2, pitch=10, layer_separation=3).options
    by_field = Circuit(wire(), engine="coherence", temperature_k=2, pitch_nm=10, layer_separation_nm=3).options
    assert by_flag == by_field and type(by_flag) is CoherenceOptions
    assert (by_flag.temperature_k, by_flag.radius_nm, by_flag.layer_separation_nm) == (2, 40, 3)


def test_a_change_gives_another_circuit_and_keeps_the_earlier_changes():
    first = Circuit(wire(), permittivity=10, samples=4000, expect=COPY, hold=2)
    second = first.changed(samples_per_cycle=100, latency=1)
    assert (second.options.permittivity, second.options.samples, second.options.samples_per_cycle) == (10, None, 100)
    assert second.check == qcacmm.Check(table=COPY, hold=2, latency=1)
    assert (first.options.samples, first.check.latency) == (4000, None) and second.zones is first.zones


def test_a_check_is_shared_by_verify_energy_and_sweep():
    circuit = Circuit(majority("-"), check=qcacmm.Check(table=AND, hold=2, seed=5))
    assert qcacmm.verify(circuit, **QUICK).method.hold == 2
    assert qcacmm.energy(circuit).report.method.hold == 2
    study = qcacmm.plan_study(circuit)
    bits = study.testbenches[0].table.bits[:200]
    assert study.seed == 5 and (bits[::2] == bits[1::2]).all()


def test_a_seed_reaches_a_named_engine_but_not_options_that_are_taken_literally():
    assert Circuit(wire(), engine="qcadesigner", seed=4).options.seed == 4
    assert Circuit(wire(), options=ReplayOptions(seed=3), seed=4).options.seed == 3
    assert qcacmm.simulate(wire(), options=ReplayOptions(samples=400), seed=4).options.seed == 4


def test_only_a_named_engine_is_judged_alone(files):
    qcacmm.write_options(BistableOptions(), "plain.opt")
    qcacmm.write_options(ReplayOptions(), "replay.opt")
    named = [{}, {"permittivity": 12}, {"options": "plain.opt"}, {"options": "replay.opt"}, QUICK]
    assert [Circuit.open("w.qca", **each).names_engine for each in named] == [False, False, False, True, True]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: qcacmm.verify(42), "layout is of type int; give a path, a Layout or a Circuit"),
        (lambda: Circuit("w.qca"), "use Circuit.open"),
        (lambda: qcacmm.verify(wire(), BistableOptions()), "the table is of type BistableOptions"),
        (lambda: qcacmm.simulate(wire(), [[0], [1]]), "vectors is of type list"),
        (lambda: qcacmm.simulate(wire(), options={"samples": 9}), "options is of type dict"),
        (lambda: qcacmm.simulate(wire(), options=BistableOptions), "options is of type type"),
        (lambda: qcacmm.simulate(wire(), options=qcacmm.EnergyOptions()), "are for `energy`"),
        (lambda: qcacmm.energy(wire(), options=BistableOptions()), "the energy engine is wanted"),
        (lambda: qcacmm.simulate(wire(), permitivity=3), "no argument or setting 'permitivity'; try permittivity"),
        (lambda: qcacmm.simulate(wire(), permittivity="3"), "permittivity is of type str"),
        (lambda: qcacmm.simulate(wire(), pitch="3"), "pitch is of type str"),
        (lambda: qcacmm.verify(wire(), COPY, hold=1.5), "hold is of type float"),
        (lambda: qcacmm.verify(wire(), COPY, latency={"y": "1"}), "latency of y is of type str"),
        (lambda: qcacmm.verify(wire(), COPY, seeds="8"), "seeds is of type str"),
        (lambda: qcacmm.verify_traces(wire()), "traces is of type Layout"),
    ],
)
def test_a_wrong_type_gets_a_clear_error(call, message):
    with pytest.raises(QcacmmError, match=message) as caught:
        call()
    assert isinstance(caught.value, TypeError)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: qcacmm.simulate(wire(), hold=2), "no argument or setting 'hold'"),
        (lambda: qcacmm.Simulator(wire(), latency=2), "no argument or setting 'latency'"),
        (lambda: qcacmm.simulate(wire(), seed=2), "no randomness to seed"),
        (lambda: qcacmm.Simulator(wire(), seed=2), "no randomness to seed"),
        (lambda: qcacmm.simulate(wire(), temperature=2), "add --engine coherence"),
        (lambda: qcacmm.simulate(wire(), options=BistableOptions(), engine="coherence"), "coherence engine is wanted"),
        (lambda: qcacmm.simulate(wire(), radius=60, radius_nm=70), "given twice"),
        (lambda: qcacmm.energy(wire(), engine="coherence"), "an engine of its own"),
        (lambda: qcacmm.energy(wire(), samples=1000), "not a setting of the energy engine"),
        (lambda: qcacmm.energy(wire(), hold=2), "no table"),
        (lambda: qcacmm.verify(wire(), COPY, expect=COPY), "one argument"),
        (lambda: qcacmm.verify(wire(), COPY, seeds=-1), "seeds is -1"),
        (lambda: qcacmm.verify(wire(), AND), "the table's input b"),
    ],
)
def test_no_argument_is_silently_ignored(call, message):
    with pytest.raises(QcacmmError, match=message):
        call()
