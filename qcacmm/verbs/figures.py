"""Saving a figure in the format that its name asks for."""

import os
from collections.abc import Collection
from types import NoneType
from typing import TYPE_CHECKING

from qcacmm.errors import require_type
from qcacmm.formats.authorship import FIGURES
from qcacmm.formats.files import PathLike, choose_by_suffix, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def choose_format(output: PathLike | None, suffixes: Collection[str] = FIGURES) -> str | None:
    """Return the format of `output`, such as "png", or None if there is no output."""
    require_type("output", output, (str, os.PathLike, NoneType), "the path of a file")
    if output is None:
        return None
    return choose_by_suffix(output, {suffix: suffix.removeprefix(".") for suffix in suffixes})


def save_figure(figure: "Figure", output: PathLike | None) -> None:
    from qcacmm.drawing.canvas import save

    kind = choose_format(output)
    if output and kind:
        with replacing(output) as file:
            save(figure, file, kind)
