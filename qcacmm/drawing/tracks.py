"""Draws the tracks of a waveform plot, one at a time.

Along the axes, time is in clock cycles. Track n is centred on the height n, and heights grow downwards.
"""

from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle

from qcacmm.drawing.canvas import ALARM, INK, text_width_in
from qcacmm.model import selection
from qcacmm.model.cells import ZONES
from qcacmm.model.checks import Mismatch
from qcacmm.model.layout import Array, Function
from qcacmm.model.selection import Caption, Track
from qcacmm.model.signals import UNKNOWN, Traces, spell

_COLOURS = {Function.INPUT: "#1f4fd0", Function.OUTPUT: "#b8860b", Function.NORMAL: "#2a9d55"}
_CAPTION_FILLS = {"train": "#cfe0ff", "recall": "#ffe9b0", "clear": "#f6cfcf"}
_SHADE: dict[str, Any] = {"facecolor": "0.85", "alpha": 0.75, "linewidth": 0}

_SWING = 0.36
"""How far a polarization of 1 lies from the middle of its track, in tracks."""

_CLOCK_SHARE = 0.8
"""A clock swings less than a signal."""

_MOST_POINTS = 6000
"""In one line. The widest plot has fewer than half as many pixels."""

_MOST_MARKED_CYCLES = 200
"""Beyond this, the marks where logic is read would run together."""

_WORD_POINTS = 7
_TIP_IN = 0.04
"""The length of the point at each end of a word's box."""

_READ_PT = 2.2
_WEAK_PT = 4
_MISMATCH_PT = 6


class TrackPainter:
    """Draws `cycles` of some traces on axes that are `width_in` wide."""

    def __init__(self, axes: Axes, traces: Traces, cycles: range, width_in: float) -> None:
        self._axes = axes
        self._traces = traces
        self._cycles = cycles
        self._cycle_in = width_in / len(cycles)
        times = traces.kept * traces.cycles / traces.samples
        first, end = times.searchsorted([cycles.start, cycles.stop])
        self._columns = slice(first, end)
        self._times = times[first:end]
        self._has_waveforms = traces.has_waveforms(cycles)
        self._has_shade = False

    def draw_track(self, track: Track, place: int, mismatches: Sequence[Mismatch]) -> None:
        """Draw a signal or a bus. Before it is valid it is shaded, and no logic is read."""
        first_valid = selection.first_valid(self._traces, track)
        valid = range(max(first_valid, self._cycles.start), self._cycles.stop)
        if track.is_bus:
            self._draw_words(track, place, valid)
        else:
            self._draw_signal(track, place)
            if len(self._cycles) <= _MOST_MARKED_CYCLES:
                self._mark_reads(track, place, valid)
        if valid.start > self._cycles.start:
            length = valid.start + self._lag(*track.rows) - self._cycles.start
            self._axes.add_patch(Rectangle((self._cycles.start, place - 0.5), length, 1, zorder=2.5, **_SHADE))
            self._has_shade = True
        self._mark_mismatches(track, place, mismatches)

    def draw_clocks(self, first_place: int) -> None:
        clocks_j = self._traces.clocks_j
        low_j = clocks_j.min()
        span_j = (clocks_j.max() - low_j) or 1
        for zone, clock_j in enumerate(clocks_j[:, self._columns]):
            lowness = 1 - 2 * (clock_j - low_j) / span_j
            self._draw_line(first_place + zone + _SWING * lowness * _CLOCK_SHARE, "0.5")

    def draw_caption(self, caption: Caption, place: int) -> None:
        """Draw a box for each word, with the word if it fits, or else its first letter if that does."""
        lag = self._lag(self._traces.rows[caption.signals[0]])
        top = place - _SWING
        bottom = place + _SWING
        shapes = []
        fills = []
        for word, span in caption.words:
            start = max(span.start + lag, self._cycles.start)
            stop = min(span.stop + lag, self._cycles.stop)
            if start >= stop:
                continue
            shapes.append([(start, top), (stop, top), (stop, bottom), (start, bottom)])
            first_action = word.split(",")[0]
            fills.append(_CAPTION_FILLS.get(first_action, "white"))
            for text in word, word[0]:
                if text_width_in(text, _WORD_POINTS) <= (stop - start) * self._cycle_in:
                    self._write(text, (start + stop) / 2, place)
                    break
        boxes = PolyCollection(shapes, facecolors=fills, edgecolors="0.6", linewidths=0.5)
        self._axes.add_collection(boxes, autolim=False)

    def key(self, has_mismatches: bool) -> list[Artist]:
        """Return the entries of a legend for what has been drawn."""
        handles: list[Artist] = [
            _marker("logic is read", "o", INK, fill=INK, size_pt=_READ_PT),
            _marker("weak or unconverged", "o", ALARM, fill="none", size_pt=_WEAK_PT),
        ]
        if has_mismatches:
            handles.append(_marker("mismatch", "x", ALARM, fill=ALARM, size_pt=_MISMATCH_PT))
        if self._has_shade:
            handles.append(Patch(label="not yet valid", **_SHADE))
        note = "signals span -1 to +1; a low clock holds" if self._has_waveforms else "held values only, -1 to +1"
        handles.append(Line2D([], [], linestyle="", label=note))
        return handles

    def _lag(self, *rows: int) -> float:
        """Return by how much of a cycle the latest of some signals follows zone 0."""
        return self._traces.read_zones[list(rows)].max() / ZONES

    def _colour(self, track: Track) -> str:
        return _COLOURS[self._traces.signals[track.rows[0]].function]

    def _write(self, text: str, time: float, place: int, **font: Any) -> None:
        self._axes.text(time, place, text, ha="center", va="center", fontsize=_WORD_POINTS, **font)

    def _draw_signal(self, track: Track, place: int) -> None:
        (row,) = track.rows
        if self._has_waveforms:
            self._draw_line(place - _SWING * self._traces.values[row, self._columns], self._colour(track))
            return
        # Each held value stands for the whole cycle around the moment at which it was read.
        first = max(self._cycles.start - 1, 0)
        held = self._traces.held[row, first : self._cycles.stop]
        edges = np.arange(first, self._cycles.stop + 1) + self._lag(row)
        times = edges.repeat(2)[1:-1]
        self._axes.plot(times, place - _SWING * held.repeat(2), color=self._colour(track), linewidth=0.9)

    def _draw_line(self, heights: Array, colour: str) -> None:
        times = self._times
        if len(times) > _MOST_POINTS:
            times, heights = _keep_extremes(times, heights)
        self._axes.plot(times, heights, color=colour, linewidth=0.9)

    def _mark_reads(self, track: Track, place: int, cycles: range) -> None:
        (row,) = track.rows
        times = np.array(cycles) + 0.5 + self._lag(row)
        heights = place - _SWING * self._traces.held[row, cycles.start : cycles.stop]
        weak = self._traces.bits[row, cycles.start : cycles.stop] == UNKNOWN
        self._axes.plot(times[~weak], heights[~weak], "o", color=INK, markersize=_READ_PT)
        self._axes.plot(times[weak], heights[weak], "o", color=ALARM, markersize=_WEAK_PT, markerfacecolor="none")

    def _mark_mismatches(self, track: Track, place: int, mismatches: Sequence[Mismatch]) -> None:
        times = []
        heights = []
        for mismatch in mismatches:
            row = self._traces.rows[mismatch.signal]
            if row in track.rows:
                level = 1 if track.is_bus else mismatch.polarization
                times.append(mismatch.cycle + 0.5 + self._lag(row))
                heights.append(place - _SWING * level)
        self._axes.plot(times, heights, "x", color=ALARM, markersize=_MISMATCH_PT, markeredgewidth=1.6, zorder=3)

    def _draw_words(self, bus: Track, place: int, cycles: range) -> None:
        """Draw a box for each run of equal words, with the word if it fits: in binary if one cycle has room for it."""
        held = self._traces.held[list(bus.rows), cycles.start : cycles.stop]
        bits = self._traces.bits[list(bus.rows), cycles.start : cycles.stop]
        was_read = ~np.isnan(held).any(axis=0)
        words = map(spell, bits.T[was_read])
        binary = text_width_in("0" * len(bus.rows), _WORD_POINTS) <= self._cycle_in - _TIP_IN
        shapes = []
        start = cycles.start + self._lag(*bus.rows)
        for word, run in groupby(words):
            stop = min(start + len(list(run)), cycles.stop)
            tip = min(_TIP_IN / self._cycle_in, (stop - start) / 2)
            shapes.append(_pointed_box(start, stop, tip, place))
            text = word if binary else _as_hexadecimal(word)
            if text_width_in(text, _WORD_POINTS) <= (stop - start) * self._cycle_in - _TIP_IN:
                self._write(text, (start + stop) / 2, place, family="monospace")
            start = stop
        boxes = PolyCollection(shapes, facecolors="white", edgecolors=self._colour(bus), linewidths=0.8)
        self._axes.add_collection(boxes, autolim=False)


def _keep_extremes(times: Array, heights: Array) -> tuple[Array, Array]:
    """Reduce each short stretch of a line to its two extremes, so that no pulse is lost."""
    starts = np.linspace(0, len(times), _MOST_POINTS // 2, endpoint=False).astype(int)
    least = np.minimum.reduceat(heights, starts)
    most = np.maximum.reduceat(heights, starts)
    is_falling = heights[starts] > (least + most) / 2
    firsts = np.where(is_falling, most, least)
    seconds = np.where(is_falling, least, most)
    return times[starts].repeat(2), np.column_stack([firsts, seconds]).ravel()


def _pointed_box(start: float, stop: float, tip: float, place: int) -> list[tuple[float, float]]:
    top = place - _SWING
    bottom = place + _SWING
    left = start + tip
    right = stop - tip
    return [(start, place), (left, top), (right, top), (stop, place), (right, bottom), (left, bottom)]


def _as_hexadecimal(word: str) -> str:
    return "?" if "?" in word else f"{int(word, 2):#x}"


def _marker(label: str, shape: str, colour: str, fill: str, size_pt: float) -> Line2D:
    return Line2D([], [], marker=shape, linestyle="", color=colour, mfc=fill, markersize=size_pt, label=label)
