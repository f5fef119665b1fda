"""Flags and kinds of value that several commands share, so that they mean the same in each."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

from qcacmm.errors import QcacmmError
from qcacmm.formats.numbers import parse_number
from qcacmm.formats.outputs import check_outputs as check_outputs

Command = TypeVar("Command", bound=Callable[..., Any])

FILE = click.Path(path_type=Path)
FIGURES = {".svg": "svg", ".png": "png", ".pdf": "pdf"}

_MOST_LEVELS = 10_000


class Number(click.ParamType):  # type: ignore[type-arg, unused-ignore]
    """A finite number, with a decimal point or comma."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if not math.isfinite(number := parse_number(str(value))):
            self.fail(f"{value!r} is not a finite number", param, ctx)
        return number


def parse_levels(text: str) -> list[float]:
    """Parse `0,0.5,1`, `1%,2%`, or `LOW:HIGH:COUNT` for evenly spaced values (nine if COUNT is left out)."""
    words = [word.strip() for word in text.split(":" if ":" in text else ",")]
    numbers = [parse_number(word.removesuffix("%")) / (100 if word.endswith("%") else 1) for word in words]
    if not all(map(math.isfinite, numbers)):
        raise click.BadParameter(f"{text!r} is not a list such as 0,0.5,1 or a range such as 0:2:5")
    if ":" not in text:
        return list(dict.fromkeys(numbers))
    low, high, count, *rest = [*numbers, 9] if len(numbers) == 2 else numbers
    if rest or count != int(count) or not 2 <= count <= _MOST_LEVELS:
        raise click.BadParameter(f"{text!r} is not a range LOW:HIGH:COUNT with a count from 2 to {_MOST_LEVELS}")
    return list(dict.fromkeys(float(f"{low + (high - low) * step / (count - 1):.6g}") for step in range(int(count))))


def levels(flag: str, text: str) -> Callable[[Command], Command]:
    return click.option(flag, metavar="LEVELS", callback=lambda _, __, value: value and parse_levels(value), help=text)


def _parse_latency(_: click.Context, __: click.Parameter, values: Sequence[str]) -> int | dict[str, int] | None:
    try:
        if len(values) == 1 and "=" not in values[0]:
            return int(values[0])
        return {value[: value.rindex("=")]: int(value[value.rindex("=") + 1 :]) for value in values} or None
    except ValueError:
        raise click.BadParameter("give one whole number of cycles, or NAME=CYCLES for each output") from None


def _parse_cycles(_: click.Context, __: click.Parameter, value: str | None) -> slice | None:
    if value is None:
        return None
    try:
        first, end = (int(word) if word else None for word in value.split(":"))
        return slice(first, end)
    except ValueError:
        raise click.BadParameter("give FIRST:END, such as 10:20") from None


def choose_cycles(span: slice | None, cycles: int) -> range:
    chosen = range(cycles)[span or slice(None)]
    if not chosen:
        raise QcacmmError(f"--cycles selects nothing of a run of {cycles} cycles")
    return chosen


def choose_seed(seed: int | None) -> int:
    """Return the seed of our own random choices. The flag has no default, so that an option file's seed can apply."""
    return 1 if seed is None else seed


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
vectors = click.option(
    "--vectors", "vectors_path", type=FILE, metavar="FILE", help="A vector table, or CSV with a header of input names."
)
exhaustive = click.option("--exhaustive", is_flag=True, help="Count through all input values twice.")
cycles = click.option(
    "--cycles", "span", metavar="FIRST:END", callback=_parse_cycles, help="Show these cycles only; END is left out."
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
    type=FILE,
    metavar="TABLE",
    help="CSV of inputs and expected outputs.  [default: NAME.csv beside the layout]",
)
hold = click.option(
    "--hold",
    type=click.IntRange(1, 1000),
    metavar="N",
    help="Apply each row of the table for N cycles.  [default: the table's own, or 1]",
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
