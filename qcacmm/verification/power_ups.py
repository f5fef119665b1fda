"""Powers a memory up many times in QCADesigner's engine, since a verdict misses a neuron that seldom wakes as 1."""

from collections.abc import Sequence

import numpy as np

from qcacmm.model.signals import VectorTable
from qcacmm.simulation.circuit import Circuit
from qcacmm.simulation.simulator import Simulator
from qcacmm.verification.memories import MemoryExaminer

_DRIVES = None, "x", "y"
"""The inputs that are 1 from power-up. The seeds take turns."""

_SPARE_CYCLES = 3


def count_woken(circuit: Circuit, seeds: Sequence[int]) -> list[int]:
    """Return, for each seed, how many neurons show a 1 although nothing has been written."""
    spec, timing = MemoryExaminer(circuit).design
    simulator = Simulator(circuit)
    # Noise from the far end of the delay lines has crossed the array by then.
    cycles = timing.memory_delay(spec.rows - 1, spec.columns - 1) + _SPARE_CYCLES
    counts = []
    for seed in seeds:
        drive = _DRIVES[seed % len(_DRIVES)]
        vector = [drive is not None and name.startswith(drive) for name in spec.input_names]
        vectors = VectorTable(tuple(spec.input_names), np.tile(vector, (cycles, 1)))
        (options,) = circuit.options.replays(seed, 1)
        traces = simulator.fork(options, threads=1).record(vectors)
        memories = [traces.rows[name] for name in spec.memory_names]
        # The run can end before the last cycle's hold.
        counts.append(int(traces.bits[memories, :-1].any(axis=1).sum()))
    return counts
