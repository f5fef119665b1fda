"""Writes a truth table or a sequence as the CSV that `read_truth_table` reads."""

from collections.abc import Mapping

import numpy as np

from qcacmm.formats.tables import format_rows
from qcacmm.model.checks import TruthTable
from qcacmm.model.signals import UNKNOWN


def format_truth_table(table: TruthTable) -> str:
    """Return a table's text, with its own hold and latency. A column of cycles marks a sequence."""
    header = [*table.input_names, *table.output_names]
    bits = np.hstack([table.inputs, table.outputs]).astype(np.int8)
    rows = np.where(bits == UNKNOWN, "x", bits.astype(str)).tolist()
    if table.sequence:
        header.insert(0, "step" if "cycle" in header else "cycle")
        rows = [[cycle, *row] for cycle, row in enumerate(rows)]
    return format_rows([header, *rows]) + "".join(f"# {directive}\n" for directive in _directives(table))


def _directives(table: TruthTable) -> list[str]:
    directives = []
    if table.hold != 1:
        directives.append(f"hold={table.hold}")
    if isinstance(table.latency, Mapping):
        directives += [f"latency={name}={cycles}" for name, cycles in table.latency.items()]
    elif table.latency is not None:
        directives.append(f"latency={table.latency}")
    return directives
