"""Curves of yield and of recall accuracy."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from qcacmm.drawing.canvas import new_figure, shorten, styled
from qcacmm.model.yields import Sweep

_PANEL_IN = 3.6, 2.8


class Curve(NamedTuple):
    label: str
    x: Sequence[float]
    y: Sequence[float]


def _panels(count: int, title: str) -> tuple[Figure, list[Axes]]:
    across = min(count, 4 if count > 6 or count == 4 else 3)
    down = -(-count // across)
    figure = new_figure(max(across * _PANEL_IN[0], 5), down * _PANEL_IN[1] + 0.6, layout="constrained")
    figure.suptitle(shorten(title, 55), x=0.01, ha="left", fontweight="bold", fontsize=9)
    panels = [figure.add_subplot(down, across, place + 1, ylim=(-0.04, 1.04)) for place in range(count)]
    for axes in panels:
        axes.grid(color="0.92")
        axes.set_axisbelow(True)
    return figure, panels


def _legend(figure: Figure) -> None:
    entries = {label: handle for axes in figure.axes for handle, label in zip(*axes.get_legend_handles_labels())}
    figure.legend(entries.values(), entries, loc="outside lower center", ncols=min(len(entries), 5), fontsize=8)


@styled()
def draw_yields(sweep: Sweep, captions: Mapping[str, str], title: str = "") -> Figure:
    """Draw a panel for each defect or setting. `captions` gives the label of its axis."""
    kinds = list(dict.fromkeys(point.kind for point in sweep.points))
    figure, panels = _panels(len(kinds), title)
    for kind, axes in zip(kinds, panels):
        points = sorted((point for point in sweep.points if point.kind == kind), key=lambda point: point.level)
        levels, shares = [point.level for point in points], np.array([point.share for point in points])
        axes.set(xlabel=captions[kind], ylabel="yield")
        if points[0].trials > 1:
            errors = abs(np.array([point.interval for point in points]).T - shares)
            axes.errorbar(
                levels, shares, errors, marker="o", markersize=3.5, capsize=2, label="yield, with its 95% interval"
            )
        else:
            axes.plot(levels, shares, "o", markersize=3.5)
            axes.set_yticks([0, 1], ["fails", "passes"])
            axes.set_ylabel("")
        if points[0].recall is not None:
            axes.plot(
                levels, np.array([point.recall for point in points]), "s--", markersize=3.5, label="recall accuracy"
            )
        for window in sweep.windows:
            if window.kind == kind:
                axes.axvspan(
                    window.low, window.high, color="#2a9d55", alpha=0.15, linewidth=0, label="range that passes"
                )
    if any(axes.get_legend_handles_labels()[0] for axes in panels):
        _legend(figure)
    return figure


@styled()
def draw_accuracy(curves: Mapping[str, Sequence[Curve]], title: str = "") -> Figure:
    """Draw a panel of recall accuracy for each axis label in `curves`."""
    figure, panels = _panels(len(curves), title)
    for (caption, lines), axes in zip(curves.items(), panels):
        axes.set(xlabel=caption, ylabel="share of exact recalls")
        for line in lines:
            axes.plot(line.x, line.y, "o-", markersize=3.5, label=line.label)
    _legend(figure)
    return figure
