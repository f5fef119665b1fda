"""Formats millions of samples as `%e` does, by table look-up."""

from functools import cache

import numpy as np

from qcacmm.model.layout import Array

_FIELD = np.dtype([("sign", "S1"), ("head", "S4"), ("tail", "S4"), ("exponent", "S4"), ("end", "S1")])
_TINY = 1e-98


@cache
def _tables() -> tuple[Array, Array, Array, Array]:
    digits = (np.arange(10_000)[:, None] // [1000, 100, 10, 1] % 10 + ord("0")).astype(np.uint8)
    heads = digits[:1000, [1, 0, 2, 3]].copy()
    heads[:, 1] = ord(".")
    powers = np.arange(-99, 100)
    return (
        heads.view("S4").ravel(),
        digits.view("S4").ravel(),
        np.array([f"e{n:+03}" for n in powers], "S4"),
        10.0 ** (6 - powers),
    )


def format_floats(values: Array) -> Array:
    """Return a record of text for each finite value. Set its field `end`, then pass the records to `join_floats`."""
    heads, tails, exponents, scales = _tables()
    flat = values.ravel()
    # Most samples repeat the one before.
    starts = np.flatnonzero(np.append(True, flat[1:] != flat[:-1])[: len(flat)])
    numbers = flat[starts].astype(float)
    size = np.where(abs(numbers) > _TINY, abs(numbers), 0)
    power = np.floor(np.log10(np.where(size, size, 1) * (1 + 5.1e-8))).astype(np.intp) + 99
    head, tail = np.divmod(np.rint(size * scales[power]).astype(np.int32).clip(np.where(size, 10**6, 0)), 10_000)
    texts = np.empty(len(starts), _FIELD)
    texts["sign"], texts["head"], texts["tail"] = np.where(numbers < 0, b"-", b""), heads[head], tails[tail]
    texts["exponent"] = exponents[power]
    return texts.view("V14").repeat(np.diff(starts, append=len(flat))).view(_FIELD).reshape(values.shape)


def join_floats(records: Array) -> bytes:
    return records.tobytes().translate(None, b"\0")
