"""The layouts and vectors that are timed."""

import numpy as np

import qcacmm
from qcacmm import Layout, VectorTable
from qcacmm.verification.memories import MemoryExaminer

MEMORY_SAMPLES_PER_CYCLE = 128
"""A generated memory's default."""


def willshaw(side: int) -> Layout:
    return qcacmm.generate(rows=side, columns=side, readout="willshaw", style="classic")


def random_vectors(layout: Layout, count: int) -> VectorTable:
    bits = np.random.default_rng(1).integers(2, size=(count, len(layout.inputs)))
    return VectorTable(layout.input_names, bits)


def basic_vectors(memory: Layout) -> VectorTable:
    """Return the main run of `verify`, which each trial of a sweep gets too."""
    return MemoryExaminer(qcacmm.Circuit(memory)).basic[0].table


def save(name: str, layout: Layout, vectors: VectorTable) -> None:
    """Write NAME.qca and NAME.vt."""
    qcacmm.write_layout(layout, f"{name}.qca")
    qcacmm.write_vectors(vectors, layout, f"{name}.vt")
