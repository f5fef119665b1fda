"""Waveforms: a lane for each signal, bus and clock, with the points at which logic is read."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from qcacmm.drawing.canvas import ALARM, INK, new_figure, place_axes, shorten, styled, text_width_in
from qcacmm.model import selection
from qcacmm.model.checks import Mismatch
from qcacmm.model.layout import Array, Function
from qcacmm.model.selection import Caption, Lane
from qcacmm.model.signals import UNKNOWN, Traces, spell

_COLOURS = {Function.INPUT: "#1f4fd0", Function.OUTPUT: "#b8860b", Function.NORMAL: "#2a9d55"}
_LANE_IN, _SWING = 0.34, 0.36
_MOST_SIGNALS, _MOST_LANES, _MOST_POINTS, _MOST_MARKED_CYCLES = 16, 27, 6000, 200
_WORD_POINTS = 7
_SHADE: dict[str, Any] = {"facecolor": "0.85", "alpha": 0.75, "linewidth": 0}
_CAPTION_FILLS = {"train": "#cfe0ff", "recall": "#ffe9b0", "clear": "#f6cfcf"}


def default_lanes(traces: Traces) -> list[Lane]:
    """Return every signal with each bus below its members; or, if those are many, the buses in their place."""
    words = selection.as_words(traces)
    if len(traces.signals) > _MOST_SIGNALS:
        return selection.thin_out(words, _MOST_LANES)
    lanes = []
    for lane in selection.every_signal(traces):
        lanes += [lane, *(bus for bus in words if bus.is_bus and bus.rows[-1] == lane.rows[0])]
    return lanes


@styled()
def draw_waveforms(
    traces: Traces,
    lanes: Sequence[Lane] | None = None,
    *,
    cycles: range | None = None,
    mismatches: Sequence[Mismatch] = (),
    title: str = "",
    valid_from: Mapping[str, int] | None = None,
    captions: Sequence[Caption] = (),
) -> Figure:
    """Draw `lanes` and `captions` over `cycles`, and cross out the `mismatches`.

    A signal in `valid_from` is shaded before that cycle, and no logic is read there.
    """
    cycles = cycles or range(traces.cycles)
    stack = _with_captions(traces, selection.thin_out(list(lanes or default_lanes(traces)), 150), captions)
    names = [*map(_name, stack), *(f"clock {zone}" for zone in range(4))]
    left, width = max(text_width_in(name, 9) for name in names) + 0.2, min(max(0.42 * len(cycles), 6.5), 14)
    figure = new_figure(left + width + 0.25, len(names) * _LANE_IN + 1.25)
    axes = place_axes(figure, left, 0.4, width, len(names) * _LANE_IN)
    axes.set(xlim=(cycles.start, cycles.stop), ylim=(len(names) - 0.4, -0.6), xlabel="clock cycle")
    axes.set_title(shorten(title, int(width * 11)), loc="left", fontweight="bold", fontsize=9)
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_locator(MaxNLocator(int(width * 2.4), integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="x", color="0.9", linewidth=0.6)
    axes.set_axisbelow(True)

    time = traces.kept * traces.cycles / traces.samples
    shown = slice(*time.searchsorted([cycles.start, cycles.stop]))
    shaded = False
    for place, lane in enumerate(stack):
        if isinstance(lane, Caption):
            _draw_caption(axes, traces, lane, place, cycles, width / len(cycles))
            continue
        first_valid = selection.first_valid(traces, lane, valid_from or {})
        valid = range(max(first_valid, cycles.start), cycles.stop)
        if lane.is_bus:
            _draw_words(axes, traces, lane, place, valid, width / len(cycles))
        else:
            row = lane.rows[0]
            colour = _COLOURS[traces.signals[row].function]
            _draw_line(axes, time[shown], place - _SWING * traces.values[row, shown], colour)
            if len(cycles) <= _MOST_MARKED_CYCLES:
                _draw_reads(axes, traces, row, place, valid)
        if valid.start > cycles.start:
            end = valid.start + traces.read_zones[list(lane.rows)].max() / 4
            axes.add_patch(Rectangle((cycles.start, place - 0.5), end - cycles.start, 1, zorder=2.5, **_SHADE))
            shaded = True
        _mark(axes, traces, lane, place, mismatches)
    low, high = traces.clocks_j.min(), traces.clocks_j.max()
    for zone, clock in enumerate(traces.clocks_j[:, shown]):
        _draw_line(
            axes, time[shown], len(stack) + zone + _SWING * (1 - 2 * (clock - low) / (high - low or 1)) * 0.8, "0.5"
        )
    _draw_legend(figure, shaded, bool(mismatches))
    return figure


def _with_captions(traces: Traces, lanes: list[Lane], captions: Sequence[Caption]) -> list[Lane | Caption]:
    """Put each caption above the first lane that shows one of its signals, if any does."""
    stack: list[Lane | Caption] = [*lanes]
    for caption in captions:
        rows = {traces.rows[name] for name in caption.signals}
        places = [place for place, lane in enumerate(stack) if isinstance(lane, Lane) and rows & set(lane.rows)]
        if places:
            stack.insert(places[0], caption)
    return stack


def _name(lane: Lane | Caption) -> str:
    if isinstance(lane, Lane) and lane.is_bus:
        return f"{shorten(lane.name)} [{len(lane.rows)}]"
    return shorten(lane.name)


def _draw_legend(figure: Figure, shaded: bool, mismatches: bool) -> None:
    def marker(shape: str, colour: str, fill: str, size: float, label: str) -> Line2D:
        return Line2D([], [], marker=shape, linestyle="", color=colour, mfc=fill, markersize=size, label=label)

    handles: list[Artist] = [marker("o", INK, INK, 2.2, "logic is read")]
    handles.append(marker("o", ALARM, "none", 4, "weak or unconverged"))
    if mismatches:
        handles.append(marker("x", ALARM, ALARM, 6, "mismatch"))
    if shaded:
        handles.append(Patch(label="not yet valid", **_SHADE))
    handles.append(Line2D([], [], linestyle="", label="signals span -1 to +1; a low clock holds"))
    figure.legend(
        handles=handles, loc="lower center", ncols=len(handles), fontsize=8, handletextpad=0.3, columnspacing=0.6
    )


def _draw_reads(axes: Axes, traces: Traces, row: int, place: int, cycles: range) -> None:
    times = np.array(cycles) + 0.5 + traces.read_zones[row] / 4
    heights = place - _SWING * traces.held[row, cycles.start : cycles.stop]
    weak = traces.bits[row, cycles.start : cycles.stop] == UNKNOWN
    axes.plot(times[~weak], heights[~weak], "o", color=INK, markersize=2.2)
    axes.plot(times[weak], heights[weak], "o", color=ALARM, markersize=4, markerfacecolor="none")


def _draw_caption(axes: Axes, traces: Traces, caption: Caption, place: int, cycles: range, cycle_in: float) -> None:
    """Draw a box for each word, with the word if it fits, or else its first letter if that does."""
    lag = traces.read_zones[traces.rows[caption.signals[0]]] / 4
    top = place - _SWING
    bottom = place + _SWING
    shapes = []
    fills = []
    for word, span in caption.words:
        start = max(span.start + lag, cycles.start)
        stop = min(span.stop + lag, cycles.stop)
        if start >= stop:
            continue
        shapes.append([(start, top), (stop, top), (stop, bottom), (start, bottom)])
        fills.append(_CAPTION_FILLS.get(word.split(",")[0], "white"))
        fitting = [text for text in (word, word[0]) if text_width_in(text, _WORD_POINTS) <= (stop - start) * cycle_in]
        if fitting:
            axes.text((start + stop) / 2, place, fitting[0], ha="center", va="center", fontsize=_WORD_POINTS)
    axes.add_collection(PolyCollection(shapes, facecolors=fills, edgecolors="0.6", linewidths=0.5), autolim=False)


def _draw_line(axes: Axes, time: Array, heights: Array, colour: str) -> None:
    if len(time) > _MOST_POINTS:
        # The extremes of each stretch, so that no pulse is lost.
        starts = np.linspace(0, len(time), _MOST_POINTS // 2, endpoint=False).astype(int)
        extremes = np.stack([np.minimum.reduceat(heights, starts), np.maximum.reduceat(heights, starts)], axis=1)
        falling = heights[starts] > extremes.mean(axis=1)
        time, heights = time[starts].repeat(2), np.where(falling[:, None], extremes[:, ::-1], extremes).ravel()
    axes.plot(time, heights, color=colour, linewidth=0.9)


def _draw_words(axes: Axes, traces: Traces, lane: Lane, place: int, cycles: range, cycle_in: float) -> None:
    """Draw a box for each run of equal words, with the word if it fits: in binary if one cycle has room for that."""
    rows, shapes = list(lane.rows), []
    colour, start = _COLOURS[traces.signals[rows[0]].function], cycles.start + traces.read_zones[rows].max() / 4
    span = slice(cycles.start, cycles.stop)
    read = ~np.isnan(traces.held[rows, span]).any(axis=0)
    runs = [(word, len(list(run))) for word, run in groupby(map(spell, traces.bits[rows, span].T[read]))]
    binary = text_width_in("0" * len(rows), _WORD_POINTS) <= cycle_in - 0.04
    for word, length in runs:
        stop = min(start + length, cycles.stop)
        tip, top, bottom = min(0.04 / cycle_in, (stop - start) / 2), place - _SWING, place + _SWING
        shapes.append(
            [
                (start, place),
                (start + tip, top),
                (stop - tip, top),
                (stop, place),
                (stop - tip, bottom),
                (start + tip, bottom),
            ]
        )
        text = word if binary else "?" if "?" in word else f"{int(word, 2):#x}"
        if text_width_in(text, _WORD_POINTS) <= (stop - start) * cycle_in - 0.04:
            axes.text(
                (start + stop) / 2, place, text, ha="center", va="center", fontsize=_WORD_POINTS, family="monospace"
            )
        start = stop
    axes.add_collection(PolyCollection(shapes, facecolors="white", edgecolors=colour, linewidths=0.8), autolim=False)


def _mark(axes: Axes, traces: Traces, lane: Lane, place: int, mismatches: Sequence[Mismatch]) -> None:
    wrong = [mismatch for mismatch in mismatches if traces.rows[mismatch.signal] in lane.rows]
    times = [mismatch.cycle + 0.5 + traces.read_zones[traces.rows[mismatch.signal]] / 4 for mismatch in wrong]
    heights = [place - _SWING * (1 if lane.is_bus else mismatch.polarization) for mismatch in wrong]
    axes.plot(times, heights, "x", color=ALARM, markersize=6, markeredgewidth=1.6, zorder=3)
