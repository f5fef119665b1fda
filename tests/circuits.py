"""Small layouts, edits to them, and plain reference computations for the tests."""

from pathlib import Path

import numpy as np
import pytest

import qcacmm
from qcacmm.model.layout import Function, Layout, charges_for, make_cells, polarization_of

ROOT = Path(__file__).parents[1]
CONFORMANCE = ROOT.parent / "shared" / "conformance"
needs_conformance = pytest.mark.skipif(
    not CONFORMANCE.is_dir(), reason="other authors' layouts are not part of the project, and ../shared is absent"
)


def drawn(picture):
    """Build a layout from words: `.`, a zone, `+`, `-`, `>name` for an input, or a zone and `name` for an output."""
    words = [(x, y, word) for y, line in enumerate(picture.strip().splitlines()) for x, word in enumerate(line.split())]
    words = [entry for entry in words if entry[2] != "."]
    cells = make_cells([100 + 20 * x for x, _, _ in words], [100 + 20 * y for _, y, _ in words])
    for cell, (_, _, word) in zip(cells, words):
        if word in "+-":
            cell["function"], cell["charges_c"] = Function.FIXED, charges_for(1 if word == "+" else -1)
        elif word[0] == ">":
            cell["function"], cell["label"] = Function.INPUT, word[1:]
        else:
            cell["zone"], cell["label"] = int(word[0]), word[1:]
            cell["function"] = Function.OUTPUT if word[1:] else Function.NORMAL
    return Layout(cells, ("Main Cell Layer",))


def classic(**memory):
    """Generate a memory for a test that rests on its cells' places, its timing or its weaknesses."""
    return qcacmm.generate(style="classic", **memory)


def wire():
    return drawn(">a 0 0 1 1 2 2 3 3 0 0y")


def majority(third=">c"):
    return drawn(f"""
        .  . . >a      . . . . . . . .
        .  . . 0       . . . . . . . .
        .  . . 0       . . . . . . . .
        >b 0 0 1       1 1 2 2 3 3 0 0y
        .  . . 0       . . . . . . . .
        .  . . 0       . . . . . . . .
        .  . . {third} . . . . . . . .
    """)


def two_wires():
    """p is a after no delay, and q is b after a cycle."""
    return drawn(">a 0 0 1 1p\n.\n.\n.\n>b 0 0 1 1 2 2 3 3 0 0q")


def table(inputs, outputs, rows, sequence=False):
    """Build a table from words, each the input bits of a row and then its output bits. `x` is a don't-care."""
    bits = np.array([[-1 if bit == "x" else int(bit) for bit in row] for row in rows.split()])
    return qcacmm.TruthTable(tuple(inputs), tuple(outputs), bits[:, : len(inputs)], bits[:, len(inputs) :], sequence)


VARIED = [0, 0, 1, 0, 1, 1, 1, 0, 0, 0, 1, 1, 0, 1, 0, 0, 1, 1, 1, 1, 0, 1, 0, 0, 0, 0, 1, 0]
COPY = table("a", "y", "00 11")
AND = table("ab", "y", "000 010 100 111")


def scattered_wires(seed, rows, columns):
    """Wires with zones of random lengths, so that nothing repeats."""
    random, lines = np.random.default_rng(seed), []
    for row in range(rows):
        words = []
        for column in range(columns):
            zones = np.repeat([0, 1, 2, 3], random.integers(2, 6, 4))
            words += [f">i{row}_{column}", *map(str, zones), f"3o{row}_{column}", ".", "."]
        lines += [" ".join(words), ".", "."]
    return drawn("\n".join(lines))


def edited(layout, index, **changes):
    cells = layout.cells.copy()
    for field, value in changes.items():
        cells[field][index] = value
    return layout.with_cells(cells)


def turned(layout, name):
    """Turn a pin by 90 degrees, which inverts it."""
    cell = layout.pins[name]
    return edited(layout, cell, dots_nm=np.roll(layout.cells["dots_nm"][cell], 1, axis=0))


def moved(layout, index, dx_nm, dy_nm):
    cell = layout.cells[index]
    dots_nm = np.add(cell["dots_nm"], (dx_nm, dy_nm))
    return edited(layout, index, x_nm=cell["x_nm"] + dx_nm, y_nm=cell["y_nm"] + dy_nm, dots_nm=dots_nm)


def without(layout, index):
    return layout.with_cells(np.delete(layout.cells, index))


def saved(layout, path):
    qcacmm.write_layout(layout, path)
    return path


def assert_same(a, b):
    for field in a.cells.dtype.names:
        assert np.array_equal(a.cells[field], b.cells[field]), field
    assert (a.layers, a.buses, a.notes) == (b.layers, b.buses, b.notes)


def bits_of(traces, name):
    return "".join("01?"[bit] for bit in traces.bits[traces.rows[name]])


def kink_matrix(layout, options):
    """All kink energies in joules, straight from the definition."""
    cells = layout.cells
    z = cells["layer"] * options.layer_separation_nm
    centres = np.stack([cells["x_nm"], cells["y_nm"], z], axis=1)
    dots = np.concatenate([cells["dots_nm"], np.repeat(z[:, None, None], 4, axis=1)], axis=2)
    charges = np.array([1, -1, 1, -1]) * (np.arange(4) < cells["dot_count"][:, None]) * 1.602176462e-19 / 2
    distances = np.linalg.norm(dots[:, None, :, None] - dots[None, :, None, :], axis=-1) * 1e-9
    products = charges[:, None, :, None] * charges[None, :, None, :]
    energies = -2 * (products / np.where(distances > 0, distances, np.inf)).sum(axis=(2, 3))
    near = np.linalg.norm(centres[:, None] - centres, axis=-1) < options.radius_nm
    return energies * (near & ~np.eye(len(cells), dtype=bool)) / (4 * np.pi * 8.8541878e-12 * options.permittivity)


def cosine_clocks(options, cycle):
    high, low = options.clock_high_j, options.clock_low_j
    wave = options.clock_amplitude * (high - low) * np.cos(2 * np.pi * cycle - np.arange(4) * np.pi / 2)
    return np.clip(wave + (high + low) / 2 + options.clock_shift_j, low, high)


def start_state(layout):
    free = ~np.isin(layout.cells["function"], (Function.INPUT, Function.FIXED))
    return free, np.where(layout.cells["function"] == Function.FIXED, polarization_of(layout.cells), 0.0)
