"""The assertions of chex. Each is a finding where it certainly does not hold."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from itertools import combinations

from mypy_jaxshape.interpreter import Run, names
from mypy_jaxshape.interpreter.narrowing.shapes import teach
from mypy_jaxshape.libraries.arrays.core.axes import any_sizes, some_size, total_size
from mypy_jaxshape.libraries.arrays.core.dtype_names import DTYPE_KINDS
from mypy_jaxshape.libraries.arrays.core.fitting import fits_into, size_along, sizes_of
from mypy_jaxshape.libraries.arrays.core.inputs import scalar_array
from mypy_jaxshape.libraries.arrays.core.operands import Op
from mypy_jaxshape.libraries.arrays.core.registration import array_rule
from mypy_jaxshape.libraries.jax.pytrees import differences, flattening
from mypy_jaxshape.values import (
    Array,
    Class,
    Code,
    Failure,
    Items,
    List,
    OpenTuple,
    Set,
    Size,
    Unknown,
    Unsure,
    Value,
    Variadic,
    category,
    dtypes_differ,
    length,
    slice_items,
    split_items,
)

_MAX_COMPARED = 16


def _violation(op: Op, message: str, *values: Value, code: Code = Code.SHAPE) -> Failure:
    if op.run.program_spells("disable_asserts"):
        raise Unsure
    return Failure(code, f"{op.name} {message}", *values, raises="AssertionError")


def _array(value: Value) -> Array:
    return value if isinstance(value, Array) else scalar_array(value, True) or Array()


def _is_sequence(value: Value) -> bool:
    return isinstance(value, (tuple, List, OpenTuple))


def _each(op: Op, inputs: Value, expected: Value, several: bool) -> Iterator[tuple[Array, Value]]:
    """Each input with what is expected of it."""
    if not _is_sequence(inputs) and not isinstance(inputs, Array) and not scalar_array(inputs, True):
        raise Unsure
    arrays = [_array(one) for one in (op.run.exact_items(inputs) if _is_sequence(inputs) else [inputs])]
    wanted = op.run.exact_items(expected) if several else (expected,) * len(arrays)
    if len(wanted) != len(arrays):
        raise _violation(op, f"gets {len(arrays)} inputs, but {len(wanted)} expectations")
    return zip(arrays, wanted, strict=True)


def _allows(run: Run, expected: Value, size: Value) -> bool:
    if isinstance(expected, Set):
        return expected.entries is None or any(_allows(run, option, size) for option in expected.entries)
    return not isinstance(expected, (int, Size)) or run.equal(expected, size) is not False


def _matches(run: Run, dims: Items, expected: Items) -> bool:
    """False only where a shape certainly does not match. Either may have a stretch of any length."""
    (head, gap, tail), (first, free, last) = split_items(dims), split_items(expected)
    if (gap is None and len(first + last) > len(dims)) or (free is None and len(head + tail) > len(expected)):
        return False
    ends = zip((tail if gap else head)[::-1], (last if free else first)[::-1], strict=False)
    return all(_allows(run, wanted, size) for size, wanted in (*zip(head, first, strict=False), *ends))


@array_rule(*names("chex", "assert_shape"), single=False)
def shape(op: Op, inputs: Value, expected_shapes: Value, **_: Value) -> None:
    given = op.run.iterate(expected_shapes)
    if given and isinstance(given[0], (Variadic, Unknown)) and _is_sequence(inputs):
        raise Unsure
    for array, expected in _each(op, inputs, expected_shapes, bool(given) and _is_sequence(given[0])):
        sizes = tuple(Variadic() if size is ... else size for size in op.run.iterate(expected))
        if sum(isinstance(size, Variadic) for size in sizes) < 2 and not _matches(op.run, array.dims, sizes):
            raise _violation(op, "expects the shape {1}, but gets {0}", array, expected)
        if not any(isinstance(size, Variadic) for size in sizes):
            teach(op.run, array, tuple(size if isinstance(size, (int, Size)) else some_size() for size in sizes))


@array_rule(*names("chex", "assert_rank"), single=False)
def rank(op: Op, inputs: Value, expected_ranks: Value, **_: Value) -> None:
    for array, expected in _each(op, inputs, expected_ranks, _is_sequence(expected_ranks)):
        if not _allows(op.run, expected, length(array.dims)):
            raise _violation(op, "expects {1} axes, but gets {0}", array, expected)
        if isinstance(expected, int) and not array.ranked and expected <= _MAX_COMPARED:
            teach(op.run, array, any_sizes(expected))


@array_rule(*names("chex", "assert_size"), single=False)
def size(op: Op, inputs: Value, expected_sizes: Value, **_: Value) -> None:
    for array, expected in _each(op, inputs, expected_sizes, _is_sequence(expected_sizes)):
        if not _allows(op.run, expected, total_size(array.dims)):
            raise _violation(op, "expects {1} elements, but gets {0}", array, expected)


@array_rule(*names("chex", "assert_type"), single=False)
def dtype(op: Op, inputs: Value, expected_types: Value, **_: Value) -> None:
    op.x64 = True  # chex compares with the dtype as written
    for array, expected in _each(op, inputs, expected_types, _is_sequence(expected_types)):
        cls = expected if isinstance(expected, Class) else None
        kinds = cls and (DTYPE_KINDS.of(cls) or {float: "f", int: "ui"}.get(cls.real or str))
        wanted = category(kinds) if kinds else op.dtype(expected)
        if dtypes_differ(array.dtype, wanted):
            raise _violation(op, f"expects the dtype {wanted}, but gets {{0}}", array, code=Code.DTYPE)


def _all_alike(op: Op, inputs: Value, what: str, part: Callable[[Array], Items | None]) -> None:
    """`part` gives the sizes to compare, or None where they are not known."""
    if not _is_sequence(inputs):
        raise Unsure
    arrays = [one for one in op.run.iterate(inputs) if isinstance(one, Array)]
    parts = [(array, own) for array in arrays if (own := part(array)) is not None]
    for (first, ours), (other, theirs) in combinations(parts[:_MAX_COMPARED], 2):
        if not _matches(op.run, ours, theirs):
            raise _violation(op, f"expects the same {what} in {{0}} and {{1}}", first, other)


@array_rule(*names("chex", "assert_equal_shape"), single=False)
def equal_shape(op: Op, inputs: Value, *, dims: Value = None, **_: Value) -> None:
    if dims is None:
        _all_alike(op, inputs, "shape", lambda array: array.dims)
        arrays = [one for one in op.run.iterate(inputs) if isinstance(one, Array)]
        if model := next((array for array in arrays if array.ranked), None):
            for array in arrays:
                if not array.ranked:
                    teach(op.run, array, model.dims)
    else:
        axes = sizes_of(op, dims)
        _all_alike(op, inputs, "sizes", lambda array: tuple(size_along(op, array, axis) for axis in axes))


@array_rule(*names("chex", "assert_equal_shape_prefix"), single=False)
def equal_prefix(op: Op, inputs: Value, prefix_len: Value, **_: Value) -> None:
    _all_alike(op, inputs, "first axes", lambda array: slice_items(array.dims, slice(op.constant(prefix_len))))


@array_rule(*names("chex", "assert_equal_shape_suffix"), single=False)
def equal_suffix(op: Op, inputs: Value, suffix_len: Value, **_: Value) -> None:
    _all_alike(op, inputs, "last axes", lambda array: slice_items(array.dims, slice(-op.constant(suffix_len), None)))


@array_rule(*names("chex", "assert_equal_rank"), single=False)
def equal_rank(op: Op, inputs: Value, **_: Value) -> None:
    _all_alike(op, inputs, "number of axes", lambda array: (length(array.dims),))


@array_rule(*names("chex", "assert_equal_size"), single=False)
def equal_size(op: Op, inputs: Value, **_: Value) -> None:
    _all_alike(op, inputs, "number of elements", lambda array: (total_size(array.dims),))


_BOUNDS: dict[str, tuple[type[ast.cmpop], str]] = {
    "assert_axis_dimension": (ast.Eq, ""),
    "assert_axis_dimension_gt": (ast.Gt, "more than "),
    "assert_axis_dimension_gteq": (ast.GtE, "at least "),
    "assert_axis_dimension_lt": (ast.Lt, "less than "),
    "assert_axis_dimension_lteq": (ast.LtE, "at most "),
}


@array_rule(*names("chex", " ".join(_BOUNDS)), single=False)
def axis_size(op: Op, tensor: Value, axis: Value, expected: Value = None, *, val: Value = None, **_: Value) -> None:
    array, bound, (comparison, words) = (_array(tensor), op.size(expected if val is None else val), _BOUNDS[op.name])
    if op.run.compare(comparison, size_along(op, array, axis), bound) is False:
        raise _violation(op, f"expects axis {{1}} of {{0}} to be {words}{bound}", array, axis)


@array_rule(*names("chex", "assert_is_broadcastable"), single=False)
def broadcastable(op: Op, shape_a: Value, shape_b: Value, **_: Value) -> None:
    if not fits_into(op.shape(shape_a), op.shape(shape_b)):
        raise _violation(op, "cannot broadcast {0} to {1}", shape_a, shape_b)


@array_rule(*names("chex", "assert_is_divisible"), single=False)
def divisible(op: Op, numerator: Value, denominator: Value, **_: Value) -> None:
    if isinstance(numerator, int) and isinstance(denominator, int) and denominator and numerator % denominator:
        raise _violation(op, f"finds that {numerator} is no multiple of {denominator}")


@array_rule(*names("chex", "assert_equal"), single=False)
def equal(op: Op, first: Value, second: Value, **_: Value) -> None:
    if not isinstance(first, Array) and not isinstance(second, Array) and op.run.equal(first, second) is False:
        raise _violation(op, "finds that {0} is not {1}", first, second)


@array_rule(*names("chex", "assert_tree_shape assert_tree_shape_prefix assert_tree_shape_suffix"), single=False)
def tree_shape(op: Op, tree: Value, *args: Value, **kwargs: Value) -> None:
    (given,) = (*args, *kwargs.values())[:1] or (Unknown(),)
    expected: Items = op.run.exact_items(given)
    part = op.name.rpartition("_")[2]
    expected = {"prefix": (*expected, Variadic()), "suffix": (Variadic(), *expected)}.get(part, expected)
    for path, leaf in flattening.flatten(op.run, tree).walk():
        if isinstance(leaf.value, Array) and not _matches(op.run, leaf.value.dims, expected):
            raise _violation(op, f"expects the {part} {{1}}, but gets {{0}}{_at(path)}", leaf.value, given)


def _at(path: str) -> str:
    return f" at {path}".replace("{", "{{").replace("}", "}}") if path else ""


# What each of these compares in the leaves, beside the structure.
_LEAVES = {
    "assert_trees_all_equal_structs": (),
    "assert_trees_all_equal_shapes": ("shape",),
    "assert_trees_all_equal_sizes": ("size",),
    "assert_trees_all_equal_dtypes": ("dtype",),
    "assert_trees_all_equal_shapes_and_dtypes": ("shape", "dtype"),
    "assert_trees_all_equal": (),
    "assert_trees_all_close": (),
}
_DIFFER: dict[str, Callable[[Run, Array, Array], bool]] = {
    "shape": lambda run, left, right: not _matches(run, left.dims, right.dims),
    "size": lambda run, left, right: not _allows(run, total_size(left.dims), total_size(right.dims)),
    "dtype": lambda run, left, right: dtypes_differ(left.dtype, right.dtype),
}


@array_rule(*names("chex", " ".join(_LEAVES)), single=False)
def trees_alike(op: Op, first: Value, *others: Value, **_: Value) -> None:
    ours = flattening.flatten(op.run, first)
    for other in others:
        theirs = flattening.flatten(op.run, other)
        if found := differences.difference(ours, theirs):
            where = found.describe("the first", "the second").replace("{", "{{").replace("}", "}}")
            raise _violation(op, f"finds that {{0.name}} and {{1.name}} differ: {where}", first, other, code=Code.TREE)
        for (path, left), right in zip(ours.walk(), flattening.align(ours, theirs), strict=True):
            for aspect in _LEAVES[op.name]:
                a, b = left.value, right.value
                if isinstance(a, Array) and isinstance(b, Array) and _DIFFER[aspect](op.run, a, b):
                    code = Code.DTYPE if aspect == "dtype" else Code.SHAPE
                    raise _violation(op, f"expects the same {aspect} in {{0}} and {{1}}{_at(path)}", a, b, code=code)
