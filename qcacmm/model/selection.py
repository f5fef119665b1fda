"""Which signals, buses and cycles a table or a plot shows."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from numbers import Integral
from types import NoneType
from typing import NamedTuple

from qcacmm.errors import QcacmmError, listing, require_type
from qcacmm.model.layout import Function
from qcacmm.model.signals import Traces

Cycles = range | slice | tuple[int | None, int | None] | None
"""How a user chooses cycles: from the first up to, but without, the end. None stands for all."""

Signals = str | Sequence[str] | None
"""How a user chooses signals and buses: by names or patterns, in a list or with commas between them."""

MOST_SINGLE_SIGNALS = 16
"""With more signals than this, buses stand in for their members, so that a table fits a terminal."""

_NAMES_IN_MESSAGE = 20
_FUNCTION_ORDER = Function.INPUT, Function.OUTPUT, Function.NORMAL


class Track(NamedTuple):
    """One signal, or a bus shown as a word. `rows` index the traces."""

    name: str
    rows: tuple[int, ...]
    is_bus: bool = False


class Caption(NamedTuple):
    """A track of words in a plot, each with its cycles. It stands above `signals`, and is timed as the first is."""

    name: str
    signals: Sequence[str]
    words: Sequence[tuple[str, range]]


def every_signal(traces: Traces) -> list[Track]:
    """Return each signal alone, with the members of a bus together and in its order."""
    positions = {row: (row, 0) for row in range(len(traces.signals))}
    for members in traces.words.values():
        first_row = min(members, default=0)
        for place, row in enumerate(members):
            positions[row] = first_row, place
    rows = sorted(positions, key=lambda row: positions[row])
    return _ordered(traces, [Track(traces.signals[row].name, (row,)) for row in rows])


def as_words(traces: Traces) -> list[Track]:
    """Return the buses, and the signals that are in none."""
    buses = [Track(name, rows, is_bus=True) for name, rows in traces.words.items() if len(rows) > 1]
    members = {row for bus in buses for row in bus.rows}
    singles = [track for track in every_signal(traces) if track.rows[0] not in members]
    return _ordered(traces, buses + singles)


def _ordered(traces: Traces, tracks: list[Track]) -> list[Track]:
    """Put inputs first, in the order of their names where those follow the x_in convention, and probes last."""

    def rank(track: Track) -> tuple[int, str]:
        signal = traces.signals[track.rows[0]]
        initial = signal.name[0] if signal.name.endswith(("_in", "_out")) else ""
        return _FUNCTION_ORDER.index(signal.function), initial

    return sorted(tracks, key=rank)


def choose_tracks(traces: Traces, signals: Signals) -> list[Track] | None:
    """Return the signals and buses with these names, and the probes; or None if no name is given.

    `*` and `?` match signals, in either case.
    """
    require_type("signals", signals, (str, list, tuple, NoneType), "a name or a list of names")
    if not signals:
        return None
    singles = every_signal(traces)
    known = {track.name: track for track in (*as_words(traces), *singles)}
    tracks = []
    for pattern in _split_patterns([signals] if isinstance(signals, str) else signals, known):
        if pattern in known:
            tracks.append(known[pattern])
            continue
        matching = [track for track in singles if fnmatchcase(track.name.lower(), pattern.lower())]
        if not matching:
            names = listing(known, _NAMES_IN_MESSAGE)
            raise QcacmmError(f"no signal or bus matches {pattern!r}; the names are {names}")
        tracks += matching
    probes = [track for track in singles if traces.signals[track.rows[0]].function == Function.NORMAL]
    return list(dict.fromkeys(tracks + probes))


def _split_patterns(texts: Sequence[str], known: dict[str, Track]) -> list[str]:
    """Split each text at its commas, unless it is a name as it stands: a probe's name has commas."""
    patterns = []
    for text in texts:
        require_type("a signal", text, str, "its name")
        if text in known:
            patterns.append(text)
        else:
            patterns += [part.strip() for part in text.split(",") if part.strip()]
    return patterns


def choose_cycles(cycles: Cycles, total: int) -> range:
    """Return the chosen `cycles` of a run of `total`. Negative numbers count from its end, as in a slice."""
    wanted = "a range or a pair (first, end) of whole numbers, such as range(10, 20)"
    require_type("cycles", cycles, (range, slice, tuple, NoneType), wanted)
    if cycles is None:
        return range(total)
    if isinstance(cycles, tuple) and len(cycles) == 2:
        cycles = slice(*cycles)
    if isinstance(cycles, tuple) or cycles.step not in (None, 1):
        raise QcacmmError(f"cycles is {cycles!r}; give {wanted}")
    for bound in cycles.start, cycles.stop:
        require_type("a bound of cycles", bound, (Integral, NoneType), "a whole number")
    chosen = range(total)[cycles.start : cycles.stop]
    if not chosen:
        raise QcacmmError(f"--cycles selects nothing of a run of {total} cycles")
    return chosen


def first_valid(traces: Traces, track: Track) -> int:
    """Return the first cycle in which every signal of `track` is valid."""
    return max(traces.valid_from.get(traces.signals[row].name, 0) for row in track.rows)


def thin_out(tracks: list[Track], most: int) -> list[Track]:
    """Drop tracks from the middle, where an array's memory rows are, until `most` are left."""
    if len(tracks) <= most:
        return tracks
    at_end = most // 3
    return tracks[: most - at_end] + tracks[len(tracks) - at_end :]
