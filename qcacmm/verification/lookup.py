"""Finds what a truth table, whose rows may have don't-cares, says of given vectors."""

from collections.abc import Iterator

import numpy as np

from qcacmm.errors import QcacmmError
from qcacmm.model.checks import TruthTable
from qcacmm.model.layout import Array
from qcacmm.model.signals import UNKNOWN, spell


class ContradictionError(QcacmmError):
    """A row of a table disagrees with an earlier one on what an output should be for `vector`."""

    def __init__(self, table: TruthTable, row: int, output: int, vector: Array) -> None:
        problem = f"this row and an earlier one disagree on {table.output_names[output]} for the vector {spell(vector)}"
        line = table.lines[row] if table.lines else None
        super().__init__(f"{problem}; mend one, or use --sequence if the order matters", table.source, line)
        self.vector = vector


def matches(table: TruthTable, vectors: Array) -> Iterator[Array]:
    """Yield, for each row of the table, the indices of the `vectors` that it stands for."""
    packed = np.packbits(vectors == 1, axis=1)
    indices: dict[bytes, list[int]] = {}
    for index, vector in enumerate(map(bytes, packed)):
        indices.setdefault(vector, []).append(index)
    columns = np.ascontiguousarray(packed.T)
    cared = table.inputs != UNKNOWN
    for whole, mask, ones in zip(cared.all(axis=1), np.packbits(cared, axis=1), np.packbits(table.inputs == 1, axis=1)):
        if whole:
            yield np.array(indices.get(bytes(ones), []), int)
        else:
            yield np.flatnonzero((columns & mask[:, None] == ones[:, None]).all(axis=0))


def look_up(table: TruthTable, vectors: Array) -> Array:
    """Return the outputs that the table calls for, shaped (vectors, outputs). Refuse rows that disagree."""
    outputs = np.full((len(vectors), len(table.output_names)), UNKNOWN, np.int8)
    for row, indices in enumerate(matches(table, vectors)):
        wanted = table.outputs[row]
        earlier = outputs[indices]
        clashes = (earlier != UNKNOWN) & (wanted != UNKNOWN) & (earlier != wanted)
        if clashes.any():
            place, output = np.argwhere(clashes)[0]
            raise ContradictionError(table, row, output, vectors[indices[place]])
        outputs[indices] = np.where(wanted == UNKNOWN, earlier, wanted)
    return outputs
