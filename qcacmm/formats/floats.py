"""Formats millions of samples as `%e` does, by table look-up."""

from functools import cache
from typing import NamedTuple

import numpy as np

from qcacmm.model.layout import Array

_FIELD = np.dtype([("sign", "S1"), ("head", "S4"), ("tail", "S4"), ("exponent", "S4"), ("end", "S1")])
"""-1.234567e-03 has the head 1.23 and the tail 4567."""

_DECIMALS = 6
_HEADS = 1_000
_TAILS = 10_000
_LARGEST_POWER = 99
_TINY = 1e-98
"""Anything smaller is written as 0, so that an exponent has two digits."""

_ROUNDS_UP = 1 + 5.1e-8
"""Lifts a number that would round to 10.000000 into the next power of ten."""


class _Pieces(NamedTuple):
    """Every head, tail and exponent, and for each exponent the factor that makes seven digits a whole number."""

    heads: Array
    tails: Array
    exponents: Array
    scales: Array


@cache
def _pieces() -> _Pieces:
    digits = np.arange(_TAILS)[:, None] // [1000, 100, 10, 1] % 10
    tails = (digits + ord("0")).astype(np.uint8)
    heads = np.insert(tails[:_HEADS, 1:], 1, ord("."), axis=1)
    powers = np.arange(-_LARGEST_POWER, _LARGEST_POWER + 1)
    exponents = np.array([f"e{power:+03}" for power in powers], "S4")
    return _Pieces(heads.view("S4").ravel(), tails.view("S4").ravel(), exponents, 10.0 ** (_DECIMALS - powers))


def format_floats(values: Array) -> Array:
    """Return a record of text for each finite value. Set its field `end`, then pass the records to `join_floats`."""
    flat = values.ravel()
    # Most samples repeat the one before, so only the first of each run is formatted.
    is_new = np.ones(len(flat), bool)
    is_new[1:] = flat[1:] != flat[:-1]
    starts = np.flatnonzero(is_new)
    texts = _format_each(flat[starts].astype(float))
    # numpy repeats plain bytes faster than records.
    repeated = texts.view(f"V{_FIELD.itemsize}").repeat(np.diff(starts, append=len(flat)))
    return repeated.view(_FIELD).reshape(values.shape)


def _format_each(numbers: Array) -> Array:
    pieces = _pieces()
    nonzero = abs(numbers) > _TINY
    sizes = np.where(nonzero, abs(numbers), 1)
    powers = np.floor(np.log10(sizes * _ROUNDS_UP)).astype(np.intp)
    places = powers + _LARGEST_POWER
    digits = np.rint(sizes * pieces.scales[places]).astype(np.int32).clip(10**_DECIMALS)
    heads, tails = np.divmod(np.where(nonzero, digits, 0), _TAILS)
    texts = np.empty(len(numbers), _FIELD)
    texts["sign"] = np.where(numbers < 0, b"-", b"")
    texts["head"] = pieces.heads[heads]
    texts["tail"] = pieces.tails[tails]
    texts["exponent"] = pieces.exponents[places]
    return texts


def join_floats(records: Array) -> bytes:
    return records.tobytes().translate(None, b"\0")
