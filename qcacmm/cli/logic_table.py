"""The logic values of a run, as a table for people and as JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from qcacmm.cli.terminal import format_table
from qcacmm.model import selection
from qcacmm.model.layout import Array
from qcacmm.model.marks import MEANINGS, as_word, explain_marks, mark_values
from qcacmm.model.selection import Lane
from qcacmm.model.signals import UNKNOWN, Traces

_MOST_SIGNALS = 16
_MOST_BITS = 120
_MOST_CYCLES = 1024
_MEANINGS = MEANINGS | {"( )": "not yet valid: power-up noise, until the latency has passed"}


def format_logic(
    traces: Traces, lanes: Sequence[Lane] | None, cycles: range, races: Array | None, valid_from: Mapping[str, int]
) -> str:
    """Return a row for each cycle, with a key to the marks. Without `lanes`, as many signals as fit are shown."""
    notes = []
    if lanes is None:
        lanes = selection.every_signal(traces) if len(traces.signals) <= _MOST_SIGNALS else selection.as_words(traces)
        width = max((len(lane.rows) for lane in lanes), default=1)
        lanes = selection.thin_out(lanes, max(_MOST_BITS // (width + 2), 4))
        if hidden := len(traces.signals) - len({row for lane in lanes for row in lane.rows}):
            notes.append(f"{hidden:,} signals are not shown: choose them with --signals, or use --json.")
    if len(cycles) > _MOST_CYCLES:
        notes.append(
            f"{len(cycles) - _MOST_CYCLES:,} later cycles are not shown: choose them with --cycles, or use --json."
        )
    shown = cycles[:_MOST_CYCLES]
    marks = mark_values(traces, races)
    columns = []
    for lane in lanes:
        first_valid = selection.first_valid(traces, lane, valid_from)
        words = map(as_word, marks[list(lane.rows), shown.start : shown.stop].T)
        columns.append([word if cycle >= first_valid else f"({word})" for cycle, word in zip(shown, words)])
    table = format_table(zip(map(str, shown), *columns), ["cycle", *(lane.name for lane in lanes)], "center")
    return "\n".join([table, *explain_marks("".join(map("".join, columns)), _MEANINGS), *notes])


def describe_signals(
    traces: Traces, lanes: Sequence[Lane] | None, cycles: range, races: Array | None, valid_from: Mapping[str, int]
) -> list[dict[str, Any]]:
    """Return each signal's values by cycle. A bit is null if it is weak, unconverged or a race, or was not read."""
    rows = dict.fromkeys(row for lane in lanes for row in lane.rows) if lanes else range(len(traces.signals))
    shown, described = slice(cycles.start, cycles.stop), []
    for row in rows:
        signal, held = traces.signals[row], traces.held[row, shown].astype(float).round(6)
        racing = races[row, shown] if races is not None else np.zeros(len(cycles), bool)
        bits = traces.bits[row, shown]
        described.append(
            {
                "name": signal.name,
                "function": signal.function.name.lower().replace("normal", "probe"),
                "zone": signal.zone,
                "valid_from": valid_from.get(signal.name, 0),
                "held": np.where(np.isnan(held), None, held).tolist(),  # type: ignore[call-overload]
                "bits": np.where((bits == UNKNOWN) | racing, None, bits).tolist(),  # type: ignore[call-overload]
                "unconverged": (cycles.start + np.flatnonzero(~traces.settled[row, shown])).tolist(),
                "races": (cycles.start + np.flatnonzero(racing)).tolist() if races is not None else None,
            }
        )
    return described
