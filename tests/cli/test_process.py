"""The program among other processes: pipes that close, signals, a notebook's environment and a rival sweep."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from circuits import saved, turned, wire
from lxml import etree

from qcacmm.formats import locking
from qcacmm.formats.files import write_text

SWEEP = "sweep w.qca --displace 1 --trials 2 -o trials.csv"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="it sends POSIX signals")


@pytest.fixture(autouse=True)
def circuit(cli):
    saved(wire(), "w.qca")
    Path("w.csv").write_text("a,y\n0,0\n1,1\n")


def run(line, **settings):
    return subprocess.run([sys.executable, "-m", "qcacmm", *line.split()], timeout=300, **settings)


def pause_in(script):
    """Start a script, and return once it has printed a line. It then waits for input that never comes."""
    process = subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert process.stdout.readline()
    return process


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


@pytest.mark.parametrize(("name", "code"), [("w.qca", 0), ("inverted.qca", 1), ("absent.qca", 2)])
def test_a_closed_pipe_changes_neither_the_verdict_nor_the_report(closed_pipe, name, code):
    saved(turned(wire(), "y"), "inverted.qca")
    done = run(f"verify w.qca {name} --expect w.csv --junit r.xml", stdout=closed_pipe, stderr=closed_pipe)
    assert done.returncode == code
    assert etree.parse("r.xml").find("testsuite/testcase").get("name") == "w.qca"


@pytest.mark.parametrize("line", ["--help", "info w.qca"])
def test_a_closed_pipe_is_no_error_to_any_command(closed_pipe, line):
    done = run(line, stdout=closed_pipe, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="it needs a device that is always full")
def test_output_that_is_lost_to_a_full_disk_is_an_error():
    with Path("/dev/full").open("wb") as full:
        done = run("info w.qca", stdout=full, stderr=subprocess.PIPE)
    assert done.returncode == 2 and b"No space left" in done.stderr and b"Traceback" not in done.stderr


def test_a_name_that_the_output_encoding_lacks_is_escaped():
    saved(wire(), "é.qca")
    done = run("info é.qca", capture_output=True, env=os.environ | {"PYTHONIOENCODING": "koi8-r"})
    assert done.returncode == 0 and rb"\xe9.qca" in done.stdout


@pytest.mark.parametrize("backend", ["module://matplotlib_inline.backend_inline", "inline", "widget"])
def test_a_notebooks_backend_does_not_stop_a_drawing(backend):
    assert run("draw w.qca -o w.png", env=os.environ | {"MPLBACKEND": backend}).returncode == 0
    assert Path("w.png").read_bytes().startswith(b"\x89PNG")


@posix_only
@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_a_signal_during_a_write_leaves_the_old_file_and_no_other(name):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    script = f"""
import signal
from qcacmm.formats.files import replacing
signal.signal(signal.{name}, signal.SIG_DFL)
with replacing("w.qca"):
    print(flush=True)
    input()"""
    with pause_in(script) as process:
        assert len(list(Path().iterdir())) == len(before) + 1
        process.send_signal(getattr(signal, name))
        assert process.wait(60) == -getattr(signal, name)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("handler", [signal.SIG_DFL, print])
def test_a_write_leaves_the_callers_signal_handler_as_it_was(handler):
    earlier = signal.signal(signal.SIGTERM, handler)
    write_text("notes", ["text"])
    assert signal.signal(signal.SIGTERM, earlier) == handler


def test_a_second_sweep_on_one_file_is_refused_until_the_first_has_died(cli):
    script = """
import qcacmm
layout = qcacmm.read_layout("w.qca")
study = qcacmm.plan_study(layout, qcacmm.read_truth_table("w.csv", layout))
def wait(share):
    print(flush=True)
    input()
qcacmm.sweep(study, {"displace": [0]}, trials=2, journal="trials.csv", progress=wait)"""
    with pause_in(script) as first:
        rows = Path("trials.csv").read_text()
        assert "trials.csv: another sweep is writing to it" in cli(SWEEP, 2).output
        assert Path("trials.csv").read_text() == rows
        first.kill()
    cli(SWEEP)
    assert Path("trials.csv").read_text().startswith(rows) and Path("trials.csv").read_text().count("\n") == 5
    assert sorted(path.name for path in Path().iterdir()) == ["trials.csv", "w.csv", "w.qca"]


def test_a_sweep_runs_with_a_warning_on_a_file_system_without_locks(cli, monkeypatch):
    def refuse(file):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr(locking, "_lock", refuse)
    assert "trials.csv cannot be locked" in cli(SWEEP).stderr


def test_a_sweep_resumes_from_its_file_as_a_spreadsheet_saved_it(cli):
    summary = cli(SWEEP).stdout
    rows = [*(row.split(",") for row in Path("trials.csv").read_text().splitlines()), [""] * 10]
    text = "".join(",".join(f'"{cell}"' if cell else "" for cell in row) + "\r\n" for row in rows)
    Path("trials.csv").write_bytes(text.encode("utf-8-sig"))
    assert cli(SWEEP).stdout == summary
    assert Path("trials.csv").read_bytes() == text.encode("utf-8-sig")


def test_a_trial_with_no_verdict_is_not_counted_as_a_failure(cli):
    cli(SWEEP)
    Path("trials.csv").write_text(Path("trials.csv").read_text().replace("displace,1.0,0,1,", "displace,1.0,0,,"))
    assert "trials.csv:2: this row is damaged" in cli(SWEEP, 2).output
