"""A memory's run as a table with a row for each vector."""

from qcacmm.cmm.readouts import Readout
from qcacmm.cmm.spec import Design
from qcacmm.cmm.steps import ABSENT, SHARED, Step, Timeline
from qcacmm.model.marks import MEANINGS, explain_marks
from qcacmm.reports.tables import Listing

_MOST_VECTORS = 1024
_WIDEST_MEMORY = 72
_WIDEST_WIRE = 30
"""In characters. A wider memory is summed up, and a wider wire is left out."""

_MEANINGS = MEANINGS | {
    ABSENT: "no bit of this vector",
    SHARED: "a 1 that another vector may have put there",
    "( )": "no answer: a Willshaw column fires when x is empty",
}


def list_steps(timeline: Timeline, vectors: range) -> Listing:
    """Return a row for each of `vectors`, with a key to the marks."""
    spec = timeline.design.spec
    steps = [timeline.step(vector) for vector in vectors[:_MOST_VECTORS]]
    has_wire = bool(steps[0].wire)
    # A word for each row, and a space after it.
    width = spec.rows * (spec.columns + 1)
    columns = {"x": [step.x for step in steps], "y": [step.y for step in steps]}
    if width <= _WIDEST_MEMORY:
        columns["memory after"] = [" ".join(step.memory) for step in steps]
    else:
        columns["memory after"] = [_count_memory(step) for step in steps]
    if has_wire and width <= _WIDEST_WIRE:
        columns["z, row by row"] = [" ".join(step.wire) for step in steps]
    columns["answer"] = [_spell_answer(step, spec.readout) for step in steps]

    notes = explain_marks(columns.values(), _MEANINGS)
    if len(vectors) > _MOST_VECTORS:
        notes.append(f"{len(vectors) - _MOST_VECTORS:,} later vectors are not shown: choose them with --cycles.")
    if vectors.start < 0:
        notes.append("Vectors below 0 are inputs that were 1 before their skew had passed. They can store noise.")
    if width > _WIDEST_MEMORY:
        notes.append("The memory is too large to show: choose its cells with --signals, or use --json.")
    notes.append(_explain_latency(timeline.design))
    if has_wire:
        notes.append("The wire gives one row a cycle. The answer is 1 where every row whose x is 1 gave a 1.")
    rows = [(step.vector, step.action, *values) for step, *values in zip(steps, *columns.values())]
    return Listing(["vector", "step", *columns], rows, notes)


def _count_memory(step: Step) -> str:
    bits = "".join(step.memory)
    others = [f"{bits.count(mark)} {mark}" for mark in _MEANINGS if mark in bits]
    return ", ".join([f"{bits.count('1')} of {len(bits)} set", *others])


def _spell_answer(step: Step, readout: Readout) -> str:
    is_empty = "1" not in step.x and "1" in step.answer
    return f"({step.answer})" if readout.fires_when_idle and is_empty else step.answer


def _explain_latency(design: Design) -> str:
    latency = design.timing.latency
    delay = "1 cycle after its vector" if latency == 1 else f"{latency} cycles after its vector"
    if design.spec.skew == "stimulus" and design.spec.columns > design.timing.column_period:
        delay += ", or more in later columns"
    return f"Each answer shows on z {delay}; --by-cycle prints every cycle."
