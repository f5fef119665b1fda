import os
import subprocess
import sys

import pytest
from circuits import ROOT, classic

import qcacmm
from qcacmm.engines import bistable
from qcacmm.workers import open_workers


def test_a_pool_has_the_threads_that_numba_num_threads_states(monkeypatch):
    monkeypatch.setenv("NUMBA_NUM_THREADS", "37")
    with open_workers() as stated, open_workers(2) as chosen:
        assert (stated.size, chosen.size) == (37, 2)


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="this system cannot tie a process to a core")
def test_a_process_that_is_tied_to_one_of_many_cores_has_one_thread(monkeypatch):
    monkeypatch.delenv("NUMBA_NUM_THREADS", raising=False)
    script = """
import os
from qcacmm.workers import open_workers
os.cpu_count = lambda: 64
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
with open_workers() as workers:
    print(workers.size)"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "1\n"


@pytest.mark.parametrize(("threads", "helped"), [("1", False), ("2", True)])
def test_the_default_engine_follows_the_same_count(monkeypatch, threads, helped):
    layout = classic(rows=10, columns=10, readout="willshaw")
    started = []

    class Counted(bistable.Thread):
        def start(self):
            started.append(self)
            super().start()

    monkeypatch.setattr(bistable, "Thread", Counted)
    monkeypatch.setenv("NUMBA_NUM_THREADS", threads)
    qcacmm.simulate(layout, waveforms=False)
    assert bool(started) == helped


@pytest.mark.parametrize("text", ["0", "-1", "two", "1.5"])
def test_a_senseless_count_is_refused(monkeypatch, text):
    monkeypatch.setenv("NUMBA_NUM_THREADS", text)
    command = [sys.executable, "-m", "qcacmm", "simulate", ROOT / "examples" / "majority.qca"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2 and done.stderr.startswith(f"Error: NUMBA_NUM_THREADS is '{text}'")
