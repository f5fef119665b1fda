"""Saves figures for the commands that draw."""

from pathlib import Path
from typing import TYPE_CHECKING

from qcacmm.cli.flags import FIGURES
from qcacmm.formats.files import choose_by_suffix, replacing

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def save_figure(figure: "Figure", path: Path) -> None:
    from qcacmm.drawing.canvas import save

    kind = choose_by_suffix(path, FIGURES)
    with replacing(path) as file:
        save(figure, file, kind)
