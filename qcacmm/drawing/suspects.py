"""Marks the suspects of a failure, and the cells that have changed, on the picture of a layout."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from qcacmm.drawing.canvas import ALARM, POINTS_PER_INCH, styled
from qcacmm.drawing.sheet import layer_axes
from qcacmm.model.cells import Site
from qcacmm.model.layout import Layout

_CHANGED = "#1f5fbf"

_RING_CELLS = 2.0
_SMALLEST_RING_PT = 16
"""A ring is two cells wide, but must still catch the eye where the cells are specks."""

_BOX_CELLS = 1.25
_SMALLEST_BOX_PT = 6
_ABOVE_ALL = 20


@styled()
def mark_suspects(figure: Figure, layout: Layout, suspects: Sequence[Site], changes: Sequence[Site] = ()) -> None:
    """Put a red ring with its rank around each suspect, and a blue box around each change."""
    for layer in sorted({site.layer for site in changes}):
        axes = layer_axes(figure, layer)
        size_pt = max(_BOX_CELLS * _cell_pt(axes, layout), _SMALLEST_BOX_PT)
        _outline(axes, [site for site in changes if site.layer == layer], "s", size_pt, _CHANGED)
    for rank, site in enumerate(suspects, 1):
        axes = layer_axes(figure, site.layer)
        size_pt = max(_RING_CELLS * _cell_pt(axes, layout), _SMALLEST_RING_PT)
        _outline(axes, [site], "o", size_pt, ALARM)
        axes.annotate(
            str(rank),
            (site.x_nm, site.y_nm),
            xytext=(size_pt / 2, size_pt / 2),
            textcoords="offset points",
            ha="center",
            va="center",
            color="white",
            fontweight="bold",
            bbox={"boxstyle": "circle,pad=0.2", "facecolor": ALARM, "edgecolor": "white"},
            zorder=_ABOVE_ALL + 1,
        )


def _cell_pt(axes: Axes, layout: Layout) -> float:
    """Return how wide a cell is drawn, in points."""
    left_nm, right_nm = axes.get_xlim()
    width_in = axes.bbox.width / axes.figure.dpi
    return float(layout.cell_size_nm * POINTS_PER_INCH * width_in / (right_nm - left_nm))


def _outline(axes: Axes, sites: Sequence[Site], marker: str, size_pt: float, colour: str) -> None:
    axes.plot(
        [site.x_nm for site in sites],
        [site.y_nm for site in sites],
        linestyle="",
        marker=marker,
        markersize=size_pt,
        markerfacecolor="none",
        markeredgecolor=colour,
        markeredgewidth=2,
        path_effects=[withStroke(linewidth=4, foreground="white")],
        zorder=_ABOVE_ALL,
        scalex=False,
        scaley=False,
    )
