"""What all figures share: their style, and how they are saved and shown."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

DPI = 150
INK = "#222222"
ALARM = "#d62728"
POINTS_PER_INCH = 72
CREATOR = "qcacmm"
"""The mark by which a later command knows that it may replace a figure."""

_PAGE_DPI = 100
"""A page shows a figure at fewer pixels an inch than it has, which keeps it sharp on a dense screen."""

_MOST_NOTEBOOK_PIXELS = 1800
"""Along the longer side. A notebook stores every picture that it shows."""

_LETTER_WIDTH = 0.64
"""As a share of the font's size. It is that of a digit in matplotlib's default font, and most letters are narrower."""

_TITLE_LETTERS_PER_INCH = 11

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
_METADATA: dict[str, dict[str, Any]] = {
    "svg": {"Creator": CREATOR, "Date": None},
    "pdf": {"Creator": CREATOR, "CreationDate": None},
    "png": {"Software": CREATOR},
}


class Png(NamedTuple):
    """A picture, and the width at which a page should show it."""

    data: bytes
    width_px: int


class _NotebookFigure(Figure):
    """Jupyter shows a plain figure only once pyplot has chosen a backend. This one shows itself."""

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        png = as_preview(self)
        return png.data, {"width": png.width_px}


@contextmanager
def styled() -> Iterator[None]:
    """Apply the house style. It also serves as a decorator."""
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message="Glyph .* missing from")
        yield


def new_figure(width_in: float, height_in: float, **settings: Any) -> Figure:
    figure = _NotebookFigure((width_in, height_in), dpi=DPI, facecolor="white", **settings)
    FigureCanvasAgg(figure)
    return figure


def place_axes(figure: Figure, left_in: float, top_in: float, width_in: float, height_in: float) -> Axes:
    """Add axes at a place that is measured from the figure's top left corner."""
    page_width_in, page_height_in = figure.get_size_inches()
    left = left_in / page_width_in
    bottom = 1 - (top_in + height_in) / page_height_in
    return figure.add_axes((left, bottom, width_in / page_width_in, height_in / page_height_in))


def text_width_in(text: str, points: float) -> float:
    """Return a generous estimate of the width of `text`."""
    return _LETTER_WIDTH * points / POINTS_PER_INCH * len(text)


def shorten(text: str, most: int = 28) -> str:
    """Return at most `most` letters of a user's text, with `?` for any that cannot be printed."""
    text = "".join(letter if letter.isprintable() else "?" for letter in text)
    if len(text) <= most:
        return text
    return text[: most - 1] + "\N{HORIZONTAL ELLIPSIS}"


def fit_title(title: str, width_in: float) -> str:
    return shorten(title, int(width_in * _TITLE_LETTERS_PER_INCH))


@styled()
def save(figure: Figure, file: IO[bytes], kind: str, dpi: float = DPI) -> None:
    """Write a figure as svg, png or pdf. Equal figures give equal files."""
    figure.savefig(file, format=kind, dpi=dpi, metadata=_METADATA[kind])


def as_png(figure: Figure, dpi: float = DPI) -> Png:
    image = io.BytesIO()
    save(figure, image, "png", dpi)
    return Png(image.getvalue(), round(figure.get_figwidth() * min(dpi, _PAGE_DPI)))


def as_preview(figure: Figure) -> Png:
    """Return a picture that is small enough for a notebook, however large the figure is."""
    longer_side_in = max(figure.get_size_inches())
    return as_png(figure, min(DPI, _MOST_NOTEBOOK_PIXELS / longer_side_in))
