"""Turns vectors into the cycles of a memory's pins, and the Boolean model's answers into expected bits."""

from typing import NamedTuple

import numpy as np

from qcacmm.cmm import reference
from qcacmm.cmm.reference import Stream
from qcacmm.cmm.spec import Design
from qcacmm.model.checks import Testbench
from qcacmm.model.layout import Array
from qcacmm.model.signals import UNKNOWN, VectorTable


def _row_delays(design: Design) -> Array:
    return design.timing.row_delay(np.arange(design.spec.rows))


def _column_delays(design: Design) -> Array:
    return design.timing.column_delay(np.arange(design.spec.columns))


def input_delays(design: Design) -> Array:
    """Return how many cycles after its vector each input is driven."""
    spec = design.spec
    delays = np.zeros(len(spec.input_names), int)
    if not spec.skew_on_chip:
        delays[: spec.rows] = _row_delays(design)
        delays[spec.rows : spec.rows + spec.columns] = _column_delays(design)
    return delays


def z_delays(design: Design) -> Array:
    """Return how many cycles after a cue each z output gives its answer, or on a serial wire its first bit."""
    spec, timing = design
    if spec.tapped:
        return timing.latency - np.arange(spec.rows)[::-1]
    if spec.skew_on_chip:
        return np.full(spec.columns, timing.latency)
    return timing.latency + _column_delays(design)


def memory_delays(design: Design) -> Array:
    """Return how many cycles after a vector each memory cell shows its write, row by row."""
    rows, columns = np.ogrid[: design.spec.rows, : design.spec.columns]
    return design.timing.memory_delay(rows, columns).ravel()


def cue_cycles(design: Design) -> int:
    """Return how many cycles a cue occupies the outputs."""
    return design.spec.readout.cue_cycles(design.spec.rows)


def to_table(design: Design, stream: Stream) -> VectorTable:
    """Return the vector table that presents `stream`, and then idles until its last answer has been read."""
    columns = [stream.x, stream.y]
    if design.spec.clear:
        columns.append(stream.clear[:, None])
    vectors = np.hstack(columns)
    count, inputs = vectors.shape
    last_answer = z_delays(design).max() + cue_cycles(design) - 1
    # Zones 2 and 3 are read in the cycle after the one that they are counted in.
    idle_cycles = max(last_answer, memory_delays(design).max()) + 1
    bits = np.zeros((count + idle_cycles, inputs), np.uint8)
    cycles = np.arange(count)[:, None] + input_delays(design)
    bits[cycles, np.arange(inputs)] = vectors
    return VectorTable(tuple(design.spec.input_names), bits)


def to_stream(design: Design, vectors: Array) -> Stream:
    """Return rows of bits, in the order of the memory's input names, as a stream."""
    spec = design.spec
    x, y, clear = np.split(vectors.astype(bool), [spec.rows, spec.rows + spec.columns], axis=1)
    return Stream(x, y, clear.sum(axis=1) > 0)


class _History(NamedTuple):
    """The Boolean model's run, a vector a row. Each array starts `early` vectors before vector 0.

    `written` is the matrix after each vector's write, and `recalled_from` the one that its cue meets.
    """

    early: int
    vectors: Array
    cues: Array
    written: Array
    recalled_from: Array


def _run_model(design: Design, stimulus: VectorTable) -> _History:
    spec = design.spec
    delays = input_delays(design)
    # With the skew in the stimulus, its first cycles can hold parts of vectors before vector 0.
    early = int(delays.max()) + 1
    columns = [stimulus.names.index(name) for name in spec.input_names]
    bits = np.pad(stimulus.bits[:, columns], ((early, early), (0, 0)))
    cycles = np.arange(early + len(stimulus.bits))[:, None] + delays
    vectors = bits[cycles, np.arange(len(delays))].astype(bool)
    stream = to_stream(design, vectors)
    before, after = reference.remember(stream)
    recalled_from = after if design.timing.reads == "new" else before
    return _History(early, vectors, stream.x, after, recalled_from)


def partial_answers(design: Design, stimulus: VectorTable, slot: int, column: int) -> list[int]:
    """Return the bit on one column's sum wire below each row, on its way to the output in `slot`."""
    history = _run_model(design, stimulus)
    matrices = history.recalled_from[:, :, [column]]
    rows = np.arange(design.spec.rows)
    bits = []
    for row in rows:
        answers = design.spec.readout.answers(history.cues & (rows <= row), matrices)
        bits.append(int(answers.bits[history.early + slot, 0]))
    return bits


def to_testbench(design: Design, stimulus: VectorTable) -> Testbench:
    """Return what the Boolean model expects of every memory cell and output under `stimulus`."""
    spec = design.spec
    history = _run_model(design, stimulus)
    answers = spec.readout.answers(history.cues, history.recalled_from, spec.tapped)
    memories = history.written.reshape(-1, spec.neurons)
    by_vector = np.hstack([memories, answers.bits]).T

    delays = np.append(memory_delays(design), z_delays(design)).astype(np.int32)
    origins = np.arange(len(stimulus.bits), dtype=np.int32) - delays[:, None]
    places = (origins + history.early).clip(0)
    expected = np.take_along_axis(by_vector, places, axis=1).astype(np.int8)

    z = slice(spec.neurons, None)
    # Memories must be 0 from power-up on, but a sum wire carries noise until vector 0 has passed.
    expected[z][origins[z] < 0] = UNKNOWN
    origins[z] -= answers.lags[places[z]]
    vectors = VectorTable(tuple(spec.input_names), history.vectors[history.early :].view(np.uint8))
    return Testbench(stimulus, tuple(spec.memory_names + spec.z_names), expected, origins, vectors)
