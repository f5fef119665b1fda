"""Flags and kinds of value that several commands share, so that they mean the same in each."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from qcacmm import limits
from qcacmm.formats import authorship
from qcacmm.formats.expectations import as_expectation
from qcacmm.formats.numbers import parse_number

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(path_type=Path)
FIGURES = authorship.FIGURES

_USUAL_LEVELS = 9
_MOST_LEVELS = 10_000


class Number(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A finite number, with a decimal point or comma."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        number = parse_number(str(value))
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number", param, ctx)
        return number


def parse_levels(text: str) -> list[float]:
    """Parse `0,0.5,1`, `1%,2%`, or `LOW:HIGH:COUNT` for evenly spaced values (nine if COUNT is left out)."""
    is_range = ":" in text
    numbers = [_parse_level(word.strip()) for word in text.split(":" if is_range else ",")]
    if not all(map(math.isfinite, numbers)):
        raise click.BadParameter(f"{text!r} is not a list such as 0,0.5,1 or a range such as 0:2:5")
    if is_range:
        numbers = _spread_levels(text, numbers)
    return list(dict.fromkeys(numbers))


def _parse_level(word: str) -> float:
    if word.endswith("%"):
        return parse_number(word.removesuffix("%")) / 100
    return parse_number(word)


def _spread_levels(text: str, numbers: list[float]) -> list[float]:
    low, high, *counts = numbers
    count = counts[0] if counts else _USUAL_LEVELS
    if len(counts) > 1 or count != int(count) or not 2 <= count <= _MOST_LEVELS:
        raise click.BadParameter(f"{text!r} is not a range LOW:HIGH:COUNT with a count from 2 to {_MOST_LEVELS}")
    exact = [low + (high - low) * step / (count - 1) for step in range(int(count))]
    # Rounded, so that a level is the number that a user would type.
    return [float(f"{level:.6g}") for level in exact]


def levels(flag: str, text: str, metavar: str = "LEVELS") -> Callable[[Command], Command]:
    def parse(_: click.Context, __: click.Parameter, value: str | None) -> list[float] | None:
        return parse_levels(value) if value else None

    return click.option(flag, metavar=metavar, callback=parse, help=text)


def trials(default: int, text: str = "Trials at each level.") -> Callable[[Command], Command]:
    return click.option("--trials", type=click.IntRange(1), default=default, show_default=True, metavar="N", help=text)


def _parse_latency(_: click.Context, __: click.Parameter, values: Sequence[str]) -> int | dict[str, int] | None:
    try:
        if len(values) == 1 and "=" not in values[0]:
            return int(values[0])
        pairs = [value.rsplit("=", 1) for value in values]
        return {name: int(cycles) for name, cycles in pairs} or None
    except ValueError:
        raise click.BadParameter("give one whole number of cycles, or NAME=CYCLES for each output") from None


def _parse_expectation(_: click.Context, __: click.Parameter, value: str | None) -> Path | str | None:
    return None if value is None else as_expectation(value)


def _parse_cycles(_: click.Context, __: click.Parameter, value: str | None) -> slice | None:
    if value is None:
        return None
    try:
        first, end = (int(word) if word else None for word in value.split(":"))
        return slice(first, end)
    except ValueError:
        raise click.BadParameter("give FIRST:END, such as 10:20") from None


def combine(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


layout_argument = click.argument("path", metavar="LAYOUT", type=FILE)
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON for scripts.")
force = click.option("--force", is_flag=True, help="Overwrite files that qcacmm did not write, or that were edited.")
plot = click.option("--plot", type=FILE, metavar="FILE", help="Draw the result as .svg, .png or .pdf.")
seed = click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="Seed of every random choice.  [default: 1]"
)
seeds = click.option("--seeds", type=click.IntRange(1), metavar="N", help="Also run QCADesigner's engine on N seeds.")
pool = combine(
    click.option("--workers", type=click.IntRange(1, 1024), metavar="N", help="Local threads.  [default: one a core]"),
    click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster."),
)
vectors = click.option(
    "--vectors", "vectors_path", type=FILE, metavar="FILE", help="A vector table, or CSV with a header of input names."
)
exhaustive = click.option("--exhaustive", is_flag=True, help="Count through all input values twice.")
cycles = click.option(
    "--cycles", metavar="FIRST:END", callback=_parse_cycles, help="Show these cycles only; END is left out."
)
threshold = click.option("--threshold", type=int, metavar="K", help="Fire when at least K active rows hold a 1.")
latency = click.option(
    "--latency",
    multiple=True,
    metavar="[NAME=]N",
    callback=_parse_latency,
    help="Assert the cycles from a vector to its answer.",
)
expect = click.option(
    "--expect",
    metavar="SPEC",
    callback=_parse_expectation,
    help="A formula such as 'y = a & b', a Verilog file, or a CSV table.  [default: NAME.csv or NAME.v]",
)
hold = click.option(
    "--hold",
    type=click.IntRange(1, limits.HOLD),
    metavar="N",
    help="Apply each vector for N cycles.  [default: the table's own, or 1]",
)
table = combine(
    expect,
    click.option(
        "--sequence/--truth-table",
        default=None,
        help="Whether the order of the table's rows matters.  [default: detected]",
    ),
    latency,
    hold,
)
