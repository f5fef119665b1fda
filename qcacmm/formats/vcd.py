"""Value change dumps, for waveform viewers such as GTKWave."""

import io
import re
from collections.abc import Iterator
from heapq import merge
from itertools import repeat
from operator import itemgetter
from typing import IO, Any

import numpy as np

from qcacmm.formats.verilog_names import ascii_word, spell_apart
from qcacmm.model.cells import ZONES
from qcacmm.model.layout import Array, Function
from qcacmm.model.signals import Traces, spell

_FEMTOSECOND_S = 1e-15
_REAL_BITS = 64
_POLARIZATION_DECIMALS = 4


def write_vcd(traces: Traces, file: IO[bytes]) -> None:
    """Write logic values, buses, polarizations and clocks. A bistable sample has no length, and shows as 1 ps."""
    from vcd import VCDWriter

    timescale = "1 ps"
    ticks_a_sample = 1.0
    if traces.duration_s:
        timescale = "1 fs"
        ticks_a_sample = max(traces.duration_s / traces.samples / _FEMTOSECOND_S, 1)
    text = io.TextIOWrapper(file, encoding="utf-8", newline="\n")
    writer = VCDWriter(text, timescale=timescale, date="", version="qcacmm")
    streams: list[Iterator[tuple[int, Any, Any]]] = []

    def add(scope: str, name: str, kind: str, size: int, samples: Array, values: Array) -> None:
        changes = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
        variable = writer.register_var(scope, name, kind, size=size)
        times = np.rint(samples[changes] * ticks_a_sample).astype(np.int64)
        streams.append(zip(times.tolist(), repeat(variable), values[changes].tolist()))

    starts = _first_samples(traces)
    names = _identifiers([signal.name for signal in traces.signals])
    for name, tracks in zip(_identifiers(list(traces.words)), traces.words.values()):
        words = np.array([spell(word).replace("?", "x") for word in traces.bits[list(tracks)].T])
        add("buses", name, "wire", len(tracks), starts[list(tracks)].max(axis=0), words)
    for track, name in enumerate(names):
        add("logic", name, "wire", 1, starts[track], np.array(["0", "1", "x"])[traces.bits[track]])
        polarizations = traces.values[track].astype(float).round(_POLARIZATION_DECIMALS)
        add("polarization", name, "real", _REAL_BITS, traces.kept, polarizations)
    for zone, clock in enumerate(traces.clocks_j):
        add("clocks", f"clock{zone}", "real", _REAL_BITS, traces.kept, clock)
    end = round(traces.samples * ticks_a_sample)
    for time, variable, value in merge(*streams, key=itemgetter(0)):
        if time < end:
            writer.change(variable, time, value)
    writer.close(end)
    text.flush()
    text.detach()


def _first_samples(traces: Traces) -> Array:
    """Return the sample from which each bit is shown: the start of its hold, or for an input the start of its cycle."""
    quarters_early = np.array([2 if signal.function == Function.INPUT else 1 for signal in traces.signals])
    samples_early = quarters_early * traces.samples // (ZONES * traces.cycles)
    return (traces.read_samples[traces.read_zones] - samples_early[:, None]).clip(0)


def _identifiers(names: list[str]) -> list[str]:
    """A name is ASCII with no space, and needs a backslash before it if it holds more than letters and digits."""
    return [name if re.fullmatch(r"\w+", name) else "\\" + name for name in spell_apart(names, ascii_word)]
