"""The names of pins, and the buses that group them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

import numpy as np

from qcacmm.model.cells import Array, Function


class Bus(NamedTuple):
    """Pins that form a number, most significant first. `members` index the inputs or the outputs."""

    name: str
    function: Function
    members: tuple[int, ...]


def name_pins(labels: Sequence[str], inputs: int) -> list[str]:
    """Name each pin: by its label, with `_2`, `_3` on repeats, or `in1`, `out1` if it has none.

    The first `inputs` of the `labels` are those of inputs.
    """
    taken = set(labels)
    seen: set[str] = set()
    repeats: dict[str, int] = {}
    names = []
    for place, label in enumerate(labels):
        stem = label or (f"in{place + 1}" if place < inputs else f"out{place - inputs + 1}")
        name = stem
        if not label or label in seen:
            while name in taken:
                repeats[stem] = repeats.get(stem, 1) + 1
                name = f"{stem}_{repeats[stem]}"
        seen.add(label)
        taken.add(name)
        names.append(name)
    return names


class _Pin(NamedTuple):
    """An input or output. `member` is its number in a bus, and `cell` its index among all cells."""

    member: int
    cell: int
    label: str
    site: tuple[float, float, int]


def follow_buses(buses: Sequence[Bus], before: Array, after: Array) -> tuple[Bus, ...]:
    """Return the `buses` of the cells `before` for the cells `after`. A bus loses the pins that went."""
    functions = {bus.function for bus in buses}
    members_now = {function: _match_pins(before, after, function) for function in functions}
    followed = []
    for bus in buses:
        now = members_now[bus.function]
        members = tuple(now[member] for member in bus.members if member in now)
        if members:
            followed.append(bus._replace(members=members))
    return tuple(followed)


def _match_pins(before: Array, after: Array, function: Function) -> dict[int, int]:
    """Return the new number of each pin that is still there."""
    # Surest first: a pin that is untouched, one that was moved, and one that was renamed.
    clues: list[Callable[[_Pin], Hashable]] = [
        lambda pin: (pin.label, pin.site),
        lambda pin: pin.label,
        lambda pin: pin.site,
    ]
    if len(before) == len(after):
        clues.append(lambda pin: pin.cell)
    old_pins = _list_pins(before, function)
    new_pins = _list_pins(after, function)
    matches: dict[int, int] = {}
    for clue in clues:
        new_groups = _group(new_pins, clue)
        for value, old_members in _group(old_pins, clue).items():
            if len(old_members) == len(new_groups[value]):
                matches.update(zip(old_members, new_groups[value]))
        claimed = set(matches.values())
        old_pins = [pin for pin in old_pins if pin.member not in matches]
        new_pins = [pin for pin in new_pins if pin.member not in claimed]
    return matches


def _list_pins(cells: Array, function: Function) -> list[_Pin]:
    indices = np.flatnonzero(cells["function"] == function)
    pins = cells[indices]
    sites = zip(pins["x_nm"].tolist(), pins["y_nm"].tolist(), pins["layer"].tolist())
    return list(map(_Pin, range(len(pins)), indices.tolist(), pins["label"].tolist(), sites))


def _group(pins: list[_Pin], clue: Callable[[_Pin], Hashable]) -> dict[Hashable, list[int]]:
    groups = defaultdict(list)
    for pin in pins:
        groups[clue(pin)].append(pin.member)
    return groups
