"""Sweeps on real Dask clusters, which these tests start on the loopback address."""

import json
import os
import signal
import subprocess
import sys
import sysconfig
import time
from pathlib import Path

import pytest
from circuits import classic, drawn, saved

import qcacmm

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals and makes symbolic links")

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
NEURON = classic(readout="willshaw")
SWEEP = "sweep n.qca --displace 1 --trials 1600 --json"
DEADLINE_S = 300


def wait_until(condition):
    deadline = time.monotonic() + DEADLINE_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def rows(name="t.csv"):
    return Path(name).read_text().count("\n") if Path(name).exists() else 0


class Machines:
    """The processes of one test. `install` says what each finds of qcacmm."""

    def __init__(self):
        self.processes = []
        self.address = None

    def python(self, arguments, install="ours", **streams):
        folder = Path(install).absolute()
        paths = [str(folder), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
        if install == "none":
            # All the installed packages but this one.
            folder.mkdir()
            for path in Path(sysconfig.get_path("purelib")).iterdir():
                if "qcacmm" not in path.name:
                    (folder / path.name).symlink_to(path)
            paths = [str(folder)]
            arguments = ["-S", *arguments]
        elif install == "older":
            (folder / "qcacmm-0.0.9.dist-info").mkdir(parents=True)
            (folder / "qcacmm-0.0.9.dist-info" / "METADATA").write_text("Name: qcacmm\nVersion: 0.0.9\n")
        elif install.startswith("broken-"):
            package = folder / install.removeprefix("broken-")
            package.mkdir(parents=True)
            (package / "__init__.py").write_text("raise ImportError('it is damaged')")
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
        process = subprocess.Popen([sys.executable, *arguments], env=environment, text=True, **streams)
        self.processes.append(process)
        return process

    def scheduler(self, install="ours"):
        flags = [*LOOPBACK, "--port", "0", "--scheduler-file", "scheduler.json"]
        process = self.python(["-m", "distributed.cli.dask_scheduler", *flags], install)
        file = Path("scheduler.json")
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        return process

    def worker(self, install="ours"):
        with self.client() as client:
            before = len(client.nthreads())
            flags = [*LOOPBACK, "--nthreads", "1", "--no-nanny"]
            process = self.python(["-m", "distributed.cli.dask_worker", self.address, *flags], install)
            client.wait_for_workers(before + 1, timeout=DEADLINE_S)
        return process

    def client(self):
        return distributed.Client(self.address, set_as_default=False)

    def sweep(self, line=SWEEP):
        arguments = ["-m", "qcacmm", *line.split(), "-o", "t.csv", "--scheduler", self.address]
        return self.python(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def running_sweep(self, line=SWEEP):
        process = self.sweep(line)
        wait_until(lambda: rows() > 16 or process.poll() is not None)
        assert process.poll() is None, process.stderr.read()
        return process


@pytest.fixture
def machines(cli):
    saved(NEURON, Path("n.qca"))
    started = Machines()
    yield started
    for process in started.processes:
        process.kill()
        process.wait()


def error_of(sweep):
    """Return the one line with which a sweep ends."""
    text = sweep.communicate(timeout=DEADLINE_S)[1]
    lines = [line for line in text.splitlines() if not line.startswith("Compiling")]
    assert (sweep.returncode, len(lines)) == (2, 1), text
    return lines[0]


def test_a_cluster_gives_the_same_trials_though_a_worker_is_killed(cli, machines):
    expected = cli(f"{SWEEP} -o whole.csv").stdout
    machines.scheduler()
    doomed = machines.worker()
    machines.worker()
    sweep = machines.running_sweep()
    doomed.kill()
    assert rows() < 1600
    assert sweep.communicate(timeout=DEADLINE_S) == (expected, "")
    assert Path("t.csv").read_bytes() == Path("whole.csv").read_bytes()


def test_the_study_is_sent_once_and_every_worker_gets_trials(machines, monkeypatch):
    study = qcacmm.plan_study(NEURON)
    levels = {"displace": [1]}, {"permittivity": [12.9, 100]}
    expected = qcacmm.sweep(study, *levels, trials=640)
    machines.scheduler()
    machines.worker()
    machines.worker()
    sent = []

    def pickled(self):
        sent.append(self)
        return vars(self)

    monkeypatch.setattr(type(study), "__getstate__", pickled)
    assert qcacmm.sweep(study, *levels, trials=640, scheduler=machines.address) == expected
    assert len(sent) == 1
    with machines.client() as client:
        done = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert min(done.values()) > 1


FAULTS = [
    ("none", "has no qcacmm"),
    ("older", "has qcacmm 0.0.9"),
    ("broken-qcacmm", "cannot load qcacmm: it is damaged"),
]


@pytest.mark.parametrize(("install", "cause"), FAULTS)
def test_a_scheduler_without_our_release_is_refused(machines, install, cause):
    machines.scheduler(install)
    assert f"scheduler at {machines.address} {cause}" in error_of(machines.sweep())


@pytest.mark.parametrize(("install", "cause"), [*FAULTS, ("broken-numba", "cannot load qcacmm's engines")])
def test_a_worker_without_our_release_is_refused(machines, install, cause):
    machines.scheduler()
    machines.worker(install)
    message = error_of(machines.sweep())
    assert "Dask worker" in message and cause in message and rows() == 1


def test_a_worker_that_joins_later_is_checked_too(machines):
    machines.scheduler()
    machines.worker()
    sweep = machines.running_sweep(f"{SWEEP} --trials 200000")
    machines.worker("older")
    assert "has qcacmm 0.0.9" in error_of(sweep)


@pytest.mark.long
def test_a_scheduler_with_no_worker_is_an_error(machines):
    machines.scheduler()
    assert f"start one with `dask worker {machines.address}`" in error_of(machines.sweep())


@pytest.mark.long
def test_losing_the_last_worker_is_an_error_and_the_sweep_resumes(cli, machines):
    machines.scheduler()
    worker = machines.worker()
    sweep = machines.running_sweep()
    worker.kill()
    assert "no worker" in error_of(sweep) and rows() < 1600
    assert cli(f"{SWEEP} -o t.csv").stdout == cli(SWEEP).stdout


@pytest.mark.parametrize("blow", ["SIGKILL", "SIGTERM", pytest.param("SIGSTOP", marks=pytest.mark.long)])
def test_losing_the_scheduler_is_an_error_that_keeps_the_trials(machines, blow):
    scheduler = machines.scheduler()
    machines.worker()
    sweep = machines.running_sweep(f"{SWEEP} --trials 200000")
    scheduler.send_signal(getattr(signal, blow))
    assert f"scheduler at {machines.address} has stopped answering" in error_of(sweep) and rows() > 16


def test_a_malformed_address_is_refused(cli, machines):
    assert "cannot reach a Dask scheduler" in cli(f"{SWEEP} --scheduler tcp://127.0.0.1:port", 2).output


def test_a_search_on_a_cluster_ends_where_one_on_threads_does(cli, machines):
    saved(drawn(">a 0 0 1 . . . 2 2 3 3 0 0y"), Path("broken.qca"))
    line = "optimize broken.qca --for cells --expect y=a --displace 1 --trials 32 --json -o out.qca"
    expected = cli(line).stdout
    machines.scheduler()
    machines.worker()
    assert cli(f"{line} --scheduler {machines.address}").stdout == expected
    assert json.loads(expected)["changes"]
    with machines.client() as client:
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 3
