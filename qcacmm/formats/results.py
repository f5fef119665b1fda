"""QCADesigner's saved results, `[SIMULATION_OUTPUT]`."""

import re
from typing import IO

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.formats.buses import PIN_FUNCTIONS, format_buses, read_buses
from qcacmm.formats.files import PathLike, read_text
from qcacmm.formats.floats import format_floats, join_floats
from qcacmm.formats.sections import BARE, Document
from qcacmm.model.cells import ZONES
from qcacmm.model.layout import Array, Function, name_pins
from qcacmm.model.signals import Signal, Traces, read_samples

_KEYS = ("number_samples", "data_labels", "trace_function", "pszName", "bus_function", BARE)
_SECTIONS = ("SIMULATION_OUTPUT", "SIMULATION_DATA", "TRACES", "CLOCKS", "TRACE", "TRACE_DATA")
_SAMPLES_A_LINE = 5
_BATCH = 50_000
_COHERENCE_POINTS = 3000
"""How many points QCADesigner's coherence engine saves, unless it took fewer steps."""

_DIVERGED = 1e6
_END_SLACK_SAMPLES = 3
"""Each fall of the clock is known to a sample, and so is the end of the run."""

_FALL_PHASE = 0.25
_PHASE_SLACK = 0.13
"""Clock 0 falls a quarter into each cycle, or near that if it is shifted."""


def write_results(traces: Traces, file: IO[bytes]) -> None:
    counts = f"number_samples={len(traces.kept)}\nnumber_of_traces={len(traces.signals)}"
    file.write(f"[SIMULATION_OUTPUT]\n[SIMULATION_DATA]\n{counts}\n[TRACES]\n".encode())
    for signal, values in zip(traces.signals, traces.values):
        # QCADesigner shows inputs and outputs only, so a probe passes for an output.
        function = Function.OUTPUT if signal.function == Function.NORMAL else signal.function
        _write_trace(file, signal.name, function, values)
    file.write(b"[#TRACES]\n[CLOCKS]\n")
    for zone, values in enumerate(traces.clocks_j):
        _write_trace(file, f"CLOCK {zone}", Function.FIXED, values)
    file.write(f"[#CLOCKS]\n[#SIMULATION_DATA]\n{format_buses(traces.buses)}[#SIMULATION_OUTPUT]\n".encode())


def _write_trace(file: IO[bytes], name: str, function: Function, values: Array) -> None:
    file.write(f"[TRACE]\ndata_labels={name}\ntrace_function={int(function)}\ndrawtrace=TRUE\n[TRACE_DATA]\n".encode())
    for start in range(0, len(values), _BATCH):
        texts = format_floats(values[start : start + _BATCH])
        ends = texts["end"]
        ends[:] = b" "
        ends[_SAMPLES_A_LINE - 1 :: _SAMPLES_A_LINE] = b"\n"
        ends[-1] = b"\n"
        file.write(join_floats(texts))
    file.write(b"[#TRACE_DATA]\n[#TRACE]\n")


def read_traces(path: PathLike) -> Traces:
    """Read saved results. They do not give the clock zones, so each output is put in the zone where it is strongest."""
    structure, numbers = _set_numbers_aside(read_text(path, limits.RESULT_BYTES))
    document = Document(path, _KEYS, _SECTIONS, [structure])
    data = document.find("SIMULATION_DATA")
    sections = document.find("TRACE")
    clock_sections, _ = document.children(document.find("CLOCKS"), "TRACE")
    if len(data) != 1 or len(sections) != len(numbers) or len(clock_sections) != ZONES:
        document.fail(0, "these are not QCADesigner's saved results, which hold traces and four clocks")
    (declared,) = document.numbers(document.column(data, "number_samples"))
    lines = document.lines[sections]
    tracks = np.array([_parse_trace(document, line, text, declared) for line, text in zip(lines, numbers)])
    tracks = _drop_padding(tracks, path)
    samples = tracks.shape[1]

    clocks_j = tracks[-ZONES:]
    cycles = _count_cycles(clocks_j[0])
    if not cycles:
        problem = "clock 0 is not the whole cycles of a cosine that the bistable and coherence engines give"
        raise QcacmmError(f"{problem}: the results are cut short, or of another engine", path, 1)

    functions = document.choices(document.column(sections[:-ZONES], "trace_function"), PIN_FUNCTIONS, Function.OUTPUT)
    inputs_first = np.argsort(functions, kind="stable")
    functions = functions[inputs_first]
    values = tracks[inputs_first]
    labels = document.texts(document.column(sections[inputs_first], "data_labels"))
    names = name_pins(labels, int((functions == Function.INPUT).sum()))
    reads = read_samples(cycles, samples) % samples
    strength_by_zone = abs(values[:, reads]).mean(axis=2)
    zones = strength_by_zone.argmax(axis=1)
    return Traces(
        signals=tuple(map(Signal, names, map(Function, functions.tolist()), zones.tolist())),
        cycles=cycles,
        samples=samples,
        kept=np.arange(samples),
        values=values,
        clocks_j=clocks_j,
        converged=np.ones(samples, bool),
        buses=read_buses(document, functions),
    )


def _set_numbers_aside(text: str) -> tuple[str, list[str]]:
    """Return the text with blank lines in place of its samples, and the samples of each trace."""
    parts = re.split(r"(?i)(?<=\[TRACE_DATA\])([^\[]*)", text)
    numbers = parts[1::2]
    parts[1::2] = ["\n" * part.count("\n") for part in numbers]
    return "".join(parts), numbers


def _parse_trace(document: Document, line: int, text: str, samples: float) -> Array:
    try:
        values = np.array(text.replace(",", ".").split(), float)
    except ValueError as error:
        document.fail(line, f"this trace holds something other than numbers: {str(error)[:80]}")
    if len(values) != samples:
        document.fail(line, f"this trace has {len(values)} samples, not {samples:g}")
    if not (abs(values) < _DIVERGED).all():
        document.fail(line, "this trace diverges: it holds a value that is no polarization")
    return values


def _drop_padding(values: Array, path: PathLike) -> Array:
    """Return the samples that were simulated. QCADesigner leaves the rest at 0, but lets the clocks run on in them.

    The coherence engine does so at the end of most runs. Any engine does so when its user stops it.
    """
    signals = values[:-ZONES]
    clock = values[-ZONES]
    filled = len(np.trim_zeros(np.count_nonzero(signals, axis=0), "b"))
    if filled in (0, len(clock)):
        return values
    if len(clock) != _COHERENCE_POINTS or not _count_cycles(clock[:filled]):
        problem = f"every signal is 0 after sample {filled:,} of {len(clock):,}"
        raise QcacmmError(f"{problem}: the simulation was stopped early; let it finish, and save it again", path, 1)
    return values[:, :filled]


def _count_cycles(clock: Array) -> int:
    """Return the number of cycles in clock 0, or 0 if they are not whole and even."""
    high = clock > (clock.max(initial=0) + clock.min(initial=1)) / 2
    falls = np.flatnonzero(high[:-1] & ~high[1:])
    cycles = len(falls)
    if cycles > 1:
        period = (falls[-1] - falls[0]) / (cycles - 1)
        if abs(cycles * period - len(clock)) > _END_SLACK_SAMPLES:
            return 0
    phases = (falls + 0.5) * cycles / max(len(clock), 1) - np.arange(cycles)
    return cycles if (abs(phases - _FALL_PHASE) < _PHASE_SLACK).all() else 0
