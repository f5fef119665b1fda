"""Which signals and buses a table or a plot shows."""

from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from qcacmm.errors import QcacmmError, listing
from qcacmm.model.layout import Function
from qcacmm.model.signals import Traces


class Lane(NamedTuple):
    """One signal, or a bus shown as a word. `rows` index the traces."""

    name: str
    rows: tuple[int, ...]
    is_bus: bool = False


class Caption(NamedTuple):
    """A lane of words in a plot, each with its cycles. It stands above `signals`, and is timed as the first is."""

    name: str
    signals: Sequence[str]
    words: Sequence[tuple[str, range]]


def every_signal(traces: Traces) -> list[Lane]:
    """Return each signal alone, with the members of a bus together and in its order."""
    first = {row: (min(rows), place) for rows in traces.words.values() for place, row in enumerate(rows)}
    lanes = [Lane(signal.name, (row,)) for row, signal in enumerate(traces.signals)]
    return _ordered(traces, sorted(lanes, key=lambda lane: first.get(lane.rows[0], (lane.rows[0], 0))))


def as_words(traces: Traces) -> list[Lane]:
    """Return the buses, and the signals that are in none."""
    buses = [Lane(name, rows, True) for name, rows in traces.words.items() if len(rows) > 1]
    members = {row for lane in buses for row in lane.rows}
    return _ordered(traces, buses + [lane for lane in every_signal(traces) if lane.rows[0] not in members])


def _ordered(traces: Traces, lanes: list[Lane]) -> list[Lane]:
    """Put inputs first, in the order of their names where those follow the x_in convention, and probes last."""

    def rank(lane: Lane) -> tuple[int, str]:
        signal = traces.signals[lane.rows[0]]
        stem = signal.name[0] if signal.name.endswith(("_in", "_out")) else ""
        return (Function.INPUT, Function.OUTPUT, Function.NORMAL).index(signal.function), stem

    return sorted(lanes, key=rank)


def named(traces: Traces, patterns: Sequence[str]) -> list[Lane]:
    """Return the signals and buses with these names. `*` and `?` match signals, and probes are always included."""
    signals, lanes = every_signal(traces), []
    known = {lane.name: lane for lane in (*as_words(traces), *signals)}
    for pattern in patterns:
        for part in [pattern] if pattern in known else filter(None, map(str.strip, pattern.split(","))):
            found = (
                [known[part]]
                if part in known
                else [lane for lane in signals if fnmatchcase(lane.name.lower(), part.lower())]
            )
            if not found:
                raise QcacmmError(f"no signal or bus matches {part!r}; the names are {listing(known, 20)}")
            lanes += found
    lanes += [lane for lane in signals if traces.signals[lane.rows[0]].function == Function.NORMAL]
    return list(dict.fromkeys(lanes))


def first_valid(traces: Traces, lane: Lane, valid_from: Mapping[str, int]) -> int:
    """Return the first cycle in which every signal of `lane` is valid, given that cycle for the signals that lag."""
    return max(valid_from.get(traces.signals[row].name, 0) for row in lane.rows)


def thin_out(lanes: list[Lane], most: int) -> list[Lane]:
    """Drop lanes from the middle, where an array's memory rows are, until `most` are left."""
    return lanes if len(lanes) <= most else lanes[: most - most // 3] + lanes[len(lanes) - most // 3 :]
