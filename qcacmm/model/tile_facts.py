"""The facts that may follow a tile's name. docs/tiles.md explains them."""

import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

NEURON_USES = "or", "serial", "willshaw", "count"
USES = *NEURON_USES, "slice", "spine"

_NUMBER = re.compile(r"-?[0-9]{1,4}")

_PLACE_NUMBERS = 3
"""A cell's place is its x, y and layer."""


class _Fact(NamedTuple):
    """How a field of `Tile` is written after a tile's name. `read` raises ValueError for what is not `wanted`."""

    wanted: str
    read: Callable[[str], Any]
    write: Callable[[Any], str] = str


def _one_of(*words: str) -> _Fact:
    return _Fact(f"one of {', '.join(words)}", lambda text: words[words.index(text.lower())])


def _whole_number(text: str) -> int:
    if not _NUMBER.fullmatch(text):
        raise ValueError
    return int(text)


def _digit(what: str, least: int, most: int) -> _Fact:
    digits = [str(number) for number in range(least, most + 1)]
    return _Fact(f"{what} from {least} to {most}", lambda text: least + digits.index(text))


def _read_places(text: str) -> tuple[int, ...]:
    numbers: list[int] = []
    for place in text.split("/"):
        x, y, layer = map(_whole_number, place.split(","))
        numbers += x, y, layer
    return tuple(numbers)


def split_places(numbers: tuple[int, ...]) -> list[tuple[int, ...]]:
    return [numbers[first : first + _PLACE_NUMBERS] for first in range(0, len(numbers), _PLACE_NUMBERS)]


def _write_places(numbers: tuple[int, ...]) -> str:
    return "/".join(map(_with_commas, split_places(numbers)))


def _site(text: str) -> tuple[int, int]:
    x, y = map(_whole_number, text.split(","))
    return x, y


def _with_commas(numbers: Sequence[int]) -> str:
    return ",".join(map(str, numbers))


_SWITCH = _Fact("yes or no", lambda text: bool(("no", "yes").index(text.lower())), lambda on: "yes" if on else "no")
_PERIOD = _digit("a number of neurons", 1, 8)
_QUARTERS = _Fact("a whole number of quarter cycles", _whole_number)

TILE_FACTS = {
    "use": _one_of(*USES),
    "clear": _SWITCH,
    "rows": _PERIOD,
    "columns": _PERIOD,
    "memory": _Fact("the x, y and layer of a cell, as in 2,5,0, with / between neurons", _read_places, _write_places),
    "reads": _one_of("old", "new"),
    "start": _QUARTERS,
    "delay": _QUARTERS,
    "wires": _digit("the cells in a zone of a wire,", 2, 9),
    "fold": _SWITCH,
    "stacks": _SWITCH,
    "seeds": _one_of("above", "beside"),
    "seed_y": _SWITCH,
    "lead_out": _SWITCH,
    "grid": _Fact("the x and y of a site in the USE pattern, as in 2,0", _site, _with_commas),
}
