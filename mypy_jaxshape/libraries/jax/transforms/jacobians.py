"""`jvp`, `vjp`, the Jacobians and `hessian`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import cast

from mypy_jaxshape.interpreter import Run, method, native_class, rule
from mypy_jaxshape.libraries.arrays.checks.derivatives import Derivative, Differentiation
from mypy_jaxshape.libraries.jax.pytrees.differences import difference
from mypy_jaxshape.libraries.jax.pytrees.flattening import flatten, map_leaves
from mypy_jaxshape.libraries.jax.transforms.autodiff import call_on_primals, split_aux, tangent_like
from mypy_jaxshape.libraries.jax.transforms.tracing import (
    array_pairs,
    as_array,
    convert,
    positions,
    result_kind,
    transformed,
    type_difference,
)
from mypy_jaxshape.libraries.python.functions import name_of
from mypy_jaxshape.values import MISSING, Array, Code, Dict, Dims, Failure, Instance, Rule, Value, concatenate


def check_alike(run: Run, what: str, names: tuple[str, str], left: Value, right: Value) -> None:
    if found := type_difference(run, flatten(run, left), flatten(run, right), names, dtypes=False):
        code = Code.TREE if difference(flatten(run, left), flatten(run, right)) else Code.SHAPE
        pairs = array_pairs(run, flatten(run, left), flatten(run, right)) if code is Code.SHAPE else ()
        is_stack = any(b.dims and a.dims in (b.dims[1:], b.dims[:-1]) for _, a, b in pairs)
        repair = "it takes one direction at a time; for several, call it under jax.vmap" if is_stack else ""
        raise Failure(
            code, f"{what} needs {names[1]} to be just like {names[0]}, but {found}", repair=repair, raises="ValueError"
        )


def _outputs(
    run: Run, function: Value, primals: Sequence[Value], has_aux: Value, *, backward: bool = False
) -> tuple[Value, tuple[Value, ...]]:
    """A function's result at these arguments, and a tuple that holds its auxiliary output if there is one."""
    mark = Derivative(Differentiation())
    mark.by.backward = backward
    result = call_on_primals(run, function, primals, {}, range(len(primals)), mark=mark)
    output, aux = split_aux(run, result, function, has_aux)
    kind = result_kind(run)
    return convert(
        run, output, lambda array: array.with_kind(kind), f'what "{name_of(function)}" returns'
    ), () if aux is MISSING else (aux,)


@rule("jax.jvp")
def jvp(run: Run, fun: Value, primals: Value, tangents: Value, has_aux: Value = False) -> Value:
    for given in (primals, tangents):
        if isinstance(given, (Array, Dict)):
            raise Failure(
                Code.CALL,
                "jvp takes tuples, with an item for each argument, but gets {0}",
                given,
                repair="write ({0.name},)",
                raises="TypeError",
            )
    args = run.exact_items(primals)
    check_alike(run, "jvp", ("the primal", "the tangent"), args, run.exact_items(tangents))
    output, aux = _outputs(run, fun, args, has_aux)
    return output, tangent_like(run, output), *aux


@rule("jax.linearize")
def linearize(run: Run, fun: Value, *primals: Value, has_aux: Value = False) -> Value:
    output, aux = _outputs(run, fun, primals, has_aux)

    def push_forward(run: Run, *tangents: Value) -> Value:
        check_alike(run, "A linearized function", ("the primal", "the tangent"), primals, tangents)
        return tangent_like(run, output)

    return output, tree_function(push_forward), *aux


def _pullback(output: Value, primals: Sequence[Value]) -> Value:
    def pull_back(run: Run, cotangent: Value) -> Value:
        check_alike(run, "A pullback", ("the output", "the cotangent"), output, cotangent)
        return tangent_like(run, tuple(primals))

    return tree_function(pull_back)


_TREE_FUNCTION = native_class("jax._LinearMap")
_TREE_FUNCTION.frozen = True
method(_TREE_FUNCTION, "__call__")(lambda run, self, *args: run.call(self.cells[".rule"], args, {}))


def tree_function(function: Callable[..., Value]) -> Value:
    """A callable that is a pytree of arrays, so that it may pass through other transforms."""
    return Instance(_TREE_FUNCTION, {".rule": Rule("linear map", function)})


@rule("jax.vjp")
def vjp(run: Run, fun: Value, *primals: Value, has_aux: Value = False) -> Value:
    output, aux = _outputs(run, fun, primals, has_aux, backward=True)
    return output, _pullback(output, primals), *aux


@rule("jax.linear_transpose")
def linear_transpose(run: Run, fun: Value, *primals: Value) -> Value:
    return _pullback(_outputs(run, fun, primals, False)[0], primals)


def _jacobian_transform(*dotted: str, forward: bool) -> Callable[..., Value]:
    @rule(*dotted)
    def transform(
        run: Run,
        fun: Value,
        argnums: Value = 0,
        has_aux: Value = False,
        holomorphic: Value = False,
        allow_int: Value = False,
    ) -> Value:
        places = positions(run, argnums)

        def call(run: Run, /, *args: Value, **kwargs: Value) -> Value:
            output, aux = split_aux(
                run, call_on_primals(run, fun, args, kwargs, places, allow_int=allow_int is not False), fun, has_aux
            )
            by = args[places[0]] if isinstance(argnums, int) else tuple(args[place] for place in places)

            def block(row: Array, column: Array) -> Value:
                run.spend(2)  # their number is a power of the number of leaves
                dims = cast(Dims, concatenate(row.dims, column.dims))
                return Array(dims, (row if forward else column).dtype, kind=result_kind(run))

            def blocks(row: Array) -> Value:
                return map_leaves(run, by, lambda leaf: block(row, as_array(run, leaf) or Array()))

            jacobian = convert(run, output, blocks, f'what "{name_of(fun)}" returns', keeps_vague=False)
            return jacobian if aux is MISSING else (jacobian, aux)

        return transformed(dotted[0], fun, call)

    return transform


jacfwd = _jacobian_transform("jax.jacfwd", forward=True)
jacrev = _jacobian_transform("jax.jacrev", "jax.jacobian", forward=False)


@rule("jax.hessian")
def hessian(run: Run, fun: Value, argnums: Value = 0, has_aux: Value = False, holomorphic: Value = False) -> Value:
    return jacfwd(run, jacrev(run, fun, argnums, has_aux), argnums, has_aux)
