"""The vectors that demonstrate a memory, and those that test it.

Saved sweeps hash `examinations`, so a change to those vectors, or to the order of the random draws, orphans them.
"""

import numpy as np
from numpy.typing import ArrayLike

from qcacmm.cmm.reference import Stream
from qcacmm.cmm.schedule import cue_cycles
from qcacmm.cmm.spec import Design
from qcacmm.model.layout import Array

_RANDOM_VECTORS = 20
"""The length of each random stretch."""

_SMALL_ARRAY = 64
"""Neurons. Up to this many, a memory is quick to run and gets three times the random power-ups."""


class Script:
    """Builds a stream, vector by vector."""

    def __init__(self, design: Design) -> None:
        self.spec = design.spec
        self._gap = cue_cycles(design) - 1
        self._vectors: list[tuple[Array, Array, bool]] = []

    def __len__(self) -> int:
        return len(self._vectors)

    def present(self, x: ArrayLike = 0, y: ArrayLike = 0, clear: bool = False) -> None:
        """Add a vector. A single bit for `x` or `y` stands for all of its bits."""
        x = np.broadcast_to(x, self.spec.rows)
        y = np.broadcast_to(y, self.spec.columns)
        self._vectors.append((x, y, clear))

    def free_wire(self) -> None:
        """Idle until a serial wire has given out all the bits of the last x."""
        for _ in range(self._gap):
            self.present()

    def recall(self, cue: ArrayLike) -> None:
        self.present(cue)
        self.free_wire()

    def stream(self) -> Stream:
        x, y, clear = zip(*self._vectors)
        return Stream(np.array(x, bool), np.array(y, bool), np.array(clear, bool))


def demonstration(design: Design) -> Stream:
    """Return the paper's experiment for an array of any size: x alone, y alone, one pair, and its recall."""
    spec = design.spec
    script = Script(design)
    x = np.arange(spec.rows) % 3 == 0
    x[: spec.readout.rows_to_fire] = True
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
    streams = [_life(design, seed)]
    rows = design.spec.rows
    primed_rows = design.spec.readout.rows_to_fire - 1
    if not primed_rows:
        return streams
    tested_rows = rows - primed_rows
    for first in range(0, rows, tested_rows):
        primed = (np.arange(rows) - first) % rows >= tested_rows
        script = Script(design)
        script.present(primed, 1)
        script.recall(1)
        streams.append(script.stream())
    return streams


def random_lives(design: Design, seed: int) -> list[Stream]:
    """Return streams that each train a memory at random from power-up.

    A cell that is slightly out of place fails only on some patterns of its neighbours, and only until they are trained.
    """
    random = np.random.RandomState([seed, 1])
    streams = []
    rounds = 6 if design.spec.neurons <= _SMALL_ARRAY else 2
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
    spec = design.spec
    script = Script(design)
    random = np.random.RandomState(seed)
    even_rows = np.arange(spec.rows) % 2 == 0
    even_columns = np.arange(spec.columns) % 2 == 0
    odd_rows = ~even_rows
    odd_columns = ~even_columns

    # Neither x nor y alone may train a neuron.
    script.present()
    for x, y in (1, 1), (even_rows, even_columns), (odd_rows, odd_columns):
        script.present(x)
        script.present(0, y)
    _read_each_row(script)

    _train_and_hold(script, even_rows, even_columns)
    _train_and_hold(script, odd_rows, odd_columns)
    if spec.readout.is_serial:
        _read_each_row(script)
    _add_random(script, random, training=0.4 / _RANDOM_VECTORS)
    _train_and_hold(script, even_rows, odd_columns)
    _train_and_hold(script, odd_rows, even_columns)
    _read_each_row(script)

    if spec.clear:
        for x, y in (0, 0), (1, 1):
            script.present(x, y, clear=True)
            script.recall(1)
            script.present(1, 1)
    _add_random(script, random, training=0.25, clearing=0.2 if spec.clear else 0.0)
    return script.stream()


def _train_and_hold(script: Script, x: Array, y: Array) -> None:
    """Train one pair, and then give vectors that must change nothing."""
    even_rows = np.arange(script.spec.rows) % 2 == 0
    script.present(x, y)
    script.present()
    script.present(x=1)
    script.present(y=1)
    script.present(even_rows)
    script.present(~even_rows)


def _read_each_row(script: Script) -> None:
    """Add cues in which each row in turn decides the answer."""
    readout = script.spec.readout
    if readout.is_serial:
        script.free_wire()
        script.recall(1)
        return
    rows = np.arange(script.spec.rows)
    for row in rows:
        just_enough = (rows - row) % len(rows) < readout.rows_to_fire
        script.present(just_enough)
        if readout.rows_to_fire > 1:
            script.present(just_enough & (rows != row))


def _add_random(script: Script, random: "np.random.RandomState", training: float, clearing: float = 0.0) -> None:
    """Add vectors that each set about the share `training` of the neurons. The share `clearing` of them clear."""
    spec = script.spec
    # The share of ones in x: one or two rows, half of them, or about as many as the threshold.
    sparse = min(1.5 / spec.rows, 0.5)
    dense = 0.5
    marginal = (spec.readout.threshold or 0.5) / (spec.rows + 0.5)
    for _ in range(_RANDOM_VECTORS):
        density = random.choice([sparse, dense, marginal])
        x = random.rand(spec.rows) < density
        y = random.rand(spec.columns) < min(training / density, dense)
        # One vector in four is a dense y alone.
        if random.rand() < 0.25:
            x = np.zeros_like(x)
            y = random.rand(spec.columns) < dense
        clear = bool(random.rand() < clearing)
        script.present(x, y, clear)
