"""Curves of yield and of recall accuracy."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qcacmm.drawing.canvas import new_figure, shorten, styled
from qcacmm.model.yields import Point, Sweep

_PANEL_WIDTH_IN = 3.6
_PANEL_HEIGHT_IN = 2.8
_NARROWEST_IN = 5
_TITLE_AND_LEGEND_IN = 0.6
_MOST_TITLE_LETTERS = 55
_MOST_LEGEND_COLUMNS = 5
_MARKER_PT = 3.5
_PASSING = "#2a9d55"


class Curve(NamedTuple):
    label: str
    x: Sequence[float]
    y: Sequence[float]


@styled()
def draw_yields(sweep: Sweep, captions: Mapping[str, str], title: str = "") -> Figure:
    """Draw a panel for each defect or setting. `captions` gives the label of its axis."""
    kinds = list(dict.fromkeys(point.kind for point in sweep.points))
    figure, panels = _add_panels(len(kinds), title)
    for kind, axes in zip(kinds, panels):
        axes.set(xlabel=captions[kind], ylabel="yield")
        points = [point for point in sweep.points if point.kind == kind]
        _draw_points(axes, sorted(points, key=lambda point: point.level))
        for window in sweep.windows:
            if window.kind == kind:
                axes.axvspan(
                    window.low, window.high, color=_PASSING, alpha=0.15, linewidth=0, label="range that passes"
                )
    _add_legend(figure)
    return figure


def _draw_points(axes: Axes, points: Sequence[Point]) -> None:
    levels = [point.level for point in points]
    shares = np.array([point.share for point in points])
    if points[0].trials > 1:
        intervals = np.array([point.interval for point in points])
        errors = abs(intervals.T - shares)
        label = "yield, with its 95% interval"
        axes.errorbar(levels, shares, errors, marker="o", markersize=_MARKER_PT, capsize=2, label=label)
    else:
        axes.plot(levels, shares, "o", markersize=_MARKER_PT)
        axes.set_yticks([0, 1], ["fails", "passes"])
        axes.set_ylabel("")
    if points[0].recall is not None:
        recalls = np.array([point.recall for point in points])
        axes.plot(levels, recalls, "s--", markersize=_MARKER_PT, label="recall accuracy")


@styled()
def draw_accuracy(curves: Mapping[str, Sequence[Curve]], title: str = "") -> Figure:
    """Draw a panel of recall accuracy for each axis label in `curves`."""
    figure, panels = _add_panels(len(curves), title)
    for caption, axes in zip(curves, panels):
        axes.set(xlabel=caption, ylabel="share of exact recalls")
        for curve in curves[caption]:
            axes.plot(curve.x, curve.y, "o-", markersize=_MARKER_PT, label=curve.label)
    _add_legend(figure)
    return figure


def _add_panels(count: int, title: str) -> tuple[Figure, list[Axes]]:
    """Return a figure with `count` panels for shares from 0 to 1."""
    # Five or six panels fill two rows of three better than two of four.
    across = 3 if count in (5, 6) else min(count, 4)
    down = math.ceil(count / across)
    width_in = max(across * _PANEL_WIDTH_IN, _NARROWEST_IN)
    height_in = down * _PANEL_HEIGHT_IN + _TITLE_AND_LEGEND_IN
    figure = new_figure(width_in, height_in, layout="constrained")
    figure.suptitle(shorten(title, _MOST_TITLE_LETTERS), x=0.01, ha="left", fontweight="bold", fontsize=9)
    panels = [figure.add_subplot(down, across, place + 1, ylim=(-0.04, 1.04)) for place in range(count)]
    for axes in panels:
        axes.grid(color="0.92")
        axes.set_axisbelow(True)
    return figure, panels


def _add_legend(figure: Figure) -> None:
    """Add one legend for all panels, with each label once, if any has a label."""
    entries: dict[str, Artist] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles))
    if entries:
        columns = min(len(entries), _MOST_LEGEND_COLUMNS)
        figure.legend(entries.values(), entries, loc="outside lower center", ncols=columns, fontsize=8)
