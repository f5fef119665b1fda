"""The rules of docs/kernels.md: the arrays that kernels take, their one signature, and running them as plain Python."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest
from circuits import ROOT, drawn
from numba.core.errors import TypingError

import qcacmm
from qcacmm.engines.energy import dissipate
from qcacmm.engines.kernels.compiling import routine
from qcacmm.engines.kernels.simd import load, prefetch, spread, store
from qcacmm.model.options import ENGINES


def loading(array):
    load(array, 0)


def storing(array):
    store(array, 0, spread(1))


def prefetching(array):
    prefetch(array, 0)


def compile_for(function, array):
    dispatcher = routine(function)
    dispatcher.compile((dispatcher.typeof_pyval(array),))


@pytest.mark.parametrize("function", [loading, storing, prefetching])
@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(32), "needs an array of float32.*, not of float64"),
        (np.zeros(32, np.float32)[::2], "needs a C-contiguous array"),
        (np.zeros((16, 2), np.float32).T, "needs a C-contiguous array"),
        (1.0, "needs an array, not float64"),
    ],
    ids=["float64", "strided", "transposed", "number"],
)
def test_a_wrong_array_is_refused_when_a_kernel_is_compiled(function, array, message):
    with pytest.raises(TypingError, match=message):
        compile_for(function, array)


def test_a_read_only_array_can_be_loaded_but_not_stored():
    array = np.zeros(16, np.float32)
    array.flags.writeable = False
    compile_for(loading, array)
    with pytest.raises(TypingError, match="store needs a writable array"):
        compile_for(storing, array)


def in_new_process(call, **variables):
    """Return the finished process that prints the result of a call in this module, as JSON."""
    script = f"import json, test_kernels; print(json.dumps(test_kernels.{call}))"
    folders = os.pathsep.join(str(folder) for folder in (ROOT, ROOT / "tests", ROOT / "tests" / "engines"))
    environment = os.environ | {"PYTHONPATH": folders} | variables
    return subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)


SHORT_ENERGY_RUN = {"period_s": 4e-14, "slope_s": 1e-14, "duration_s": 12e-14}


def signature_counts():
    """Run every engine on read-only layouts of one cell and of several, with whole numbers as settings."""
    for picture, settings in (">a 0 1y", {}), (">a", {}), ("0y", {"radius_nm": 65, "permittivity": 13}):
        layout = drawn(picture)
        for array in layout.cells, layout.inputs, layout.outputs:
            array.flags.writeable = False
        for kind in ENGINES.values():
            simulator = qcacmm.Simulator(layout, options=kind(samples_per_cycle=16, **settings))
            simulator.step()
            simulator.run()
        dissipate(layout, None, qcacmm.EnergyOptions(**SHORT_ENERGY_RUN, **settings))
        qcacmm.diagnose(layout)
    counts = {}
    for name, module in sys.modules.items():
        if name.startswith("qcacmm.engines.kernels."):
            for function in vars(module).values():
                if hasattr(function, "signatures") and not function.targetoptions.get("no_cpython_wrapper"):
                    counts[f"{name}.{function.__name__}"] = len(function.signatures)
    return counts


def test_each_kernel_is_compiled_for_one_signature_even_for_a_read_only_layout_of_one_cell():
    done = in_new_process("signature_counts()")
    assert done.stderr == ""
    counts = json.loads(done.stdout)
    assert "qcacmm.engines.kernels.neighbours.visit_pairs" in counts
    assert counts == dict.fromkeys(counts, 1)


def every_engines_results():
    layout = drawn(">a 0 0 0 0y\n. . . . .\n. . . . -")
    vectors = qcacmm.VectorTable(("a",), [[1], [0]])
    results = {}
    for engine, kind in ENGINES.items():
        results[engine] = qcacmm.simulate(layout, vectors, kind(samples_per_cycle=16)).values[1].tolist()
    results["energy"] = dissipate(layout, None, qcacmm.EnergyOptions(**SHORT_ENERGY_RUN)).per_cell_ev.tolist()
    return results


def test_kernels_run_as_plain_python_and_give_the_compiled_results(tmp_path):
    done = in_new_process("every_engines_results()", NUMBA_DISABLE_JIT="1", NUMBA_CACHE_DIR=str(tmp_path))
    assert done.stderr == ""
    assert list(tmp_path.iterdir()) == []
    in_python = json.loads(done.stdout)
    for engine, compiled in every_engines_results().items():
        size = np.abs(compiled).max()
        assert size > 0
        assert in_python[engine] == pytest.approx(compiled, abs=0.002 * size), engine


def past_the_end(operation):
    {"load": loading, "store": storing}[operation](np.zeros(15, np.float32))


@pytest.mark.parametrize("operation", ["load", "store"])
def test_as_plain_python_a_vector_outside_its_array_is_an_error(operation):
    done = in_new_process(f"past_the_end({operation!r})", NUMBA_DISABLE_JIT="1")
    assert f"IndexError: {operation} of 16 values at offset 0 is outside an array of 15" in done.stderr
