"""A memory's run, vector by vector: gathers each vector's values from the cycles in which its pins show them.

Only the timing comes from the description. Every bit is read from the simulation, so a faulty array shows as faulty.
"""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from qcacmm.cmm import schedule
from qcacmm.cmm.spec import Design, find_design, require_pins
from qcacmm.errors import QcacmmError, require_type
from qcacmm.model.layout import Array, HasLayout, Layout, layout_of
from qcacmm.model.marks import UNREAD, as_word, mark_values
from qcacmm.model.selection import Caption
from qcacmm.model.signals import Traces

ABSENT = "."
"""A place that holds no bit of this vector: before the run, or a serial wire's slot for a row whose x is 0."""

SHARED = "+"
"""A 1 that another vector may have put there."""


class Step(NamedTuple):
    """What one vector did. Values are strings of 0, 1 and the marks of `simulate`'s table.

    `memory` has a word for each row. So has `wire` where the rows share a serial wire, and `answer` is then Willshaw's
    rule applied to it. Otherwise `wire` is empty, and `answer` is what z gave.
    """

    vector: int
    action: str
    x: str
    y: str
    memory: tuple[str, ...]
    wire: tuple[str, ...]
    answer: str


class _Inputs(NamedTuple):
    """The marks of one vector's inputs. `clear` is empty if there is no such pin."""

    x: Array
    y: Array
    clear: Array


class Timeline:
    """The steps of one run. Vector v is presented in cycle v."""

    def __init__(self, design: Design, traces: Traces) -> None:
        spec = design.spec
        self.design = design
        self._traces = traces
        self._marks = mark_values(traces)
        self._memory_tracks = self._tracks(spec.memory_names)
        self._memory_delays = schedule.memory_delays(design)
        # A vertical array has a tap below each row, of which the last is its output.
        self._z_tracks = self._tracks(spec.z_names[-spec.columns :])
        self._z_delays = schedule.z_delays(design)[-spec.columns :]
        self._slots = np.arange(schedule.cue_cycles(design))

        # With the skew in the stimulus, the first cycles can hold the late bits of vectors before vector 0.
        delays = schedule.input_delays(design)
        self._early = int(delays.max())
        vectors = np.arange(-self._early, traces.cycles + 1)
        self._inputs = self._read(self._tracks(spec.input_names), vectors[:, None] + delays)
        # How many rows can have put a bit into each slot of a serial wire.
        self._on_wire = np.zeros(len(vectors) + len(self._slots), int)
        for slot in self._slots:
            self._on_wire[slot : slot + len(vectors)] += self._inputs[:, slot] == b"1"

    @property
    def vectors(self) -> range:
        """Every vector, except the empty ones at the end whose own results come after the run."""
        used = np.flatnonzero((self._inputs == b"1").any(axis=1)) - self._early
        cycles_read = self._traces.cycles_read
        complete = min(
            (cycles_read[self._memory_tracks] - self._memory_delays).min(),
            (cycles_read[self._z_tracks] - self._z_delays - self._slots[-1]).min(),
        )
        return range(used.min(initial=0), max(used.max(initial=0) + 1, complete))

    def action(self, vector: int) -> str:
        """Return train, recall, clear or idle. A clear can follow either of the first two in one vector."""
        x, y, clear = self._inputs_of(vector)
        actions = []
        if b"1" in x:
            actions.append("train" if b"1" in y else "recall")
        if b"1" in clear:
            actions.append("clear")
        return ", ".join(actions) or "idle"

    def step(self, vector: int) -> Step:
        x, y, _ = self._inputs_of(vector)
        action = self.action(vector)
        memory = tuple(map(as_word, self._memory_after(vector)))
        z = self._read(self._z_tracks, vector + self._z_delays + self._slots[:, None])
        if vector < 0:
            z[:] = ABSENT
        if len(self._slots) == 1:
            return Step(vector, action, as_word(x), as_word(y), memory, (), as_word(z))
        crowded = self._on_wire[self._early + vector + self._slots] > 1
        z[crowded[:, None] & (z == b"1")] = SHARED
        z[x == b"0"] = ABSENT
        answer = "".join(_willshaw(as_word(column)) for column in z.T)
        return Step(vector, action, as_word(x), as_word(y), memory, tuple(map(as_word, z)), answer)

    def captions(self, cycles: range) -> list[Caption]:
        """Return labels for a plot of `cycles`: each step where it goes in, and each x where its answer comes out."""
        spec = self.design.spec
        steps = []
        for action, run in groupby(cycles, self.action):
            vectors = list(run)
            steps.append((action, range(vectors[0], vectors[-1] + 1)))

        latency = int(self._z_delays[0])
        asked = range(max(cycles.start - latency - len(self._slots), 0), cycles.stop - latency)
        cues = [vector for vector in asked if b"1" in self._inputs_of(vector).x]
        answers = []
        for cue, following in pairwise([*cues, asked.stop]):
            end = min(cue + len(self._slots), following)
            answers.append((self.action(cue), range(cue + latency, end + latency)))
        return [Caption("step", spec.input_names, steps), Caption("answer to", spec.z_names[-spec.columns :], answers)]

    def _memory_after(self, vector: int) -> Array:
        """A clear acts after its vector's own write has shown, so its effect is read together with the next write."""
        spec = self.design.spec
        clears = b"1" in self._inputs_of(vector).clear
        shown_with = vector + 1 if clears else vector
        memory = self._read(self._memory_tracks, shown_with + self._memory_delays).reshape(spec.rows, spec.columns)
        if clears:
            x, y, _ = self._inputs_of(shown_with)
            memory[np.outer(x == b"1", y == b"1") & (memory == b"1")] = SHARED
        return memory

    def _inputs_of(self, vector: int) -> _Inputs:
        spec = self.design.spec
        marks = self._inputs[self._early + vector]
        return _Inputs(*np.split(marks, [spec.rows, spec.rows + spec.columns]))

    def _tracks(self, names: Sequence[str]) -> Array:
        return np.array([self._traces.rows[name] for name in names])

    def _read(self, tracks: Array, cycles: Array) -> Array:
        """Return the marks of `tracks` in `cycles`, whose last axis runs over those tracks."""
        marks = self._marks[tracks, cycles.clip(0, self._traces.cycles - 1)]
        marks[cycles < 0] = ABSENT
        marks[cycles >= self._traces.cycles] = UNREAD
        return marks


def _willshaw(column: str) -> str:
    """Return 1 if every active row gave a 1, 0 if any gave a 0, or else the mark that leaves it open."""
    bits = column.replace(ABSENT, "")
    if not bits:
        return ABSENT
    if "0" in bits:
        return "0"
    doubts = bits.replace("1", "")
    return doubts[0] if doubts else "1"


def read_steps(layout: Layout | HasLayout, traces: Traces) -> list[Step]:
    """Return what each vector did in `traces`, which `simulate` gave for the generated memory `layout`."""
    layout = layout_of(layout)
    require_type("traces", traces, Traces, "the Traces that simulate returns")
    design = find_design(layout)
    if not design:
        raise QcacmmError("it has no qcacmm description; steps need a layout from `generate`", layout.source)
    require_pins(layout, design.spec)
    traces.require_pins_of(layout)
    timeline = Timeline(design, traces)
    return [timeline.step(vector) for vector in timeline.vectors]
