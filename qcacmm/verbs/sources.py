"""The layout behind an argument, for the verbs that need no settings."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from qcacmm.formats.layout_reader import read_layout
from qcacmm.model.layout import Layout, layout_of

if TYPE_CHECKING:
    from qcacmm.simulation.circuit import Source


def open_layout(source: "Source") -> Layout:
    if isinstance(source, str | os.PathLike):
        return read_layout(source)
    return layout_of(source, "a path, a Layout or a Circuit")


def title_of(layout: Layout | None) -> str:
    """Return the name of a layout's file, or nothing if it has none."""
    return Path(layout.source).name if layout else ""
