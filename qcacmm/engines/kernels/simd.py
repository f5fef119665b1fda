"""A numba type of 16 float32 lanes with arithmetic operators.

It lowers to LLVM's portable vector instructions, which LLVM splits to suit the CPU. Plain loops over 16 values
compile to code that is several times slower. Scalars in an expression are spread over the lanes.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from qcacmm.engines.blocks import WIDTH

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Any) -> None:
        super().__init__(manager, lanes, _VECTOR)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INDICES, order))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    return _shuffle(builder, builder.insert_element(_VECTOR(ir.Undefined), scalar, ir.IntType(32)(0)), [0] * WIDTH)


def _emitter(emit: Callable[..., Any], result: Any, *kinds: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return emit(builder, *(_as_lanes(context, builder, value, kind) for value, kind in zip(values, kinds)))

    return result(*kinds), generate


def _unary(emit: Callable[..., Any], result: Any = _LANES) -> Any:
    return intrinsic(lambda _, a: _emitter(emit, result, a))


def _binary(emit: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: _emitter(emit, _LANES, a, b))


def llvm_function(name: str) -> Callable[..., Any]:
    """Return an emitter of LLVM's function `name` on vectors of one type."""

    def emit(builder: Any, *values: Any) -> Any:
        kind = values[0].type
        signature, suffix = ir.FunctionType(kind, [kind] * len(values)), f"v{kind.count}{kind.element.intrinsic_name}"
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.{name}.{suffix}"), values)

    return emit


def _pick(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _across(combine: Callable[..., Any]) -> Callable[..., Any]:
    def emit(builder: Any, vector: Any) -> Any:
        for half in 8, 4, 2, 1:
            vector = combine(builder, vector, _shuffle(builder, vector, [lane ^ half for lane in range(WIDTH)]))
        return builder.extract_element(vector, ir.IntType(32)(0))

    return emit


def _add_operator(symbol: Any, instruction: str) -> None:
    apply = _binary(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",)))
    overload(symbol, jit_options={"_nrt": False, "forceinline": True})(
        lambda a, b: (lambda a, b: apply(a, b)) if _LANES in (a, b) else None
    )


_add_operator(operator.add, "fadd")
_add_operator(operator.sub, "fsub")
_add_operator(operator.mul, "fmul")
_add_operator(operator.truediv, "fdiv")

spread = _unary(lambda _, a: a)
sqrt = _unary(llvm_function("sqrt"))
magnitude = _unary(llvm_function("fabs"))
largest = _unary(_across(_pick(">")), types.float32)
larger = _binary(_pick(">"))
smaller = _binary(_pick("<"))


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
        address, word = builder.bitcast(_address(context, builder, array, *values), cgutils.voidptr_t), ir.IntType(32)
        signature = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, signature, "llvm.prefetch.p0")
        builder.call(function, [address, word(0), word(3), word(1)])

    return types.void(array, types.intp), generate
