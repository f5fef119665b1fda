"""A memory's run as a table with a row for each vector."""

from qcacmm.cli.terminal import format_table
from qcacmm.cmm.readouts import Readout
from qcacmm.cmm.spec import Design
from qcacmm.cmm.steps import ABSENT, SHARED, Step, Timeline
from qcacmm.model.marks import MEANINGS, explain_marks

_MOST_VECTORS = 1024
_WIDEST_MEMORY = 72
_WIDEST_WIRE = 30
"""In characters. A wider memory is summed up, and a wider wire is left out."""

_MEANINGS = MEANINGS | {
    ABSENT: "no bit of this vector",
    SHARED: "a 1 that another vector may have put there",
    "( )": "no answer: a Willshaw column fires when x is empty",
}


def format_steps(timeline: Timeline, vectors: range) -> str:
    """Return a row for each of `vectors`, with a key to the marks."""
    spec = timeline.design.spec
    steps = [timeline.step(vector) for vector in vectors[:_MOST_VECTORS]]
    width = spec.rows * (spec.columns + 1)
    values = {"x": [step.x for step in steps], "y": [step.y for step in steps]}
    if width <= _WIDEST_MEMORY:
        values["memory after"] = [" ".join(step.memory) for step in steps]
    else:
        values["memory after"] = [_count_memory(step) for step in steps]
    if steps[0].wire and width <= _WIDEST_WIRE:
        values["z, row by row"] = [" ".join(step.wire) for step in steps]
    values["answer"] = [_spell_answer(step, spec.readout) for step in steps]

    rows = zip((step.vector for step in steps), (step.action for step in steps), *values.values())
    lines = [format_table(rows, ["vector", "step", *values])]
    lines += explain_marks("".join(map("".join, values.values())), _MEANINGS)
    if len(vectors) > _MOST_VECTORS:
        lines.append(f"{len(vectors) - _MOST_VECTORS:,} later vectors are not shown: choose them with --cycles.")
    if vectors.start < 0:
        lines.append("Vectors below 0 are inputs that were 1 before their skew had passed. They can store noise.")
    if width > _WIDEST_MEMORY:
        lines.append("The memory is too large to show: choose its cells with --signals, or use --json.")
    return "\n".join([*lines, _explain_answers(timeline.design, serial=bool(steps[0].wire))])


def _count_memory(step: Step) -> str:
    bits = "".join(step.memory)
    others = [f"{bits.count(mark)} {mark}" for mark in _MEANINGS if mark in bits]
    return ", ".join([f"{bits.count('1')} of {len(bits)} set", *others])


def _spell_answer(step: Step, readout: Readout) -> str:
    is_empty = "1" not in step.x and "1" in step.answer
    return f"({step.answer})" if readout.fires_when_idle and is_empty else step.answer


def _explain_answers(design: Design, serial: bool) -> str:
    spec, timing = design
    later = ", or more in later columns" if spec.skew == "stimulus" and spec.columns > 1 else ""
    cycles = f"{timing.latency} cycle{'' if timing.latency == 1 else 's'}"
    text = f"Each answer shows on z {cycles} after its vector{later}; --by-cycle prints every cycle."
    if serial:
        text += "\nThe wire gives one row a cycle. The answer is 1 where every row whose x is 1 gave a 1."
    return text
