"""Printing: JSON, mismatches and progress."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import click

from qcacmm.engines.engine import Progress
from qcacmm.model.checks import Report
from qcacmm.reports.json_values import format_json
from qcacmm.reports.mismatches import MOST_ON_A_SCREEN, list_mismatches

_QUIET_S = 1.0
"""A job that ends within this time shows no bar."""

_BAR_STEPS = 1000


def print_json(value: Any) -> None:
    click.echo(format_json(value), nl=False)


def print_mismatches(report: Report) -> None:
    if report.mismatches:
        lines = list_mismatches(report, MOST_ON_A_SCREEN).as_text().splitlines()
        click.echo("\n".join("  " + line for line in lines))


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """Yield a callback that shows a bar once a job has proved long, and only on a terminal."""
    start = time.monotonic()
    bar: Any = None
    with ExitStack() as stack:

        def show(share: float) -> None:
            nonlocal bar
            is_long = share < 1 and time.monotonic() - start > _QUIET_S
            if bar is None and is_long and sys.stderr.isatty():
                bar = stack.enter_context(click.progressbar(length=_BAR_STEPS, label=label, file=sys.stderr))
            if bar is not None:
                bar.update(round(share * _BAR_STEPS) - bar.pos)

        yield show
