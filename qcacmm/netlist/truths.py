"""Small truth tables. Entry r is the result when input k has the value of bit k of r."""

from functools import lru_cache

import numpy as np

from qcacmm.model.signals import UNKNOWN

Truth = tuple[int, ...]
"""0, 1 or UNKNOWN for each row."""

COPY: Truth = 0, 1
INVERSE: Truth = 1, 0

_REMEMBERED = 4096


def complement(truth: Truth) -> Truth:
    return tuple(bit if bit == UNKNOWN else 1 - bit for bit in truth)


@lru_cache(_REMEMBERED)
def essential(truth: Truth) -> tuple[tuple[int, ...], Truth]:
    """Return the inputs that matter, and the table over those alone."""
    table = np.array(truth)
    kept: list[int] = []
    for place in range(len(truth).bit_length() - 1):
        halves = table.reshape(-1, 2, 1 << len(kept))
        if (halves[:, 0] == halves[:, 1]).all():
            table = halves[:, 0].ravel()
        else:
            kept.append(place)
    return tuple(kept), tuple(table.tolist())


@lru_cache(_REMEMBERED)
def rewired(truth: Truth, sources: tuple[tuple[int | None, bool], ...]) -> Truth:
    """Return the table over other inputs. Each source is the new input that an old one equals, and whether inverted.

    None stands for the constant 0.
    """
    count = max((place + 1 for place, _ in sources if place is not None), default=0)
    rows = np.arange(1 << count)
    old_rows = np.zeros_like(rows)
    for old, (place, inverted) in enumerate(sources):
        bits = 0 if place is None else rows >> place & 1
        old_rows |= (bits ^ inverted) << old
    return tuple(np.array(truth)[old_rows].tolist())
