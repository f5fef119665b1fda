"""The compiled forms of the operations in simd.py.

They are LLVM's portable vector instructions, which LLVM splits to suit the CPU. Plain loops over the values compile to
code that is several times slower.

An intrinsic is called with the types of its arguments. It returns a signature, and a function that emits the code.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.errors import TypingError
from numba.extending import intrinsic, models, overload, register_model

from qcacmm.engines.packing.blocks import WIDTH

Emit = Callable[..., Any]
"""Takes LLVM's builder and some vectors, adds instructions, and returns their result."""

_WORD = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_FLOAT_BYTES = 4

_DTYPES = {"load": ["float32"], "store": ["float32"], "prefetch": ["float32", "uint32"]}
"""The arrays that each operation takes. A cache line holds 16 values of either type."""

# The arguments of llvm.prefetch, from LLVM's language reference.
_FOR_READING = _WORD(0)
_KEEP_IN_CACHE = _WORD(3)
_DATA_CACHE = _WORD(1)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, scalar: Any, count: int) -> None:
        self.scalar = scalar
        self.count = count
        super().__init__(name=f"Lanes({scalar}, {count})")


_SINGLES = _Lanes(types.float32, WIDTH)
_DOUBLES = _Lanes(types.float64, 4)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Any) -> None:
        element = manager.lookup(lanes.scalar).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


def _join(builder: Any, scalars: list[Any]) -> Any:
    vector = ir.VectorType(scalars[0].type, len(scalars))(ir.Undefined)
    for place, scalar in enumerate(scalars):
        vector = builder.insert_element(vector, scalar, _WORD(place))
    return vector


def _on_vectors(emit: Emit, result: Any, *kinds: Any) -> Any:
    """Return an intrinsic's signature and code, with numbers spread over the lanes. No `result` means a vector."""
    lanes = _DOUBLES if _DOUBLES in kinds else _SINGLES

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vectors = []
        for value, kind in zip(values, kinds):
            if kind == lanes:
                vectors.append(value)
            else:
                scalar = context.cast(builder, value, kind, lanes.scalar)
                vectors.append(_join(builder, [scalar] * lanes.count))
        return emit(builder, *vectors)

    return (result or lanes)(*kinds), generate


def _unary(emit: Emit, result: Any = None) -> Any:
    return intrinsic(lambda _, a: _on_vectors(emit, result, a))


def _binary(emit: Emit, result: Any = None) -> Any:
    return intrinsic(lambda _, a, b: _on_vectors(emit, result, a, b))


def _built_in(name: str) -> Emit:
    """Return the call of one of LLVM's own functions, such as llvm.sqrt.v16f32."""

    def emit(builder: Any, *vectors: Any) -> Any:
        kind = vectors[0].type
        signature = ir.FunctionType(kind, [kind] * len(vectors))
        full_name = f"llvm.{name}.v{kind.count}{kind.element.intrinsic_name}"
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), vectors)

    return emit


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return _if_less(builder, a, b, a, b)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return _if_less(builder, b, a, a, b)


def _largest(builder: Any, vector: Any) -> Any:
    # Each lane takes the larger of itself and a partner, at half the distance each time.
    for distance in 8, 4, 2, 1:
        partners = ir.VectorType(_WORD, WIDTH)([place ^ distance for place in range(WIDTH)])
        vector = _larger(builder, vector, builder.shuffle_vector(vector, vector, partners))
    return builder.extract_element(vector, _WORD(0))


def _all_within(builder: Any, vector: Any, limit: Any) -> Any:
    above = builder.fcmp_unordered(">", vector, limit)
    bits = builder.bitcast(above, ir.IntType(vector.type.count))
    return builder.icmp_unsigned("==", bits, bits.type(0))


def _add_operator(symbol: Any, instruction: str) -> None:
    def emit(builder: Any, a: Any, b: Any) -> Any:
        # Only float32 lanes may fuse a product and a sum. Float64 lanes must round as QCADesigner does.
        flags = ("contract",) if a.type == _VECTOR else ()
        return getattr(builder, instruction)(a, b, flags=flags)

    apply = _binary(emit)

    def choose(a: Any, b: Any) -> Any:
        if isinstance(a, _Lanes) or isinstance(b, _Lanes):
            return implementation
        return None

    def implementation(a: Any, b: Any) -> Any:
        return apply(a, b)

    overload(symbol, jit_options={"_nrt": False, "forceinline": True})(choose)


_add_operator(operator.add, "fadd")
_add_operator(operator.sub, "fsub")
_add_operator(operator.mul, "fmul")
_add_operator(operator.truediv, "fdiv")

spread = _unary(lambda _, vector: vector)
sqrt = _unary(_built_in("sqrt"))
magnitude = _unary(_built_in("fabs"))
with_sign = _binary(_built_in("copysign"))
smaller = _binary(_smaller)
larger = _binary(_larger)
largest = _unary(_largest, types.float32)
all_within = _binary(_all_within, types.boolean)


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return _on_vectors(_if_less, None, a, b, then, otherwise)


@intrinsic
def doubles(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return _join(builder, values)

    return _DOUBLES(types.float64, types.float64, types.float64, types.float64), generate


@intrinsic
def lane(_: Any, vector: Any, place: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return vector.scalar(vector, types.intp), generate


def require_array(operation: str, dtype: str, contiguous: bool, writable: bool) -> None:
    """Refuse an array whose bytes `operation` would misread, or must not change."""
    if dtype not in _DTYPES[operation]:
        raise TypingError(f"{operation} needs an array of {' or '.join(_DTYPES[operation])}, not of {dtype}")
    if not contiguous:
        raise TypingError(f"{operation} needs a C-contiguous array; pass a copy, or the whole array and an offset")
    if operation == "store" and not writable:
        raise TypingError("store needs a writable array")


def _require(operation: str, kind: Any) -> None:
    if not isinstance(kind, types.Array):
        raise TypingError(f"{operation} needs an array, not {kind}")
    require_array(operation, str(kind.dtype), kind.layout == "C", kind.mutable)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    _require("load", array)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=_FLOAT_BYTES, typ=_VECTOR)

    return _SINGLES(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    _require("store", array)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        target, place, lanes = values
        builder.store(lanes, _address(context, builder, array, target, place), align=_FLOAT_BYTES)

    return types.void(array, types.intp, _SINGLES), generate


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    _require("prefetch", array)

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [address.type, _WORD, _WORD, _WORD])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, _FOR_READING, _KEEP_IN_CACHE, _DATA_CACHE])

    return types.void(array, types.intp), generate
