"""Value change dumps, for waveform viewers such as GTKWave."""

import io
import re
from collections.abc import Iterator
from heapq import merge
from itertools import repeat
from operator import itemgetter
from typing import IO, Any

import numpy as np

from qcacmm.formats.spelling import to_ascii
from qcacmm.model.layout import Array, name_pins
from qcacmm.model.signals import Traces, spell


def write_vcd(traces: Traces, file: IO[bytes]) -> None:
    """Write logic values, buses, polarizations and clocks. A bistable sample has no length, and shows as 1 ps."""
    from vcd import VCDWriter

    tick = max(traces.duration_s / traces.samples / 1e-15, 1) if traces.duration_s else 1
    text = io.TextIOWrapper(file, encoding="utf-8", newline="\n")
    writer = VCDWriter(text, timescale="1 fs" if traces.duration_s else "1 ps", date="", version="qcacmm")
    streams: list[Iterator[tuple[int, Any, Any]]] = []

    def add(scope: str, name: str, kind: str, size: int, samples: Array, values: Array) -> None:
        changes = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
        variable = writer.register_var(scope, name, kind, size=size)
        streams.append(
            zip(np.rint(samples[changes] * tick).astype(np.int64).tolist(), repeat(variable), values[changes].tolist())
        )

    # A logic value is shown from the start of its hold, and an input from the start of its cycle.
    leads = np.array([2 if signal.function == signal.function.INPUT else 1 for signal in traces.signals])
    starts = (traces.read_samples[traces.read_zones] - leads[:, None] * traces.samples // (4 * traces.cycles)).clip(0)
    names = _identifiers([signal.name for signal in traces.signals])
    for name, rows in zip(_identifiers(list(traces.words)), traces.words.values()):
        words = np.array([spell(word).replace("?", "x") for word in traces.bits[list(rows)].T])
        add("buses", name, "wire", len(rows), starts[list(rows)].max(axis=0), words)
    for row, name in enumerate(names):
        add("logic", name, "wire", 1, starts[row], np.array(["0", "1", "x"])[traces.bits[row]])
        add("polarization", name, "real", 64, traces.kept, traces.values[row].astype(float).round(4))
    for zone, clock in enumerate(traces.clocks_j):
        add("clocks", f"clock{zone}", "real", 64, traces.kept, clock)
    end = round(traces.samples * tick)
    for time, variable, value in merge(*streams, key=itemgetter(0)):
        if time < end:
            writer.change(variable, time, value)
    writer.close(end)
    text.flush()
    text.detach()


def _identifiers(names: list[str]) -> list[str]:
    """A name is ASCII with no space, and needs a backslash before it if it holds more than letters and digits."""
    spelt = {name: to_ascii(re.sub(r"\s", "_", name)) for name in names}
    # Where two names come out alike, the one that did not change keeps its spelling.
    order = sorted(range(len(names)), key=lambda place: spelt[names[place]] != names[place])
    distinct = dict(zip(order, name_pins([spelt[names[place]] for place in order], 0)))
    return [name if re.fullmatch(r"\w+", name) else "\\" + name for _, name in sorted(distinct.items())]
