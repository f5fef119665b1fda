"""Printing: tables, JSON and progress."""

import json
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from qcacmm.engines.engine import Progress
from qcacmm.model.checks import Report
from qcacmm.reports.verdicts import mismatch_table

_QUIET_S = 1.0
_BAR_STEPS = 1000
_MOST_MISMATCHES = 10


def format_table(rows: Iterable[Sequence[object]], header: Sequence[str], align: str = "left") -> str:
    from tabulate import tabulate

    return tabulate(list(rows), header, disable_numparse=True, stralign=align)


def print_json(value: Any) -> None:
    click.echo(json.dumps(value, allow_nan=False))


def print_mismatches(report: Report) -> None:
    if not report.mismatches:
        return
    header, rows, left_out = mismatch_table(report, _MOST_MISMATCHES)
    lines = format_table(rows, header).splitlines()
    if left_out:
        lines.append(f"... and {left_out:,} more")
    click.echo("\n".join("  " + line for line in lines))


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Yield a callback that shows a bar once a job has proved long, and only on a terminal."""
    start, bars = time.monotonic(), list[Any]()
    with ExitStack() as stack:

        def show(share: float) -> None:
            if not bars and share < 1 and sys.stderr.isatty() and time.monotonic() - start > _QUIET_S:
                bars.append(stack.enter_context(click.progressbar(length=_BAR_STEPS, label=label, file=sys.stderr)))
            for bar in bars:
                bar.update(round(share * _BAR_STEPS) - bar.pos)

        yield show
