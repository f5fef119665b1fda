"""Arrays and dicts that cannot be changed, so that what was worked out from them stays true."""

from typing import Any, NoReturn, TypeVar

import numpy as np

from qcacmm.model.cells import Array

Key = TypeVar("Key")
Value = TypeVar("Value")


def freeze(array: Array) -> Array:
    """Make an array that nobody else holds read-only, without a copy."""
    array.flags.writeable = False
    return array


def frozen(array: Array) -> Array:
    """Return `array` if nothing can write to its memory, or else a read-only copy."""
    owner = array if array.base is None else array.base
    if array.flags.writeable or not isinstance(owner, np.ndarray) or owner.flags.writeable:
        return freeze(array.copy())
    return array


class ReadOnlyDict(dict[Key, Value]):
    """Unlike a mapping proxy, it can be pickled and written as JSON."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("this dict is read-only; change a copy of it")

    __setitem__ = __delitem__ = __ior__ = clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self),)
