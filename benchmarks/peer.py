"""The parts of speed.py that time qcacmm beside QCADesigner."""

import shlex
from functools import partial

from irregular import irregular
from jobs import MEMORY_SAMPLES_PER_CYCLE, basic_vectors, random_vectors, save, willshaw
from timing import QCACMM, call, process, row, table

import qcacmm
from qcacmm import BistableOptions, CoherenceOptions, Layout, ReplayOptions

_FEWEST_SAMPLES_PER_CYCLE = 8
_MID_CYCLES = 16
_DEFAULT_SAMPLES = 12_800
"""QCADesigner's default for a whole run."""

_LONG_CYCLES = 81
_TRIALS = 96
_DISPLACEMENTS_NM = [0.25, 0.5]


class Peer:
    """QCADesigner behind a command, or our replay of it when there is none."""

    def __init__(self, command: str | None) -> None:
        self.is_real = bool(command)
        self._program = shlex.split(command) if command else QCACMM

    def start_table(self) -> None:
        name = "QCADesigner" if self.is_real else "our own qcadesigner engine (no PEER was given)"
        table(f"Beside {name}", "Job", "Cells", "Peer s", "qcacmm s", "Ratio")

    def bistable_seconds(self, name: str, samples: int) -> float:
        """Return the time of a whole process on NAME.qca and NAME.vt."""
        flags = f"--samples {samples}"
        if not self.is_real:
            flags += " --engine qcadesigner"
        return self._seconds(name, flags)

    def coherence_seconds(self, name: str) -> float:
        return self._seconds(name, "--engine coherence")

    def engine_seconds(self, name: str, samples: int, cycles: int) -> float:
        """Return the time of the bistable engine alone. The shortest possible run measures loading and set-up."""
        fewest = _FEWEST_SAMPLES_PER_CYCLE * cycles
        difference_s = self.bistable_seconds(name, samples) - self.bistable_seconds(name, fewest)
        return difference_s * samples / (samples - fewest)

    def _seconds(self, name: str, flags: str) -> float:
        return process(self._program, f"simulate {name}.qca --vectors {name}.vt {flags} -o peer.sim").seconds


def time_beside(peer: Peer, more_layouts: dict[str, Layout]) -> None:
    peer.start_table()
    layouts = {"7x7 array": willshaw(7), "irregular": irregular(3000), **more_layouts}
    for label, layout in layouts.items():
        _time_bistable(peer, label, layout)
    _time_long_run(peer)
    _time_trials(peer)
    if peer.is_real:
        _time_coherence(peer)


def time_large_verify(peer: Peer) -> None:
    """The peer gets only the main run of `verify`, and checks nothing."""
    peer.start_table()
    layout = willshaw(32)
    vectors = basic_vectors(layout)
    save("a32", layout, vectors)
    theirs_s = peer.bistable_seconds("a32", MEMORY_SAMPLES_PER_CYCLE * len(vectors.bits))
    ours_s = process(QCACMM, "verify a32.qca --engine bistable").seconds
    _compare("whole `verify --engine bistable`, 32x32", layout, theirs_s, ours_s)


def _time_bistable(peer: Peer, label: str, layout: Layout) -> None:
    vectors = random_vectors(layout, _MID_CYCLES)
    save("mid", layout, vectors)
    simulate = partial(qcacmm.simulate, layout, vectors)
    engine_s = {}
    for samples in 2 * _DEFAULT_SAMPLES, _DEFAULT_SAMPLES:
        engine_s[samples] = peer.engine_seconds("mid", samples, _MID_CYCLES)
        ours_s = call(partial(simulate, BistableOptions(samples=samples)))
        job = f"bistable engine, {samples // _MID_CYCLES} samples a cycle, {label}"
        _compare(job, layout, engine_s[samples], ours_s)

    ours_s = call(partial(simulate, ReplayOptions(samples=_DEFAULT_SAMPLES)))
    _compare(f"replay engine, {label}", layout, engine_s[_DEFAULT_SAMPLES], ours_s)

    theirs_s = peer.bistable_seconds("mid", _DEFAULT_SAMPLES)
    ours_s = _simulate_seconds("mid", f"--samples {_DEFAULT_SAMPLES}")
    _compare(f"whole `simulate`, {_DEFAULT_SAMPLES:,} samples, {label}", layout, theirs_s, ours_s)


def _time_long_run(peer: Peer) -> None:
    layout = willshaw(16)
    save("a16", layout, random_vectors(layout, _LONG_CYCLES))
    samples = MEMORY_SAMPLES_PER_CYCLE * _LONG_CYCLES
    ours_s = _simulate_seconds("a16", f"--samples {samples}")
    job = f"whole `simulate`, 16x16, {_LONG_CYCLES} cycles of {MEMORY_SAMPLES_PER_CYCLE} samples"
    _compare(job, layout, peer.bistable_seconds("a16", samples), ours_s)


def _time_trials(peer: Peer) -> None:
    layout = qcacmm.generate(columns=4, style="classic")
    vectors = basic_vectors(layout)
    save("small", layout, vectors)
    cycles = len(vectors.bits)
    for samples_per_cycle in MEMORY_SAMPLES_PER_CYCLE, 1600:
        study = qcacmm.plan_study(layout, options=BistableOptions(samples_per_cycle=samples_per_cycle))
        sweep_s = call(partial(qcacmm.sweep, study, {"displace": _DISPLACEMENTS_NM}, trials=_TRIALS))
        ours_s = sweep_s / (_TRIALS * len(_DISPLACEMENTS_NM))
        theirs_s = peer.engine_seconds("small", samples_per_cycle * cycles, cycles)
        _compare(f"one trial of `sweep`, {samples_per_cycle} samples a cycle", layout, theirs_s, ours_s)


def _time_coherence(peer: Peer) -> None:
    layout = qcacmm.generate(rows=2, columns=3, style="classic")
    vectors = random_vectors(layout, 8)
    save("six", layout, vectors)
    theirs_s = peer.coherence_seconds("six")
    ours_s = call(partial(qcacmm.simulate, layout, vectors, CoherenceOptions()))
    _compare("coherence engine", layout, theirs_s, ours_s)
    _compare("whole coherence process", layout, theirs_s, _simulate_seconds("six", "--engine coherence"))


def _simulate_seconds(name: str, flags: str) -> float:
    return process(QCACMM, f"simulate {name}.qca --vectors {name}.vt {flags} -o a.sim").seconds


def _compare(job: str, layout: Layout, theirs_s: float, ours_s: float) -> None:
    row(job, f"{len(layout.cells):,}", theirs_s, ours_s, theirs_s / ours_s)
