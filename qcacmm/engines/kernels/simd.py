"""numba types for vectors with arithmetic operators: 16 float32 lanes, or 4 float64 lanes.

They lower to LLVM's portable vector instructions, which LLVM splits to suit the CPU. Plain loops over the values
compile to code that is several times slower. Scalars in an expression are spread over the lanes. Float64 lanes round
exactly as scalars do.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from qcacmm.engines.packing.blocks import WIDTH

_WORD = ir.IntType(32)
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, scalar: Any, count: int) -> None:
        self.scalar, self.count = scalar, count
        super().__init__(name=f"Lanes({scalar}, {count})")


_LANES, _DOUBLES = _Lanes(types.float32, WIDTH), _Lanes(types.float64, 4)


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, ir.VectorType(manager.lookup(lanes.scalar).get_value_type(), lanes.count))


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_WORD, len(order))(order))


def _join(builder: Any, scalars: list[Any]) -> Any:
    vector = ir.VectorType(scalars[0].type, len(scalars))(ir.Undefined)
    for place, scalar in enumerate(scalars):
        vector = builder.insert_element(vector, scalar, _WORD(place))
    return vector


def _emitter(emit: Callable[..., Any], result: Any, *kinds: Any) -> Any:
    lanes = _DOUBLES if _DOUBLES in kinds else _LANES

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        vectors = (
            value if kind == lanes else _join(builder, [context.cast(builder, value, kind, lanes.scalar)] * lanes.count)
            for value, kind in zip(values, kinds)
        )
        return emit(builder, *vectors)

    return (result or lanes)(*kinds), generate


def _unary(emit: Callable[..., Any], result: Any = None) -> Any:
    return intrinsic(lambda _, a: _emitter(emit, result, a))


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: _emitter(emit, None, a, b))


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        signature, suffix = ir.FunctionType(kind, [kind] * len(values)), f"v{kind.count}{kind.element.intrinsic_name}"
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), values)

    return emit


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return _if_less(builder, b, a, a, b)


def _largest(builder: Any, vector: Any) -> Any:
    for half in 8, 4, 2, 1:
        vector = _larger(builder, vector, _shuffle(builder, vector, [place ^ half for place in range(WIDTH)]))
    return builder.extract_element(vector, _WORD(0))


def _within(builder: Any, a: Any, b: Any) -> Any:
    lanes = builder.bitcast(builder.fcmp_unordered(">", a, b), ir.IntType(a.type.count))
    return builder.icmp_unsigned("==", lanes, lanes.type(0))


def _add_operator(symbol: Any, instruction: str) -> None:
    apply = _binary(
        lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",) * (a.type == _VECTOR))
    )
    overload(symbol, jit_options={"_nrt": False, "forceinline": True})(
        lambda a, b: (lambda a, b: apply(a, b)) if {_LANES, _DOUBLES} & {a, b} else None
    )


_add_operator(operator.add, "fadd")
_add_operator(operator.sub, "fsub")
_add_operator(operator.mul, "fmul")
_add_operator(operator.truediv, "fdiv")

spread = _unary(lambda _, a: a)
sqrt = _unary(_llvm("sqrt"))
magnitude = _unary(_llvm("fabs"))
with_sign = _binary(_llvm("copysign"))
largest = _unary(_largest, types.float32)
larger = _binary(_larger)
smaller = _binary(lambda builder, a, b: _if_less(builder, a, b, a, b))
all_within = intrinsic(lambda _, a, b: _emitter(_within, types.boolean, a, b))
if_less = intrinsic(lambda _, a, b, then, otherwise: _emitter(_if_less, None, a, b, then, otherwise))


@intrinsic
def doubles(_: Any, a: Any, b: Any, c: Any, d: Any) -> Any:
    """Return four numbers as float64 lanes."""
    return _DOUBLES(*[types.float64] * 4), lambda _, builder, __, values: _join(builder, values)


@intrinsic
def lane(_: Any, vector: Any, place: Any) -> Any:
    """Return one value of a vector."""
    return vector.scalar(vector, types.intp), lambda _, builder, __, values: builder.extract_element(*values)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), _VECTOR.as_pointer())


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """Return 16 values of a contiguous float32 array, from a flat offset."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4, typ=_VECTOR)

    return _LANES(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    """Write 16 values into a contiguous float32 array, at a flat offset."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _LANES), generate


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for the cache line at a flat offset. An offset past the end is harmless."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t)
        signature = ir.FunctionType(ir.VoidType(), [address.type, _WORD, _WORD, _WORD])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, _WORD(0), _WORD(3), _WORD(1)])

    return types.void(array, types.intp), generate
