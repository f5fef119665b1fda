"""The logic values of a run, as a table with a row for each cycle and as JSON."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from qcacmm.model import selection
from qcacmm.model.layout import Array, Function
from qcacmm.model.marks import MEANINGS, as_word, explain_marks, mark_values
from qcacmm.model.selection import Track
from qcacmm.model.signals import UNKNOWN, Traces
from qcacmm.reports.tables import Listing

_LINE_LETTERS = 120
_GAP_LETTERS = 2
_FEWEST_TRACKS = 4
_MOST_CYCLES = 1024
_MEANINGS = MEANINGS | {"( )": "not yet valid: power-up noise, until the latency has passed"}


def list_cycles(traces: Traces, tracks: Sequence[Track] | None, cycles: range) -> Listing:
    """Return a row for each cycle, with a key to the marks. Without `tracks`, as many signals as fit are shown."""
    notes = []
    if tracks is None:
        tracks = _tracks_that_fit(traces)
        shown_rows = {row for track in tracks for row in track.rows}
        hidden = len(traces.signals) - len(shown_rows)
        if hidden:
            notes.append(f"{hidden:,} signals are not shown: choose them with --signals, or use --json.")
    later = len(cycles) - _MOST_CYCLES
    if later > 0:
        notes.append(f"{later:,} later cycles are not shown: choose them with --cycles, or use --json.")
    shown = cycles[:_MOST_CYCLES]
    marks = mark_values(traces)
    columns = [_spell_track(traces, marks, track, shown) for track in tracks]
    header = ["cycle", *(track.name for track in tracks)]
    rows = list(zip(map(str, shown), *columns))
    return Listing(header, rows, explain_marks(columns, _MEANINGS) + notes, align="center")


def _tracks_that_fit(traces: Traces) -> list[Track]:
    if len(traces.signals) <= selection.MOST_SINGLE_SIGNALS:
        tracks = selection.every_signal(traces)
    else:
        tracks = selection.as_words(traces)
    widest = max((len(track.rows) for track in tracks), default=1)
    fitting = _LINE_LETTERS // (widest + _GAP_LETTERS)
    return selection.thin_out(tracks, max(fitting, _FEWEST_TRACKS))


def _spell_track(traces: Traces, marks: Array, track: Track, cycles: range) -> list[str]:
    """Return a word for each cycle, in brackets where it is not yet valid."""
    first_valid = selection.first_valid(traces, track)
    words = map(as_word, marks[list(track.rows), cycles.start : cycles.stop].T)
    return [word if cycle >= first_valid else f"({word})" for cycle, word in zip(cycles, words)]


def describe_signals(traces: Traces, tracks: Sequence[Track] | None, cycles: range) -> list[dict[str, Any]]:
    """Return each signal's values by cycle. A bit is null if it is weak, unconverged or a race, or was not read."""
    rows: Iterable[int] = range(len(traces.signals))
    if tracks:
        rows = dict.fromkeys(row for track in tracks for row in track.rows)
    return [_describe_signal(traces, row, cycles) for row in rows]


def _describe_signal(traces: Traces, row: int, cycles: range) -> dict[str, Any]:
    signal = traces.signals[row]
    shown = slice(cycles.start, cycles.stop)
    held = traces.held[row, shown].astype(float).round(6)
    bits = traces.bits[row, shown]
    is_unknown = bits == UNKNOWN
    races = None
    if traces.races is not None:
        is_unknown |= traces.races[row, shown]
        races = _marked_cycles(traces.races[row, shown], cycles)
    return {
        "name": signal.name,
        "function": "probe" if signal.function == Function.NORMAL else signal.function.name.lower(),
        "zone": signal.zone,
        "valid_from": traces.valid_from.get(signal.name, 0),
        "held": _with_nulls(held, np.isnan(held)),
        "bits": _with_nulls(bits, is_unknown),
        "unconverged": _marked_cycles(~traces.settled[row, shown], cycles),
        "races": races,
    }


def _with_nulls(values: Array, is_null: Array) -> list[Any]:
    objects = values.astype(object)
    objects[is_null] = None
    return objects.tolist()


def _marked_cycles(is_marked: Array, cycles: range) -> list[int]:
    return (cycles.start + np.flatnonzero(is_marked)).tolist()
