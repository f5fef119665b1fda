"""Stimuli: QCADesigner's vector tables, and CSV with a header of pin names."""

import re
from itertools import compress
from numbers import Integral
from types import NoneType

import numpy as np

from qcacmm.errors import QcacmmError, listing, quote, require_type
from qcacmm.formats.files import PathLike, read_text, write_text
from qcacmm.formats.truth_table import parse_bits, pins_of
from qcacmm.formats.vector_columns import bind_columns
from qcacmm.model.layout import HasLayout, Layout, layout_of
from qcacmm.model.samples import QCADESIGNER_SAMPLES, crash_warning, usual_samples
from qcacmm.model.signals import VectorTable, spell

_MAGIC = "%%VECTOR TABLE%%"


def read_vectors(path: PathLike, layout: Layout | HasLayout) -> VectorTable:
    """Read a stimulus for `layout`. Its content tells the format."""
    text = read_text(path)
    layout = layout_of(layout)
    names = layout.input_names
    if not names:
        raise QcacmmError("the layout has no inputs for these vectors to drive", path, 1)
    if magic := re.search(_MAGIC, text, re.IGNORECASE):
        first_line = text.count("\n", 0, magic.end()) + 1
        return _parse_vector_table(text[magic.end() :], path, first_line, names)
    if re.fullmatch(r"[01\s,;]*", text):
        raise QcacmmError(f"start the file with {_MAGIC}, or with a header of input names", path, 1)
    _, bits = parse_bits(text, path, pins_of(layout), loose_inputs=False)
    return VectorTable(names, np.stack([bits[name] for name in names], axis=1))


def _parse_vector_table(text: str, path: PathLike, first_line: int, names: tuple[str, ...]) -> VectorTable:
    """Parse what follows the magic line. The first row says which inputs are active, and each other is a vector."""
    rows: list[str] = []
    header: list[str] = []
    last_line = first_line
    for number, line in enumerate(text.split("\n"), first_line):
        content, mark, comment = line.partition("#")
        row = re.sub(r"[\s,;]", "", content)
        above_vectors = not rows or (len(rows) == 1 and not row)
        if mark and above_vectors:
            header.append(comment.strip())
        if row:
            _check_row(row, names, path, number)
            rows.append(row)
            last_line = number
    if len(rows) < 2:
        raise QcacmmError("the table has no vectors: its first row only says which inputs are active", path, last_line)
    bits = np.frombuffer("".join(rows).encode(), np.uint8).reshape(len(rows), -1) - ord("0")
    active = bits[0] == 1
    columns = bind_columns(header, names, path, first_line)
    return VectorTable(tuple(compress(columns, active)), bits[1:, active])


def _check_row(row: str, names: tuple[str, ...], path: PathLike, line: int) -> None:
    if stray := row.strip("01"):
        raise QcacmmError(f"{quote(stray[0])} is not a bit; use 0 and 1", path, line)
    if len(row) != len(names):
        inputs = f"{len(names)} inputs ({listing(names, 12)})"
        raise QcacmmError(f"this row has {len(row)} bits, but the layout has {inputs}", path, line)


def write_vectors(
    table: VectorTable, layout: Layout | HasLayout, path: PathLike, *, samples: int | None = None, stamp: bool = False
) -> None:
    """Write a vector table for QCADesigner, whose columns follow the order of the inputs in `layout`.

    A comment tells its user to run it with `samples` samples in all; by default, enough for a layout of any kind.
    """
    require_type("table", table, VectorTable, "a VectorTable")
    layout = layout_of(layout)
    require_type("samples", samples, (Integral, NoneType), "a whole number")
    if samples is not None and samples < 1:
        raise QcacmmError(f"samples is {samples}; use 1 or more")
    inputs = layout.input_names
    for name in table.names:
        if name not in inputs:
            raise QcacmmError(f"the vectors drive {quote(name)}, but the inputs are {listing(inputs, 12)}", path)
    vectors = len(table.bits)
    places = [inputs.index(name) for name in table.names]
    active = np.zeros(len(inputs), np.uint8)
    active[places] = 1
    bits = np.zeros((vectors, len(inputs)), np.uint8)
    bits[:, places] = table.bits
    advice = _advise_samples(samples or usual_samples(vectors), vectors)
    comments = [*advice, "Columns, from the left:", *inputs, "Active inputs:"]
    head = [_MAGIC, *(f"# {comment}" for comment in comments)]
    lines = [*head, spell(active), "# One vector a clock cycle:", *map(spell, bits)]
    write_text(path, (line + "\n" for line in lines), stamp=stamp)


def _advise_samples(samples: int, vectors: int) -> list[str]:
    advice = [
        f"Number Of Samples: {samples}",
        f"Set that in QCADesigner's Simulation Engine Setup. Its default of {QCADESIGNER_SAMPLES} is for a whole run.",
    ]
    if warning := crash_warning(samples, vectors):
        advice.append(warning)
    return advice
