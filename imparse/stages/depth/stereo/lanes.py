"""Short vectors for kernels, which LLVM maps to whatever vector instructions the processor has.

A loop over a pixel's few dozen disparities is too short for the vectoriser, whose checks cost more than the work. Vectors
take `+`, `-`, `*`, `>>`, `min`, `max` and `abs`. The right operand may be a number or, beside floats, a vector of
integers, and takes the left one's type.
"""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from imparse.runtime.kernel import kernel

LANES = 16
_OPERATIONS = {operator.add: "add", operator.sub: "sub", operator.mul: "mul", operator.rshift: "ashr", min: "<", max: ">"}


class _Vector(types.Type):
    def __init__(self, item: Any, width: int) -> None:
        self.item, self.width, self.real = item, width, isinstance(item, types.Float)
        super().__init__(f"{item}x{width}")


@register_model(_Vector)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, ir.VectorType(manager.lookup(vector.item).get_value_type(), vector.width))


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, width: int) -> Any:
    """To the `width` items that start at an index, which is never negative, of a contiguous array."""
    kind, index = signature.args[0], cgutils.unpack_tuple(builder, arguments[1])
    array = context.make_array(kind)(context, builder, arguments[0])
    index = [context.cast(builder, value, item, types.intp) for value, item in zip(index, signature.args[1], strict=True)]
    if context.enable_boundscheck:
        for last in index[-1], builder.add(index[-1], index[-1].type(width - 1)):
            cgutils.get_item_pointer(context, builder, kind, array, [*index[:-1], last], boundscheck=True)
    item = context.get_value_type(kind.dtype)
    return builder.bitcast(
        cgutils.get_item_pointer(context, builder, kind, array, index), ir.VectorType(item, width).as_pointer()
    )


def loader(width: int) -> Any:
    """A function of an array and an index tuple that reads this many items along the last axis. Bytes widen to int16."""

    def read(_: Any, array: Any, index: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            items = builder.load(_pointer(context, builder, signature, arguments, width), align=1)
            return builder.zext(items, context.get_value_type(signature.return_type)) if array.dtype == types.uint8 else items

        vector = _Vector(types.int16 if array.dtype == types.uint8 else array.dtype, width)
        return (vector(array, index), code) if array.layout == "C" else None

    return intrinsic(read)


load = loader(LANES)


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write along the last axis. Into an array of bytes, floats are rounded down."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        items = arguments[2]
        if array.dtype == types.uint8:
            whole = builder.fptosi(items, ir.VectorType(ir.IntType(32), vector.width))
            items = builder.trunc(whole, ir.VectorType(ir.IntType(8), vector.width))
        builder.store(items, _pointer(context, builder, signature, arguments, vector.width), align=1)

    return (types.none(array, index, vector), code) if array.layout == "C" else None


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(ir.IntType(32), len(order)), order))


def _applied(builder: Any, name: str, real: bool, a: Any, b: Any) -> Any:
    if name in ("<", ">"):
        return builder.select((builder.fcmp_ordered if real else builder.icmp_signed)(name, a, b), a, b)
    return getattr(builder, f"f{name}")(a, b, flags=["contract"]) if real else getattr(builder, name)(a, b)


def _define(function: Any, name: str) -> None:
    type_callable(function)(lambda _: lambda a, b: a if isinstance(a, _Vector) else None)

    @lower_builtin(function, _Vector, types.Any)
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector, other), (a, b) = signature.args, arguments
        if not isinstance(other, _Vector):
            first = builder.insert_element(a, context.cast(builder, b, other, vector.item), ir.IntType(32)(0))
            b = _shuffled(builder, first, [0] * vector.width)
        elif other != vector:
            b = builder.sitofp(b, a.type)
        return _applied(builder, name, vector.real, a, b)


for _function, _name in _OPERATIONS.items():
    _define(_function, _name)
type_callable(abs)(lambda _: lambda a: a if isinstance(a, _Vector) else None)


@lower_builtin(abs, _Vector)
def _absolute(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    items, real = arguments[0], signature.return_type.real
    return _applied(builder, ">", real, items, _applied(builder, "sub", real, items.type(None), items))


@intrinsic
def least(_: Any, vector: Any) -> Any:
    """The smallest item."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        items = arguments[0]
        while (half := items.type.count // 2) > 0:
            halves = (_shuffled(builder, items, list(range(start, start + half))) for start in (0, half))
            items = _applied(builder, "<", vector.real, *halves)
        return builder.extract_element(items, ir.IntType(32)(0))

    return vector.item(vector), code


@kernel
def numbered(count: int) -> np.ndarray:
    """The int16 numbers from 0, to load a vector's indices from. As a kernel, it also ties its users' caches to this file."""
    numbers = np.empty(count, np.int16)
    for number in range(count):
        numbers[number] = number
    return numbers
