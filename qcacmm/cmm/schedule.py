"""Turns vectors into the cycles of a memory's pins, and the Boolean model's answers into expected bits."""

from typing import NamedTuple

import numpy as np

from qcacmm.cmm import reference
from qcacmm.cmm.reference import Stream
from qcacmm.cmm.spec import Design
from qcacmm.model.checks import Testbench
from qcacmm.model.layout import Array
from qcacmm.model.signals import UNKNOWN, VectorTable


def input_delays(design: Design) -> Array:
    """Return how many cycles after its vector each input is driven."""
    spec, timing = design
    delays = np.arange(spec.rows) * timing.row_step, np.arange(spec.columns) * timing.column_step, [0] * spec.clear
    return np.concatenate(delays).astype(int) * (spec.skew == "stimulus")


def z_delays(design: Design) -> Array:
    """Return how many cycles after a cue each z output gives its answer, or on a serial wire its first bit."""
    spec, timing = design
    if spec.tapped:
        return timing.latency - np.arange(spec.rows)[::-1]
    return timing.latency + np.arange(spec.columns) * timing.column_step * (spec.skew == "stimulus")


def memory_delays(design: Design) -> Array:
    spec, timing = design
    return (
        timing.memory
        + np.add.outer(np.arange(spec.rows) * timing.row_step, np.arange(spec.columns) * timing.column_step)
    ).ravel()


def cue_cycles(design: Design) -> int:
    """Return how many cycles a cue occupies the outputs."""
    return design.spec.rows if design.spec.readout == "serial" else 1


def to_table(design: Design, stream: Stream) -> VectorTable:
    """Return the table that presents `stream`, and then idles until its last answer has been read."""
    spec = design.spec
    vectors = np.hstack([stream.x, stream.y, stream.clear[:, None][:, : int(spec.clear)]])
    # Zones 2 and 3 are read in the cycle after the one that they are counted in.
    tail = max(z_delays(design).max() + cue_cycles(design) - 1, memory_delays(design).max()) + 1
    bits = np.zeros((len(vectors) + tail, vectors.shape[1]), np.uint8)
    bits[np.arange(len(vectors))[:, None] + input_delays(design), np.arange(vectors.shape[1])] = vectors
    return VectorTable(tuple(spec.input_names), bits)


class _History(NamedTuple):
    """The Boolean model's run. Each array starts `early` vectors before vector 0."""

    early: int
    vectors: Array
    cues: Array
    written: Array
    recalled_from: Array


def _run_model(design: Design, table: VectorTable) -> _History:
    spec, delays = design.spec, input_delays(design)
    # With the skew in the stimulus, the first rows of a table can hold parts of vectors before vector 0.
    early = int(delays.max()) + 1
    bits = np.pad(table.bits[:, [table.names.index(name) for name in spec.input_names]], ((early, early), (0, 0)))
    vectors = bits[np.arange(early + len(table.bits))[:, None] + delays, np.arange(len(delays))].astype(bool)
    x, y, clear = np.split(vectors, [spec.rows, spec.rows + spec.columns], axis=1)
    before, after = reference.remember(Stream(x, y, clear.sum(axis=1) > 0))
    return _History(early, vectors, x, after, after if design.timing.reads == "new" else before)


def partial_answers(design: Design, table: VectorTable, slot: int, column: int) -> list[int]:
    """Return the bit on one column's sum wire below each row, on its way to the output in `slot`."""
    history, rows = _run_model(design, table), np.arange(design.spec.rows)
    matrices = history.recalled_from[:, :, [column]]
    return [int(_answers(design, history.cues & (rows <= row), matrices)[0][history.early + slot, -1]) for row in rows]


def to_testbench(design: Design, table: VectorTable) -> Testbench:
    """Return what the Boolean model expects of every memory cell and output under `table`."""
    spec, cycles = design.spec, len(table.bits)
    early, vectors, cues, after, recalled_from = _run_model(design, table)
    answers, lags = _answers(design, cues, recalled_from)
    values = np.hstack([after.reshape(len(after), -1), answers]).T
    origins = (
        np.arange(cycles, dtype=np.int32) - np.append(memory_delays(design), z_delays(design)).astype(np.int32)[:, None]
    )
    expected = np.take_along_axis(values, (origins + early).clip(0), axis=1).astype(np.int8)
    z = slice(len(spec.memory_names), None)
    # Memories must be 0 from power-up on, but a sum wire carries noise until vector 0 has passed.
    expected[z][origins[z] < 0] = UNKNOWN
    origins[z] -= lags[(origins[z] + early).clip(0)]
    shown = VectorTable(tuple(spec.input_names), vectors[early:].view(np.uint8))
    return Testbench(table, tuple(spec.memory_names + spec.z_names), expected, origins, shown)


def _answers(design: Design, cues: Array, matrices: Array) -> tuple[Array, Array]:
    """Return the z bits in each vector's slot, and how many vectors earlier the cue behind each slot was."""
    spec, lags = design.spec, np.zeros(len(cues), np.int32)
    if spec.readout != "serial":
        sums = reference.column_sums(cues, matrices)
        return (reference.at_least(sums, spec.threshold) if spec.threshold else reference.willshaw(sums, cues)), lags
    wire, taps = np.zeros_like(matrices[:, 0]), []
    for row in range(spec.rows):
        active = cues[: max(len(cues) - row, 0), row]
        wire[row:] |= active[:, None] & matrices[: len(active), row]
        lags[row:][active] = row
        taps.append(wire[:, 0].copy())
    return (np.stack(taps, axis=1) if spec.tapped else wire), lags
