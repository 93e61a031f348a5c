"""Sorting, searching and sets: functions whose results depend on the data."""

from __future__ import annotations

from mypy_jaxshape.libraries.arrays.core.axes import like, repeated, replaced, size_at, some_size
from mypy_jaxshape.libraries.arrays.core.fitting import vector
from mypy_jaxshape.libraries.arrays.core.inputs import traced_as
from mypy_jaxshape.libraries.arrays.core.known import compute, compute_each, holding, numbers_of
from mypy_jaxshape.libraries.arrays.core.operands import Op
from mypy_jaxshape.libraries.arrays.core.registration import array_rule, shared
from mypy_jaxshape.libraries.arrays.operations.elementwise import choose_between
from mypy_jaxshape.libraries.arrays.operations.reductions import along, same_along
from mypy_jaxshape.values import (
    BOOL,
    CATEGORIES,
    DTYPES,
    Array,
    Code,
    Dim,
    DType,
    Kind,
    List,
    Unsure,
    Value,
    differ,
    length,
    make_tuple,
)


def found_size(op: Op, size: Value, *arrays: Array, keyword: str = "size") -> Dim:
    """The size of a result that depends on the data, unless the caller fixes it."""
    if size is not None:
        return op.size(size)
    for array in arrays:
        if array.kind is Kind.TRACED:
            repair = f"fix that size with {keyword}=" if keyword else "keep the shape with jnp.where"
            raises = "TracerArrayConversionError" if op.numpy else "ConcretizationTypeError"
            raise traced_as(f"the data on which the size of {op.name}'s result depends", array, repair, raises)
    return some_size()


def _position(op: Op) -> DType:
    """Some of JAX's indices have 32 bits even under x64."""
    return DTYPES["int32"] if op.jax else op.int


@array_rule(*shared("nonzero"), method="nonzero", single=False)
def nonzero(op: Op, a: Value, *, size: Value = None, fill_value: Value = None) -> Value:
    array = op.array(a)
    if not array.dims:
        raise op.fail("needs at least one axis, but gets {0}", array)
    return make_tuple(repeated(Array((found_size(op, size, array),), op.int), length(array.dims)))


@array_rule(*shared("where"))
def where(
    op: Op, condition: Value, x: Value = None, y: Value = None, *, size: Value = None, fill_value: Value = None
) -> Value:
    if x is None and y is None:
        return nonzero(op, condition, size=size)
    if fill_value is not None and (x is None or y is None) and op.jax:
        repair = "pass the other choice by position; fill_value pads the indices that a lone condition gives"
        raise op.fail("needs both choices, but gets one", code=Code.CALL, repair=repair)
    result = choose_between(op, condition, x, y)
    if op.numpy and isinstance(result, Array):
        holding(result, compute_each(_pick, [op.array(part) for part in (condition, x, y)]))
    return result


def _pick(test: Value, chosen: Value, other: Value) -> Value:
    return (chosen if test else other) if isinstance(test, int) else None


@array_rule(*shared("flatnonzero argwhere"))
def argwhere(op: Op, a: Value, *, size: Value = None, fill_value: Value = None) -> Value:
    array = op.array(a)
    count = found_size(op, size, array)
    return Array((count, length(array.dims)) if op.name == "argwhere" else (count,), op.int)


@array_rule(*shared("sort argsort"), method="argsort")
def sort(op: Op, a: Value, axis: Value = -1, *how: Value, **options: Value) -> Value:
    array = op.array(a)
    if not array.dims and op.name == "argsort" and not op.jax:
        array = like(array, (1,))
    dims = same_along(op, array, axis)
    if op.name == "sort":
        return like(array, dims)
    order = Array(dims, op.dtype(options.get("dtype"), op.int))
    numbers = numbers_of(array) if op.numpy and not how and not options else None
    return holding(order, numbers and compute(lambda: tuple(sorted(range(len(numbers)), key=numbers.__getitem__))))


@array_rule(method="sort", single=False)
def sort_method(op: Op, self: Array, axis: Value = -1, **options: Value) -> Value:
    """NumPy's sorts in place."""
    result = sort(op, self, axis)
    self.forget_numbers()
    return result if op.jax else None if op.numpy else op.run.unknown("only JAX's sort gives an array")


@array_rule(*shared("partition argpartition"), method="argpartition")
def partition(op: Op, a: Value, kth: Value, axis: Value = -1) -> Value:
    array = op.array(a)
    dims = same_along(op, array, axis)
    return Array(dims, array.dtype if op.name == "partition" else _position(op))


@array_rule(*shared("top_k"), single=False)
def top_k(op: Op, a: Value, k: Value, /, *, axis: Value = -1, mode: Value = None, sorted: Value = True) -> Value:
    array, count = op.array(a), op.size(k)
    dims, place = along(op, array, op.constant(axis))
    if isinstance(count, int) and isinstance(size := dims[place], int) and count > size:
        raise op.fail(f"cannot take {count} of the {size} items of {{0}}", array, raises="ValueError")
    return like(array, replaced(dims, place, count)), Array(replaced(dims, place, count), _position(op))


@array_rule(*shared("sort_complex"))
def sort_complex(op: Op, a: Value) -> Value:
    return Array(same_along(op, op.array(a), -1), CATEGORIES["Complex"])


@array_rule(*shared("lexsort"))
def lexsort(op: Op, keys: Value, axis: Value = -1) -> Value:
    return Array(op.literal(keys).shape[1:], op.int)


@array_rule(*shared("searchsorted"), method="searchsorted")
def searchsorted(
    op: Op, a: Value, v: Value, side: Value = "left", sorter: Value = None, *, method: Value = None
) -> Value:
    vector(op, a)
    return Array(op.array(v).dims, _position(op))


@array_rule(*shared("digitize"))
def digitize(op: Op, x: Value, bins: Value, right: Value = False, *, method: Value = None) -> Value:
    return searchsorted(op, bins, x)


@array_rule(*shared("isin"))
def isin(op: Op, element: Value, test_elements: Value, *flags: Value, **options: Value) -> Value:
    if isinstance(test_elements, Array):
        op.array(test_elements)
    return Array(op.array(element).dims, BOOL)


@array_rule(*shared("unique unique_values"), single=False)
def unique(
    op: Op,
    ar: Value,
    return_index: Value = False,
    return_inverse: Value = False,
    return_counts: Value = False,
    axis: Value = None,
    *,
    size: Value = None,
    **options: Value,
) -> Value:
    array = op.array(ar)
    count = found_size(op, size, array)
    dims, place = along(op, array, axis)
    inverse = array.dims if axis is None and array.dims else None if axis is None else (size_at(dims, place),)
    extras = [(return_index, (count,)), (return_inverse, inverse), (return_counts, (count,))]
    values = Array(replaced(dims, place, count), array.dtype)
    wanted = [Array(shape, op.int) for flag, shape in extras if op.flag(flag)]
    return (values, *wanted) if wanted else values


_UNIQUE_FIELDS = {
    "unique_all": ("values", "indices", "inverse_indices", "counts"),
    "unique_counts": ("values", "counts"),
    "unique_inverse": ("values", "inverse_indices"),
}


@array_rule(*shared(" ".join(_UNIQUE_FIELDS)), single=False)
def unique_record(op: Op, x: Value, /, *, size: Value = None, fill_value: Value = None) -> Value:
    fields = _UNIQUE_FIELDS[op.name]
    parts = unique(op, x, *(field in fields for field in _UNIQUE_FIELDS["unique_all"][1:]), size=size)
    record = op.run.call(op.run.import_name("collections.namedtuple"), ["UniqueResult", fields], {})
    return op.run.call(record, op.run.iterate(op.finish(parts)), {})


@array_rule(*shared("union1d intersect1d setdiff1d setxor1d"), single=False)
def set_operation(
    op: Op, ar1: Value, ar2: Value, assume_unique: Value = False, *, size: Value = None, fill_value: Value = None
) -> Value:
    arrays = [op.array(ar1), op.array(ar2)]
    count = found_size(op, size, *arrays)
    return Array((count,), arrays[0].dtype if op.name == "setdiff1d" else op.promote(*arrays)[0])


@array_rule(*shared("extract"))
def extract(op: Op, condition: Value, arr: Value, *, size: Value = None, fill_value: Value = 0) -> Value:
    return Array((found_size(op, size, op.array(condition)),), op.array(arr).dtype)


@array_rule(*shared("compress"))
def compress(
    op: Op, condition: Value, a: Value, axis: Value = None, *, size: Value = None, fill_value: Value = 0
) -> Value:
    array = op.array(a)
    vector(op, condition)
    dims, place = along(op, array, axis)
    return Array(replaced(dims, place, found_size(op, size, op.array(condition))), array.dtype)


@array_rule(*shared("trim_zeros"))
def trim_zeros(op: Op, filt: Value, trim: Value = "fb") -> Value:
    array = op.array(filt)
    return Array(tuple(found_size(op, None, array, keyword="") for _ in array.shape), array.dtype)


@array_rule(*shared("bincount"))
def bincount(op: Op, x: Value, weights: Value = None, minlength: Value = 0, *, length: Value = None) -> Value:
    array, count = op.array(x), vector(op, x)
    if array.dtype.outside("biu") and isinstance(x, Array):
        raise op.reject(array, "integers")
    dtype = op.int
    if weights is not None:
        scale = op.array(weights)
        if differ(count, vector(op, scale)):
            raise op.fail("needs a weight for each element of {0}, but gets {1}", array, scale)
        dtype = scale.dtype if op.jax else op.float
    return Array((found_size(op, length, array, keyword="length"),), dtype)


def _bin_count(op: Op, bins: Value) -> Dim:
    if isinstance(bins, str):
        return some_size()
    edges = op.literal(bins)
    if not edges.ranked:
        return some_size()
    return vector(op, edges) - 1 if edges.dims else op.size(bins)


@array_rule(*shared("histogram histogram_bin_edges"), single=False)
def histogram(
    op: Op, a: Value, bins: Value = 10, range: Value = None, *, weights: Value = None, density: Value = None
) -> Value:
    op.array(a)
    count = _bin_count(op, bins)
    edges = Array((count + 1,), CATEGORIES["Real"])
    is_count = op.numpy and weights is None and op.run.truth(density) is False
    return (Array((count,), op.int if is_count else CATEGORIES["Real"]), edges) if op.name == "histogram" else edges


@array_rule(*shared("histogram2d histogramdd"), single=False)
def joint_histogram(op: Op, *samples: Value, bins: Value = 10, **options: Value) -> Value:
    arrays = list(map(op.array, samples))
    if len(arrays) != (2 if op.name == "histogram2d" else 1) or not isinstance(samples[0], Array):
        raise Unsure
    rank = 2 if op.name == "histogram2d" else arrays[0].shape[1] if arrays[0].ndim == 2 else 1
    if not isinstance(rank, int) or rank > 32:
        raise Unsure
    counts = tuple(bins if isinstance(bins, int) else some_size() for _ in range(rank))
    table, edges = (Array(counts, CATEGORIES["Real"]), [Array((count + 1,), CATEGORIES["Real"]) for count in counts])
    return (table, *edges) if op.name == "histogram2d" else (table, List(edges))
