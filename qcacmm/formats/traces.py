"""Writes traces in the format that a file's extension asks for."""

from collections.abc import Callable
from typing import IO

import numpy as np

from qcacmm.errors import require_type
from qcacmm.formats.files import TRACES_START, PathLike, choose_by_suffix, replacing
from qcacmm.formats.floats import format_floats, join_floats
from qcacmm.formats.results import write_results
from qcacmm.formats.tables import format_rows
from qcacmm.formats.vcd import write_vcd
from qcacmm.model.cells import ZONES
from qcacmm.model.signals import Traces

_BATCH_VALUES = 200_000


def _write_csv(traces: Traces, file: IO[bytes]) -> None:
    names = [signal.name for signal in traces.signals] + [f"CLOCK {zone}" for zone in range(ZONES)]
    file.write((TRACES_START + format_rows([names])).encode())
    batch = _BATCH_VALUES // len(names) + 1
    for start in range(0, len(traces.kept), batch):
        span = slice(start, start + batch)
        tracks = np.vstack([traces.values[:, span], traces.clocks_j[:, span]])
        texts = format_floats(tracks).T.copy()
        texts["end"] = b","
        texts["end"][:, -1] = b"\n"
        rows = join_floats(texts).splitlines(keepends=True)
        lines = []
        for sample, row in zip(traces.kept[span].tolist(), rows):
            cycle = sample * traces.cycles / traces.samples
            lines.append(b"%d,%.6f,%b" % (sample, cycle, row))
        file.write(b"".join(lines))


def _write_npz(traces: Traces, file: IO[bytes]) -> None:
    np.savez(
        file,
        names=np.array([signal.name for signal in traces.signals], str),
        functions=np.array([signal.function.name.lower() for signal in traces.signals], str),
        zones=np.array([signal.zone for signal in traces.signals], int),
        values=traces.values,
        clocks_j=traces.clocks_j,
        converged=traces.converged,
        held=traces.held,
    )


WRITERS: dict[str, Callable[[Traces, IO[bytes]], None]] = {
    ".sim": write_results,
    ".csv": _write_csv,
    ".npz": _write_npz,
    ".vcd": write_vcd,
}


def write_traces(traces: Traces, path: PathLike) -> None:
    """Write traces as .sim (QCADesigner's saved results), .csv, .npz or .vcd."""
    require_type("traces", traces, Traces, "the Traces that simulate returns")
    writer = choose_by_suffix(path, WRITERS)
    with replacing(path) as file:
        writer(traces, file)
