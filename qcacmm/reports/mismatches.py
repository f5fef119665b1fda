"""The values that a circuit got wrong, as a table."""

from collections.abc import Sequence

from qcacmm.errors import listing
from qcacmm.model.checks import Mismatch, Report
from qcacmm.reports.tables import Listing

MOST_ON_A_SCREEN = 10
MOST_IN_A_FILE = 50
_MOST_SIGNALS_A_ROW = 6


def list_mismatches(report: Report, most: int) -> Listing:
    """Return the `most` first rows, with a note on the failures that those leave out.

    A truth table's row is applied many times, and gets one row here however often it was wrong.
    """
    by_row = report.method is not None and report.method.reading == "truth table"
    groups: dict[object, list[Mismatch]] = {}
    for mismatch in report.mismatches:
        key = mismatch.inputs if by_row else mismatch
        groups.setdefault(key, []).append(mismatch)
    shown = list(groups.values())[:most]
    header = ["signal", "cycle", "vector", "inputs", "expected", "observed", "polarization"]
    rows = [_describe_group(group) for group in shown]
    if by_row:
        header.append("times")
        for row, group in zip(rows, shown):
            vectors = {mismatch.vector for mismatch in group}
            row.append(str(len(vectors)))
    left_out = report.failures - sum(len(group) for group in shown)
    return Listing(header, rows, [f"... and {left_out:,} more"] if left_out else [])


def _describe_group(group: Sequence[Mismatch]) -> list[str]:
    """Describe the first mismatch of each signal, among those of one vector."""
    firsts: dict[str, Mismatch] = {}
    for mismatch in group:
        firsts.setdefault(mismatch.signal, mismatch)
    first = group[0]
    return [
        listing(firsts, _MOST_SIGNALS_A_ROW),
        str(first.cycle),
        str(first.vector) if first.vector >= 0 else "-",
        first.inputs,
        listing([str(each.expected) for each in firsts.values()], _MOST_SIGNALS_A_ROW),
        listing([each.observed for each in firsts.values()], _MOST_SIGNALS_A_ROW),
        listing([f"{each.polarization:+.3f}" for each in firsts.values()], _MOST_SIGNALS_A_ROW),
    ]
