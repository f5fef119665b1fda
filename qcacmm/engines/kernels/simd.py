"""Operations on vectors of 16 float32 lanes, or of 4 float64 lanes. Vectors also have + - * and /.

A number in place of a vector is spread over the lanes. Each function here is the numpy form of an operation, which runs
when kernels are debugged as plain Python. Compiled kernels get the instructions of simd_llvm.py in its place.
"""

from typing import Any

import numpy as np

from qcacmm.engines.kernels import simd_llvm
from qcacmm.engines.kernels.compiling import compiled_as
from qcacmm.engines.packing.blocks import WIDTH
from qcacmm.model.layout import Array

Lanes = Any
"""A vector. numba has its own type for it, which annotations cannot name."""


def _require(operation: str, array: Array) -> None:
    simd_llvm.require_array(operation, array.dtype.name, array.flags.c_contiguous, array.flags.writeable)


def _window(operation: str, array: Array, offset: int) -> Array:
    _require(operation, array)
    if not 0 <= offset <= array.size - WIDTH:
        raise IndexError(f"{operation} of {WIDTH} values at offset {offset} is outside an array of {array.size}")
    return array.ravel()[offset : offset + WIDTH]


@compiled_as(simd_llvm.load)
def load(array: Array, offset: int) -> Lanes:
    """Return 16 values of a contiguous float32 array, from a flat offset."""
    return _window("load", array, offset).copy()


@compiled_as(simd_llvm.store)
def store(array: Array, offset: int, vector: Lanes) -> None:
    """Write 16 values into a contiguous float32 array, at a flat offset."""
    _window("store", array, offset)[:] = vector


@compiled_as(simd_llvm.prefetch)
def prefetch(array: Array, offset: int) -> None:
    """Ask for the cache line at a flat offset of a contiguous float32 or uint32 array. Any offset is harmless."""
    _require("prefetch", array)


@compiled_as(simd_llvm.spread)
def spread(number: float) -> Lanes:
    """Return 16 float32 lanes that all hold `number`."""
    return np.full(WIDTH, number, np.float32)


@compiled_as(simd_llvm.doubles)
def doubles(a: float, b: float, c: float, d: float) -> Lanes:
    """Return four numbers as float64 lanes, which round exactly as single numbers do."""
    return np.array([a, b, c, d], np.float64)


@compiled_as(simd_llvm.lane)
def lane(vector: Lanes, place: int) -> float:
    return vector[place]


@compiled_as(simd_llvm.sqrt)
def sqrt(vector: Lanes) -> Lanes:
    return np.sqrt(vector)


@compiled_as(simd_llvm.magnitude)
def magnitude(vector: Lanes) -> Lanes:
    return np.abs(vector)


@compiled_as(simd_llvm.with_sign)
def with_sign(size: Lanes, sign: Lanes) -> Lanes:
    return np.copysign(size, sign)


@compiled_as(simd_llvm.if_less)
def if_less(a: Lanes, b: Lanes, then: Lanes, otherwise: Lanes) -> Lanes:
    return np.where(a < b, then, otherwise)


@compiled_as(simd_llvm.smaller)
def smaller(a: Lanes, b: Lanes) -> Lanes:
    return np.where(a < b, a, b)


@compiled_as(simd_llvm.larger)
def larger(a: Lanes, b: Lanes) -> Lanes:
    return np.where(b < a, a, b)


@compiled_as(simd_llvm.largest)
def largest(vector: Lanes) -> float:
    """Return the largest of 16 float32 lanes."""
    return vector.max()


@compiled_as(simd_llvm.all_within)
def all_within(vector: Lanes, limit: Lanes) -> bool:
    """Tell whether no lane is above its limit. A lane that is not a number counts as above."""
    return bool(np.all(vector <= limit))
