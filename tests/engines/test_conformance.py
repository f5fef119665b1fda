"""Other authors' layouts, against the values that QCADesigner gave for them."""

import csv
import json

import numpy as np
import pytest
from circuits import CONFORMANCE, needs_conformance

import qcacmm
from qcacmm.formats.options import read_engine
from qcacmm.model.options import ENGINES

pytestmark = needs_conformance


def cases(name):
    for line in (CONFORMANCE / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        yield case, qcacmm.read_layout(CONFORMANCE / "files" / case["layout"])


@pytest.mark.parametrize("engine", ["bistable", "qcadesigner", "coherence"])
def test_held_values_agree(engine):
    wrong = []
    for case, layout in cases(engine):
        bits = [list(map(int, row)) for row in case.get("vectors") or ()]
        vectors = qcacmm.VectorTable(layout.input_names, bits) if bits else None
        traces = qcacmm.simulate(layout, vectors, ENGINES[engine](samples=case.get("samples")), waveforms=False)
        for output, held in zip(case["outputs"], traces.held[len(layout.inputs) :], strict=True):
            expected = np.array(output["held"], float)
            got = held[: len(expected)]
            weak = (abs(got) <= 0.5) & (abs(expected) <= 0.5) & (engine != "qcadesigner")
            if not (np.isnan(expected) | weak | (abs(got - expected) <= case["tolerance"])).all():
                wrong.append(case["layout"])
    assert wrong == []


def test_energies_agree():
    for case, layout in cases("energy"):
        result = qcacmm.energy(layout).dissipation
        assert result.per_cycle_ev == pytest.approx(case["per_cycle_ev"], rel=0.02), case["layout"]
        assert result.error_ev == pytest.approx(case["error_ev"], rel=0.1), case["layout"]


def test_every_file_loads_or_is_refused_for_its_known_fault():
    faults = {"truncated": "truncated", "fragment": "fragment", "clock-range": "clock zone"}
    with (CONFORMANCE / "sources.tsv").open(encoding="utf-8", errors="replace") as file:
        entries = list(csv.DictReader(file, delimiter="\t"))
    for entry in entries:
        path = CONFORMANCE / "files" / entry["file"]
        if causes := [faults[quirk] for quirk in entry["quirks"].split(",") if quirk in faults]:
            with pytest.raises(qcacmm.QcacmmError, match=causes[0]):
                qcacmm.read_layout(path)
        elif entry["kind"] == "layout":
            assert bool(len(qcacmm.read_layout(path).cells)) != ("no-cells" in entry["quirks"])
        elif entry["kind"] == "options":
            assert qcacmm.read_options(path, ENGINES[read_engine(path)]()).permittivity == 12.9
        elif entry["kind"] == "sim-output":
            assert qcacmm.read_traces(path).cycles >= 1


def test_the_diagnosis_is_quiet_on_nearly_all_sound_layouts():
    guesses = {"overlap", "broken via", "undriven", "skipped zone", "long zone", "one-cell zone"}
    noisy = [any(finding.kind in guesses for finding in qcacmm.diagnose(layout)) for _, layout in cases("bistable")]
    assert np.mean(noisy) < 0.1
