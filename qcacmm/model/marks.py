"""The character that stands for each logic value in a table."""

from collections.abc import Iterable, Sequence

import numpy as np

from qcacmm.model.layout import Array
from qcacmm.model.signals import BIT_MARKS, Traces

UNREAD = "-"
MEANINGS = {
    "?": "weak: |P| is 0.5 or less",
    "!": "not converged",
    "*": "a race: engines or seeds disagree",
    UNREAD: "the run ends first",
}


def mark_values(traces: Traces) -> Array:
    """Return 0, 1 or one of `MEANINGS` for each value in `traces.bits`, as single bytes shaped (signals, cycles)."""
    marks = BIT_MARKS[traces.bits]
    if traces.races is not None:
        marks[traces.races] = "*"
    marks[~traces.settled] = "!"
    marks[np.isnan(traces.held)] = UNREAD
    return marks


def as_word(marks: Array) -> str:
    return marks.tobytes().decode()


def explain_marks(columns: Iterable[Sequence[str]], meanings: dict[str, str]) -> list[str]:
    """Return a line for each of `meanings` whose mark occurs in a table. Of a pair of brackets, the first counts."""
    text = "".join("".join(column) for column in columns)
    return [f"{mark} {meaning}" for mark, meaning in meanings.items() if mark[0] in text]
