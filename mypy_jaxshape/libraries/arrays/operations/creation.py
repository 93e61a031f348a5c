"""Making arrays, from nothing or from other values."""

from __future__ import annotations

import math

from mypy_jaxshape.interpreter.narrowing.shapes import as_tracer
from mypy_jaxshape.libraries.arrays.checks.advice import for_size
from mypy_jaxshape.libraries.arrays.core.axes import like, not_negative, some_size
from mypy_jaxshape.libraries.arrays.core.broadcasting import broadcast, broadcast_into
from mypy_jaxshape.libraries.arrays.core.exceptions import TYPE_OR_VALUE
from mypy_jaxshape.libraries.arrays.core.inputs import traced_as
from mypy_jaxshape.libraries.arrays.core.known import MAX_KNOWN, compute, holding
from mypy_jaxshape.libraries.arrays.core.operands import Op
from mypy_jaxshape.libraries.arrays.core.registration import array_rule, shared
from mypy_jaxshape.values import (
    ANY_DTYPE,
    Array,
    Code,
    Dict,
    Dim,
    Dims,
    Instance,
    Kind,
    Rule,
    Size,
    Unsure,
    Value,
    is_int,
    scalar_type,
)


def new_shape(op: Op, value: Value) -> Dims:
    """The shape of an array that is to be made."""
    dims = op.shape(value)
    if any(isinstance(size, int) and size < 0 for size in dims):
        raise op.fail("cannot make an array of the shape {0}, which has a negative size", value, raises=TYPE_OR_VALUE)
    return dims


def converted(op: Op, array: Array, dtype: Value) -> Array:
    result = like(array, array.dims) if dtype is None else Array(array.dims, op.dtype(dtype))
    result.inserted, result.columns = array.inserted, array.columns if dtype is None else None
    return holding(result, array.known)


@array_rule(
    *shared("array asarray copy from_dlpack"),
    *(f"numpy.{name}" for name in ("asanyarray", "ascontiguousarray", "asfortranarray")),
    method="copy __array__",
)
def array(
    op: Op, object: Value, dtype: Value = None, *, copy: Value = None, order: Value = None, ndmin: Value = 0
) -> Value:
    if isinstance(object, Instance) and type(object.cls.lookup("__array__")) is Rule:  # a tensor, a table or a picture
        object = op.run.call_method(object, "__array__")
    if op.jax and (isinstance(object, Dict) or scalar_type(object) is str):
        raise op.fail("cannot make an array of {0}", object, code=Code.TREE)
    if isinstance(object, Dict) or object is None:
        raise Unsure
    # With `dtype=object`, NumPy also takes rows of unequal lengths.
    if op.numpy and dtype is not None and not op.dtype(dtype).exact and not isinstance(object, Array):
        raise Unsure
    made = op.literal(object)
    if op.name.endswith(("contiguousarray", "fortranarray")):
        ndmin = 1
    if (missing := op.constant(ndmin) - len(made.dims) + (not made.ranked)) > 0:
        made = like(made, (1,) * min(missing, 64) + made.dims if made.ranked else None)
    return converted(op, made, dtype)


@array_rule(*shared("astype"), method="astype")
def astype(op: Op, x: Value, dtype: Value, *, copy: Value = False) -> Value:
    array = op.array(x)
    return converted(op, array, op.float if dtype is None else dtype)


@array_rule(*shared("zeros ones empty"))
def zeros(op: Op, shape: Value, dtype: Value = None, order: Value = None) -> Value:
    return Array(new_shape(op, shape), op.dtype(dtype, op.float))


@array_rule(*shared("full"))
def full(op: Op, shape: Value, fill_value: Value, dtype: Value = None, order: Value = None) -> Value:
    dims, fill = new_shape(op, shape), op.literal(fill_value)
    broadcast_into(op, fill, dims)
    return Array(dims, op.dtype(dtype, fill.dtype), fill.weak and dtype is None)


@array_rule(*shared("zeros_like ones_like empty_like"))
def zeros_like(op: Op, a: Value, dtype: Value = None, shape: Value = None, *, order: Value = None) -> Value:
    described = op.run.find_attribute(a, "shape") if op.is_description(a) else None
    model = op.array(a) if described is None else Array(op.shape(described), op.dtype(a))
    if op.jax:
        # Only the shape is used, so under `vmap` or `grad` the result is concrete.
        op.inputs.clear()
    dims = model.dims if shape is None else new_shape(op, shape)
    return Array(dims, op.dtype(dtype, model.dtype), model.weak and dtype is None and op.name != "empty_like")


@array_rule(*shared("full_like"))
def full_like(op: Op, a: Value, fill_value: Value, dtype: Value = None, shape: Value = None) -> Value:
    result, fill = zeros_like(op, a, dtype, shape), op.array(fill_value)
    assert isinstance(result, Array)
    broadcast_into(op, fill, result.dims)
    return result


@array_rule(*shared("eye tri"))
def eye(op: Op, N: Value, M: Value = None, k: Value = 0, dtype: Value = None) -> Value:
    default = op.dtype("float32") if op.jax and op.name == "tri" and op.x64 is False else op.float
    return Array(new_shape(op, (N, N if M is None else M)), op.dtype(dtype, default))


array_rule(*shared("identity"))(lambda op, n, dtype=None: eye(op, n, dtype=dtype))


def _steps(start: Value, stop: Value, step: Value) -> Dim:
    if isinstance(start, (int, float)) and isinstance(stop, (int, float)) and isinstance(step, (int, float)):
        count = compute(lambda: math.ceil((stop - start) / step))
        return max(count, 0) if isinstance(count, int) else some_size()
    if isinstance(start, (int, Size)) and isinstance(stop, (int, Size)) and isinstance(step, int) and step:
        span = stop - start if step > 0 else start - stop
        return not_negative(span // abs(step) if span % abs(step) == 0 else (span + abs(step) - 1) // abs(step))
    return some_size()


@array_rule(*shared("arange"))
def arange(op: Op, start: Value = 0, stop: Value = None, step: Value = None, dtype: Value = None) -> Array:
    given = [bound for bound in (start, stop, step) if bound is not None]
    for bound in (as_tracer(op.run, bound) for bound in given):
        if isinstance(bound, Array) and bound.kind is Kind.TRACED:
            raise traced_as("a bound of arange", bound, for_size(op.run, bound))
    arrays = list(map(op.array, given))
    if not arrays:
        raise Unsure
    numbers = {id(bound): _number(op, bound, array) for bound, array in zip(given, arrays, strict=True)}
    first, last = (0, numbers.get(id(start))) if stop is None else (numbers.get(id(start)), numbers[id(stop)])
    stride = numbers.get(id(step), 1)
    count = last if (first, stride) == (0, 1) and is_int(last) and last >= 0 else _steps(first, last, stride)
    own = op.promote(*arrays, *([Array((), op.int)] if op.numpy else []))[0]
    result = Array((count,), op.dtype(dtype, ANY_DTYPE if own.within("b") else own))
    if isinstance(count, int) and count <= MAX_KNOWN and isinstance(first, int) and isinstance(stride, int):
        holding(result, tuple(first + place * stride for place in range(count)))
    return result


def _number(op: Op, value: Value, array: Array) -> Value:
    if array.ranked and array.dims and op.jax:
        raise op.fail("needs single numbers, but gets {0}", value)
    if array.known is None and not array.dims and array.dtype.within("iu"):
        return op.run.index(value)
    return value if isinstance(value, float) else array.known


@array_rule(*shared("linspace"))
def linspace(
    op: Op,
    start: Value,
    stop: Value,
    num: Value = 50,
    endpoint: Value = True,
    retstep: Value = False,
    dtype: Value = None,
    axis: Value = 0,
) -> Value:
    ends = [op.array(start), op.array(stop)]
    each = Array(broadcast(ends), op.dtype(dtype, op.promote_inexact(*ends)[0]))
    if dtype is None and op.numpy and op.promote(*ends)[0].outside("fc"):
        each.dtype = op.float
    if op.jax and not -len(each.dims) - 1 <= op.constant(axis) <= len(each.dims):
        raise Unsure
    place, (count,) = op.axis(axis, each, extra=1), new_shape(op, (num,))
    result = Array((*each.dims[:place], count, *each.dims[place:]), each.dtype)
    return (result, Array(each.dims)) if op.flag(retstep) else result


@array_rule(*shared("logspace"))
def logspace(
    op: Op, start: Value, stop: Value, num: Value = 50, endpoint: Value = True, base: Value = 10.0, dtype: Value = None
) -> Value:
    if op.array(base).dims:
        raise Unsure
    return linspace(op, start, stop, num, dtype=dtype)


@array_rule(*shared("geomspace"))
def geomspace(op: Op, start: Value, stop: Value, num: Value = 50, endpoint: Value = True, dtype: Value = None) -> Value:
    return linspace(op, start, stop, num, dtype=ANY_DTYPE if op.numpy and dtype is None else dtype)


@array_rule(*shared("bartlett blackman hamming hanning kaiser"))
def window(op: Op, M: Value, beta: Value = None) -> Value:
    return Array((some_size() if op.array(M).dtype.within("f") else not_negative(op.size(M)),), op.float)
