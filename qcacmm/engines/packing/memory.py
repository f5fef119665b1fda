"""Arrays and records that are laid out for the kernels, which create none of their own."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from qcacmm.model.layout import Array

_CACHE_LINE_BYTES = 64


def aligned(size: int, dtype: DTypeLike = np.float32) -> Array:
    """Return `size` zeros that start on a cache line, and share no line with other data."""
    size_bytes = size * np.dtype(dtype).itemsize
    space = np.zeros(size_bytes + 2 * _CACHE_LINE_BYTES, np.uint8)
    start = -space.ctypes.data % _CACHE_LINE_BYTES
    return space[start : start + size_bytes].view(dtype)


def record_type(**fields: Any) -> np.dtype[Any]:
    """Return the type of a record whose fields are attributes, both in kernels and in plain Python."""
    return np.dtype((np.record, np.dtype(list(fields.items()), align=True)))


def new_record(kind: np.dtype[Any]) -> Any:
    """Return a record of zeros. A kernel can change its fields, as it cannot a named tuple's."""
    return aligned(1, kind)[0]
