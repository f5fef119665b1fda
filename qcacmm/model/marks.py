"""The character that stands for each logic value in a table."""

import numpy as np

from qcacmm.model.layout import Array
from qcacmm.model.signals import Traces

UNREAD = "-"
MEANINGS = {
    "?": "weak: |P| is 0.5 or less",
    "!": "not converged",
    "*": "a race: engines or seeds disagree",
    UNREAD: "the run ends first",
}


def mark_values(traces: Traces, races: Array | None = None) -> Array:
    """Return 0, 1 or one of `MEANINGS` for each value in `traces.bits`, as single bytes shaped (signals, cycles)."""
    marks = np.array(list("01?"), "S1")[traces.bits]
    if races is not None:
        marks[races] = "*"
    marks[~traces.settled] = "!"
    marks[np.isnan(traces.held)] = UNREAD
    return marks


def as_word(marks: Array) -> str:
    return marks.tobytes().decode()


def explain_marks(text: str, meanings: dict[str, str]) -> list[str]:
    """Return a line for each of `meanings` whose mark occurs in `text`."""
    return [f"{mark} {meaning}" for mark, meaning in meanings.items() if mark[0] in text]
