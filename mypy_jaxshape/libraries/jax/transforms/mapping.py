"""`vmap` and `pmap`."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import nullcontext

from mypy_jaxshape.interpreter import Run, rule
from mypy_jaxshape.libraries.jax.sharding.devices import check_pmap_size
from mypy_jaxshape.libraries.jax.transforms.axis_advice import (
    MappedCall,
    blame_in_axes,
    is_one_key,
    mapped_calls,
    split_advice,
)
from mypy_jaxshape.libraries.jax.transforms.branches import need_functions
from mypy_jaxshape.libraries.jax.transforms.jit import call_traced, with_options
from mypy_jaxshape.libraries.jax.transforms.mapped_axes import MappedAxis, axis_in_scope
from mypy_jaxshape.libraries.jax.transforms.on_its_own import compiling
from mypy_jaxshape.libraries.jax.transforms.tracing import as_decorator, inside, list_as_tuple, positions, transformed
from mypy_jaxshape.libraries.python.functions import name_of
from mypy_jaxshape.libraries.silent import uses
from mypy_jaxshape.values import MISSING, Code, Failure, Keywords, List, Value, make_tuple


def call_mapped(
    run: Run,
    function: Value,
    args: Sequence[Value],
    kwargs: Keywords,
    in_axes: Value = 0,
    out_axes: Value = 0,
    axis_name: Value = None,
    axis_size: Value = None,
    *,
    name: str = "vmap",
) -> Value:
    in_axes = list_as_tuple(in_axes)
    if isinstance(in_axes, tuple) and len(in_axes) != len(args):
        message = f'in_axes has {len(in_axes)} entries, but "{name_of(function)}" gets {len(args)} by position'
        repair = (
            "keyword arguments are always mapped along axis 0, so pass them by position"
            if kwargs
            else "give one entry for each argument"
        )
        raise Failure(Code.TREE, message, repair=repair, raises="ValueError")
    axis = MappedAxis(run, name, axis_size)
    each = in_axes if isinstance(in_axes, tuple) else (in_axes,) * len(args)
    slices = [axis.take_each(arg, axes) for arg, axes in zip(args, each, strict=True)]
    try:
        keywords = {key: axis.take_each(value, 0) for key, value in kwargs.items()}
    except Failure as failure:
        repair = "pass it by position, with None in in_axes"
        if any(map(is_one_key, failure.values[:1])):
            repair = split_advice(0, axis.found)
        failure.repair = f"keyword arguments are always mapped along axis 0: {repair}"
        raise
    axis.require_size()
    if name == "pmap":
        check_pmap_size(run, axis.size, axis.witness)
    calls = run.state(mapped_calls)
    calls.append(MappedCall(axis.size, args, each, name, axis_name, run.frame.origin, function))
    try:
        rows = nullcontext() if name == "pmap" else uses.for_each_row(run)
        with inside(run, staged=False), axis_in_scope(run, (axis_name, axis.size)), rows:
            result = run.call(function, slices, keywords)
    except Failure as failure:
        if failure.finding is None:
            blame_in_axes(run, failure)
        raise
    finally:
        calls.pop()
    # Recent versions of vmap take a list for a tuple here, and a tuple for a list.
    if name == "vmap" and isinstance(out_axes, (tuple, List)) and isinstance(result, (tuple, List)):
        items = run.iterate(out_axes)
        out_axes = make_tuple(items) if isinstance(result, tuple) else List(items)
    return axis.stack_each(result, out_axes)


@rule("jax.vmap")
def vmap(
    run: Run,
    fun: Value = MISSING,
    in_axes: Value = 0,
    out_axes: Value = 0,
    axis_name: Value = None,
    axis_size: Value = None,
    **other: Value,
) -> Value:
    if fun is MISSING:
        return as_decorator(vmap, in_axes=in_axes, out_axes=out_axes, axis_name=axis_name, axis_size=axis_size)
    need_functions("vmap", fun)
    return transformed(
        "jax.vmap",
        fun,
        lambda run, /, *args, **kwargs: call_mapped(run, fun, args, kwargs, in_axes, out_axes, axis_name, axis_size),
    )


@rule("jax.pmap")
def pmap(
    run: Run,
    fun: Value,
    axis_name: Value = None,
    *,
    in_axes: Value = 0,
    out_axes: Value = 0,
    static_broadcasted_argnums: Value = (),
    **other: Value,
) -> Value:
    need_functions("pmap", fun)
    static = set(positions(run, static_broadcasted_argnums))
    staged = transformed(
        "jax.pmap", fun, lambda run, /, *args, **kwargs: call_traced(run, fun, args, kwargs, static, set(), name="pmap")
    )

    def call(run: Run, /, *args: Value, **kwargs: Value) -> Value:
        each = in_axes if isinstance(in_axes, tuple) else (in_axes,) * len(args)
        if static:  # only the entries of the other arguments are looked at
            each = (*each, *[None] * len(static.difference(range(len(each)))))[: len(args)]
        axes = tuple(None if place in static else axis for place, axis in enumerate(each))
        return call_mapped(run, staged, args, kwargs, axes, out_axes, axis_name, name="pmap")

    options = {**other, "static_argnums": static_broadcasted_argnums}
    return compiling(transformed("jax.pmap", fun, with_options(run, fun, options, call)))
