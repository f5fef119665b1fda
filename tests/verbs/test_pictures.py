"""`draw` and `plot` give what the commands give."""

import io
from pathlib import Path

import numpy as np
import pytest
from circuits import COPY, saved, turned, two_wires, wire
from PIL import Image

import qcacmm
from qcacmm import QcacmmError


def track_names(figure):
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


def texts(figure):
    return {text.get_text() for text in figure.findobj(lambda artist: hasattr(artist, "get_text"))}


@pytest.mark.parametrize(
    ("flags", "keywords", "name"),
    [
        ("--grey", {"grey": True}, "svg"),
        ("--at 2.5 --radius 50", {"at": 2.5, "radius": 50}, "svg"),
        ("--cycles 1:2", {"cycles": range(1, 2)}, "gif"),
    ],
)
def test_draw_writes_the_commands_file(cli, flags, keywords, name):
    saved(two_wires(), "w.qca")
    cli(f"draw w.qca {flags} -o command.{name}")
    figure = qcacmm.draw(qcacmm.Circuit.open("w.qca"), f"api.{name}", **keywords)
    assert Path(f"api.{name}").read_bytes() == Path(f"command.{name}").read_bytes()
    assert {"a", "q"} <= texts(figure)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"radius_nm": 50}, "--radius is for a simulation"),
        ({"engine": "coherence"}, "--engine is for a simulation"),
        ({"seed": 0}, "--seed is for a simulation"),
        ({"exhaustive": True}, "--exhaustive is for a simulation"),
        ({"vectors": "v.vt"}, "--vectors is for a simulation"),
        ({"options": qcacmm.BistableOptions()}, "--options is for a simulation"),
        ({"cycles": range(2)}, "is for a .gif"),
        ({"overlaid": True}, "no argument or setting 'overlaid'"),
        ({"at": "4"}, "at is of type str"),
        ({"output": "a.jpg"}, "use one of .svg, .png, .pdf, .gif"),
        ({"output": "a.gif", "at": float("nan")}, "choose a moment from 0 to 4"),
    ],
)
def test_draw_refuses_what_it_cannot_use(keywords, message):
    with pytest.raises(QcacmmError, match=message):
        qcacmm.draw(wire(), **keywords)


def test_plot_writes_the_commands_file(cli):
    cli("generate --neurons 2")
    cli("simulate layout.qca --plot command.svg --signals x_in,z --cycles 1:9")
    figure = qcacmm.plot(qcacmm.simulate("layout.qca"), "api.svg", signals="x_in,z", cycles=(1, 9))
    assert Path("api.svg").read_bytes() == Path("command.svg").read_bytes()
    assert {"layout.qca", "train", "not yet valid", "clock 0"} <= texts(figure)


def test_traces_without_waveforms_are_drawn_as_steps_of_their_held_values():
    traces = qcacmm.simulate(wire(), waveforms=False)
    figure = qcacmm.plot(traces, signals="y", title="mine")
    assert track_names(figure) == ["y"] and "mine" in texts(figure)
    times, heights = figure.axes[0].lines[0].get_data()
    assert times.tolist() == [0, 1, 1, 2, 2, 3, 3, 4]
    assert (heights < 0).tolist() == (traces.bits[-1] == 1).repeat(2).tolist()


@pytest.mark.parametrize("waveforms", [False, True])
def test_a_reports_plot_crosses_out_its_mismatches(waveforms):
    report = qcacmm.verify(turned(wire(), "y"), COPY, engine="bistable", waveforms=waveforms)
    figure = qcacmm.plot(report, signals="y")
    (crosses,) = [line for line in figure.axes[0].lines if line.get_marker() == "x"]
    assert np.floor(crosses.get_xdata()).tolist() == [mismatch.cycle for mismatch in report.mismatches] != []
    assert ("clock 0" in track_names(figure)) == waveforms


def test_the_energy_of_a_circuit_that_fails_says_so_under_any_title():
    result = qcacmm.energy(turned(wire(), "y"), table=COPY, duration=2e-11)
    assert "mine: the circuit FAILED" in texts(qcacmm.plot(result, title="mine"))
    assert repr(result).endswith("eV a cycle; logic: FAIL>") and 'alt="Dissipation"' in result._repr_html_()


def test_a_sweep_gives_curves_or_critical_cells():
    study = qcacmm.plan_study(wire(), COPY)
    curves = qcacmm.sweep(study, {"displace": [0, 1]}, trials=2)
    assert "displace (nm)" in texts(qcacmm.plot(curves))
    assert repr(curves) == "<Sweep: 2 points of displace>" and 'alt="Sweep"' in curves._repr_html_()
    faults = qcacmm.sweep(study, single_faults=True)
    assert f"critical ({len(faults.critical)})" in texts(qcacmm.plot(faults))


ACCURACY = [qcacmm.Accuracy("erase", level, 2, 10, 1 - level, 1, 0) for level in (0.5, 0)]


def test_accuracy_is_drawn_in_the_order_of_its_levels():
    (curve,) = qcacmm.plot(ACCURACY).axes[0].lines
    assert (curve.get_label(), curve.get_xydata().tolist()) == ("2 stored", [[0, 1], [0.5, 0.5]])


@pytest.mark.parametrize(
    ("result", "keywords", "message"),
    [
        (wire(), {}, "`draw` takes a layout"),
        ([1], {}, "of type int"),
        ([], {}, "nothing to plot"),
        (ACCURACY, {"signals": "y"}, "this result has none"),
        (ACCURACY, {"cycles": range(2)}, "this result has none"),
        (ACCURACY, {"output": "a.gif"}, "use one of .svg, .png, .pdf"),
    ],
)
def test_plot_refuses_what_it_cannot_use(result, keywords, message):
    with pytest.raises(QcacmmError, match=message):
        qcacmm.plot(result, **keywords)


def test_a_figure_shows_itself_in_a_notebook_at_a_bounded_size():
    figure = qcacmm.draw(wire())
    figure.set_size_inches(30, 3)
    data, _ = figure._repr_png_()
    assert Image.open(io.BytesIO(data)).size == (1800, 180)
