"""The operations along a named axis."""

from __future__ import annotations

from collections.abc import Callable

from mypy_jaxshape.interpreter import Run, names, rule
from mypy_jaxshape.interpreter.diagnostics.spelling import did_you_mean
from mypy_jaxshape.libraries.arrays.core.operands import Op
from mypy_jaxshape.libraries.jax.pytrees.flattening import flatten
from mypy_jaxshape.libraries.jax.transforms.axis_advice import naming_advice
from mypy_jaxshape.libraries.jax.transforms.mapped_axes import MappedAxis, named_axes
from mypy_jaxshape.libraries.jax.transforms.tracing import as_array, convert
from mypy_jaxshape.values import (
    BOOL,
    DTYPES,
    Array,
    Code,
    Dim,
    Failure,
    Items,
    Keywords,
    Kind,
    List,
    Value,
    changed_tags,
    is_int,
    is_key,
    new_size,
    product,
    scalar_type,
    show,
)


def axis_labels(run: Run, axis_name: Value) -> Items:
    return run.iterate(axis_name) if isinstance(axis_name, (tuple, List)) else (axis_name,)


@rule("jax.lax.axis_size")
def axis_size(run: Run, axis_name: Value) -> Dim:
    scope = run.state(named_axes)
    sizes = []
    for name in axis_labels(run, axis_name):
        size = next((size for bound, size in reversed(scope) if bound == name), None)
        if size is None and run.whole_program and isinstance(name, str) and all(is_key(bound) for bound, _ in scope):
            known = f"; the names in scope are {', '.join(show(bound) for bound, _ in scope)}" if scope else ""
            repair = f"call this under jax.vmap(..., axis_name={show(name)}), or pmap or shard_map"
            message = f"No enclosing transform has the axis name {show(name)}{known}"
            meant = did_you_mean(name, (bound for bound, _ in scope))
            failure = Failure(Code.CALL, message, repair=meant or ("" if scope else repair), raises="NameError")
            if not meant:
                naming_advice(run, failure, show(name))
            raise failure
        sizes.append(new_size(minimum=1) if size is None else size)
    return product(sizes)


def _each(run: Run, tree: Value, change: Callable[[Array], Value]) -> Value:
    kind = Kind.TRACED if run.tracing.staging else Kind.JAX
    return convert(run, tree, lambda array: change(array.with_kind(kind)), "what a collective takes", keeps_vague=False)


def _retagged(run: Run, value: Value, axis_name: Value, to: bool | None, name: str = "") -> Value:
    """The result of a collective, which varies over its axes or not, as `to` says. None means that it is not known."""
    if not run.tracing.follows_shardings:
        return value
    from mypy_jaxshape.libraries.jax.sharding.varying import after_collective

    labels = axis_labels(run, axis_name)
    return convert(run, value, lambda array: after_collective(run, array, labels, to, name), "what a collective takes")


@rule("jax.lax.psum")
def psum(run: Run, x: Value, axis_name: Value, **groups: Value) -> Value:
    size = axis_size(run, axis_name)
    # JAX multiplies a constant by the size of the axis, and traces nothing.
    if isinstance(x, int) and not groups:
        return size * x
    array = as_array(run, x)
    if array and array.dtype is not BOOL and (scalar_type(x) or array.kind in (Kind.NUMPY, Kind.ANY)):
        return array.with_kind(Kind.ANY)
    total = _each(run, x, lambda array: array.with_dtype(DTYPES["int32"]) if array.dtype is BOOL else array)
    return _retagged(run, total, axis_name, _unless_grouped(groups), "psum")


@rule("jax.lax.pmean")
def pmean(run: Run, x: Value, axis_name: Value, **groups: Value) -> Value:
    axis_size(run, axis_name)
    mean = _each(run, x, lambda array: array.with_dtype(*Op(run, "pmean").promote_inexact(array)))
    return _retagged(run, mean, axis_name, _unless_grouped(groups), "pmean")


def _unless_grouped(groups: Keywords) -> bool | None:
    return False if groups.get("axis_index_groups") is None else None


def _same_type(run: Run, x: Value, axis_name: Value, to: bool | None, name: str = "") -> Value:
    axis_size(run, axis_name)
    return _retagged(run, _each(run, x, lambda array: array), axis_name, to, name)


rule(*names("jax.lax", "pmax pmin"))(
    lambda run, x, axis_name, **groups: _same_type(run, x, axis_name, _unless_grouped(groups))
)
rule("jax.lax.ppermute", "jax.lax.pvary")(lambda run, x, axis_name, perm=None: _same_type(run, x, axis_name, True))
rule("jax.lax.pcast")(lambda run, x, axis_name, *, to: _same_type(run, x, axis_name, to == "varying" or None, "pcast"))


@rule("jax.lax.axis_index")
def axis_index(run: Run, axis_name: Value) -> Value:
    axis_size(run, axis_name)
    return _retagged(run, Array((), DTYPES["int32"], kind=Kind.TRACED), axis_name, True, "axis_index")


def _resized(run: Run, array: Array, axis: Value, resize: Callable[[Dim], tuple[Dim, ...]]) -> Array:
    if not array.ranked or not isinstance(axis, int):
        return array.with_dims(None)
    place, shape = Op(run, "A collective").axis(axis, array), array.shape
    resized = array.with_dims((*shape[:place], *resize(shape[place]), *shape[place + 1 :]))
    resized.tags = changed_tags(array.tags, lambda tag: tag if tag.sliced(place) is tag else None)
    return resized


@rule("jax.lax.all_gather")
def all_gather(
    run: Run, x: Value, axis_name: Value, *, axis: Value = 0, tiled: Value = False, to: Value = None
) -> Value:
    size = axis_size(run, axis_name)
    if Op(run, "all_gather").flag(tiled):
        gathered = _each(run, x, lambda array: _resized(run, array, axis, lambda own: (own * size,)))
    else:
        gathered = MappedAxis(run, "all_gather", size).stack(flatten(run, x), axis)
    return _retagged(run, gathered, axis_name, to in (None, "varying") or None)


@rule("jax.lax.psum_scatter")
def psum_scatter(run: Run, x: Value, axis_name: Value, *, scatter_dimension: Value = 0, tiled: Value = False) -> Value:
    size = axis_size(run, axis_name)

    def share(own: Dim) -> tuple[Dim, ...]:
        if is_int(own) and is_int(size) and size and own % size:
            message = (
                f"An axis of {own} in {{0}} cannot be dealt out evenly to the {size} devices along {show(axis_name)}"
            )
            raise Failure(Code.SHARDING, message, x, repair=f"make it a multiple of {size}").about(own, size)
        return (own // size,)

    if Op(run, "psum_scatter").flag(tiled):
        shares = _each(run, x, lambda array: _resized(run, array, scatter_dimension, share))
    else:
        shares = MappedAxis(run, "psum_scatter", size).take(flatten(run, x), scatter_dimension)
    return _retagged(run, shares, axis_name, True)


@rule("jax.lax.all_to_all")
def all_to_all(
    run: Run, x: Value, axis_name: Value, split_axis: Value, concat_axis: Value, *, tiled: Value = False
) -> Value:
    pieces = psum_scatter(run, x, axis_name, scatter_dimension=split_axis, tiled=tiled)
    return all_gather(run, pieces, axis_name, axis=concat_axis, tiled=tiled)
