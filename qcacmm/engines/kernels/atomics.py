"""Reads and writes of an int64 array that other threads see whole and in order."""

from threading import Lock
from typing import Any

from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from qcacmm.engines.kernels.compiling import compiled_as
from qcacmm.model.layout import Array

_BYTES = 8
_PYTHON_LOCK = Lock()


def _pointer(context: Any, builder: Any, signature: Any, array: Any, place: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, array).data
    return builder.gep(data, [place])


@intrinsic
def _read(_: Any, array: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, signature, *values)
        return builder.load_atomic(pointer, "acquire", _BYTES, typ=context.get_value_type(types.int64))

    return types.int64(array, types.int64), generate


@intrinsic
def _write(_: Any, array: Any, place: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        *entry, new = values
        builder.store_atomic(new, _pointer(context, builder, signature, *entry), "release", _BYTES)

    return types.void(array, types.int64, types.int64), generate


@intrinsic
def _replace(_: Any, array: Any, place: Any, old: Any, new: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        *entry, expected, wanted = values
        swap = builder.cmpxchg(_pointer(context, builder, signature, *entry), expected, wanted, "acq_rel", "acquire")
        _, succeeded = cgutils.unpack_tuple(builder, swap, 2)
        return succeeded

    return types.boolean(array, types.int64, types.int64, types.int64), generate


@compiled_as(_read)
def read(array: Array, place: int) -> int:
    """Return an entry. Whatever its writer did before writing it is then visible too."""
    return array[place]


@compiled_as(_write)
def write(array: Array, place: int, value: int) -> None:
    array[place] = value


@compiled_as(_replace)
def replace(array: Array, place: int, old: int, new: int) -> bool:
    """Change an entry from `old` to `new`, and tell whether it held `old`. Of threads that race, one succeeds."""
    with _PYTHON_LOCK:
        if array[place] != old:
            return False
        array[place] = new
        return True
