"""Which input each column of a vector table drives.

QCADesigner lists the inputs in a comment when it saves a table, but goes by position when it loads one. The order of
the inputs changes when a pin is drawn again, so the comment is what the table's author meant.
"""

import logging
import re
from collections.abc import Iterator, Sequence

from qcacmm.errors import QcacmmError, listing
from qcacmm.formats.files import PathLike
from qcacmm.model.layout import name_pins

_LIST_STARTS = ("columns, from the left:", "least significant bit:")
_LIST_ENDS = ("active inputs:", "the following vector is the active input mask.")
"""The comments around the list of inputs, in our tables and in QCADesigner's."""

_MOST_NAMES = 12


def bind_columns(comments: Sequence[str], inputs: Sequence[str], path: PathLike, line: int) -> list[str]:
    """Return the input of each column: as the `comments` above the first vector list them, or else in file order."""
    declared = _declared_labels(comments)
    is_declared = len(declared) == len(inputs)
    candidates = [declared] if is_declared else _possible_labels(comments, len(inputs))
    for labels in candidates:
        columns = _as_inputs(labels, inputs)
        if set(columns) == set(inputs):
            if columns != list(inputs):
                logging.getLogger(__name__).warning(
                    f"{path}: its columns drive {listing(columns, _MOST_NAMES)}, as its header says. "
                    f"QCADesigner ignores the header, and would drive {listing(inputs, _MOST_NAMES)}."
                )
            return columns
    if is_declared:
        columns = _as_inputs(declared, inputs)
        clash = f"its header names {listing(columns, _MOST_NAMES)}, but the inputs are {listing(inputs, _MOST_NAMES)}"
        known = set(inputs)
        if any(column != name and column in known for column, name in zip(columns, inputs)):
            raise QcacmmError(f"{clash}; correct the names, or delete them to go by position", path, line)
        logging.getLogger(__name__).warning(f"{path}: {clash}. The columns drive them in that order.")
    return list(inputs)


def _declared_labels(comments: Sequence[str]) -> list[str]:
    """Return the labels that qcacmm or QCADesigner listed on saving the table."""
    starts = [place for place, comment in enumerate(comments) if comment.lower().endswith(_LIST_STARTS)]
    ends = [place for place, comment in enumerate(comments) if comment.lower() in _LIST_ENDS]
    return list(comments[starts[0] + 1 : ends[0]]) if starts and ends else []


def _possible_labels(comments: Sequence[str], count: int) -> Iterator[Sequence[str]]:
    """Yield what may be a typed list: the words of one comment, after any caption, or a run of whole comments."""
    for comment in comments:
        _, _, after_caption = comment.rpartition(":")
        words = re.findall(r"[^\s,;|]+", after_caption)
        if len(words) == count:
            yield words
    for start in range(len(comments) - count + 1):
        yield comments[start : start + count]


def _as_inputs(labels: Sequence[str], inputs: Sequence[str]) -> list[str]:
    """Name the labels as pins are named, in the letter case of `inputs`."""
    spellings = {name.lower(): name for name in inputs} | {name: name for name in inputs}
    return [spellings.get(name) or spellings.get(name.lower(), name) for name in name_pins(labels, len(labels))]
