"""What all figures share: their style, and how they are saved."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

DPI = 150
INK = "#222222"
ALARM = "#d62728"

_STYLE: dict[Any, Any] = {
    # Labels are users' text: no part of one is mathematics or TeX.
    "text.parse_math": False,
    "text.usetex": False,
    "axes.formatter.use_mathtext": False,
    "font.size": 9,
    "svg.fonttype": "none",
    "svg.hashsalt": "qcacmm",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
}
CREATOR = "qcacmm"
"""The mark by which a later command knows that it may replace a figure."""

_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Creator": CREATOR, "Date": None},
    "pdf": {"Creator": CREATOR, "CreationDate": None},
    "png": {"Software": CREATOR},
}


@contextmanager
def styled() -> Iterator[None]:
    """Apply the house style. It also serves as a decorator."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield


def new_figure(width_in: float, height_in: float, **settings: Any) -> Figure:
    figure = Figure((width_in, height_in), dpi=DPI, facecolor="white", **settings)
    FigureCanvasAgg(figure)
    return figure


def place_axes(figure: Figure, left_in: float, top_in: float, width_in: float, height_in: float) -> Axes:
    width, height = figure.get_size_inches()
    return figure.add_axes((left_in / width, 1 - (top_in + height_in) / height, width_in / width, height_in / height))


def text_width_in(text: str, points: float) -> float:
    """Return a generous estimate of the width of `text`."""
    return 0.64 * points / 72 * len(text)


def shorten(text: str, most: int = 28) -> str:
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    return text if len(text) <= most else text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"


@styled()
def save(figure: Figure, file: IO[bytes], kind: str) -> None:
    """Write a figure as svg, png or pdf. Equal figures give equal files."""
    figure.savefig(file, format=kind, dpi=DPI, metadata=_METADATA[kind])
