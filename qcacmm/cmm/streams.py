"""The vectors that demonstrate a memory, and those that test it."""

import numpy as np
from numpy.typing import ArrayLike

from qcacmm.cmm.reference import Stream
from qcacmm.cmm.schedule import cue_cycles
from qcacmm.cmm.spec import Design
from qcacmm.model.layout import Array

_RANDOM_VECTORS = 20
_SMALL_ARRAY = 64
"""Neurons. Up to this many, a memory is quick to run and gets three times the random power-ups."""


class Script:
    """Builds a stream, vector by vector."""

    def __init__(self, design: Design) -> None:
        self.spec, self._gap = design.spec, cue_cycles(design) - 1
        self._vectors: list[tuple[Array, Array, bool]] = []

    def __len__(self) -> int:
        return len(self._vectors)

    def present(self, x: ArrayLike = 0, y: ArrayLike = 0, clear: bool = False) -> None:
        self._vectors.append((np.broadcast_to(x, self.spec.rows), np.broadcast_to(y, self.spec.columns), clear))

    def free_wire(self) -> None:
        """Idle until a serial wire has given out all the bits of the last x."""
        for _ in range(self._gap):
            self.present()

    def recall(self, cue: ArrayLike) -> None:
        self.present(cue)
        self.free_wire()

    def stream(self) -> Stream:
        return Stream(*(np.array(part, bool) for part in zip(*self._vectors)))


def demonstration(design: Design) -> Stream:
    """Return the paper's experiment for an array of any size: x alone, y alone, one pair, and its recall."""
    spec, script = design.spec, Script(design)
    x = np.arange(spec.rows) % 3 == 0
    x[: spec.threshold or 0] = True
    y = np.array([0, 1]) if spec.columns == 2 else np.arange(spec.columns) % 3 == 0
    script.present()
    script.present(x)
    script.present(0, y)
    script.present(x, y)
    script.present()
    script.free_wire()
    script.recall(x)
    if spec.rows > 1:
        script.recall(~x)
    if spec.clear:
        script.present(clear=True)
        script.recall(x)
    return script.stream()


def examinations(design: Design, seed: int) -> list[Stream]:
    """Return the streams that test a memory, each from its own power-up.

    Under a threshold K, a neuron that wrongly reads as 1 shows only while K - 1 others in its column hold a 1 and it
    does not. Since a memory never forgets, that takes a fresh start for each group of rows.
    """
    rows, helpers = design.spec.rows, (design.spec.threshold or 1) - 1
    streams = [_life(design, seed)]
    for first in range(0, rows * bool(helpers), rows - helpers):
        script = Script(design)
        script.present((np.arange(rows) - first) % rows >= rows - helpers, 1)
        script.recall(1)
        streams.append(script.stream())
    return streams


def random_lives(design: Design, seed: int) -> list[Stream]:
    """Return streams that each train a memory at random from power-up.

    A cell that is slightly out of place fails only on some patterns of its neighbours, and only until they are trained.
    """
    random = np.random.RandomState([seed, 1])
    streams = []
    rounds = 6 if design.spec.rows * design.spec.columns <= _SMALL_ARRAY else 2
    for training in (0.04, 0.1) * rounds:
        script = Script(design)
        _add_random(script, random, training=training, clearing=0.05 if design.spec.clear else 0.0)
        _add_random(script, random, training=0.04)
        streams.append(script.stream())
    return streams


def _life(design: Design, seed: int) -> Stream:
    """Return vectors that take every neuron through its whole life, with its neighbours in other states.

    A memory never forgets, so random vectors tell little once it is full. One random run therefore comes when half of
    the neurons are trained, and another at the end.
    """
    spec, script, random = design.spec, Script(design), np.random.RandomState(seed)
    rows, columns = np.arange(spec.rows) % 2, np.arange(spec.columns) % 2
    script.present()
    for x, y in (1, 1), (rows == 0, columns == 0), (rows == 1, columns == 1):
        script.present(x)
        script.present(0, y)
    _read_each_row(script)
    for row, column in (0, 0), (1, 1), (0, 1), (1, 0):
        script.present(rows == row, columns == column)
        script.present()
        for x, y in (1, 0), (0, 1), (rows == 0, 0), (rows == 1, 0):
            script.present(x, y)
        if column == row == 1:
            if spec.readout == "serial":
                _read_each_row(script)
            _add_random(script, random, training=0.4 / _RANDOM_VECTORS)
    _read_each_row(script)
    if spec.clear:
        for x, y in (0, 0), (1, 1):
            script.present(x, y, clear=True)
            script.recall(1)
            script.present(1, 1)
    _add_random(script, random, training=0.25, clearing=0.2 * spec.clear)
    return script.stream()


def _read_each_row(script: Script) -> None:
    """Add cues in which each row in turn decides the answer."""
    rows, threshold = np.arange(script.spec.rows), script.spec.threshold or 1
    if script.spec.readout == "serial":
        script.free_wire()
        script.recall(1)
        return
    for row in rows:
        after = (rows - row) % len(rows)
        script.present(after < threshold)
        if threshold > 1:
            script.present((after < threshold) & (after > 0))


def _add_random(script: Script, random: "np.random.RandomState", training: float, clearing: float = 0.0) -> None:
    """Add vectors that each set about the share `training` of the neurons, with sparse, dense and marginal cues."""
    spec = script.spec
    for _ in range(_RANDOM_VECTORS):
        density = random.choice([min(1.5 / spec.rows, 0.5), 0.5, (spec.threshold or 0.5) / (spec.rows + 0.5)])
        x, y = random.rand(spec.rows) < density, random.rand(spec.columns) < min(training / density, 0.5)
        if random.rand() < 0.25:
            x, y = np.zeros_like(x), random.rand(spec.columns) < 0.5
        script.present(x, y, bool(random.rand() < clearing))
