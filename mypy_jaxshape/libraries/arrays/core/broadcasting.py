"""Broadcasting."""

from __future__ import annotations

from collections.abc import Sequence

from mypy_jaxshape.libraries.arrays.checks.advice import new_axes
from mypy_jaxshape.libraries.arrays.core.operands import Op
from mypy_jaxshape.values import (
    Array,
    Cause,
    Code,
    Dim,
    Dims,
    Failure,
    Size,
    Value,
    Variadic,
    any_axes,
    differ,
    find_variadic,
    new_size,
    resolved,
    sharper,
)


def _axis(left: Dim, right: Dim) -> Dim | None:
    if left == right or right == 1:
        return left
    if left == 1:
        return right
    if differ(left, right):
        return left if resolved(right) == 1 else right if resolved(left) == 1 else None
    for capped, full in ((left, right), (right, left)):
        # `table[:n]` against `n` rows: they are equal, or the table has one row.
        recipe = capped.symbol.recipe if isinstance(capped, Size) and capped.symbol else None
        if recipe and recipe[0] == "min" and full in recipe[1:]:
            return full
    # A symbol may be 1, so only a known size, or a declared one against an anonymous one, says what the result is.
    if isinstance(left, int) or isinstance(right, int) or left.is_anonymous != right.is_anonymous:
        return sharper(left, right)
    return sharper(left, right) if resolved(left) == resolved(right) else new_size(minimum=1)


def _outnumbers(short: Dims, long: Dims) -> bool:
    """`(*batch, t)` against `(*batch, t, d)`: a signature promises any number of leading axes."""
    is_prefix = len(short) < len(long) and short == long[: len(short)] and 1 not in long and len(set(long)) == len(long)
    return is_prefix and isinstance(short[0], Variadic) and short[0].name is not None


def broadcast_dims(left: Dims, right: Dims) -> Dims | None:
    """None where the two certainly do not broadcast."""
    if left == right or not right:
        return left
    if not left:
        return right
    if _outnumbers(left, right) or _outnumbers(right, left):
        return None
    tail: list[Dim] = []
    while left and right and not isinstance(left[-1], Variadic) and not isinstance(right[-1], Variadic):
        size = _axis(left[-1], right[-1])
        if size is None:
            return None
        left, right, tail = left[:-1], right[:-1], [size, *tail]
    for short, long in ((left, right), (right, left)):
        if not short or short == long:
            return (*long, *tail)
    # Against an unknown number of axes, only the sizes that cannot be 1 are certain.
    ranked = left if not isinstance(left[-1], Variadic) else right
    start = find_variadic(ranked)
    rest = ranked if start is None else ranked[start + 1 :]
    kept = [new_size(minimum=1) if isinstance(size, Variadic) or size == 1 else size for size in rest]
    # It has at least as many axes as either side.
    least = max(len(side) - (find_variadic(side) is not None) for side in (left, right))
    return (any_axes(), *(new_size(minimum=0) for _ in range(least - len(kept))), *kept, *tail)


def broadcast(arrays: Sequence[Array], raises: str = "") -> Dims:
    """The shape that the arrays broadcast to. Raises a failure that names two that do not fit."""
    dims: Dims = ()
    for place, array in enumerate(arrays):
        merged = broadcast_dims(dims, array.dims)
        if merged is None:
            other = next((one for one in arrays[:place] if broadcast_dims(one.dims, array.dims) is None), arrays[0])
            raise mismatch(other, array, raises=raises)
        dims = merged
    return dims


_CHECKING_SHAPES = ("where", "ldexp", "copysign", "hypot", "heaviside", "gcd", "lcm")


def elementwise_error(op: Op, arrays: Sequence[Array]) -> str:
    """JAX leaves operands of one rank to the primitive, which raises another class than its own check does."""
    if op.numpy or op.name in _CHECKING_SHAPES:
        return "ValueError"
    if not all(array.ranked for array in arrays) or len(arrays) != 2:
        return ""
    return "ValueError" if arrays[0].ndim != arrays[1].ndim else "TypeError" if op.jax else ""


def mismatch(left: Array, right: Array, *, guessed: bool = False, raises: str = "") -> Failure:
    pairs = zip(reversed(left.dims), reversed(right.dims), strict=False)
    clashes = (
        (place, a, b)
        for place, (a, b) in enumerate(pairs, 1)
        if not isinstance(a, Variadic)
        and not isinstance(b, Variadic)
        and (_axis(a, b) is None or (guessed and a != b and 1 not in (a, b)))
    )
    place, a, b = next(clashes, (1, *((array.dims or ("?",))[-1] for array in (left, right))))
    axis = "the last axis" if place == 1 else f"axis -{place}"
    repair = ""  # where it is enough to rearrange an array, its sizes are right
    short, long = sorted((left, right), key=lambda array: len(array.dims))
    if short.dims == long.dims[: len(short.dims)]:
        repair = (
            f"either {{{int(short is left)}.name}} has an axis too many, "
            f"or {{{int(short is right)}.name}} needs [..., None] or keepdims=True to match the leading axes"
        )
    elif short.dims == long.dims[::-1]:
        repair = "each has the other's axes in reverse, so one may need a transpose"
    elif short.ranked and long.ranked and (keys := new_axes(short.dims, long.dims)):
        repair = f"to match axes of the same sizes, index {{{int(short is right)}.name}} with {' or '.join(keys)}"
    return (
        Failure(
            Code.SHAPE,
            f"{{0}} and {{1}} do not broadcast: {axis} is {a} in one and {b} in the other",
            left,
            right,
            repair=repair or "axes are matched from the last one, and each pair must be equal or have a 1",
            raises=raises,
        )
        .because(Cause.BROADCAST)
        .between(*(() if repair else (a, b)))
    )


def broadcast_into(op: Op, array: Array, dims: Dims, *named: Value) -> None:
    """Check that an array can be stretched to a shape, which may be that of a `named` value."""
    sizes = [size for size in array.dims if not isinstance(size, Variadic)]
    fits = find_variadic(dims) is not None or len(sizes) <= len(dims)
    for own, wanted in zip(reversed(array.dims), reversed(dims), strict=False):
        if isinstance(own, Variadic) or isinstance(wanted, Variadic):
            break
        fits &= resolved(own) == 1 or not differ(own, wanted)
    if not fits:
        target = "{1}" if named else f"the shape ({', '.join(map(str, dims))})"
        repair = "axes are matched from the last one, and each must be equal to the target's or be 1"
        failure = op.fail(f"cannot broadcast {{0}} to {target}", array, *named, repair=repair, raises="ValueError")
        raise failure.about(*op.inputs)
