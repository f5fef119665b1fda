"""QCADesigner's saved results, `[SIMULATION_OUTPUT]`."""

import re
from typing import IO

import numpy as np

from qcacmm import limits
from qcacmm.errors import QcacmmError
from qcacmm.formats.buses import format_buses, read_buses
from qcacmm.formats.files import PathLike, read_text
from qcacmm.formats.floats import format_floats, join_floats
from qcacmm.formats.sections import BARE, Document
from qcacmm.model.layout import Array, Function, name_pins
from qcacmm.model.signals import Signal, Traces, read_samples

_KEYS = ("number_samples", "data_labels", "trace_function", "pszName", "bus_function", BARE)
_SECTIONS = ("SIMULATION_OUTPUT", "SIMULATION_DATA", "TRACES", "CLOCKS", "TRACE", "TRACE_DATA")
_SAMPLES_A_LINE = 5
_BATCH = 50_000
_COHERENCE_POINTS = 3000
"""How many points QCADesigner's coherence engine saves, unless it took fewer steps."""


def write_results(traces: Traces, file: IO[bytes]) -> None:
    counts = f"number_samples={len(traces.kept)}\nnumber_of_traces={len(traces.signals)}"
    file.write(f"[SIMULATION_OUTPUT]\n[SIMULATION_DATA]\n{counts}\n[TRACES]\n".encode())
    for signal, values in zip(traces.signals, traces.values):
        # QCADesigner shows inputs and outputs only, so a probe passes for an output.
        _write_trace(file, signal.name, signal.function or Function.OUTPUT, values)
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
        ends[_SAMPLES_A_LINE - 1 :: _SAMPLES_A_LINE] = ends[-1] = b"\n"
        file.write(join_floats(texts))
    file.write(b"[#TRACE_DATA]\n[#TRACE]\n")


def read_traces(path: PathLike) -> Traces:
    """Read saved results. They do not give the clock zones, so each output is put in the zone where it is strongest."""
    parts = re.split(r"(?i)(?<=\[TRACE_DATA\])([^\[]*)", read_text(path, limits.RESULT_BYTES))
    numbers, parts[1::2] = parts[1::2], ["\n" * part.count("\n") for part in parts[1::2]]
    document = Document(path, _KEYS, _SECTIONS, ["".join(parts)])
    data, sections = document.find("SIMULATION_DATA"), document.find("TRACE")
    if (
        len(data) != 1
        or len(sections) != len(numbers)
        or len(document.children(document.find("CLOCKS"), "TRACE")[0]) != 4
    ):
        document.fail(0, "these are not QCADesigner's saved results, which hold traces and four clocks")
    samples = document.numbers(document.column(data, "number_samples"))[0]
    values = np.array(
        [_parse_trace(document, line, text, samples) for line, text in zip(document.lines[sections], numbers)]
    )
    values = _drop_padding(values, path)
    kinds = {"1": int(Function.INPUT), "2": int(Function.OUTPUT)}
    functions = document.choices(document.column(sections[:-4], "trace_function"), kinds, Function.OUTPUT)
    order = np.argsort(functions, kind="stable")
    counts = {kind: int((functions == kind).sum()) for kind in (Function.INPUT, Function.OUTPUT)}
    names = name_pins(document.texts(document.column(sections[order], "data_labels")), counts[Function.INPUT])
    samples = values.shape[1]
    cycles = _count_cycles(values[-4])
    if not cycles:
        problem = "clock 0 is not the whole cycles of a cosine that the bistable and coherence engines give"
        raise QcacmmError(f"{problem}: the results are cut short, or of another engine", path, 1)
    reads = read_samples(cycles, samples) % samples
    zones = abs(values[order][:, reads]).mean(axis=2).argmax(axis=1)
    return Traces(
        signals=tuple(map(Signal, names, map(Function, functions[order].tolist()), zones.tolist())),
        cycles=cycles,
        samples=samples,
        kept=np.arange(samples),
        values=values[order],
        clocks_j=values[-4:],
        converged=np.ones(samples, bool),
        buses=read_buses(document, counts),
    )


def _parse_trace(document: Document, line: int, text: str, samples: float) -> Array:
    try:
        values = np.array(text.replace(",", ".").split(), float)
    except ValueError as error:
        document.fail(line, f"this trace holds something other than numbers: {str(error)[:80]}")
    if len(values) != samples:
        document.fail(line, f"this trace has {len(values)} samples, not {samples:g}")
    if not (abs(values) < 1e6).all():
        document.fail(line, "this trace diverges: it holds a value that is no polarization")
    return values


def _drop_padding(values: Array, path: PathLike) -> Array:
    """Return the samples that were simulated. QCADesigner leaves the rest at 0, but lets the clocks run on in them.

    The coherence engine does so at the end of most runs. Any engine does so when its user stops it.
    """
    signals, clock = values[:-4], values[-4]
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
        # Each fall is known to a sample, and so is the end of the run.
        if abs(cycles * period - len(clock)) > 3:
            return 0
    # The clock falls a quarter into each cycle, or near that if it is shifted.
    phases = (falls + 0.5) * cycles / max(len(clock), 1) - np.arange(cycles)
    return cycles if (abs(phases - 0.25) < 0.13).all() else 0
