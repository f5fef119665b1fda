"""Waveforms: a track for each signal, bus and clock, with the points at which logic is read."""

from collections.abc import Sequence
from dataclasses import replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from qcacmm.drawing.canvas import fit_title, new_figure, place_axes, shorten, styled, text_width_in
from qcacmm.drawing.tracks import TrackPainter
from qcacmm.model import selection
from qcacmm.model.cells import ZONES
from qcacmm.model.checks import Mismatch, Report
from qcacmm.model.selection import Caption, Cycles, Signals, Track
from qcacmm.model.signals import Traces

_TRACK_IN = 0.34
_CYCLE_IN = 0.42
_NARROWEST_IN = 6.5
_WIDEST_IN = 14
_TICKS_PER_INCH = 2.4
_NAME_POINTS = 9

_MOST_DEFAULT_TRACKS = 27
"""With the clocks, these fill a page."""

_MOST_CHOSEN_TRACKS = 150
_MOST_FAILED_SIGNALS = 4


@styled()
def draw_waveforms(
    traces: Traces,
    tracks: Sequence[Track] | None = None,
    *,
    cycles: range | None = None,
    mismatches: Sequence[Mismatch] = (),
    title: str = "",
    captions: Sequence[Caption] = (),
) -> Figure:
    """Draw `tracks` and `captions` over `cycles`, and cross out the `mismatches`.

    Where the traces have only the samples at which logic is read, they are drawn as steps, and without the clocks.
    """
    cycles = cycles or range(traces.cycles)
    shown = selection.thin_out(list(tracks or _default_tracks(traces)), _MOST_CHOSEN_TRACKS)
    stack = _with_captions(traces, shown, captions)
    names = [_name(track) for track in stack]
    has_clocks = traces.has_waveforms(cycles)
    if has_clocks:
        names += [f"clock {zone}" for zone in range(ZONES)]
    width_in = min(max(_CYCLE_IN * len(cycles), _NARROWEST_IN), _WIDEST_IN)
    figure, axes = _add_frame(names or [""], cycles, width_in, title)

    painter = TrackPainter(axes, traces, cycles, width_in)
    for place, track in enumerate(stack):
        if isinstance(track, Caption):
            painter.draw_caption(track, place)
        else:
            painter.draw_track(track, place, mismatches)
    if has_clocks:
        painter.draw_clocks(first_place=len(stack))
    key = painter.key(has_mismatches=bool(mismatches))
    figure.legend(handles=key, loc="lower center", ncols=len(key), fontsize=8, handletextpad=0.3, columnspacing=0.6)
    return figure


def draw_report(report: Report, signals: Signals = None, cycles: Cycles = None, title: str | None = None) -> Figure:
    """Draw the run that a report judged, with its mismatches. By default, that is around the first of them."""
    traces = replace(report.waveforms or report.traces, valid_from=report.latencies)
    tracks = selection.choose_tracks(traces, signals) or _with_failed_signals(traces, report.mismatches)
    shown = report.focus if cycles is None else selection.choose_cycles(cycles, traces.cycles)
    if title is None:
        title = f"cycles {shown.start} to {shown.stop - 1} of {traces.cycles}"
    return draw_waveforms(traces, tracks, cycles=shown, mismatches=report.mismatches, title=title)


def _default_tracks(traces: Traces) -> list[Track]:
    """Return every signal with each bus below its members; or, if those are many, the buses in their place."""
    words = selection.as_words(traces)
    if len(traces.signals) > selection.MOST_SINGLE_SIGNALS:
        return selection.thin_out(words, _MOST_DEFAULT_TRACKS)
    tracks = []
    for track in selection.every_signal(traces):
        tracks.append(track)
        tracks += [word for word in words if word.is_bus and word.rows[-1] in track.rows]
    return tracks


def _with_failed_signals(traces: Traces, mismatches: Sequence[Mismatch]) -> list[Track]:
    """Return the default tracks, and the first signals to fail, which a bus could otherwise hide."""
    tracks = _default_tracks(traces)
    failed = list(dict.fromkeys(mismatch.signal for mismatch in mismatches))
    for name in failed[:_MOST_FAILED_SIGNALS]:
        track = Track(name, (traces.rows[name],))
        if track not in tracks:
            tracks.append(track)
    return tracks


def _with_captions(traces: Traces, tracks: list[Track], captions: Sequence[Caption]) -> list[Track | Caption]:
    """Put each caption above the first track that shows one of its signals, if any does."""
    stack: list[Track | Caption] = [*tracks]
    for caption in captions:
        rows = {traces.rows[name] for name in caption.signals}
        for place, track in enumerate(stack):
            if isinstance(track, Track) and rows.intersection(track.rows):
                stack.insert(place, caption)
                break
    return stack


def _name(track: Track | Caption) -> str:
    if isinstance(track, Track) and track.is_bus:
        return f"{shorten(track.name)} [{len(track.rows)}]"
    return shorten(track.name)


def _add_frame(names: Sequence[str], cycles: range, width_in: float, title: str) -> tuple[Figure, Axes]:
    """Return a figure whose axes have a named place for each track, from the top down."""
    names_in = max(text_width_in(name, _NAME_POINTS) for name in names) + 0.2
    height_in = len(names) * _TRACK_IN
    figure = new_figure(names_in + width_in + 0.25, height_in + 1.25)
    axes = place_axes(figure, left_in=names_in, top_in=0.4, width_in=width_in, height_in=height_in)
    axes.set(xlim=(cycles.start, cycles.stop), ylim=(len(names) - 0.4, -0.6), xlabel="clock cycle")
    axes.set_title(fit_title(title, width_in), loc="left", fontweight="bold", fontsize=9)
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    axes.xaxis.set_major_locator(MaxNLocator(int(width_in * _TICKS_PER_INCH), integer=True, steps=[1, 2, 5, 10]))
    axes.grid(axis="x", color="0.9", linewidth=0.6)
    axes.set_axisbelow(True)
    return figure, axes
