"""The logic values of a run, as a table for people and as JSON."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from qcacmm.cli.terminal import format_table
from qcacmm.model import selection
from qcacmm.model.layout import Array
from qcacmm.model.selection import Lane
from qcacmm.model.signals import UNKNOWN, Traces

_MOST_SIGNALS, _MOST_BITS, _MOST_CYCLES = 16, 120, 1024
_MEANINGS = {
    "?": "weak: |P| is 0.5 or less",
    "!": "not converged",
    "*": "a race: engines or seeds disagree",
    "-": "the run ends first",
}


def format_logic(traces: Traces, lanes: Sequence[Lane] | None, cycles: range, races: Array | None) -> str:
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
    shown = slice(cycles.start, cycles[:_MOST_CYCLES].stop)
    marks = np.array(list("01?"))[traces.bits[:, shown]]
    if races is not None:
        marks[races[:, shown]] = "*"
    marks[~traces.settled[:, shown]] = "!"
    marks[np.isnan(traces.held[:, shown])] = "-"
    columns = [["".join(word) for word in marks[list(lane.rows)].T.tolist()] for lane in lanes]
    table = format_table(
        zip(map(str, cycles[:_MOST_CYCLES]), *columns), ["cycle", *(lane.name for lane in lanes)], "right"
    )
    used = set("".join(word for column in columns for word in column))
    key = ";  ".join(f"{mark} {meaning}" for mark, meaning in _MEANINGS.items() if mark in used)
    return "\n".join([table, *[key] * bool(key), *notes])


def describe_signals(
    traces: Traces, lanes: Sequence[Lane] | None, cycles: range, races: Array | None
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
                "held": np.where(np.isnan(held), None, held).tolist(),  # type: ignore[call-overload]
                "bits": np.where((bits == UNKNOWN) | racing, None, bits).tolist(),  # type: ignore[call-overload]
                "unconverged": (cycles.start + np.flatnonzero(~traces.settled[row, shown])).tolist(),
                "races": (cycles.start + np.flatnonzero(racing)).tolist() if races is not None else None,
            }
        )
    return described
