"""Times a process or a call, and prints rows of a Markdown table."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

QCACMM = [sys.executable, "-m", "qcacmm"]
_ENOUGH_S = 3.0
_MOST_RUNS = 7

# A child starts with its parent's peak memory, so each command is started from this small process.
_LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
if hasattr(os, "wait4"):
    _, status, usage = os.wait4(child.pid, 0)
    code = os.waitstatus_to_exitcode(status)
    peak_bytes = usage.ru_maxrss if sys.platform == "darwin" else usage.ru_maxrss * 1024
else:
    code = child.wait()
    peak_bytes = "nan"
print(code, time.perf_counter() - start, peak_bytes)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float = float("nan")


def best(measure: Callable[[], Cost]) -> Cost:
    """Return the quickest of several runs; a slow job runs once."""
    costs = [measure()]
    while len(costs) < _MOST_RUNS and sum(cost.seconds for cost in costs) < _ENOUGH_S:
        costs.append(measure())
    return min(costs)


def once(program: list[str], line: str = "", **environment: str) -> Cost:
    """Run a program, which must succeed."""
    command = [*program, *shlex.split(line)]
    launch = [sys.executable, "-c", _LAUNCHER, *command]
    output = subprocess.check_output(launch, env=os.environ | environment, text=True)
    code, seconds, peak_bytes = output.split()
    if code != "0":
        raise SystemExit(f"{shlex.join(command)} exited with {code}")
    return Cost(float(seconds), float(peak_bytes) / 1e6)


def process(program: list[str], line: str = "") -> Cost:
    return best(lambda: once(program, line))


def call(job: Callable[[], object]) -> float:
    """Return the seconds that a call takes."""

    def measure() -> Cost:
        start = time.perf_counter()
        job()
        return Cost(time.perf_counter() - start)

    return best(measure).seconds


def table(title: str, *header: str) -> None:
    print(f"\n### {title}\n")
    row(*header)
    row(*("---" for _ in header))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(_as_text, cells)) + " |", flush=True)


def _as_text(cell: object) -> str:
    """Give a measurement three digits, and no exponent if it is large."""
    if not isinstance(cell, float):
        return str(cell)
    return f"{cell:.0f}" if cell >= 100 else f"{cell:.3g}"
